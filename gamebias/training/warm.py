"""Starting from the weights of a stored run."""

from collections.abc import Mapping

from torch import nn

from gamebias.config import RunConfig
from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.protocols import Seat
from gamebias.store import Run
from gamebias.store.identity import data_of, warm_source
from gamebias.training import state


def warm_start(config: RunConfig, modules: Mapping[Seat, nn.ModuleDict]) -> None:
    """Each player takes the weights of its namesake there, or else of the first in its role.

    A listener's head comes along if the game is of the same kind. Optimisers start afresh.
    """
    if (path := warm_source(config)) is None:
        return
    source = Run(path)
    saved, stored = source.weights(), source.config()
    seats = state.seats_in(saved)
    has_same_game = stored["game"]["_target_"] == config.game.target
    for seat, module in modules.items():
        if config.train.warm_players not in ("both", seat.role):
            continue
        names = ["listener", "game"] if has_same_game else ["listener"]
        if seat.role == "sender":
            names = [] if config.language else ["speaker.sender"]
        theirs = seat if seat in seats else next(s for s in seats if s.role == seat.role)
        for name in names:
            try:
                state.load_weights(module.get_submodule(name), saved, theirs, f"{name}.")
            except ValueError as error:
                raise GamebiasError(
                    f"train.warm_start: the {seat.role} of {path} does not fit, since {error}. "
                    "Use that run's settings, or choose the other player with train.warm_players."
                ) from error


def leak(config: RunConfig, dataset: Dataset) -> str | None:
    """A caution, if the stored run was trained on another split of the same items."""
    if (path := warm_source(config)) is None:
        return None
    theirs, ours = Run(path).record().data, data_of(dataset)
    if theirs.fingerprint != ours.fingerprint or theirs.split == ours.split or not ours.test:
        return None
    return (
        "The warm start comes from a run with another split, which may have trained on the items "
        "that are held out here. Name its condition's folder, so that each seed has its own."
    )
