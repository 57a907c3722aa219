"""Copies of an item share its one vote.

A sender gives one input one message, so a pair of copies is at distance 0 in both meaning and
message. Counted as a pair, it would make any language look structured.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, Self

import numpy as np
import pandas as pd

from gamebias.metrics.distances import Meanings

Repeats = Literal["once", "keep"]


class Numbered(Protocol):
    @property
    def ids(self) -> np.ndarray:
        """(items,) equal where the messages are."""


@dataclass(frozen=True, eq=False)
class Items:
    """Rows of a language. One row stands for all the copies that share its meaning and message."""

    rows: np.ndarray
    groups: np.ndarray  # the distinct item of each row, numbered from 0 in order of appearance
    weights: np.ndarray  # they add up to 1 in each group
    covered: int  # how many of the language's rows these stand for

    @property
    def count(self) -> int:
        return int(self.groups.max()) + 1

    @property
    def vary(self) -> bool:
        """Whether some item's copies differ in meaning or in message."""
        return len(self.rows) > self.count


@dataclass(frozen=True, eq=False)
class Copies:
    groups: np.ndarray  # (rows,) equal for copies
    variants: np.ndarray  # (rows,) equal for copies that also share meaning and message

    @classmethod
    def of(cls, labels: np.ndarray | None, meanings: Meanings, messages: Numbered) -> Self:
        """Without `labels`, equal meanings are copies. A corpus without meanings has none."""
        if labels is not None:
            groups = pd.factorize(np.asarray(labels), use_na_sentinel=False)[0]
        elif len(meanings.codes):
            groups = combined(meanings.codes)
        else:
            groups = np.arange(len(messages.ids))
        if groups.max() + 1 == len(groups):
            return cls(groups, groups)
        return cls(groups, combined([groups, messages.ids, *meanings.codes]))

    def items(self, rows: np.ndarray | None = None) -> Items:
        """These rows, or all of them, in the order given."""
        rows = np.arange(len(self.groups)) if rows is None else rows
        variants = pd.factorize(self.variants[rows])[0]
        _, firsts, counts = np.unique(variants, return_index=True, return_counts=True)
        groups = pd.factorize(self.groups[rows[firsts]])[0]
        return Items(rows[firsts], groups, counts / np.bincount(groups, counts)[groups], len(rows))

    def sample(self, keys: Sequence[np.ndarray], count: int, budget: int) -> Items:
        """A fixed sample of `count` distinct items, in at most `budget` rows, item by item.

        The rows are first sorted by `keys`, so that their order in the language changes nothing.
        """
        rng = np.random.default_rng(0)
        rows = np.lexsort(keys[::-1])
        groups = pd.factorize(self.groups[rows])[0]
        places = np.argsort(rng.permutation(groups.max() + 1))[groups]
        order = np.lexsort([rng.random(len(rows)), places])
        order = order[places[order] < count]
        rows, places = rows[order], places[order]
        if len((whole := self.items(rows)).rows) <= budget:
            return whole
        # Every item keeps its place, and those with the most copies give some of them up.
        nth_copy = np.arange(len(rows)) - np.searchsorted(places, places)
        each = np.searchsorted(np.cumsum(np.bincount(nth_copy)), budget, side="right")
        return self.items(rows[nth_copy < each])


def combined(columns: Iterable[np.ndarray]) -> np.ndarray:
    """Numbers from 0 that are equal where all of these columns of codes are."""
    ids = np.zeros(1, np.int64)
    for codes in columns:
        ids = pd.factorize(ids * (int(codes.max()) + 1) + codes)[0]
    return ids
