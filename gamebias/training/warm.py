"""Starting from the weights of a stored run."""

from collections.abc import Mapping

from torch import nn

from gamebias.config import RunConfig
from gamebias.errors import GamebiasError
from gamebias.protocols import Seat
from gamebias.store.ancestry import source_of
from gamebias.training import state


def warm_start(config: RunConfig, modules: Mapping[Seat, nn.ModuleDict]) -> None:
    """Each player takes the weights of its namesake there, or else of the first in its role.

    A listener's head comes along if the game is of the same kind. Optimisers start afresh.
    """
    if (source := source_of(config)) is None:
        return
    saved, stored, path = source.run.weights(), source.run.config(), source.run.path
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
