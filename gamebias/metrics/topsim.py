"""Topographic similarity (Brighton and Kirby 2006), from a histogram of the pairs' distances."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gamebias.measures import Undefined
from gamebias.metrics.copies import Items
from gamebias.metrics.distances import STEPS, Meanings, Messages

BLOCK_PAIRS = 500_000
MAX_CELLS = 2_000_000


class TooFine(Exception):
    """Continuous attributes give nearly every pair a distance of its own."""


class Histogram(NamedTuple):
    meaning_distance: np.ndarray
    message_distance: np.ndarray
    pairs: np.ndarray
    meaning_ranks: np.ndarray | None = None  # if they are known already


def correlations(counted: Histogram) -> tuple[float, float]:
    """Topsim: the Pearson and Spearman correlations of the two distances."""
    x, y, pairs, x_ranks = counted
    if x.min() == x.max():
        raise Undefined("all pairs of meanings are the same distance apart")
    if y.min() == y.max():
        raise Undefined("all pairs of messages are the same distance apart")
    x_ranks = ranks(x, pairs) if x_ranks is None else x_ranks
    return _pearson(x, y, pairs), _pearson(x_ranks, ranks(y, pairs), pairs)


def with_self_pairs(counted: Histogram, items: int) -> Histogram:
    """All items² ordered pairs, in which each item also meets itself at distance 0.

    Their share is that of the whole language, even where a sample was counted.
    """
    x, y, pairs, _ = counted
    return Histogram(np.append(x, 0), np.append(y, 0), np.append(pairs, pairs.sum() / (items - 1)))


def histogram(meanings: Meanings, messages: Messages, items: Items) -> Histogram:
    """How many pairs of distinct items have each combination of distances.

    Only one block of pairs is ever held.
    """
    if items.count < 2:
        raise Undefined("all the items are copies of one")
    if meanings.graded and len(meanings.codes) * STEPS * messages.levels >= 2**63:
        raise Undefined("the messages are too long to normalise with this many attributes")
    order = np.argsort(messages.ids[items.rows])
    meanings, messages = meanings.take(items.rows[order]), messages.take(items.rows[order])
    groups, weights, places = items.groups[order], items.weights[order], np.arange(len(order))
    step = max(1, BLOCK_PAIRS // len(order))
    found: list[tuple[np.ndarray, np.ndarray]] = []
    for start in range(0, len(order) - 1, step):
        rows, columns = slice(start, start + step), slice(start + 1, None)
        cells = meanings.between(rows, columns)
        cells *= messages.levels
        cells += messages.between(rows, columns)
        pairs = places[rows, None] < places[columns]
        if items.vary:
            pairs &= groups[rows, None] != groups[columns]
            found.append(_count(cells[pairs], np.outer(weights[rows], weights[columns])[pairs]))
        else:
            found.append(_count(cells[pairs]))
        if sum(len(cells) for cells, _ in found[1:]) > MAX_CELLS // 2:
            found = [_merge(found)]
    cells, pairs = _merge(found)
    x, y = np.divmod(cells, messages.levels)
    return Histogram(x.astype(float), messages.decode(y), pairs)


def ranks(values: np.ndarray, counts: np.ndarray | None = None) -> np.ndarray:
    """The rank of each value, which occurs `counts` times. Ties share their mean rank."""
    where = pd.factorize(values, sort=True)[0]
    totals = np.bincount(where, counts)
    return (np.cumsum(totals) - totals / 2)[where]


def _count(cells: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    if cells.max(initial=0) <= BLOCK_PAIRS:
        counts = np.bincount(cells, weights)
        return np.flatnonzero(counts), counts[counts > 0]
    return np.unique(cells, return_counts=True) if weights is None else _merge([(cells, weights)])


def _merge(found: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    cells, where = np.unique(np.concatenate([cells for cells, _ in found]), return_inverse=True)
    if len(cells) > MAX_CELLS:
        raise TooFine
    return cells, np.bincount(where, np.concatenate([counts for _, counts in found]))


def _pearson(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    x = x - (weights * x).sum() / weights.sum()
    y = y - (weights * y).sum() / weights.sum()
    return (weights * x * y).sum() / np.sqrt((weights * x * x).sum() * (weights * y * y).sum())
