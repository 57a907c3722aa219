"""The tensors of several seeds, kept as the rows of stacked tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol
from weakref import ref

import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary


class Holder(Protocol):
    """Tensors that last from step to step: one player's weights, or its optimiser's moments."""

    tensors: list[Tensor]


@dataclass(eq=False)
class _Stacked:
    holders: list[ref[Holder]]
    size: int
    tensors: list[Tensor]
    views: list[ref[Tensor]]  # the seeds' own tensors


class Rows:
    """A seed's own tensors become views of their rows. So a stacked step updates them in place,
    and everything else, such as an evaluation or a checkpoint, sees an ordinary module."""

    def __init__(self) -> None:
        # By tensor and not by holder, since a peer's two halves share some of theirs.
        self._homes = WeakIdKeyDictionary()

    def stacked(self, holders: Sequence[Holder], size: int) -> list[Tensor]:
        """Row i is `holders[i]`'s. Any further rows, up to `size`, are padding."""
        home = self._homes.get(holders[0].tensors[0])
        if home and home.size == size and [each() for each in home.holders] == list(holders):
            return home.tensors
        for tensor in (tensor for holder in holders for tensor in holder.tensors):
            if earlier := self._homes.get(tensor):
                self._dissolve(earlier)
        padded = [*holders, *[holders[0]] * (size - len(holders))]
        columns = zip(*(holder.tensors for holder in padded), strict=True)
        tensors = [torch.stack([tensor.detach() for tensor in column]) for column in columns]
        home = _Stacked([ref(holder) for holder in holders], size, tensors, [])
        for row, holder in enumerate(holders):
            for own, stacked in zip(holder.tensors, tensors, strict=True):
                own.data, self._homes[own] = stacked[row], home
                home.views.append(ref(own))
        return tensors

    def _dissolve(self, home: _Stacked) -> None:
        """Give its seeds copies, since one view would keep the whole stack in memory."""
        for reference in home.views:
            if (tensor := reference()) is not None:
                del self._homes[tensor]
                tensor.data = tensor.detach().clone()
