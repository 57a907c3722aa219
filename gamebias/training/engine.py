"""Carrying a step out, with autograd and each player's own optimiser."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np
from torch import Tensor

from gamebias.games import Batch
from gamebias.layers.batch import on_device
from gamebias.sections import Learning
from gamebias.training import lessons
from gamebias.training.players import Player
from gamebias.training.precision import products_in
from gamebias.training.step import step


class Engine:
    """Each method updates those who learn, and gives the loss, summed over the batch."""

    def __init__(self, precision: str = "fp32") -> None:
        self.precision = precision
        self.notes: list[str] = []  # for the run's record

    def play(
        self,
        players: Sequence[Player],
        learners: Sequence[Player],
        batch: Batch,
        rng: np.random.Generator,
        settings: Learning,
    ) -> Tensor:
        """The first player speaks, and the others listen."""
        sender, *hearers = players
        listeners, games = [p.listener for p in hearers], [p.game for p in hearers]
        with products_in(self.precision):
            streams = same_for_each(rng, len(games))
            dealt = [game.deal(batch, own) for game, own in zip(games, streams, strict=True)]
            outcome = step(sender.speaker, listeners, games, batch, dealt, settings)
        if weights := [weight for player in learners for weight in player.parameters]:
            is_everyone = len(learners) == len(players)
            outcome.objective.mean().backward(inputs=None if is_everyone else weights)
        for player in learners:
            player.learn(scale_of(player, players))
        if sender in learners:
            sender.speaker.remember(outcome.memory, batch)
        return outcome.loss.detach().sum()

    def imitate(self, pupil: Player, batch: Batch, tokens: np.ndarray, forced: bool) -> Tensor:
        with products_in(self.precision):
            loss = lessons.imitation(pupil.speaker, batch, on_device(tokens, batch.device), forced)
        loss.mean().backward()
        pupil.learn()
        return loss.detach().sum()


def same_for_each(rng: np.random.Generator, listeners: int) -> list[np.random.Generator]:
    """All hear the same round, so the others deal from copies of the first one's stream."""
    return [rng, *(deepcopy(rng) for _ in range(listeners - 1))]


def scale_of(player: Player, players: Sequence[Player]) -> int:
    """A listener learns from its own loss, not from its share of the listeners' mean."""
    return 1 if player is players[0] else len(players) - 1
