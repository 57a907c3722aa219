"""Some items of a dataset, as tensors on the device."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gamebias.dataset import Dataset


def on_device(array: np.ndarray, device: torch.device) -> Tensor:
    """Copy to the device. On the CPU nothing is copied.

    Only CUDA is not waited for, since it has read the array by the time it returns. An Apple GPU
    may read it later, when it is gone. It has no float64 either, so there that becomes float32.
    """
    kind = torch.device(device).type
    if kind == "mps" and array.dtype == np.float64:
        array = array.astype(np.float32)
    return torch.from_numpy(array).to(device, non_blocking=kind == "cuda")


class Batch:
    """Some items of a dataset, as tensors on the device.

    `inputs` is what the agents see, `meanings` holds the attribute values, and `items` has the row
    numbers in the dataset.
    """

    def __init__(
        self,
        items: np.ndarray,
        all_inputs: Tensor,
        all_meanings: Tensor,
        scaling: Sequence[Tensor] = (),
    ) -> None:
        self.items = items  # (batch,) row numbers in the dataset
        self.device = all_inputs.device
        self._all_inputs, self._all_meanings, self.scaling = all_inputs, all_meanings, scaling

    @classmethod
    def whole(
        cls, dataset: Dataset, device: torch.device | str = "cpu", scaled_as: Dataset | None = None
    ) -> "Batch":
        """Every item of the dataset. `scaled_as` is another dataset whose scaling to use."""
        scaled = dataset if scaled_as is None else scaled_as
        arrays = (dataset.inputs, dataset.codes, *(scaled.scaling or ()))
        inputs, meanings, *scaling = (torch.from_numpy(array).to(device) for array in arrays)
        return cls(np.arange(len(dataset)), inputs, meanings, scaling)

    def of(self, items: np.ndarray) -> "Batch":
        """Other rows of the same dataset."""
        return Batch(items, self._all_inputs, self._all_meanings, self.scaling)

    def as_rows(self, rows: Tensor | None = None) -> "Batch":
        """A batch indexed only by a tensor. Tracing would bake NumPy indices into the graph."""
        batch = self.of(np.arange(0))
        batch.rows = self.rows if rows is None else rows
        del batch.items
        return batch

    @property
    def has_items(self) -> bool:
        """False for a batch from `as_rows`."""
        return hasattr(self, "items")

    def __len__(self) -> int:
        return len(self.items if self.has_items else self.rows)

    @cached_property
    def rows(self) -> Tensor:
        """`items`, on the device."""
        return on_device(self.items, self.device)

    @cached_property
    def inputs(self) -> Tensor:
        """(batch, features) after any scaling, or images (batch, channels, side, side) in 0..1."""
        inputs = self._all_inputs.index_select(0, self.rows)
        if self.scaling:
            return inputs.sub_(self.scaling[0]).mul_(self.scaling[1])
        return inputs / 255 if inputs.dtype == torch.uint8 else inputs

    @cached_property
    def meanings(self) -> Tensor:
        """(batch, attributes), each attribute's values numbered from 0."""
        return self._all_meanings.index_select(0, self.rows)
