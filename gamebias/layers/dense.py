"""Dense layers."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import Linear

__all__ = ["MLP", "Linear", "SymbolEmbedding", "gradient_of"]


def gradient_of(parameter: Tensor) -> Tensor:
    """`.grad`, made if there is none, for a layer of one's own that adds to it directly."""
    if parameter.grad is None:
        parameter.grad = torch.zeros_like(parameter)
    return parameter.grad


class SymbolEmbedding(Linear):
    """Called with no input, it gives every symbol's embedding: (vocabulary, size)."""

    def forward(self, input: Tensor | None = None) -> Tensor:
        return self.weight.t() + self.bias if input is None else super().forward(input)


class MLP(nn.Module):
    """ReLU between the layers, Kaiming-normal weights and zero biases, as in the paper's code."""

    def __init__(self, inputs: int, hidden: int, outputs: int, layers: int) -> None:
        super().__init__()
        sizes: Sequence[int] = [inputs, *[hidden] * (layers - 1), outputs]
        linears = [Linear(before, after) for before, after in pairwise(sizes)]
        for linear in linears:
            nn.init.kaiming_normal_(linear.weight)
            nn.init.zeros_(linear.bias)
        self.layers = nn.ModuleList(linears)

    def forward(self, x: Tensor) -> Tensor:
        first, *others = self.layers
        x = first(x)
        for layer in others:
            x = layer(x.relu())
        return x
