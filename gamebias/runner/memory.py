"""Whether a run fits in the memory of the machine, of its control group, or of its GPU."""

import math
from collections.abc import Hashable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np
import psutil
import torch
from torch import nn

from gamebias.config import RunConfig
from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.games.base import scored_items
from gamebias.games.conversation import Conversation
from gamebias.language import Language
from gamebias.part import Part
from gamebias.protocols import Seat
from gamebias.runner.machine import usable_gpus
from gamebias.runner.rehearsal import EVALUATION, Need, Rehearsal
from gamebias.sections import Learning
from gamebias.seeds import stream
from gamebias.store import Run
from gamebias.training.build import TrainingPlayers, TransferPlayers
from gamebias.training.listener_loss import ListenerLoss
from gamebias.training.noise import Noise
from gamebias.training.players import Player
from gamebias.training.speakers import FixedSpeaker

SURELY_FITS = 1_000_000_000  # a stage whose rough bound is below this is not worth a rehearsal
BYTES_A_WEIGHT = 16  # itself, the two moments of Adam, and a gradient or a copy while resuming
GPU_BYTES_A_PROCESS = 1_000_000_000  # its CUDA context, and the workspaces of cuBLAS and cuDNN

_rehearsed: dict[Hashable, list[Need]] = {}  # a sweep's runs share most of their shapes


class Size(NamedTuple):
    """Of some modules: their weights, and how many values their layers take and give."""

    weights: int = 0
    width: int = 0

    @classmethod
    def of(cls, *modules: nn.Module) -> "Size":
        weights = list(nn.ModuleList(modules).parameters())
        return cls(sum(w.numel() for w in weights), sum(max(w.shape, default=1) for w in weights))


class StageSize(NamedTuple):
    """A run's training, or with a `key` one of its transfers."""

    key: str | None
    vocab_size: int
    steps: int
    players: Size
    game: Size
    others: int = 0  # the weights of all players beyond one pair
    hearers: int = 1  # of one round
    numbers: tuple[int, int] = (0, 0)  # of the largest sender and listener, who stand for all


class _Room(NamedTuple):
    size: int
    name: str


def check_memory(config: RunConfig, dataset: Dataset, stages: list[StageSize]) -> float:
    """The share of the machine that the run's largest stage takes, or 0 where that is small.

    A stage that cannot fit is refused, unless it is finished already, as on a larger machine.
    """
    large = [stage for stage in stages if _rough_bound(config, dataset, stage) >= SURELY_FITS]
    missing = Run.of(config, dataset).missing(config) if large else []
    main = fast = _Room(main_memory(), "this machine's or job's memory")
    if gpus := usable_gpus(config.device):
        smallest = min(torch.cuda.get_device_properties(gpu).total_memory for gpu in gpus)
        fast = _Room(smallest, "the GPU's memory")
    most_tensors = most_arrays = 0
    for stage in large:
        for need in needs(config, dataset, stage, fast.size) if stage.key in missing else ():
            tensors = need.tensors + BYTES_A_WEIGHT * stage.others
            if need.task != EVALUATION:  # a listener is about half of a round
                tensors += (stage.hearers - 1) * need.fleeting // 2
            for wanted, room in ((tensors, fast), (need.arrays, main)):
                if wanted > room.size >= max(need.tensors, need.arrays):
                    raise GamebiasError(
                        f"So many players need {wanted / 1e9:.1f} GB, which is more than the "
                        f"{room.size / 1e9:.1f} GB of {room.name}. Use fewer senders or listeners, "
                        "or smaller ones, or ask for more memory."
                    )
                if wanted > room.size:
                    raise GamebiasError(_refusal(config, dataset, stage, need, room))
            most_tensors, most_arrays = max(most_tensors, tensors), max(most_arrays, need.arrays)
    if not gpus:
        return max(most_tensors, most_arrays) / main.size
    runs_a_gpu = max(fast.size // (most_tensors + GPU_BYTES_A_PROCESS), 1)
    return max(1 / (runs_a_gpu * len(gpus)), most_arrays / main.size)


def needs(
    config: RunConfig, dataset: Dataset, stage: StageSize, enough: float = math.inf
) -> list[Need]:
    """What a step and an evaluation take, counted up to `enough` bytes."""
    if stage.key is None:
        # A channel's other options, such as a temperature, are often swept and change no shape.
        parts: Hashable = (config.game, config.agent, config.listener, config.channel.factory)
    else:
        parts = (_target(config, stage), config.fresh_listener)
    batch = _batch_size(config, stage)
    largest = _largest_batch(config, dataset, stage)
    guesses = _settings(config, stage).listener_guesses
    key = (parts, guesses, stage, batch, largest, dataset.fingerprint, len(dataset.train), enough)
    if key not in _rehearsed:
        with Noise(0):
            _rehearsed[key] = _rehearsal(config, dataset, stage).needs(largest, enough)
    return _rehearsed[key]


@cache
def main_memory(root: Path = Path("/")) -> int:
    """Bytes, with swap, and whether or not other programs are using them just now."""
    return min([psutil.virtual_memory().total, *_group_limits(root)]) + psutil.swap_memory().total


def _group_limits(root: Path) -> Iterator[int]:
    """Slurm and containers limit a Linux control group, or any of the groups above it."""
    files = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}  # v2, v1
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controller, path = line.split(":", 2)
            if controller in files:
                mount, name = files[controller]
                own = PurePosixPath(path.lstrip("/"))
                for group in (own, *own.parents):
                    with suppress(OSError, ValueError):  # no limit is written as "max"
                        yield int((root / "sys/fs/cgroup" / mount / group / name).read_text())


