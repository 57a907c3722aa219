"""Players: modules that speak or listen, each with its own optimiser."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gamebias.agents import Listener
from gamebias.channels import Channel, Message
from gamebias.channels.symbols import Tokens
from gamebias.dataset import Dataset
from gamebias.games import Batch, Game
from gamebias.language import Language
from gamebias.part import Part
from gamebias.protocols import Seat
from gamebias.training.speakers import FixedSpeaker, Speaker
from gamebias.training.updater import Updater


class Player(nn.Module):
    """A player of one-turn games. It can take either side, if it has that half.

    To speak it needs a `speaker`. To listen it needs a `listener`, and a `game` with its head.
    """

    speaker: Speaker
    listener: Listener
    game: Game
    updater: Updater
    agent: Part | None = None  # that made it
    width = 0  # of the state that its listener hands to the game
    is_peer = False  # whether it is one half of a peer, whose other half has the same updater

    def __init__(self, **parts: nn.Module) -> None:
        super().__init__()
        for name, part in parts.items():
            self.add_module(name, part)
        self.epoch = 0  # that its schedules have reached
        self.schedule: dict[str, float] = {}  # its channel's values in that epoch

    @property
    def channel(self) -> Channel:
        return self.speaker.channel

    def start(self, view: Any) -> Any:
        return view

    def speak(self, state: Any) -> tuple[Message, Any]:
        return self.speaker(state), state

    def listen(self, state: Any, symbols: Sequence[Tensor]) -> Sequence[Tensor]:
        return self.listener(list(symbols))

    def read(self, state: Any, tokens: Tokens) -> Tensor:
        numbers: Any = tokens.numbers
        last: Any = tokens.last
        if isinstance(numbers, np.ndarray):
            return self.listener.read(numbers, last, tokens.device)
        return self.listener.hear(numbers, last)

    def evaluated(
        self, dataset: Dataset, everything: Batch, partner: "Player"
    ) -> tuple["Player", Language]:
        """The player that stands for this sender in an evaluation, and its argmax language."""
        speaker: FixedSpeaker = self.speaker.fixed(dataset, everything)
        return Player(speaker=speaker), speaker.language

    def start_epoch(self, epoch: int, rate: float) -> None:
        self.epoch, self.updater.rate = epoch, rate
        if hasattr(self, "speaker"):
            self.schedule = self.channel.start_epoch(epoch)


class Players(dict[Seat, Player]):
    """The living players. `build` makes the one of a seat."""

    def __init__(self, build: Callable[[Seat], Player]) -> None:
        super().__init__()
        self.build = build

    def replace_with(self, seats: list[Seat]) -> None:
        """Retire those who are not named, and then build those who are new."""
        for seat in self.keys() - set(seats):
            del self[seat]
        # A weight that two players share, such as a tied embedding, is updated by the first.
        owned = {id(weight) for player in self.values() for weight in player.updater.weights}
        for seat in sorted(set(seats) - self.keys(), key=lambda s: (s.role != "sender", s.number)):
            self[seat] = self.build(seat)
            updater = self[seat].updater
            updater.weights = [weight for weight in updater.weights if id(weight) not in owned]
            owned.update(map(id, updater.weights))
            if self[seat].is_peer and seat.role == "listener":
                shared = self[seat].updater = self[seat.other_half].updater
                shared.weights, shared.in_halves = shared.weights + updater.weights, True


@contextmanager
def buffers_kept(modules: Iterable[nn.Module]) -> Iterator[None]:
    """Put their running statistics back afterwards."""
    before = [(buffer, buffer.clone()) for module in modules for buffer in module.buffers()]
    yield
    for buffer, value in before:
        buffer.copy_(value)


@contextmanager
def evaluating(modules: Iterable[nn.Module]) -> Iterator[None]:
    """In evaluation mode, with no gradients. Each module then gets back the mode that it had."""
    modes = {module: module.training for module in modules}
    try:
        for module in modes:
            module.eval()
        with torch.no_grad():
            yield
    finally:
        for module, mode in modes.items():
            module.train(mode)
