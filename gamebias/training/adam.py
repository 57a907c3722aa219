"""The update of torch's Adam and AdamW, without the Python around it.

Eagerly that saves from 5% to 15% of a step, and written out it can be part of a graph. Both work
on the optimiser's own state, so a checkpoint is the same either way.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from gamebias import optimisers


def is_plain_adam(optimiser: torch.optim.Optimizer) -> bool:
    if type(optimiser) not in (optimisers.Adam, optimisers.AdamW):
        return False
    group, *others = optimiser.param_groups
    hooks = optimiser._optimizer_step_pre_hooks or optimiser._optimizer_step_post_hooks
    return not (others or hooks or group["amsgrad"] or group["maximize"])


class DirectAdam:
    def __init__(self, optimiser: torch.optim.Optimizer) -> None:
        self.optimiser = optimiser
        self.group = self.optimiser.param_groups[0]
        self.weights = self.group["params"]
        self.is_decoupled = type(optimiser) is optimisers.AdamW
        # A copy of the count, since reading it back would wait for a GPU. None until it is read.
        self.steps: float | None = None if optimiser.state else 0
        for weight in self.weights:
            self.optimiser.state[weight] = self.optimiser.state.get(weight) or {
                "step": torch.zeros((), device=weight.device if self.group["fused"] else "cpu"),
                "exp_avg": torch.zeros_like(weight),
                "exp_avg_sq": torch.zeros_like(weight),
            }
        counts, self.means, self.squares = (
            [self.optimiser.state[weight][name] for weight in self.weights]
            for name in ("step", "exp_avg", "exp_avg_sq")
        )
        self.tensors = self.means + self.squares  # what a graph reads and changes
        self.counts = torch.stack(counts)  # in one tensor, so that one addition counts a step
        self.each_count = self.counts.unbind()
        for weight, count in zip(self.weights, self.each_count, strict=True):
            self.optimiser.state[weight]["step"] = count

    def serves(self, optimiser: torch.optim.Optimizer) -> bool:
        """Loading a state gives an optimiser new groups."""
        return optimiser.param_groups[0] is self.group

    @torch.no_grad()
    def step(self) -> None:
        """The eager update: the kernel that the optimiser would call."""
        self.steps = None
        group, gradients = self.group, [weight.grad for weight in self.weights]
        if not group["fused"] or any(g is None or g.is_sparse for g in gradients):
            self.optimiser.step()
            return
        self.counts.add_(1)
        fused = torch._fused_adamw_ if self.is_decoupled else torch._fused_adam_
        fused(
            self.weights,
            gradients,
            self.means,
            self.squares,
            [],
            self.each_count,
            beta1=group["betas"][0],
            beta2=group["betas"][1],
            **{key: group[key] for key in ("lr", "weight_decay", "eps", "amsgrad", "maximize")},
        )

    def advance(self, rate: float) -> list[float]:
        """Count a step, and give the numbers that `update` needs for it."""
        steps = self.steps = 1 + (float(self.counts[0]) if self.steps is None else self.steps)
        self.counts.add_(1)
        beta1, beta2 = self.group["betas"]
        lr = self.group["lr"] = self.group["initial_lr"] * rate
        return [lr, lr / (1 - beta1**steps), (1 - beta2**steps) ** -0.5]

    @torch.no_grad()
    def update(
        self, gradients: dict[Any, Tensor], numbers: Sequence[Tensor], clip: float | None
    ) -> None:
        group, (lr, size, unbias) = self.group, numbers
        (beta1, beta2), decay = group["betas"], group["weight_decay"]
        if clip is not None:  # as torch's clip_grad_norm_
            norm = torch.stack([g.square().sum() for g in gradients.values()]).sum().sqrt()
            share = (clip / (norm + 1e-6)).clamp(max=1)
            gradients = {weight: g * share for weight, g in gradients.items()}
        for weight, mean, square in zip(self.weights, self.means, self.squares, strict=True):
            if (gradient := gradients.get(weight)) is None:
                continue
            if decay and self.is_decoupled:
                weight.mul_(1 - lr * decay)
            elif decay:
                gradient = gradient + decay * weight
            mean.add_(gradient - mean, alpha=1 - beta1)
            square.mul_(beta2).add_(gradient * gradient, alpha=1 - beta2)
            weight.sub_(mean.div(square.sqrt().mul_(unbias).add_(group["eps"])).mul_(size))