def _rough_bound(config: RunConfig, dataset: Dataset, stage: StageSize) -> int:
    """Generous: as if all items were played at once, and every layer ran at every step."""
    batch = _largest_batch(config, dataset, stage)
    width = stage.players.width + stage.game.width
    each_step = width + 4 * stage.vocab_size + stage.steps * stage.players.width // 8
    each_item = stage.steps * each_step + 64 * dataset.inputs[0].size + 16 * batch
    items = len(dataset)
    if dataset.scale:  # vectors that are mapped, and met a block or a scored sample at a time
        each_item -= 56 * dataset.inputs[0].size
        items = len(scored_items(dataset, np.arange(items)))
    played = max(items, batch) * each_item * stage.hearers
    return 4 * (played + 8 * (stage.players.weights + stage.game.weights + stage.others))


def _settings(config: RunConfig, stage: StageSize) -> Learning:
    return config.train if stage.key is None else config.transfer


def _largest_batch(config: RunConfig, dataset: Dataset, stage: StageSize) -> int:
    settings = _settings(config, stage)
    return settings.batch_size if settings.batches else min(settings.batch_size, len(dataset.train))


def _batch_size(config: RunConfig, stage: StageSize) -> int:
    return _settings(config, stage).batch_size


def _target(config: RunConfig, stage: StageSize) -> Part:
    assert stage.key is not None
    return config.targets[config.transfer_keys()[stage.key]]


def _rehearsal(config: RunConfig, dataset: Dataset, stage: StageSize) -> Rehearsal:
    """Random messages stand for the language that the sender will have."""
    messages = stream(0).integers(stage.vocab_size, size=(len(dataset), stage.steps))
    language = Language(dataset.meanings, messages, tuple(map(str, range(stage.vocab_size))))
    players: TrainingPlayers | TransferPlayers
    if stage.key is None:
        players = TrainingPlayers(config, dataset)
    else:
        players = TransferPlayers(config, config.transfer_keys()[stage.key], [language], dataset)
    sender = players.build(Seat("sender", stage.numbers[0]))
    listener = players.build(Seat("listener", stage.numbers[1]))
    is_asked = isinstance(listener.game, Conversation)
    scored = sender if is_asked else Player(speaker=FixedSpeaker.of(language))
    listener_loss = ListenerLoss.from_settings(_settings(config, stage))
    return Rehearsal(dataset, sender, listener, scored, listener_loss)


def _refusal(config: RunConfig, dataset: Dataset, stage: StageSize, need: Need, room: _Room) -> str:
    if stage.key is None:
        section, where = "train", "In training"
    else:
        section, where = "transfer", f"In the transfer to {config.transfer_keys()[stage.key]}"
    if need.task == EVALUATION:
        items, remedy = f"{len(dataset):,} items", "the number of items"
    else:
        items = f"{section}.batch_size={_batch_size(config, stage)}"
        remedy = "the batch size, the game's candidates"
    return (
        f"{where}, {need.task} needs more than the {room.size / 1e9:.1f} GB of {room.name}, with "
        f"{items} and messages of {stage.steps} symbols from {stage.vocab_size:,}. Lower {remedy}, "
        "the messages' length, the vocabulary or the hidden size, or ask for more memory."
    )
