"""The Mantel test (Mantel 1967): topsim, against the same messages dealt to meanings at random."""

import numpy as np

from gamebias.metrics.distances import Meanings, Messages
from gamebias.metrics.topsim import ranks
from gamebias.metrics.undefined import Undefined


def mantel(
    meanings: Meanings, messages: Messages, permutations: int, seed: int
) -> tuple[float, float, float]:
    """The one-sided p and the z-score of the Pearson correlation, and the p of Spearman's."""
    every = slice(None)
    x = _standardised(meanings.between(every, every))
    y = _standardised(messages.decode(messages.between(every, every)))
    observed = np.einsum("kij,kij->k", x, y)
    rng = np.random.default_rng(seed)
    null = np.empty((permutations, 2))
    for scores in null:
        order = rng.permutation(y.shape[1])
        scores[:] = np.einsum("kij,kij->k", x, y.take(order, axis=1).take(order, axis=2))
    p = (1 + (null >= observed - 1e-10).sum(axis=0)) / (1 + permutations)
    spread = null[:, 0].std()
    return p[0], (observed[0] - null[:, 0].mean()) / spread if spread > 1e-10 else np.nan, p[1]


def _standardised(distances: np.ndarray) -> np.ndarray:
    """(2, items, items): distances and their ranks, scaled so that a dot product correlates."""
    pairs = np.triu_indices(len(distances), 1)
    values = distances[pairs].astype(float)
    if values.min() == values.max():
        raise Undefined("all the pairs in its sample are the same distance apart")
    scaled = np.zeros((2, *distances.shape))
    for matrix, scores in zip(scaled, (values, ranks(values)), strict=True):
        matrix[pairs] = (scores - scores.mean()) / (scores.std() * np.sqrt(2 * len(scores)))
    return scaled + scaled.transpose(0, 2, 1)
