"""Every form and every sense that a word could have. Each is chosen without seeing the other."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from gamebias.metrics.lexicon.text import Text, changes

LONGEST_WORD = 12
MAX_PAIRED_ATTRIBUTES = 10  # with more, no word for a pair of values is looked for
ANYWHERE = -1


@dataclass(frozen=True, eq=False)
class Forms:
    """The runs of symbols that recur, each at its position, and anywhere if it has several."""

    lengths: np.ndarray
    positions: np.ndarray  # from 0, or ANYWHERE
    starts: np.ndarray  # in the text, form after form
    bounds: np.ndarray  # (forms + 1,) where each form's starts begin
    items: sparse.csr_array  # (forms, items) 1 where the item's message has the form

    @classmethod
    def of(cls, text: Text) -> Self:
        width = text.positions.max(initial=0) + 1
        placed = pd.factorize(text.symbols * width + text.positions)[0]
        is_constant = np.bincount(placed)[placed] == text.count
        nothing = np.zeros(0, np.int64)
        found = [(nothing, nothing, nothing, nothing)]
        for length, starts, runs in text.runs(LONGEST_WORD):
            placed = pd.factorize(runs * width + text.positions[starts], sort=True)[0]
            times = np.bincount(placed)[placed]
            moves = np.bincount(runs)[runs] > times
            # A symbol that every message has in that place is no part of the word beside it.
            stays = (times > 1) & ~is_constant[starts] & ~is_constant[starts + length - 1]
            for is_placed, kept, ids in ((True, stays, placed), (False, moves, runs)):
                order = np.argsort(ids[kept], kind="stable")
                at = starts[kept][order]
                firsts = np.flatnonzero(changes(ids[kept][order]))
                where = np.where(is_placed, text.positions[at[firsts]], ANYWHERE)
                sizes = np.diff(firsts, append=len(at))
                found.append((np.full(len(firsts), length), where, at.astype(np.int32), sizes))
        lengths, positions, starts, sizes = map(np.concatenate, zip(*found, strict=True))
        bounds = np.append(0, np.cumsum(sizes))
        ones = np.ones(len(starts), np.int32)
        items = sparse.csr_array(
            (ones, text.items[starts], bounds.copy()), (len(sizes), text.count)
        )
        items.sum_duplicates()
        items.data[:] = 1
        return cls(lengths, positions, starts, bounds, items)

    def starts_of(self, form: int) -> np.ndarray:
        return self.starts[self.bounds[form] : self.bounds[form + 1]]

    @property
    def sizes(self) -> np.ndarray:
        """How many items have each form."""
        return np.diff(self.items.indptr)

    def distinct_sizes(self) -> np.ndarray:
        """Forms that the same items have, such as a word's fragments, are one test."""
        tags = np.random.default_rng(0).integers(2**48, size=self.items.shape[1])
        return self.sizes[~pd.Index(self.items @ tags).duplicated()]


@dataclass(frozen=True, eq=False)
class Senses:
    """The values, and the pairs of values, that the items have. Single values come first."""

    slots: list[tuple[int, ...]]  # each attribute, then each pair of attributes
    of_items: np.ndarray  # (items, slots) the number of the item's sense in that slot
    slot_of: np.ndarray  # (senses,)
    sizes: np.ndarray  # (senses,) how many items have it
    is_pair: np.ndarray  # (senses,)

    @classmethod
    def of(cls, codes: np.ndarray) -> Self:
        count = codes.shape[1]
        slots: list[tuple[int, ...]] = [(attribute,) for attribute in range(count)]
        if count <= MAX_PAIRED_ATTRIBUTES:
            slots += combinations(range(count), 2)
        columns, slot_of = [], list[int]()
        for slot, attributes in enumerate(slots):
            both = codes[:, attributes[0]] * (codes.max() + 1) + codes[:, attributes[-1]]
            numbers, distinct = pd.factorize(both, sort=True)
            columns.append(numbers + len(slot_of))
            slot_of += [slot] * len(distinct)
        of_items, slot_array = np.stack(columns, axis=1).astype(np.int32), np.array(slot_of)
        return cls(slots, of_items, slot_array, np.bincount(of_items.ravel()), slot_array >= count)

    def matrix(self) -> sparse.csr_array:
        """(items, senses) 1 where the item has the sense."""
        senses = self.of_items.ravel()
        bounds = np.arange(0, len(senses) + 1, len(self.slots))
        return sparse.csr_array((np.ones(len(senses), np.int32), senses, bounds))
