"""A stored run's agents, as torch modules again."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gamebias.agents import Listener
from gamebias.channels import Channel
from gamebias.channels.fixed import FixedChannel
from gamebias.channels.symbols import END
from gamebias.config import LISTENERS, RunConfig
from gamebias.dataset import Dataset
from gamebias.datasets import forget_datasets, load_dataset
from gamebias.errors import GamebiasError
from gamebias.games import Batch, Game
from gamebias.games.base import scored_items
from gamebias.games.round import as_sent
from gamebias.language import PAD, Language
from gamebias.options import check_options, options_of, suggest
from gamebias.part import Part, targets_in
from gamebias.protocols import Seat
from gamebias.protocols.peers import Peers
from gamebias.runner import checkpoints
from gamebias.sections import Train
from gamebias.store import Run, find_runs
from gamebias.store.folder import Folder
from gamebias.store.identity import data_of
from gamebias.store.older_formats.checkpoints import current_checkpoint
from gamebias.training.build import TrainingPlayers
from gamebias.training.conversing import ConversingPlayer
from gamebias.training.players import Player, evaluating
from gamebias.training.scoring import heard_in, item_scores
from gamebias.training.speakers import FixedSpeaker, FixedSymbols, LearningSpeaker

# Where each group's built-in parts are. Any other name, even one inside the package, needs trust.
OURS = {
    "game": {
        f"games.{name.lower()}.{name}"
        for name in ("Referential", "Reconstruction", "Contrastive", "Classification", "Modular")
    }
    | {"games.concept.Concept", "games.dialogue.Dialogue"},
    "dataset": {
        f"datasets.{name}.{name}"
        for name in ("symbolic", "table", "sprites", "dsprites", "features", "images")
    },
    "split": {
        f"datasets.splits.{name}"
        for name in ("random", "combinations", "none", "items", "classes", "file")
    },
    "agent": {f"agents.{name}" for name in (*LISTENERS.values(), "mixed.Mixed")},
    "channel": {
        "channels.continuous.Continuous",
        "channels.gumbel.Gumbel",
        "channels.reinforce.Reinforce",
        "channels.straight_through.StraightThrough",
        "channels.vq.VQ",
    },
}


@dataclass(frozen=True, eq=False)
class Agents:
    """One trained sender and one trained listener, from `load_agents`.

    `sender`, `channel`, `listener` and `game` are ordinary torch modules. They are in evaluation
    mode, in which the sender says its most likely symbols.
    """

    sender_player: Player  # the two sides as a game's `play` takes them
    listener_player: Player
    dataset: Dataset  # with the run's split
    senders: list[int]  # the numbers of all living players, which `load_agents` takes
    listeners: list[int]
    device: torch.device

    @property
    def sender(self) -> nn.Module | None:
        """From `(inputs, channel)` to a `Message`. None if the language was fixed."""
        speaker = self.sender_player.speaker
        return speaker.sender if isinstance(speaker, LearningSpeaker) else None

    @property
    def channel(self) -> Channel | None:
        return None if self.sender is None else self.sender_player.channel

    @property
    def listener(self) -> Listener:
        return self.listener_player.listener

    @property
    def game(self) -> Game:
        """The listener's head."""
        return self.listener_player.game

    def batch(self, items: Any = None) -> Batch:
        """Rows of the dataset, such as `dataset.train`, with their `inputs` and `meanings`."""
        everything = Batch.whole(self.dataset, self.device)
        return everything if items is None else everything.of(np.asarray(items, dtype=np.int64))

    def speak(self, dataset: Dataset | None = None) -> Language:
        """The sender's language as it is now, on the run's items or on others of the same shape."""
        dataset, speaker = self.dataset if dataset is None else dataset, self.sender_player.speaker
        if isinstance(speaker, FixedSpeaker):
            return speaker.language.for_items(dataset, "The run's fixed language")
        if (shape := dataset.inputs.shape[1:]) != (own := self.dataset.inputs.shape[1:]):
            raise GamebiasError(f"The sender takes inputs of shape {own}, not {shape}.")
        if dataset.is_one_hot and self.dataset.is_one_hot:
            _check_same_code(dataset, self.dataset)
        everything = Batch.whole(dataset, self.device, scaled_as=self.dataset)
        with evaluating([self.sender_player, self.listener_player]):
            return self.sender_player.evaluated(dataset, everything, self.listener_player)[1]

    def score(self, language: Language, split: str = "test") -> float:
        """The listener's score on any language over these meanings, with no more training.

        Rows are matched by their meanings, and symbols by their names.
        """
        if split not in self.dataset.splits:
            raise GamebiasError(
                f"This run has no {split} split. {suggest(split, self.dataset.splits)}"
            )
        sender = self._sender_of(language)
        batch = self.batch(scored_items(self.dataset, self.dataset.splits[split]))
        with evaluating([self.listener_player]):
            scores = item_scores(sender, self.listener_player, batch, details=False)
        return float(scores["score"].mean())

    def hear(self, language: Language, items: Any = None) -> Tensor:
        """The listener's state after each of these items' messages, in any language."""
        sender, batch = self._sender_of(language), self.batch(items)
        with evaluating([self.listener_player]):
            dealt = self.game.scored_rounds(batch)[0]
            return heard_in(sender, self.listener_player, batch, dealt, as_sent)

    def guess(self, language: Language) -> pd.DataFrame:
        """The values that the listener gives for each item's message, in any language."""
        with evaluating([self.listener_player]):
            guessed = self.game.guessed_values(self.hear(language), self.batch())
        if guessed is None:
            raise GamebiasError("The listener's answer in this game has no attribute values.")
        found, codes = {}, guessed.cpu().numpy()
        for i, (name, column) in enumerate(self.dataset.meanings.items()):
            if codes[0, i] >= 0:
                firsts = np.unique(self.dataset.codes[:, i], return_index=True)[1]
                found[name] = column.to_numpy()[firsts[codes[:, i]]]
        return pd.DataFrame(found)

    def _sender_of(self, language: Language) -> Player:
        if isinstance(self.sender_player, ConversingPlayer):
            raise GamebiasError(
                "This listener asks questions, which a fixed language cannot answer."
            )
        return Player(speaker=self._speaker_of(language.for_items(self.dataset)))

    def _speaker_of(self, language: Language) -> FixedSpeaker:
        """One who says it in the numbers by which the listener knows the symbols."""
        speaker, lengths = self.sender_player.speaker, language.lengths
        own, has_end = speaker.channel, speaker.channel.eos
        if own.sends_vectors or language.has_vector_messages:
            other = FixedSpeaker.of(language).to(self.device)
            if (heard := _kind_of(own)) != (said_here := _kind_of(other.channel)):
                raise GamebiasError(f"The listener hears {heard}, but these are {said_here}.")
            return other
        if isinstance(speaker, LearningSpeaker):
            tokens, end = {str(token): token for token in range(has_end, own.vocab_size)}, END
        else:
            tokens = {name: token for token, name in enumerate(speaker.language.vocabulary)}
            end = len(tokens)
        longest, names = own.length, language.vocabulary
        if unknown := {names[s] for s in np.unique(language.messages) if s != PAD} - set(tokens):
            raise GamebiasError(f"The listener knows no symbol '{min(unknown)}'.")
        if lengths.max() > longest or (lengths.min() < longest and not has_end):
            raise GamebiasError(
                f"The listener hears messages of {'up to ' * has_end}{longest} symbols, but these "
                f"have {lengths.min()} to {lengths.max()}."
            )
        table = np.array([*(tokens.get(name, end) for name in names), end])  # PAD is the last
        said = np.full((len(language), own.delivered_length), end)
        said[:, : lengths.max()] = table[language.messages[:, : lengths.max()]]
        channel = FixedChannel(own.length, own.vocab_size, has_end, None)
        return FixedSymbols(language, said, lengths - 1 + has_end, channel)


