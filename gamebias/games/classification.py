"""The classification game."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.games.base import Batch, Game
from gamebias.layers.dense import MLP, Activation
from gamebias.options import Depth, suggest


class Classification(Game):
    """The listener names the value of every attribute, or of those in `attributes`.

    The score is the share of those attributes that it names correctly.
    """

    def __init__(
        self,
        dataset: Dataset,
        hidden_size: int,
        *,
        attributes: list[str] | None = None,
        layers: Depth = 3,
        activation: Activation = "relu",
    ) -> None:
        super().__init__()
        names = [str(name) for name in dataset.meanings]
        for name in attributes or ():
            if name not in names:
                raise GamebiasError(f"game.attributes has no '{name}'. {suggest(name, names)}")
        if dataset.individuals == "unlabelled":
            raise GamebiasError(
                "game=classification needs classes, and this dataset has no labels."
            )
        quantities = {*dataset.numeric, *dataset.circular} - set(attributes or ())
        varying = [i for i, n in enumerate(dataset.sizes) if n > 1 and names[i] not in quantities]
        self.asked = [i for i in varying if attributes is None or names[i] in attributes]
        if not self.asked:
            raise GamebiasError("game.attributes must name a category with at least two values.")
        self.codes, self.sizes = dataset.codes, [dataset.sizes[i] for i in self.asked]
        self.head = MLP(hidden_size, hidden_size, sum(self.sizes), layers, activation)

    @property
    def named_attributes(self) -> list[int]:
        """The columns whose values are the answers, which the training items must cover."""
        return self.asked

    def loss(self, heard: Tensor, batch: Batch) -> Tensor:
        pairs = self._answers(heard, batch)
        losses = [nn.functional.cross_entropy(*pair, reduction="none") for pair in pairs]
        return torch.stack(losses).mean(0)

    def evaluate(self, heard: Tensor, split: Batch) -> Tensor:
        right = [logits.argmax(1) == truth for logits, truth in self._answers(heard, split)]
        return torch.stack(right).float().mean(0)

    def choices(self, heard: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        blocks, truths = zip(*self._answers(heard, batch), strict=True)
        most = max(self.sizes)
        padded = [nn.functional.pad(b, (0, most - b.shape[1]), value=-torch.inf) for b in blocks]
        return torch.stack(padded, dim=1), torch.stack(truths, dim=1)

    def baseline(self, split: Batch) -> float:
        """Always name each attribute's commonest value over all items, or one of several such."""
        shares = []
        for i in self.asked:
            counts = np.bincount(self.codes[:, i])
            commonest = counts == counts.max()
            shares.append(commonest[self.codes[split.items, i]].mean() / commonest.sum())
        return float(np.mean(shares))

    def ceiling(self, messages: np.ndarray, split: Batch) -> float:
        """Name the commonest value among the items that share the message."""
        tables = [
            pd.DataFrame({"m": messages, "v": self.codes[split.items, i]}) for i in self.asked
        ]
        right = [table.value_counts().groupby("m").max().sum() for table in tables]
        return float(np.mean(right) / len(split))

    def _answers(self, heard: Tensor, batch: Batch) -> list[tuple[Tensor, Tensor]]:
        blocks = self.head(heard).split(self.sizes, dim=1)
        return [(b, batch.meanings[:, i]) for b, i in zip(blocks, self.asked, strict=True)]
