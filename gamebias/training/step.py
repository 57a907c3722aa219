"""A training step, from the deal to the update."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from gamebias.games import Batch
from gamebias.games.round import Transcript
from gamebias.training.audience import audience_of
from gamebias.training.lessons import imitation_loss
from gamebias.training.listener_loss import ListenerLoss
from gamebias.training.noise import Noise
from gamebias.training.players import Player
from gamebias.training.precision import products_in


class Round(NamedTuple):
    """Who plays a batch, and which of them learn from it."""

    players: Sequence[Player]  # the sender, and then all who listen to it
    learners: Sequence[Player]
    batch: Batch

    def loss_scale(self, player: Player) -> int:
        """A listener learns from its own loss, not from its share of the listeners' mean."""
        return 1 if player is self.players[0] else len(self.players) - 1


class Outcome(NamedTuple):
    objective: Tensor  # (batch,) what to differentiate
    loss: Tensor  # (batch,) the game's
    memories: list[Tensor | None]  # for each player, what its channel is to remember


def step(round_: Round, dealt: Sequence[Any], listener_loss: ListenerLoss, noise: Noise) -> Outcome:
    """Play one round, where `dealt` is what each listener's game has set up.

    It is pure: the same arguments give the same outcome, and it changes none of them but the noise.
    Only a channel's own `objective` may keep state, which is then that channel's business.
    """
    (sender, *listeners), batch = round_.players, round_.batch
    game, transcript = listeners[0].game, Transcript()
    widths = [listener.width for listener in listeners]
    loss_of = listener_loss.of([listener.game for listener in listeners], dealt, widths)
    with noise:
        deal = game.views(batch, dealt[0])
        heard = game.play(sender, audience_of(listeners), transcript.say, deal)

        last = transcript.turns[-1]
        if sender.channel.has_own_objective:
            objective, loss = sender.channel.objective(
                last.message, last.heard, loss_of, batch.rows
            )
            return Outcome(objective, loss, [None] * len(round_.players))

        losses = listener_loss.guess(last, heard, loss_of)
        objective, memories = losses.loss, {}
        for speaker, turn in zip(transcript.speakers, transcript.turns, strict=True):
            term, memories[speaker] = speaker.channel.estimate(turn, losses, batch.rows)
            objective = objective + term
    return Outcome(objective, losses.loss, [memories.get(player) for player in round_.players])


class Eager:
    """Carries steps out with autograd. Each method gives the loss, summed over the batch."""

    def __init__(self, precision: str = "fp32") -> None:
        self.precision = precision
        self.notes: list[str] = []  # for the run's record

    def play(
        self, round_: Round, listener_loss: ListenerLoss, rng: np.random.Generator, noise: Noise
    ) -> Tensor:
        with products_in(self.precision):
            dealt = [
                listener.game.deal(round_.batch, own_rng)
                for listener, own_rng in same_deal_for_each(round_.players[1:], rng)
            ]
            outcome = step(round_, dealt, listener_loss, noise)

        if weights := [weight for player in round_.learners for weight in player.updater.weights]:
            everyone_learns = len(round_.learners) == len(round_.players)
            outcome.objective.mean().backward(inputs=None if everyone_learns else weights)
        for player in round_.learners:
            player.updater.update(round_.loss_scale(player))
        remember(round_, outcome.memories)
        return outcome.loss.detach().sum()

    def imitate(self, pupil: Player, batch: Batch, wanted: Tensor, teacher_forcing: bool) -> Tensor:
        with products_in(self.precision):
            loss = imitation_loss(pupil, batch, wanted, teacher_forcing)
        loss.mean().backward()
        pupil.updater.update()
        return loss.detach().sum()


def same_deal_for_each(
    listeners: Sequence[Player], rng: np.random.Generator
) -> list[tuple[Player, np.random.Generator]]:
    """All hear the same round, so the others deal from copies of the first one's stream."""
    first, *others = listeners
    return [(first, rng), *((listener, deepcopy(rng)) for listener in others)]


def remember(round_: Round, memories: Sequence[Tensor | None]) -> None:
    for player, memory in zip(round_.players, memories, strict=True):
        if memory is not None and player in round_.learners:
            player.channel.remember(memory, round_.batch.rows)