def _kind_of(channel: Channel) -> str:
    if not channel.sends_vectors:
        return "symbols"
    return f"messages of {channel.length} × {channel.vocab_size} numbers"


def load_agents(
    run: str | Path | Folder,
    *,
    sender: int | None = None,
    listener: int | None = None,
    trust: bool = False,
    dataset_path: str | Path | None = None,
    device: str | torch.device = "cpu",
) -> Agents:
    """Load the final sender and listener of a run, given its folder or what `train` returned.

    By default they are the pair that played last. In a population, `sender` and `listener` pick
    others by their numbers.

    The run may be someone else's, so it needs `trust=True` to do any of these:

    - import a part from outside gamebias
    - load a pretrained model
    - read pictures, or a data file whose path is absolute or leads out of the working folder

    `dataset_path` says where the run's data is. Data that you name in this way needs no trust.
    """
    folder = _one_run(run)
    saved, record = current_checkpoint(folder.weights()), folder.record()
    config = _config_of(folder, trust, dataset_path)
    forget_datasets()
    dataset = load_dataset(config)
    found, stored = data_of(dataset), record.data
    if (found.fingerprint, found.split) != (stored.fingerprint, stored.split):
        raise GamebiasError(
            f"The dataset no longer gives the items and the split that {folder.path} was trained "
            "on. Give its file as it was then, with dataset_path."
        )
    if "language" in folder.config():
        fixed = folder.language_on(dataset)
        config = replace(config, language=Part(lambda dataset, rng: fixed), teach=True)
    if checkpoints.has_peers(saved):  # the run's protocol may be one's own, and is not imported
        config = replace(config, protocol=Part(Peers))
    seats = checkpoints.seats_in(saved)
    living = {role: [s.number for s in seats if s.role == role] for role in ("sender", "listener")}
    builder, players = TrainingPlayers(config, dataset), []
    for role, number in (("sender", sender), ("listener", listener)):
        if number is not None and number not in living[role]:
            raise GamebiasError(
                f"{folder.path} has no living {role} {number}, only {sorted(living[role])}."
            )
        seat = Seat(role, living[role][0] if number is None else number)  # type: ignore[arg-type]
        player = builder.build(seat)
        try:
            checkpoints.load_weights(player, saved, seat)
        except ValueError as error:
            raise GamebiasError(
                f"The weights of {folder.path} do not fit its parts as they are now: {error}."
            ) from error
        if hasattr(player, "speaker"):
            player.channel.start_epoch(int(saved["epoch"]))
        players.append(player.to(device).eval())
    return Agents(
        sender_player=players[0],
        listener_player=players[1],
        dataset=dataset,
        senders=sorted(living["sender"]),
        listeners=sorted(living["listener"]),
        device=torch.device(device),
    )


