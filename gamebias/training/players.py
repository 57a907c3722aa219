"""Players: a sender with its channel, or a listener with its game's head, and its own optimiser."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import torch
from torch import nn

from gamebias.agents import Listener
from gamebias.games import Game
from gamebias.protocols import Seat
from gamebias.training.adam import Adam, is_plain_adam
from gamebias.training.speakers import Frozen, Learner

MakeOptimiser = Callable[[list[nn.Parameter], float], torch.optim.Optimizer]


class Player:
    """`module` holds a `speaker`, or else a `listener` and a `game`."""

    def __init__(
        self, module: nn.ModuleDict, make_optimiser: MakeOptimiser, lr: float, clip: float | None
    ) -> None:
        self.module, self.make_optimiser, self.lr, self.clip = module, make_optimiser, lr, clip
        self.parameters = [p for p in module.parameters() if p.requires_grad]
        self.optimiser: torch.optim.Optimizer | None = None  # until it first learns
        self._adam: Adam | None = None
        self.epoch, self.rate = 0, 1.0  # the schedules' time, and the share of `lr` at that time
        self.schedule: dict[str, float] = {}  # what its channel said then

    @property
    def speaker(self) -> Learner | Frozen:
        return self._part("speaker")

    @property
    def listener(self) -> Listener:
        return self._part("listener")

    @property
    def game(self) -> Game:
        return self._part("game")

    def start_epoch(self, epoch: int, rate: float) -> None:
        """Only those who play are told, so that an epoch costs the same in any population."""
        if epoch != self.epoch:
            self.epoch, self.rate = epoch, rate
            self.schedule = self.speaker.start_epoch(epoch) if "speaker" in self.module else {}

    def ready_optimiser(self) -> torch.optim.Optimizer:
        if self.optimiser is None:
            self.optimiser = self.make_optimiser(self.parameters, self.lr)
            for group in self.optimiser.param_groups:
                group["initial_lr"] = group["lr"]
        return self.optimiser

    def adam(self) -> Adam | None:
        """A quicker way to its optimiser's update, if that is plain Adam."""
        optimiser = self.ready_optimiser()
        if self._adam is None or not self._adam.serves(optimiser):
            self._adam = Adam(optimiser) if is_plain_adam(optimiser) else None
        return self._adam

    def learn(self, scale: int = 1) -> None:
        """Apply the gradients, multiplied by `scale`, and clear them."""
        if not self.parameters:
            return
        if scale != 1:
            torch._foreach_mul_([p.grad for p in self.parameters if p.grad is not None], scale)
        if self.clip is not None:
            nn.utils.clip_grad_norm_(self.parameters, self.clip)
        optimiser = self.ready_optimiser()
        for group in optimiser.param_groups:
            group["lr"] = group["initial_lr"] * self.rate
        (self.adam() or optimiser).step()
        self.forget_gradients()

    def forget_gradients(self) -> None:
        for parameter in self.parameters:
            parameter.grad = None

    def restart(self) -> None:
        self.optimiser = None

    def _part(self, name: str) -> Any:
        return self.module[name]


class Company(dict[Seat, Player]):
    """The living players. `hire` makes one from its name."""

    def __init__(self, hire: Callable[[Seat], Player]) -> None:
        super().__init__()
        self.hire = hire

    def seat(self, named: list[Seat]) -> None:
        """Retire those who are not named, and then make those who are new."""
        for seat in self.keys() - set(named):
            del self[seat]
        # A weight that two players share, such as a tied embedding, is updated by the first.
        owned = {id(p) for player in self.values() for p in player.parameters}
        for seat in sorted(set(named) - self.keys(), key=lambda s: (s.role != "sender", s.number)):
            player = self[seat] = self.hire(seat)
            player.parameters = [p for p in player.parameters if id(p) not in owned]
            owned.update(map(id, player.parameters))


@contextmanager
def unchanged(players: list[Player]) -> Iterator[None]:
    """These take part without learning, so their running statistics are put back afterwards."""
    before = [(buffer, buffer.clone()) for player in players for buffer in player.module.buffers()]
    yield
    for buffer, value in before:
        buffer.copy_(value)
    for player in players:
        player.forget_gradients()


def evaluating(players: Iterable[Player]) -> AbstractContextManager[None]:
    return in_evaluation([player.module for player in players])


@contextmanager
def in_evaluation(modules: list[nn.Module]) -> Iterator[None]:
    """With no gradients. Each module then gets back the mode that it had."""
    modes = [module.training for module in modules]
    try:
        for module in modules:
            module.eval()
        with torch.no_grad():
            yield
    finally:
        for module, mode in zip(modules, modes, strict=True):
            module.train(mode)
