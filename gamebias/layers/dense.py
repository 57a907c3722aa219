"""Dense layers that add their weight gradients straight into `.grad`.

Autograd would allocate each weight's gradient and then add it, two more passes over every weight
at every step. The price: `loss.backward()` sees these weights, `torch.autograd.grad` does not.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

_through_relu = torch.ops.aten.threshold_backward.grad_input


def gradient_of(parameter: Tensor) -> Tensor:
    if parameter.grad is None:
        parameter.grad = torch.zeros_like(parameter)
    return parameter.grad


class _Dense(torch.autograd.Function):
    """Affine maps with a ReLU between them. `parameters` alternates weights and biases."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, *parameters: Any) -> Tensor:
        ctx.layers = list(zip(parameters[::2], parameters[1::2], strict=True))
        inputs: list[Tensor] = []
        for weight, bias in ctx.layers:
            inputs.append(x.relu_() if inputs else x)
            x = nn.functional.linear(x, weight, bias)
        ctx.save_for_backward(*inputs)
        return x

    @staticmethod
    def backward(ctx: Any, d: Any) -> tuple[Tensor | None, ...]:
        for i, x in reversed(list(enumerate(ctx.saved_tensors))):
            weight, bias = ctx.layers[i]
            if weight.requires_grad:
                gradient_of(weight).addmm_(d.t(), x)
            if bias is not None and bias.requires_grad:
                gradient_of(bias).add_(d.sum(0))
            d = d.mm(weight) if i or ctx.needs_input_grad[0] else None
            if i:
                d = _through_relu(d, x, 0, grad_input=d)
        return d, *[None] * (2 * len(ctx.layers))


class Linear(nn.Linear):
    """`nn.Linear` for (batch, features) inputs."""

    def forward(self, input: Tensor) -> Tensor:
        return _Dense.apply(input, self.weight, self.bias)


class MLP(nn.Module):
    """ReLU between the layers, Kaiming-normal weights and zero biases, as in the paper's code."""

    def __init__(self, inputs: int, hidden: int, outputs: int, layers: int) -> None:
        super().__init__()
        sizes: Sequence[int] = [inputs, *[hidden] * (layers - 1), outputs]
        linears = [nn.Linear(before, after) for before, after in pairwise(sizes)]
        for linear in linears:
            nn.init.kaiming_normal_(linear.weight)
            nn.init.zeros_(linear.bias)
        self.layers = nn.ModuleList(linears)

    def forward(self, x: Tensor) -> Tensor:
        return _Dense.apply(x, *(p for layer in self.layers for p in (layer.weight, layer.bias)))
