"""The tasks of Kharitonov and Baroni (2020)."""

import numpy as np
import torch
from torch import Tensor

from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.games.base import Batch
from gamebias.games.classification import Classification
from gamebias.layers.dense import Activation
from gamebias.options import Depth, Natural


class Modular(Classification):
    """The listener names `weights @ values + offsets`, modulo the number of values.

    `weights` has a row for each attribute, and by default asks for the values themselves.

    In the Methods:
        % if weights or offsets
        The listener had to name {{ "Wx" if weights else "x" }}{{ " + b" if offsets else "" }}
        modulo the number of values, for the item's vector of values x
        % if weights
        and the matrix W = {{ weights }}
        % endif
        % if offsets
        and the offsets b = {{ offsets }}
        % endif
        (the modular game).
        % else
        The listener had to name the item's value of each attribute.
        % endif
        % set asks_otherwise = true
        % include "gamebias.games.classification.Classification"
    """

    answers: Tensor  # (items, attributes)

    def __init__(
        self,
        dataset: Dataset,
        hidden_size: int,
        *,
        weights: list[list[int]] | None = None,
        offsets: list[int] | None = None,
        known: Natural = 0,
        layers: Depth = 3,
        activation: Activation = "relu",
    ) -> None:
        super().__init__(dataset, hidden_size, known=known, layers=layers, activation=activation)
        attributes, size = len(dataset.sizes), dataset.sizes[0]
        if set(dataset.sizes) != {size}:
            raise GamebiasError(f"game=modular needs attributes of one size, not {dataset.sizes}.")
        matrix = np.eye(attributes, dtype=int).tolist() if weights is None else weights
        shifts = [0] * attributes if offsets is None else offsets
        if {len(matrix), len(shifts), *map(len, matrix)} != {attributes}:
            raise GamebiasError(
                f"With {attributes} attributes, game.weights needs {attributes} rows of "
                f"{attributes} numbers, and game.offsets {attributes} numbers."
            )
        self.codes = (dataset.codes @ np.transpose(matrix) + shifts) % size
        self.register_buffer("answers", torch.from_numpy(self.codes), persistent=False)

    @property
    def named_attributes(self) -> list[int]:
        return []

    def _answers(self, heard: Tensor, batch: Batch) -> list[tuple[Tensor, Tensor]]:
        blocks = self._logits(heard, batch)
        return list(zip(blocks, self.answers[batch.rows].unbind(1), strict=True))
