"""Messages that are vectors: the Euclidean distance between them, with their steps end to end."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gamebias.errors import GamebiasError
from gamebias.metrics.copies import Items
from gamebias.metrics.distances import Meanings
from gamebias.metrics.topsim import Histogram

# The built-in measures that vectors have. All others are of symbols.
OF_VECTORS = ("topsim", "topsim_spearman", "topsim_self_pairs", "distinct_messages")
NOT_SYMBOLS = "the messages are vectors, and measures of symbols do not apply"


@dataclass(frozen=True, eq=False)
class VectorMessages:
    """It stands in for `Messages`, whose distances are whole numbers."""

    distinct: np.ndarray  # (messages, steps × width), sorted
    ids: np.ndarray  # (items,) indices into `distinct`

    @classmethod
    def of(cls, vectors: np.ndarray, distance: str, normalise: bool) -> Self:
        if distance != "edit" or normalise:
            raise GamebiasError(
                "These messages are vectors, so their distance is Euclidean. Leave out the "
                "settings `distance` and `normalise`."
            )
        distinct, ids = np.unique(vectors.reshape(len(vectors), -1), axis=0, return_inverse=True)
        return cls(distinct.astype(float), ids.ravel())

    def take(self, items: np.ndarray) -> Self:
        return replace(self, ids=self.ids[items])

    def between(self, rows: slice, columns: slice) -> np.ndarray:
        from scipy.spatial.distance import cdist  # slow to import

        return cdist(self.distinct[self.ids[rows]], self.distinct[self.ids[columns]])

    def decode(self, codes: np.ndarray) -> np.ndarray:
        """Rounded, so that distances which are equal also tie."""
        return (codes / (codes.max(initial=0) or 1)).round(12)


def each_pair(meanings: Meanings, messages: VectorMessages, items: Items) -> Histogram:
    """The pairs of distinct items. Nearly all have a distance of their own, so none are merged."""
    everything = slice(None)
    pairs = np.triu(items.groups[:, None] != items.groups)
    x = meanings.take(items.rows).between(everything, everything)[pairs]
    y = messages.take(items.rows).between(everything, everything)[pairs]
    weights = np.outer(items.weights, items.weights)[pairs]
    return Histogram(x.astype(float), messages.decode(y), weights)
