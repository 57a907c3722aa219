"""Recurrent cells with the mathematics and initialisation of torch's, cut in two.

`project` is the input's share of the gates. It is linear, so an agent applies it once to its few
symbol embeddings and not to every example. `forward` does the rest. An empty state stands for
zeros, and costs no product. With `parents`, row i continues from row `parents[i]` of the state,
so that messages with the same prefix share its work.
"""

from typing import ClassVar

import torch
from torch import Tensor, nn

from gamebias.layers.dense import Linear

State = tuple[Tensor, ...]  # (), (hidden,) or, in an LSTM, (hidden, memory)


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
    """The gates are in the order forget, input, output, candidate. Torch's are input, forget,
    candidate, output."""

    gates = 4

    def forward(self, projected: Tensor, state: State, parents: Tensor | None = None) -> State:
        forget, admit, output, candidate = (projected + self._recurrent(state, parents)).chunk(
            4, -1
        )
        memory = admit.sigmoid() * _tanh(candidate)
        if len(state) > 1:
            memory = torch.addcmul(memory, forget.sigmoid(), _rows(state[1], parents))
        return output.sigmoid() * _tanh(memory), memory


def _rows(x: Tensor, rows: Tensor | None) -> Tensor:
    return x if rows is None else x.index_select(0, rows)
