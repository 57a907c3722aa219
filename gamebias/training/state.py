"""A loop as named arrays, for a checkpoint, and back. Release 1's checkpoints are read too."""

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
from gamebias.training.lessons import Lesson
from gamebias.training.machine import restore_torch, torch_state
from gamebias.training.optimiser import ALIGN
from gamebias.training.players import Player

Saved = Mapping[str, np.ndarray]

OF_THE_MACHINE = ("fused", "foreach", "capturable")  # an optimiser's options that a resume decides


def of(loop: Any) -> dict[str, Any]:
    """A player's arrays are named as in its module, after its own name: `sender-0/speaker...`."""
    state: dict[str, Any] = {}
    optimisers = {}
    for seat, player in loop.players.items():
        state |= {f"{seat}/{k}": t.cpu().numpy() for k, t in player.module.state_dict().items()}
        if player.optimiser:
            optimisers[str(seat)] = _packed(
                player.optimiser.state_dict(), f"{seat}/optimiser", state
            )
    texts = {"place": vars(loop.place), "rows": loop.rows, "optimisers": optimisers}
    texts["players"] = list(dict.fromkeys([*loop.play.players, *sorted(loop.players)]))
    met = sorted((sender.number, listener.number) for sender, listener in loop.scene.met)
    state["met"] = np.array(met, np.int64).reshape(-1, 2)
    if lesson := loop.scene.lesson:
        state |= {"lesson.items": lesson.items, "lesson.tokens": lesson.tokens}
    if so_far := loop.midway:
        texts["midway"] = [so_far.items, float(so_far.loss), so_far.dealing.bit_generator.state]
        state["noise"] = torch_state(loop.everything.device).numpy()
    return state | {"epoch": loop.epoch} | {k: json.dumps(v).encode() for k, v in texts.items()}


def restore(loop: Any, place: Any, saved: Saved) -> None:
    if "lesson.items" in saved:
        loop.scene.lesson = Lesson(saved["lesson.items"], saved["lesson.tokens"])
    loop.scene.met.update(_met(loop, place, saved))
    loop.go_to(place)
    for seat, player in loop.players.items():
        load_weights(player.module, saved, seat)
    if is_release_1(saved):
        _split_adam(list(loop.players.values()), saved)
    else:
        optimisers = _text(saved, "optimisers")
        for seat, player in loop.players.items():
            if str(seat) in optimisers:
                _load_optimiser(player, _unpacked(optimisers[str(seat)], saved))
    # A shorter run's last epoch was evaluated only because it was the last.
    kept, every = {*place.ends, loop.settings.epochs}, loop.settings.eval_every
    loop.rows = [row for row in rows_in(saved) if not row["epoch"] % every or row["epoch"] in kept]
    if is_release_1(saved) and loop.evaluator.measures is not None:
        blanks = {m.name: math.nan for m in ALWAYS} if counted_copies(loop, saved) else {}
        loop.rows = [row | blanks | {"generation": 0} for row in loop.rows]
    if "midway" in saved:
        so_far = loop.midway = loop.begin_pass()
        so_far.items, loss, so_far.dealing.bit_generator.state = _text(saved, "midway")
        so_far.loss += loss
        restore_torch(torch.from_numpy(saved["noise"]), loop.everything.device)


def _met(loop: Any, place: Any, saved: Saved) -> set[tuple[Seat, Seat]]:
    """Formats 1 and 2 do not say who trained together, so every pair that could have counts."""
    if "met" in saved:
        return {(Seat("sender", s), Seat("listener", r)) for s, r in saved["met"].tolist()}
    phases = (p for n in range(place.generation + 1) for p in phases_of(loop.protocol, n))
    return {pair for phase in phases if isinstance(phase, Play) for pair in phase.pairs}


def is_release_1(saved: Saved) -> bool:
    return "place" not in saved


def counted_copies(loop: Any, saved: Saved) -> bool:
    """Whether the saved measures are inflated by copies of items, and so cannot be kept."""
    has_copies = loop.dataset.input_ids.max() + 1 < len(loop.dataset)
    return bool(is_release_1(saved) and has_copies and rows_in(saved))


def place_in(saved: Saved) -> dict[str, Any]:
    if is_release_1(saved):
        return {"epoch": int(saved["epoch"]), "passes": int(saved["epoch"])}
    return _text(saved, "place")


def rows_in(saved: Saved) -> list[dict[str, float]]:
    return _text(saved, "rows")


def seats_in(saved: Saved) -> list[Seat]:
    """The living players, with those who played last at the front."""
    if is_release_1(saved):
        return [Seat("sender", 0), Seat("listener", 0)]
    return [Seat(*seat) for seat in _text(saved, "players")]


def load_weights(module: nn.Module, saved: Saved, seat: Seat, within: str = "") -> None:
    """`within` names the part of the player that `module` is, as in "speaker.sender."."""
    prefix = within if is_release_1(saved) else f"{seat}/{within}"
    for name, tensor in module.state_dict().items():
        if prefix + name not in saved or saved[prefix + name].shape != tensor.shape:
            raise ValueError(f"it has no {within}{name} of shape {tuple(tensor.shape)}")
        tensor.copy_(torch.from_numpy(saved[prefix + name]))


def _split_adam(players: list[Player], saved: Saved) -> None:
    """Release 1 kept both players' moments in one array, with each weight's padded to a line."""
    sizes = [-(-p.numel() // ALIGN) * ALIGN for player in players for p in player.parameters]
    if saved["adam.mean"].shape != (sum(sizes),):
        raise ValueError(f"it has no adam.mean of shape ({sum(sizes)},)")
    means, squares = (
        iter(torch.from_numpy(saved[f"adam.{name}"]).split(sizes)) for name in ("mean", "square")
    )
    for player in (player for player in players if player.parameters):
        whole = player.ready_optimiser().state_dict()
        for i, weight in enumerate(player.parameters):
            whole["state"][i] = {
                "step": torch.tensor(float(saved["adam.steps"])),
                "exp_avg": next(means)[: weight.numel()].view_as(weight).clone(),
                "exp_avg_sq": next(squares)[: weight.numel()].view_as(weight).clone(),
            }
        _load_optimiser(player, whole)


def _load_optimiser(player: Player, whole: dict[str, Any]) -> None:
    optimiser = player.ready_optimiser()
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
