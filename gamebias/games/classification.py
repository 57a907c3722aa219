"""The classification game."""

import numpy as np
import torch
from torch import Tensor, nn

from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.games.attributes import combination_ids, commonest_is_right, nameable
from gamebias.games.base import Batch, Game
from gamebias.layers.dense import MLP, Activation
from gamebias.options import Depth, Natural


class Classification(Game):
    """The listener names the value of every attribute, or of those in `attributes`.

    The score is the share of those attributes that it names correctly. It sees the first `known`
    attributes itself, and still has to name them (Kharitonov et al. 2020).

    In the Methods:
        % if not asks_otherwise | default(false)
        The listener had to name the item's value of
        {{ listed(attributes) if attributes else "each categorical attribute" }} (the classification
        game).
        % endif
        % if known
        The listener itself saw the first {{ known }} of the item's attributes.
        % endif
        % set leaky = " with leaky ReLUs" if activation == "leaky_relu" and layers > 1 else ""
        The listener's answers were read from its last state by
        {{ phrase("gamebias.layers.dense.MLP", layers=layers) }}{{ leaky }}.
        The game's loss was the mean cross-entropy of the answers, and the score was the share of
        them that were right.
    """

    def __init__(
        self,
        dataset: Dataset,
        hidden_size: int,
        *,
        attributes: list[str] | None = None,
        known: Natural = 0,
        layers: Depth = 3,
        activation: Activation = "relu",
    ) -> None:
        super().__init__()
        self.asked = nameable(dataset, "classification", attributes)
        if not self.asked:
            raise GamebiasError("game.attributes must name a category with at least two values.")
        self.codes, self.sizes = dataset.codes, [dataset.sizes[i] for i in self.asked]
        _check_known(dataset, known)
        self.known_sizes = dataset.sizes[:known]
        self.known_ids = combination_ids(dataset.codes[:, :known])
        inputs = hidden_size + sum(self.known_sizes)
        self.head = MLP(inputs, hidden_size, sum(self.sizes), layers, activation)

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

    def guessed_values(self, heard: Tensor, batch: Batch) -> Tensor | None:
        if not self.named_attributes:  # a subclass may ask for something else
            return None
        guesses = torch.full_like(batch.meanings, -1)
        guesses[:, self.asked] = self.choices(heard, batch)[0].argmax(2)
        return guesses

    def baseline(self, split: Batch) -> float:
        """Name each attribute's commonest value over all items that have the known values."""
        chances = (commonest_is_right(self.codes[:, i], self.known_ids) for i in self.asked)
        return float(np.mean([chance[split.items].mean() for chance in chances]))

    def ceiling(self, messages: np.ndarray, split: Batch) -> float:
        """Name the commonest value among the items that share the message and the known values."""
        clues = combination_ids(np.column_stack([messages, self.known_ids[split.items]]))
        chances = (commonest_is_right(self.codes[split.items, i], clues) for i in self.asked)
        return float(np.mean([chance.mean() for chance in chances]))

    def _answers(self, heard: Tensor, batch: Batch) -> list[tuple[Tensor, Tensor]]:
        blocks = self._logits(heard, batch)
        return [(b, batch.meanings[:, i]) for b, i in zip(blocks, self.asked, strict=True)]

    def _logits(self, heard: Tensor, batch: Batch) -> tuple[Tensor, ...]:
        """A block for each asked attribute. The known values are one-hot inputs of the head."""
        known = [
            batch.meanings[:, i, None] == torch.arange(size, device=heard.device)
            for i, size in enumerate(self.known_sizes)
        ]
        inputs = torch.cat([heard, *known], dim=1) if known else heard
        return self.head(inputs).split(self.sizes, dim=1)


def _check_known(dataset: Dataset, known: int) -> None:
    if known > len(dataset.sizes):
        raise GamebiasError(
            f"game.known={known}, but the dataset has {len(dataset.sizes)} attributes. Lower it."
        )
    for name in map(str, dataset.meanings.columns[:known]):
        if name in dataset.numeric or name in dataset.circular:
            raise GamebiasError(
                f"game.known={known} would show the listener '{name}', which is a quantity and "
                "not a category. Lower it, or put the categories first."
            )
