"""The tensors of several seeds, kept as the rows of stacked tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol
from weakref import WeakKeyDictionary, ref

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


class Rows:
    """A seed's own tensors become views of their rows. So a stacked step updates them in place,
    and everything else, such as an evaluation or a checkpoint, sees an ordinary module."""

    def __init__(self) -> None:
        self._homes: WeakKeyDictionary[Holder, _Stacked] = WeakKeyDictionary()
        self._last_holders = WeakIdKeyDictionary()  # for each tensor, whose row it last became

    def stacked(self, holders: Sequence[Holder], size: int) -> list[Tensor]:
        """Row i is `holders[i]`'s. Any further rows, up to `size`, are padding."""
        home = self._homes.get(holders[0])
        if home and home.size == size and [each() for each in home.holders] == list(holders):
            return home.tensors
        for holder in holders:
            # A tensor can be in one row only, and the two halves of a peer hold the same core.
            earlier = [self._last_holders.get(tensor) for tensor in holder.tensors]
            for each in {holder, *(reference() for reference in earlier if reference)} - {None}:
                self._dissolve(self._homes.get(each))
        padded = [*holders, *[holders[0]] * (size - len(holders))]
        columns = zip(*(holder.tensors for holder in padded), strict=True)
        tensors = [torch.stack([tensor.detach() for tensor in column]) for column in columns]
        home = _Stacked([ref(holder) for holder in holders], size, tensors)
        for row, holder in enumerate(holders):
            self._homes[holder] = home
            for own, stacked in zip(holder.tensors, tensors, strict=True):
                own.data = stacked[row]
                self._last_holders[own] = home.holders[row]
        return tensors

    def _dissolve(self, home: _Stacked | None) -> None:
        """Give its holders copies, since one view would keep the whole stack in memory."""
        for reference in home.holders if home else ():
            if (holder := reference()) is not None:
                del self._homes[holder]
                for tensor in holder.tensors:
                    tensor.data = tensor.detach().clone()
