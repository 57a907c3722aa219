"""The reconstruction game."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import mse_loss, pad

from gamebias.dataset import Dataset
from gamebias.games.base import Batch, Game
from gamebias.layers import decoder_for
from gamebias.options import Depth


class Reconstruction(Game):
    """The listener rebuilds the sender's input from the message alone.

    Where inputs have no bounds, the error is a share of the training inputs' variance.

    In the Methods:
        The listener had to rebuild the sender's input from the message (the reconstruction game).
        The listener's last state was decoded by
        {{ phrase("gamebias.layers.decoder_for", layers=layers) }}.
        % if run.score_name == "variance explained"
        The game's loss was the mean squared error as a share of the training inputs' variance, and
        the score was 1 less that share.
        % else
        The game's loss was the mean squared error (MSE) of a sigmoid output, and the score was
        1−MSE.
        % endif
    """

    score_name = "1−MSE"
    margin = 0.005

    def __init__(self, dataset: Dataset, hidden_size: int, *, layers: Depth = 3) -> None:
        super().__init__()
        self.dataset = dataset
        self.decoder: Any = decoder_for(dataset, hidden_size, layers)
        if not dataset.is_bounded:
            self.score_name, self.margin = "variance explained", 0.02

    def loss(self, heard: Tensor, batch: Batch) -> Tensor:
        return self._error(self.decoder(heard), batch.inputs)

    def _error(self, guess: Tensor, truth: Tensor) -> Tensor:
        error = mse_loss(guess.expand_as(truth), truth, reduction="none").flatten(1).mean(1)
        return error if self.dataset.is_bounded else error / self.decoder[-1].variance.to(error)

    def evaluate(self, heard: Tensor, split: Batch) -> Tensor:
        return 1 - self.loss(heard, split)

    @property
    def has_exact_match(self) -> bool:
        return self.dataset.is_one_hot

    def details(self, heard: Tensor, split: Batch) -> dict[str, Tensor]:
        if (guesses := self.guessed_values(heard, split)) is None:
            return {}
        right = guesses == split.meanings
        return {"attribute_accuracy": right.float().mean(1), "exact_match": right.all(1).float()}

    def guessed_values(self, heard: Tensor, batch: Batch) -> Tensor | None:
        if not self.dataset.is_one_hot:
            return None
        blocks = self.decoder(heard).split(self.dataset.sizes, dim=1)
        return torch.stack([block.argmax(1) for block in blocks], dim=1)

    def answer_chances(self, heard: Tensor, batch: Batch) -> Tensor | None:
        """Squared error is least where an output is its value's chance, so it is read as that."""
        if not self.dataset.is_one_hot:
            return None
        blocks = self.decoder(heard).clamp(min=1e-12).split(self.dataset.sizes, dim=1)
        most = max(self.dataset.sizes)
        outputs = torch.stack([pad(block, (0, most - block.shape[1])) for block in blocks], dim=1)
        return outputs / outputs.sum(2, keepdim=True)

    def baseline(self, split: Batch) -> float:
        """Always answer the mean: of all items, which on the paper's data scores 31/36, or without
        bounds of the training items, which scores about 0."""
        if self.dataset.is_bounded:
            top = 255 if self.dataset.is_images else 1
            mean = torch.from_numpy(self.dataset.inputs.mean(0, dtype=np.float64) / top).float()
        else:
            mean = self.decoder[-1].mean.cpu()
        return 1 - float(self._error(mean, split.inputs.cpu()).mean())

    def ceiling(self, messages: np.ndarray, split: Batch) -> float:
        """Answer the mean of the items that share the message."""
        inputs = split.inputs.cpu().flatten(1)
        _, groups, counts = torch.from_numpy(messages).unique(
            return_inverse=True, return_counts=True
        )
        sums = inputs.new_zeros(len(counts), inputs.shape[1]).index_add_(0, groups, inputs)
        return 1 - float(self._error((sums / counts[:, None])[groups], inputs).mean())

    def pictures(self, heard: Tensor) -> Tensor | None:
        return self.decoder(heard) if self.dataset.is_images else None
