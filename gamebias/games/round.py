"""A round: the players, what each of them is shown, and the transcript of what they say.

A player `listen`s to symbols of any kind, and has a state after each. `read` is a shortcut to the
last of those states, for hard symbols. `heard` always names such a state, or a list of them.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor

from gamebias.channels.base import Channel
from gamebias.channels.symbols import Message, Tokens
from gamebias.channels.turn import Turn
from gamebias.layers.batch import Batch


class Deal(NamedTuple):
    """What each role is shown."""

    batch: Batch  # the items, which the sender sees
    task: Tensor | None = None  # (batch,) the number of a task, which the listener sees


class Player(Protocol):
    """One side of a round, as a game sees it. A state is whatever the player carries along."""

    @property
    def channel(self) -> Channel:
        """The channel that it speaks through."""

    def start(self, view: Any) -> Any:
        """Its first state, from what it is shown."""

    def speak(self, state: Any) -> tuple[Message, Any]:
        """A message, and its state after saying that."""

    def listen(self, state: Any, symbols: Sequence[Tensor]) -> Sequence[Tensor]:
        """Its state after each symbol."""

    def read(self, state: Any, tokens: Tokens) -> Tensor:
        """Its state at the end of each message, which may be less work than `listen`."""


class Say(Protocol):
    def __call__(
        self, speaker: Player, speaking: Any, /, *, to: Player, state: Any
    ) -> tuple[Any, Tensor]:
        """`speaker`, in the state `speaking`, says one message `to` a player in `state`.

        It gives the new states of the two, the speaker's first.
        """


Delivery = Callable[[Channel, Sequence[Tensor]], Sequence[Tensor]]


def through_link(channel: Channel, symbols: Sequence[Tensor]) -> Sequence[Tensor]:
    delivered = channel.deliver(symbols)
    if not channel.sends_tokens:
        return delivered
    numbers = torch.stack(list(delivered), dim=1).argmax(2)
    return Tokens(numbers, None, channel.vocab_size, numbers.device)


def as_sent(channel: Channel, symbols: Sequence[Tensor]) -> Sequence[Tensor]:
    return symbols


class Transcript:
    """The turns of one round, each with its speaker."""

    def __init__(self, delivery: Delivery = through_link) -> None:
        self.delivery = delivery
        self.speakers: list[Player] = []
        self.turns: list[Turn] = []

    def say(
        self, speaker: Player, speaking: Any, /, *, to: Player, state: Any
    ) -> tuple[Any, Tensor]:
        channel = speaker.channel
        message, speaking = speaker.speak(speaking)
        delivered = self.delivery(channel, message.symbols)
        endings = channel.endings(message.symbols)
        turn = Turn(message, endings, channel.needs, partial(to.listen, state, delivered))
        self.speakers.append(speaker)
        self.turns.append(turn)
        if isinstance(delivered, Tokens):
            return speaking, to.read(state, delivered)
        return speaking, turn.last_heard
