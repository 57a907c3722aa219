"""The items that a dictionary is made from and tested on, and their attributes as categories."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from gamebias.language import Language
from gamebias.measures import Undefined
from gamebias.metrics.copies import Copies, Repeats
from gamebias.metrics.distances import Meanings, Messages

MAX_ITEMS = 10_000
MAX_SYMBOLS = 100_000  # in all the messages together
MAX_ATTRIBUTES = 64
BINS = 4
FEW_VALUES = 8  # a quantity with no more than these is not cut into ranges


@dataclass(frozen=True, eq=False)
class Rows:
    """One row for each distinct item, in a fixed random order that ignores the file's order.

    Copies would each count as evidence for a word, so one of them, drawn at random, stands for all.
    """

    train: np.ndarray
    test: np.ndarray  # empty if the language has no split
    distinct: int  # training items, of which `train` may be a sample
    copies: int  # the rows that were dropped as copies

    @classmethod
    def of(cls, language: Language, repeats: Repeats = "once") -> Self:
        meanings = Meanings.of(language.meanings, language.numeric, language.circular)
        messages = Messages.of(language.messages, "edit", False)
        groups = Copies.of(language.copies, meanings, messages).groups
        if repeats == "keep":
            groups = np.arange(len(language))
        keys = [pd.factorize(c.astype(str), sort=True)[0] for _, c in language.meanings.items()]
        rows = np.random.default_rng(0).permutation(np.lexsort([messages.ids, *keys[::-1]]))
        if language.held_out is not None:  # an item with a copy in training is not held out
            rows = rows[np.argsort(language.held_out[rows], kind="stable")]
        rows = rows[~pd.Index(groups[rows]).duplicated()]
        copies = len(language) - len(rows)
        if language.for_validation is not None:
            rows = rows[~language.for_validation[rows]]
        is_test = np.zeros(len(rows), bool)
        if language.held_out is not None and not language.held_out[rows].all():
            is_test = language.held_out[rows]
        most = min(MAX_ITEMS, int(MAX_SYMBOLS / max(language.lengths[rows].mean(), 1)))
        return cls(rows[~is_test][:most], rows[is_test][:most], int((~is_test).sum()), copies)


@dataclass(frozen=True, eq=False)
class Attributes:
    """Those that a word could stand for."""

    names: list[str]
    values: list[list[str]]  # of each attribute, in their natural order
    codes: np.ndarray  # (rows, attributes) indices into `values`
    binned: list[str]  # the quantities that were cut into ranges
    left_out: list[str]  # all items have one value, or no two have the same

    @classmethod
    def of(cls, language: Language, rows: Rows, bins: int = BINS) -> Self:
        if (count := language.meanings.shape[1]) > MAX_ATTRIBUTES:
            raise Undefined(f"there are {count:,} attributes, and the limit is {MAX_ATTRIBUTES}")
        names, values, columns, binned, left_out = [], [], [], [], []
        used = np.concatenate([rows.train, rows.test])
        for label, column in language.meanings.items():
            name, period = str(label), language.circular.get(str(label))
            is_quantity = label in language.numeric or period is not None
            if is_quantity:
                column = pd.to_numeric(column) if period is None else pd.to_numeric(column) % period
            if is_quantity and column.nunique() > max(FEW_VALUES, bins):
                codes, labels = _ranges(column.to_numpy(float), used, period, bins)
                binned.append(name)
            else:
                codes, labels = _categories(column)
            if 1 < len(np.unique(codes[used])) < len(used):
                names.append(name)
                values.append(labels)
                columns.append(codes)
            else:
                left_out.append(name)
        table = np.array(columns, np.int64).reshape(len(columns), len(language)).T
        return cls(names, values, table, binned, left_out)


def _categories(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    codes, found = pd.factorize(column.map(str), sort=True)
    numbers = pd.to_numeric(pd.Series(found), errors="coerce").to_numpy(float)
    order = np.argsort(numbers, kind="stable")  # text is NaN, which comes last
    return np.argsort(order)[codes], list(found[order])


def _ranges(
    numbers: np.ndarray, used: np.ndarray, period: float | None, bins: int
) -> tuple[np.ndarray, list[str]]:
    """Equal arcs of a circle, or on a line ranges with about as many items in each."""
    if period is None:
        lows = np.unique(np.quantile(numbers[used], np.arange(bins) / bins, method="higher"))
        if len(lows) == 1:  # most items have the least value
            lows = np.unique(numbers)[:2]
        lows[0], top, bracket = numbers.min(), numbers.max(), "]"
    else:
        lows, top, bracket = np.arange(bins) * period / bins, period, ")"
    edges = [f"{edge:g}" for edge in (*lows, top)]
    if len(set(edges[:-1])) < len(lows):
        edges = [repr(float(edge)) for edge in (*lows, top)]
    labels = [f"[{low}, {high})" for low, high in pairwise(edges[:-1])]
    labels.append(f"[{edges[-2]}, {edges[-1]}{bracket}")
    return np.searchsorted(lows, numbers, side="right") - 1, labels
