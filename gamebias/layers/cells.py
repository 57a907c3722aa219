"""Recurrent cells with the mathematics and initialisation of torch's, cut in two.

`project` is the input's share of the gates. It is linear, so an agent applies it once to its few
symbol embeddings and not to every example. `forward` does the rest. An empty state stands for
zeros, and costs no product. With `parents`, row i continues from row `parents[i]` of the state,
so that messages with the same prefix share its work.
"""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from gamebias.layers.dense import Linear, gradient_of

State = tuple[Tensor, ...]  # (), (hidden,) or, in an LSTM, (hidden, memory)

_through_sigmoid = torch.ops.aten.sigmoid_backward.grad_input
_through_tanh = torch.ops.aten.tanh_backward.grad_input


def _tanh(x: Tensor) -> Tensor:
    """The same function as torch.tanh, whose CPU kernel is several times slower on AMD chips."""
    return torch.sigmoid(2 * x) * 2 - 1


class Cell(nn.Module):
    gates: ClassVar[int]

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.input = Linear(input_size, self.gates * hidden_size)
        self.hidden = Linear(hidden_size, self.gates * hidden_size)
        for parameter in self.parameters():
            nn.init.uniform_(parameter, -(hidden_size**-0.5), hidden_size**-0.5)

    def project(self, x: Tensor) -> Tensor:
        return self.input(x)

    def _recurrent(self, state: State, parents: Tensor | None) -> Tensor:
        return _rows(self.hidden(state[0]), parents) if state else self.hidden.bias


class RNNCell(Cell):
    gates = 1

    def forward(self, projected: Tensor, state: State, parents: Tensor | None = None) -> State:
        return (_tanh(projected + self._recurrent(state, parents)),)


class GRUCell(Cell):
    gates = 3

    def forward(self, projected: Tensor, state: State, parents: Tensor | None = None) -> State:
        size = self.hidden.in_features
        x_gates, x_new = projected.split([2 * size, size], dim=-1)
        h_gates, h_new = self._recurrent(state, parents).split([2 * size, size], dim=-1)
        reset, update = torch.sigmoid(x_gates + h_gates).chunk(2, dim=-1)
        new = _tanh(torch.addcmul(x_new, reset, h_new))
        return (torch.lerp(new, _rows(state[0], parents), update) if state else new - new * update,)


class LSTMCell(Cell):
    """The gates are in the order forget, input, output, candidate (torch: input, forget,
    candidate, output), so that a step with no memory to forget can skip the first quarter."""

    gates = 4

    def project(self, x: Tensor) -> Tensor:
        return self.input(x) + self.hidden.bias

    def forward(self, projected: Tensor, state: State, parents: Tensor | None = None) -> State:
        hidden = state[0] if state else None
        memory = _rows(state[1], parents) if len(state) > 1 else None
        return _LSTMStep.apply(projected, hidden, memory, self.hidden.weight, parents)


def _rows(x: Tensor, rows: Tensor | None) -> Tensor:
    return x if rows is None else x.index_select(0, rows)


def _quarters(gates: Tensor, size: int) -> tuple[Tensor, ...]:
    """`chunk`, without the bookkeeping that autograd would need to follow these views."""
    return gates.unsafe_chunk(gates.shape[1] // size, 1)


class _LSTMStep(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        projected: Tensor,
        hidden: Tensor | None,
        memory: Tensor | None,
        weight: Tensor,
        parents: Tensor | None,
    ) -> tuple[Tensor, Tensor]:
        size = weight.shape[1]
        skip = size if memory is None else 0
        used, projected = (weight[skip:], projected[:, skip:]) if skip else (weight, projected)
        if hidden is None:
            gates = projected.clone()
        else:
            gates = _rows(nn.functional.linear(hidden, used), parents).add_(projected)
        *forget, admit, output, candidate = ctx.parts = _quarters(gates, size)
        # tanh(x) = 2σ(2x) − 1, so one sigmoid serves all four gates.
        minus_one = gates.new_full((), -1)
        candidate.add_(candidate)
        gates.sigmoid_()
        torch.add(minus_one, candidate, alpha=2, out=candidate)
        new_memory = admit * candidate
        if memory is not None:
            new_memory.addcmul_(forget[0], memory)
        squashed = (new_memory + new_memory).sigmoid_()
        torch.add(minus_one, squashed, alpha=2, out=squashed)
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(hidden, memory, parents)
        ctx.own = gates, squashed, weight, used
        return output * squashed, new_memory

    @staticmethod
    def backward(ctx: Any, d_new: Any, d_later: Any) -> tuple[Tensor | None, ...]:
        hidden, memory, parents = ctx.saved_tensors
        gates, squashed, weight, used = ctx.own
        rows, size = squashed.shape
        skip = size if memory is None else 0
        if d_new is None:
            d_new = torch.zeros_like(squashed)
        *forget, admit, output, candidate = ctx.parts
        d_projected = gates.new_empty(rows, 4 * size)
        d_forget, d_admit, d_output, d_candidate = _quarters(d_projected, size)

        d_memory = d_new * output
        _through_tanh(d_memory, squashed, grad_input=d_memory)
        if d_later is not None:
            d_memory.add_(d_later)
        torch.mul(d_new, squashed, out=d_output)
        torch.mul(d_memory, candidate, out=d_admit)
        torch.mul(d_memory, admit, out=d_candidate)
        _through_tanh(d_candidate, candidate, grad_input=d_candidate)
        if memory is None:
            d_forget.zero_()
        else:
            torch.mul(d_memory, memory, out=d_forget)
            d_memory.mul_(forget[0])
        d_sigmoids = d_projected[:, skip:-size]
        _through_sigmoid(d_sigmoids, gates[:, :-size], grad_input=d_sigmoids)

        d_hidden = None
        if hidden is not None:
            d = d_projected[:, skip:] if skip else d_projected
            if parents is not None:
                d = d.new_zeros(len(hidden), d.shape[1]).index_add_(0, parents, d)
            if weight.requires_grad:
                gradient_of(weight)[skip:].addmm_(d.t(), hidden)
            d_hidden = d.mm(used)
        return d_projected, d_hidden, None if memory is None else d_memory, None, None
