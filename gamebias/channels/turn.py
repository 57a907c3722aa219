"""One turn of a round, and the losses that an estimator reads beside it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from gamebias.channels.symbols import Message


class LossOf(Protocol):
    """From the listener's (batch, hidden_size) state to a value for each example."""

    def __call__(self, heard: Tensor) -> Tensor:
        """The game's loss."""

    def with_reward(self, heard: Tensor) -> tuple[Tensor, Tensor]:
        """The loss, and 1 where the listener chose the right answer or else 0."""

    def accuracy(self, heard: Tensor) -> Tensor:
        """1 where the listener's likeliest answer is right, or else 0."""


class Losses(NamedTuple):
    """How a round went, each (batch,). The last two are there only if the channel needs them."""

    loss: Tensor
    reward: Tensor | None = None
    accuracy: Tensor | None = None


class Needs(NamedTuple):
    """What an estimator needs of the game."""

    loss_at_each_ending: bool = False  # to pass a gradient to the end symbol
    reward: bool = False
    accuracy: bool = False


@dataclass
class Turn:
    """A batch of messages, and what their listener made of them."""

    message: Message
    # How much of each message ends at each step, each (batch,). None if all have one length.
    endings: Sequence[Tensor] | None
    needs: Needs
    hear_each: Callable[[], Sequence[Tensor]]

    @cached_property
    def heard(self) -> Sequence[Tensor]:
        """The listener's state after each symbol that reached it."""
        return self.hear_each()

    @property
    def last_heard(self) -> Tensor:
        """The listener's state at the end of each message."""
        if self.endings is None:
            return self.heard[-1]
        return (torch.stack(list(self.endings))[:, :, None] * torch.stack(list(self.heard))).sum(0)

    def at_endings(self, values: Sequence[Tensor]) -> Tensor:
        """Of a value for each step, the one at each message's end, or its expectation."""
        if self.endings is None:
            return values[-1]
        return torch.stack([e * v for e, v in zip(self.endings, values, strict=True)]).sum(0)


def guess_at_end(turn: Turn, heard: Tensor, loss_of: LossOf) -> Losses:
    """The listener answers once, from its state `heard` after the round's last `turn`."""
    reward = None
    if turn.needs.reward:
        loss, reward = loss_of.with_reward(heard)
    elif turn.needs.loss_at_each_ending:
        loss = turn.at_endings([loss_of(state) for state in turn.heard])
    else:
        loss = loss_of(heard)
    return Losses(loss, reward, loss_of.accuracy(heard) if turn.needs.accuracy else None)


def guess_after_every_symbol(turn: Turn, heard: Tensor, loss_of: LossOf) -> Losses:
    """The impatient listener of Rita et al. (2020). Its loss is the mean over its guesses up to
    the end symbol's, and its answer is the last of them."""
    totals = torch.stack([loss_of(state) for state in turn.heard]).cumsum(0)
    loss = turn.at_endings([total / guesses for guesses, total in enumerate(totals, 1)])
    reward = loss_of.with_reward(heard)[1] if turn.needs.reward else None
    return Losses(loss, reward, loss_of.accuracy(heard) if turn.needs.accuracy else None)
