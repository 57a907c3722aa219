"""The paper's model in stock torch modules: the formula that the fast modules must equal."""

import random
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.distributions import RelaxedOneHotCategorical

from gamebias.dataset import Dataset

CELLS = {"lstm": nn.LSTMCell, "gru": nn.GRUCell, "rnn": nn.RNNCell}


def mlp(*sizes: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in pairwise(sizes):
        linear = nn.Linear(before, after)
        nn.init.kaiming_normal_(linear.weight)
        nn.init.zeros_(linear.bias)
        layers += [linear, nn.ReLU()]
    return nn.Sequential(*layers[:-1])


def _step(cells: nn.ModuleList, x: Tensor, states: list[Any]) -> Tensor:
    for i, cell in enumerate(cells):
        states[i] = cell(x, states[i])
        x = states[i][0] if isinstance(cell, nn.LSTMCell) else states[i]
    return x


class Sender(nn.Module):
    def __init__(
        self, cell: str = "lstm", size: int = 256, length: int = 3, layers: int = 1
    ) -> None:
        super().__init__()
        self.length, self.temperature = length, 1.0
        self.start = nn.Parameter(0.01 * torch.randn(size))
        self.encoder = mlp(18, size, size, size)
        self.embedding = nn.Linear(7, size)
        self.cells = nn.ModuleList(CELLS[cell](size, size) for _ in range(layers))
        self.output = nn.Linear(size, 7)

    def forward(self, inputs: Tensor) -> Tensor:
        first = self.encoder(inputs)
        lstm = isinstance(self.cells[0], nn.LSTMCell)
        states = [(first, torch.zeros_like(first)) if lstm else first, *[None] * len(self.cells)]
        x, symbols = self.start.expand(len(inputs), -1), []
        for _ in range(self.length):
            logits = self.output(_step(self.cells, x, states))
            temperature = torch.tensor(self.temperature)
            symbols.append(RelaxedOneHotCategorical(temperature, logits=logits).rsample())
            x = self.embedding(symbols[-1])
        return torch.stack(symbols, dim=1)


class Listener(nn.Module):
    def __init__(self, cell: str = "lstm", size: int = 256, layers: int = 1) -> None:
        super().__init__()
        self.embedding = nn.Linear(7, size)
        self.cells = nn.ModuleList(CELLS[cell](size, size) for _ in range(layers))

    def forward(self, message: Tensor) -> Tensor:
        states: list[Any] = [None] * len(self.cells)
        for symbol in message.unbind(1):
            heard = _step(self.cells, self.embedding(symbol), states)
        return heard


class Reconstruction(nn.Module):
    def __init__(self, size: int = 256) -> None:
        super().__init__()
        self.decoder = mlp(size, size, size, 18)

    def forward(self, heard: Tensor, candidates: Tensor | None = None, aux: Any = None) -> Tensor:
        return torch.sigmoid(self.decoder(heard))

    @staticmethod
    def loss(output: Tensor, inputs: Tensor, labels: Tensor) -> Tensor:
        return nn.functional.mse_loss(output, inputs, reduction="none").mean(1)


class Referential(nn.Module):
    def __init__(self, size: int = 256) -> None:
        super().__init__()
        self.encoder = mlp(18, size, size, size)
        self.query = nn.Linear(size, size, bias=False)

    def forward(self, heard: Tensor, candidates: Tensor, aux: Any = None) -> Tensor:
        return torch.bmm(self.encoder(candidates), self.query(heard)[:, :, None]).squeeze(2)

    @staticmethod
    def loss(output: Tensor, inputs: Tensor, labels: Tensor) -> Tensor:
        return nn.functional.cross_entropy(output, labels, reduction="none")


HEADS: dict[str, Any] = {"referential": Referential, "reconstruction": Reconstruction}


class Rounds(torch.utils.data.Dataset):
    """(input, label, candidates) for each training item, with a new distractor each time."""

    def __init__(self, dataset: Dataset, game: str) -> None:
        self.inputs, self.game = torch.from_numpy(dataset.inputs[dataset.train]), game

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, item: int) -> tuple[Tensor, int, Tensor]:
        if self.game == "reconstruction":
            return self.inputs[item], 0, self.inputs[item]
        distractor = (item + random.randrange(1, len(self))) % len(self)
        return self.inputs[item], 0, self.inputs[[item, distractor]]


def training(game: str, dataset: Dataset) -> Callable[[], object]:
    """One epoch, with a DataLoader and torch's default Adam."""
    sender, listener, head = Sender(), Listener(), HEADS[game]()
    optimiser = torch.optim.Adam(nn.ModuleList([sender, listener, head]).parameters(), lr=1e-3)
    loader = torch.utils.data.DataLoader(Rounds(dataset, game), batch_size=64, shuffle=True)

    def epoch() -> None:
        for inputs, labels, candidates in loader:
            optimiser.zero_grad()
            head.loss(head(listener(sender(inputs)), candidates), inputs, labels).mean().backward()
            optimiser.step()

    return epoch