def _one_run(run: str | Path | Folder) -> Folder:
    if isinstance(run, Folder):
        return run
    path = Path(run).expanduser()
    if Run(path).exists:
        return Run(path)
    raise GamebiasError(f"{path} is not one run. Give a folder such as {find_runs(path)[0].path}.")


def _config_of(folder: Folder, trust: bool, dataset_path: str | Path | None) -> RunConfig:
    """Only what makes the modules. The protocol, the optimiser and the measures are not needed."""
    stored = folder.config()
    parts: dict[str, Any] = {}
    for group in (*OURS, "listener"):
        if not stored.get(group):
            continue
        data = {key: value for key, value in stored[group].items() if key != "name"}
        ours = {f"gamebias.{name}" for name in OURS.get(group, OURS["agent"])}
        if not trust and (outside := [t for t in targets_in(data) if t not in ours]):
            raise GamebiasError(
                f"The {group} of {folder.path} is {outside[0]}, and loading it runs that code. "
                "If you trust it, make it importable and pass trust=True."
            )
        if data.get("_target_") == "gamebias.datasets.table.table":
            data.setdefault("numeric", ())  # release 1 took every column as a category
        given = {}
        if group == "dataset" and dataset_path is not None:
            given["path"] = dataset_path
        if group == "dataset" and not trust:
            _check_sources(data, given, folder)
        data |= given
        try:
            parts[group] = Part.from_dict(data, group)
        except GamebiasError as error:
            if group != "dataset" or "path" not in data:
                raise
            raise GamebiasError(f"{error} Say where it is with dataset_path.") from error
    train = Train(**{key: stored["train"][key] for key in ("batch_size", "frequencies", "ranks")})
    return RunConfig(**parts, train=train, seed=stored["seed"])


def _check_sources(dataset: dict[str, Any], given: dict[str, Any], folder: Folder) -> None:
    """Refuse a model or a file that only the stored config names, before either is touched."""
    options = dataset | given
    factory = Part.locate(options.pop("_target_", ""), "dataset")
    if options.get("encoder"):
        raise GamebiasError(
            f"{folder.path} names the pretrained model {options['encoder']}, and loading the run "
            "fetches or reads that model. If you trust it, pass trust=True."
        )
    for key, value in check_options(factory, options, "dataset.").items():
        if not isinstance(value, Path) or key in given:
            continue
        # A folder of pictures can hold links, and a table of them can name any file.
        leads_on = options_of(factory)[key].is_folder or options.get("images") is not None
        if leads_on or not _is_below_here(value):
            other_way = ", or name the data yourself with dataset_path" if key == "path" else ""
            raise GamebiasError(
                f"{folder.path} names dataset.{key}={value}, which loading the run would read. "
                f"If you trust it, pass trust=True{other_way}."
            )


def _is_below_here(path: Path) -> bool:
    if path.anchor or str(path).startswith("~"):
        return False
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(os.curdir))


def _check_same_code(dataset: Dataset, own: Dataset) -> None:
    """One-hot inputs number the values that occur, so other values would take their places."""
    values = [[sorted(set(map(str, d.meanings[c]))) for c in d.meanings] for d in (dataset, own)]
    if values[0] != values[1]:
        raise GamebiasError(
            "This dataset's attributes have other values than the run's, so its one-hot inputs "
            "mean something else. Give Dataset.from_meanings the inputs too."
        )
