"""Starting from the weights of a stored run."""

from collections.abc import Mapping
from itertools import product

import torch

from gamebias.config import RunConfig
from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.protocols import Seat
from gamebias.runner import checkpoints
from gamebias.store.ancestry import source_of
from gamebias.store.older_formats.checkpoints import current_checkpoint
from gamebias.training.build import training_for
from gamebias.training.loop import Loop
from gamebias.training.players import Player


def started_training(config: RunConfig, dataset: Dataset, device: torch.device) -> Loop:
    """The run's training at its first step, with the weights of any warm start."""
    loop = training_for(config, dataset, device)
    warm_start(config, loop.players)
    # A peer's other half gets the shared weights too, whichever half is named.
    has_both = config.train.warm_players == "both" or loop.stage.protocol.has_peers
    if config.train.warm_start and has_both:
        # Any two of them may have trained together in the stored run.
        senders = [seat for seat in loop.players if seat.role == "sender"]
        listeners = [seat for seat in loop.players if seat.role == "listener"]
        loop.context.met.update(product(senders, listeners))
    return loop


def warm_start(config: RunConfig, players: Mapping[Seat, Player]) -> None:
    """Each player takes the weights of its namesake there, or else of the first in its role.

    A listener's head comes along if the game is of the same kind. Optimisers start afresh.
    """
    if (source := source_of(config)) is None:
        return
    saved, stored, path = (
        current_checkpoint(source.run.weights()),
        source.run.config(),
        source.run.path,
    )
    seats = checkpoints.seats_in(saved)
    are_peers = any(player.is_peer for player in players.values())
    if are_peers and config.train.warm_players == "both" and not checkpoints.has_peers(saved):
        raise GamebiasError(
            f"train.warm_start: a peer has one core, and the senders and listeners of {path} each "
            "have their own. Choose whose it takes, with train.warm_players=sender or listener."
        )
    has_same_game = stored["game"]["_target_"] == config.game.target
    for seat, player in players.items():
        if config.train.warm_players not in ("both", seat.role):
            continue
        names = [name for name, _ in player.named_children() if name != "game" or has_same_game]
        if "speaker" in names:  # a channel's own state, such as a baseline, starts afresh
            names.remove("speaker")
            names += [] if config.language else ["speaker.sender"]
            if player.channel.sends_vectors and not config.language:  # it may hold a codebook
                names.append("speaker.channel")
        theirs = seat if seat in seats else next(s for s in seats if s.role == seat.role)
        if seat not in seats and player.is_peer and checkpoints.has_peers(saved):
            theirs = seat._replace(number=seats[0].number)  # both halves from one stored peer
        for name in names:
            try:
                checkpoints.load_weights(player.get_submodule(name), saved, theirs, f"{name}.")
            except ValueError as error:
                raise GamebiasError(
                    f"train.warm_start: the {seat.role} of {path} does not fit, since {error}. "
                    "Use that run's settings, or choose the other player with train.warm_players."
                ) from error
