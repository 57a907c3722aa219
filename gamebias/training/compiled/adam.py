"""The update of torch's Adam and AdamW, written out so that it can be part of a graph.

It works on the optimiser's own state, so checkpoints are the same with and without compiling.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from gamebias.training.players import Player


def is_plain_adam(optimiser: torch.optim.Optimizer) -> bool:
    if type(optimiser) not in (torch.optim.Adam, torch.optim.AdamW):
        return False
    group, *others = optimiser.param_groups
    return not (others or group["amsgrad"] or group["maximize"])


class Adam:
    def __init__(self, player: Player) -> None:
        self.optimiser, self.clip = player.ready_optimiser(), player.clip
        self.group = self.optimiser.param_groups[0]
        self.weights = self.group["params"]
        for weight in self.weights:
            self.optimiser.state[weight] = self.optimiser.state.get(weight) or {
                "step": torch.zeros((), device=weight.device if self.group["fused"] else "cpu"),
                "exp_avg": torch.zeros_like(weight),
                "exp_avg_sq": torch.zeros_like(weight),
            }
        self.counts, self.means, self.squares = (
            [self.optimiser.state[weight][name] for weight in self.weights]
            for name in ("step", "exp_avg", "exp_avg_sq")
        )

    def advance(self, rate: float) -> list[float]:
        """Count a step, and give the numbers that `update` needs for it."""
        torch._foreach_add_(self.counts, 1)
        steps, (beta1, beta2) = self.counts[0].item(), self.group["betas"]
        lr = self.group["lr"] = self.group["initial_lr"] * rate
        return [lr, lr / (1 - beta1**steps), (1 - beta2**steps) ** -0.5]

    @torch.no_grad()
    def update(self, gradients: dict[Any, Tensor], numbers: Sequence[Tensor]) -> None:
        group, (lr, size, unbias) = self.group, numbers
        (beta1, beta2), decay = group["betas"], group["weight_decay"]
        is_decoupled = group.get(
            "decoupled_weight_decay", type(self.optimiser) is torch.optim.AdamW
        )
        if self.clip is not None:  # as torch's clip_grad_norm_
            norm = torch.stack([g.square().sum() for g in gradients.values()]).sum().sqrt()
            share = (self.clip / (norm + 1e-6)).clamp(max=1)
            gradients = {weight: g * share for weight, g in gradients.items()}
        for weight, mean, square in zip(self.weights, self.means, self.squares, strict=True):
            if (gradient := gradients.get(weight)) is None:
                continue
            if decay and is_decoupled:
                weight.mul_(1 - lr * decay)
            elif decay:
                gradient = gradient + decay * weight
            mean.add_((gradient - mean) * (1 - beta1))
            square.mul_(beta2).add_(gradient * gradient * (1 - beta2))
            weight.sub_(size * mean / (square.sqrt() * unbias + group["eps"]))
