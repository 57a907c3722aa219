"""Topsim where a meaning is a vector."""

from weakref import WeakKeyDictionary

import numpy as np

from gamebias.dataset import Vectors
from gamebias.metrics.copies import Items
from gamebias.metrics.distances import Messages
from gamebias.metrics.topsim import Histogram, ranks
from gamebias.metrics.vector_messages import VectorMessages

SAMPLE = 1000  # half a million pairs

# A run measures the same items at every evaluation: their rows, distances, and those one's ranks.
_known: WeakKeyDictionary[Vectors, tuple[np.ndarray, ...]] = WeakKeyDictionary()


def sample(items: Items, limit: int) -> np.ndarray:
    """One row for each distinct item, or for a smaller, fixed sample of too many."""
    rows = items.rows[np.unique(items.groups, return_index=True)[1]]
    size = limit if len(rows) <= limit else min(limit, SAMPLE)
    return np.sort(np.random.default_rng(0).permutation(rows)[:size])


def pairs_of(vectors: Vectors, messages: Messages | VectorMessages, rows: np.ndarray) -> Histogram:
    from scipy.spatial.distance import pdist, squareform  # slow to import

    if vectors not in _known or not np.array_equal(_known[vectors][0], rows):
        distances = pdist(vectors.array[rows].astype(float), vectors.distance)
        # Rounded, so that distances which are equal also tie.
        distances = (distances / (distances.max(initial=0) or 1)).round(12)
        _known[vectors] = rows, distances, ranks(distances)
    _, x, x_ranks = _known[vectors]
    codes = squareform(messages.take(rows).between(slice(None), slice(None)), checks=False)
    return Histogram(x, messages.decode(codes), np.ones(len(x)), x_ranks)
