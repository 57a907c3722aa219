"""A loop as named arrays, for a checkpoint, and back."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gamebias.measures import ALWAYS
from gamebias.protocols import Play, Seat
from gamebias.protocols.timeline import phases_of
from gamebias.store.older_formats.checkpoints import adam_states, is_format_1
from gamebias.training.lessons import Lesson
from gamebias.training.loop import Loop, Progress
from gamebias.training.players import Player
from gamebias.training.updater import Updater

Saved = Mapping[str, np.ndarray]

OF_THE_MACHINE = ("fused", "foreach", "capturable")  # an optimiser's options that a resume decides


def state_of(loop: Loop) -> dict[str, Any]:
    """A player's arrays are named as in its module, after its own name: `sender-0/speaker...`.

    What the halves of a peer share is kept with its sender, and `shared` has its other names.
    """
    state: dict[str, Any] = {}
    optimisers = {}
    shared = _shared_names(loop.players)
    for seat, player in loop.players.items():
        tensors = {f"{seat}/{name}": tensor for name, tensor in player.state_dict().items()}
        state |= {key: tensor.cpu().numpy() for key, tensor in tensors.items() if key not in shared}
        has_own_optimiser = seat.role == "sender" or not player.is_peer
        if has_own_optimiser and (optimiser := player.updater.optimiser):
            optimisers[str(seat)] = _packed(optimiser.state_dict(), f"{seat}/optimiser", state)
    texts: dict[str, Any] = {
        "place": vars(loop.progress),
        "rows": loop.rows,
        "optimisers": optimisers,
    }
    if shared:
        texts["shared"] = shared
    texts["players"] = list(dict.fromkeys([*loop.play.players, *sorted(loop.players)]))
    met = sorted((sender.number, listener.number) for sender, listener in loop.context.met)
    state["met"] = np.array(met, np.int64).reshape(-1, 2)
    if lesson := loop.context.lesson:
        state |= {"lesson.items": lesson.items, "lesson.tokens": lesson.tokens}
    if current := loop.current:
        texts["midway"] = [current.items, float(current.loss), current.dealing.bit_generator.state]
        state["noise"] = current.noise.state.numpy()
    return state | {"epoch": loop.epoch} | {k: json.dumps(v).encode() for k, v in texts.items()}


def can_continue(loop: Loop, saved: Saved) -> bool:
    """Not from past the last epoch, nor from the last epoch unless that was evaluated."""
    progress, last = Progress(**_text(saved, "place")), loop.stage.epochs
    is_evaluated = last in [row["epoch"] for row in _text(saved, "rows")]
    is_at_rest = progress.is_playing and "midway" not in saved
    return progress.epoch < last or (progress.epoch == last and is_evaluated and is_at_rest)


def restore(loop: Loop, saved: Saved) -> None:
    """Raises ValueError if the state is not of these players. The loop is then of no use."""
    progress, stage = Progress(**_text(saved, "place")), loop.stage
    if "lesson.items" in saved:
        loop.context.lesson = Lesson(saved["lesson.items"], saved["lesson.tokens"])
    loop.context.met.update(_met(loop, progress, saved))
    loop.go_to(progress)
    optimisers = _text(saved, "optimisers")
    for seat, player in loop.players.items():
        load_weights(player, saved, seat)
        if str(seat) in optimisers:
            _load_optimiser(player.updater, _unpacked(optimisers[str(seat)], saved))
    # A shorter run's last epoch was evaluated only because it was the last.
    kept, rows = {*progress.ends, stage.epochs}, _text(saved, "rows")
    loop.rows = [row for row in rows if not row["epoch"] % stage.eval_every or row["epoch"] in kept]
    if is_format_1(saved):
        _finish_format_1(loop, saved)
    if "midway" in saved:
        current = loop.current = loop.begin_pass()
        current.items, loss, current.dealing.bit_generator.state = _text(saved, "midway")
        current.loss += loss
        current.noise.restore(torch.from_numpy(saved["noise"]))


def seats_in(saved: Saved) -> list[Seat]:
    """The living players, with those who played last at the front."""
    return [Seat(*seat) for seat in _text(saved, "players")]


def has_peers(saved: Saved) -> bool:
    return "shared" in saved


def load_weights(module: nn.Module, saved: Saved, seat: Seat, within: str = "") -> None:
    """`within` names the part of the player that `module` is, as in "speaker.sender."."""
    shared = _text(saved, "shared") if has_peers(saved) else {}
    for name, tensor in module.state_dict().items():
        key = f"{seat}/{within}{name}"
        key = shared.get(key, key)
        if key not in saved or saved[key].shape != tensor.shape:
            raise ValueError(f"it has no {within}{name} of shape {tuple(tensor.shape)}")
        tensor.copy_(torch.from_numpy(saved[key]))


def counted_copies(loop: Loop, saved: Saved) -> bool:
    """Whether the saved measures are inflated by copies of items, and so cannot be kept."""
    has_copies = loop.dataset.input_ids.max() + 1 < len(loop.dataset)
    has_measures = not loop.stage.is_transfer and _text(saved, "rows")
    return bool(is_format_1(saved) and has_copies and has_measures)


def _shared_names(players: Mapping[Seat, Player]) -> dict[str, str]:
    """For each tensor that a peer's listener has in common with its sender, the sender's name."""
    shared = {}
    for seat, player in players.items():
        if player.is_peer and seat.role == "listener":
            speaking = players[seat.other_half].state_dict(keep_vars=True)
            names = {id(tensor): f"{seat.other_half}/{name}" for name, tensor in speaking.items()}
            for name, tensor in player.state_dict(keep_vars=True).items():
                if id(tensor) in names:
                    shared[f"{seat}/{name}"] = names[id(tensor)]
    return shared


def _met(loop: Loop, progress: Progress, saved: Saved) -> set[tuple[Seat, Seat]]:
    """Formats 1 and 2 do not say who trained together, so every pair that could have counts."""
    if "met" in saved:
        return {(Seat("sender", s), Seat("listener", r)) for s, r in saved["met"].tolist()}
    generations = range(progress.generation + 1)
    phases = (phase for n in generations for phase in phases_of(loop.stage.protocol, n))
    return {pair for phase in phases if isinstance(phase, Play) for pair in phase.pairs}


def _finish_format_1(loop: Loop, saved: Saved) -> None:
    updaters = [player.updater for player in loop.players.values() if player.updater.weights]
    shapes = [tuple(weight.shape) for updater in updaters for weight in updater.weights]
    states = iter(adam_states(saved, shapes))
    for updater in updaters:
        whole = updater.ready_optimiser().state_dict()
        for i in range(len(updater.weights)):
            whole["state"][i] = {name: torch.tensor(array) for name, array in next(states).items()}
        _load_optimiser(updater, whole)
    if not loop.stage.is_transfer:
        blanks = {m.name: math.nan for m in ALWAYS} if counted_copies(loop, saved) else {}
        loop.rows = [row | blanks | {"generation": 0} for row in loop.rows]


def _load_optimiser(updater: Updater, whole: dict[str, Any]) -> None:
    optimiser = updater.ready_optimiser()
    for stored, group in zip(whole["param_groups"], optimiser.param_groups, strict=True):
        stored |= {key: group[key] for key in OF_THE_MACHINE if key in group}
    optimiser.load_state_dict(whole | {"state": {int(i): s for i, s in whole["state"].items()}})


def _packed(value: Any, name: str, arrays: dict[str, Any]) -> Any:
    """What JSON can hold. Each tensor moves to `arrays`, and leaves its name behind."""
    if isinstance(value, Tensor):
        arrays[name] = value.detach().cpu().numpy()
        return {"array": name}
    if isinstance(value, Mapping):
        return {key: _packed(each, f"{name}.{key}", arrays) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_packed(each, f"{name}.{i}", arrays) for i, each in enumerate(value)]
    return value


def _unpacked(value: Any, saved: Saved) -> Any:
    if isinstance(value, dict) and list(value) == ["array"]:
        return torch.from_numpy(saved[value["array"]]).clone()
    if isinstance(value, dict):
        return {key: _unpacked(each, saved) for key, each in value.items()}
    return [_unpacked(each, saved) for each in value] if isinstance(value, list) else value


def _text(saved: Saved, name: str) -> Any:
    return json.loads(np.asarray(saved[name]).item())
