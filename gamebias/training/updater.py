"""A player's own optimiser, with its rate and its clipping."""

from collections.abc import Callable

import torch
from torch import nn

from gamebias.training.adam import DirectAdam, is_plain_adam

MakeOptimiser = Callable[[list[nn.Parameter], float], torch.optim.Optimizer]


class Updater:
    def __init__(
        self, weights: list[nn.Parameter], make: MakeOptimiser, lr: float, clip: float | None
    ) -> None:
        self.weights, self.make, self.lr, self.clip = weights, make, lr, clip
        self.rate = 1.0  # the share of `lr` that the schedule gives now
        self.optimiser: torch.optim.Optimizer | None = None  # until the first update
        self._adam: DirectAdam | None = None
        self.in_halves = False  # a peer's: a round reaches only the weights that speak, or listen

    def ready_optimiser(self) -> torch.optim.Optimizer:
        if self.optimiser is None:
            self.optimiser = self.make(self.weights, self.lr)
            for group in self.optimiser.param_groups:
                group["initial_lr"] = group["lr"]
        return self.optimiser

    def adam(self) -> DirectAdam | None:
        """A quicker way to its optimiser's update, if that is plain Adam."""
        if self.in_halves:  # each weight then has a count of its own
            return None
        optimiser = self.ready_optimiser()
        if self._adam is None or not self._adam.serves(optimiser):
            self._adam = DirectAdam(optimiser) if is_plain_adam(optimiser) else None
        return self._adam

    def update(self, scale: int = 1) -> None:
        """Apply the gradients, multiplied by `scale`, and clear them."""
        if not self.weights:
            return
        if scale != 1:
            torch._foreach_mul_([w.grad for w in self.weights if w.grad is not None], scale)
        if self.clip is not None:
            nn.utils.clip_grad_norm_(self.weights, self.clip)
        optimiser = self.ready_optimiser()
        for group in optimiser.param_groups:
            group["lr"] = group["initial_lr"] * self.rate
        (self.adam() or optimiser).step()
        self.clear_gradients()

    def clear_gradients(self) -> None:
        for weight in self.weights:
            weight.grad = None

    def restart(self) -> None:
        """Forget the optimiser's history."""
        self.optimiser = None
