"""Dense layers."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import Linear

Activation = Literal["relu", "leaky_relu"]
ACTIVATIONS: dict[Activation, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu,
    "leaky_relu": nn.functional.leaky_relu,
}


class SymbolEmbedding(Linear):
    """Called with no input, it gives every symbol's embedding: (vocabulary, size)."""

    def forward(self, input: Tensor | None = None) -> Tensor:
        return self.weight.t() + self.bias if input is None else super().forward(input)


class MLP(nn.Module):
    """ReLU between the layers, Kaiming-normal weights and zero biases, as in the paper's code.

    In the Methods:
        % if layers == 1
        a linear layer
        % else
        a perceptron of {{ layers }} layers
        % endif
    """

    def __init__(
        self, inputs: int, hidden: int, outputs: int, layers: int, activation: Activation = "relu"
    ) -> None:
        super().__init__()
        self.activation = ACTIVATIONS[activation]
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
            x = layer(self.activation(x))
        return x
