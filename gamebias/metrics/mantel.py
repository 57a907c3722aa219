"""The Mantel test (Mantel 1967): topsim, against the same messages dealt to meanings at random."""

import numpy as np

from gamebias.measures import Undefined
from gamebias.metrics.copies import Items
from gamebias.metrics.distances import Meanings, Messages
from gamebias.metrics.topsim import ranks


def mantel(
    meanings: Meanings, messages: Messages, items: Items, permutations: int, seed: int
) -> tuple[float, float, float]:
    """The one-sided p and the z-score of the Pearson correlation, and the p of Spearman's.

    The messages of an item's copies move together. `items` lists those copies side by side.
    """
    meanings, messages = meanings.take(items.rows), messages.take(items.rows)
    every = slice(None)
    x = _standardised(meanings.between(every, every), items)
    y = _standardised(messages.decode(messages.between(every, every)), items)
    observed = np.einsum("kij,kij->k", x, y)
    rng = np.random.default_rng(seed)
    null = np.empty((permutations, 2))
    for scores in null:
        order = rng.permutation(y.shape[1])
        scores[:] = np.einsum("kij,kij->k", x, y.take(order, axis=1).take(order, axis=2))
    p = (1 + (null >= observed - 1e-10).sum(axis=0)) / (1 + permutations)
    spread = null[:, 0].std()
    return p[0], (observed[0] - null[:, 0].mean()) / spread if spread > 1e-10 else np.nan, p[1]


def _standardised(distances: np.ndarray, items: Items) -> np.ndarray:
    """(2, items, items): distances and their ranks, scaled so that a dot product correlates.

    Between two items with copies, each is the mean over the pairs of their copies.
    """
    pairs = np.nonzero(items.groups[:, None] < items.groups)
    values = distances[pairs].astype(float)
    if values.min() == values.max():
        raise Undefined("all the pairs in its sample are the same distance apart")
    weights = items.weights[pairs[0]] * items.weights[pairs[1]]
    scaled = np.zeros((2, *distances.shape))
    for matrix, scores in zip(scaled, (values, ranks(values, weights)), strict=True):
        centred = scores - np.average(scores, weights=weights)
        spread = np.sqrt(np.average(centred**2, weights=weights))
        matrix[pairs] = weights * centred / (spread * np.sqrt(2 * weights.sum()))
    starts = np.searchsorted(items.groups, np.arange(items.count))
    scaled = np.add.reduceat(np.add.reduceat(scaled, starts, axis=1), starts, axis=2)
    return scaled + scaled.transpose(0, 2, 1)
