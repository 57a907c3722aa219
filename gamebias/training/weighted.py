"""Scores in which each training item counts as often as it is talked about."""

from typing import NamedTuple

import numpy as np

from gamebias.dataset import Dataset
from gamebias.games import Batch
from gamebias.games.base import scored_items
from gamebias.seeds import stream
from gamebias.training.players import Player
from gamebias.training.scoring import item_scores, scores_when_shown

SHUFFLES = 32


class WeightedSplit(NamedTuple):
    batch: Batch
    shares: np.ndarray  # (items of the batch,), which add up to 1

    @classmethod
    def of(cls, dataset: Dataset, everything: Batch) -> "WeightedSplit":
        items, weights = weighted_items(dataset, len(scored_items(dataset, dataset.train)))
        return cls(everything.of(items), weights / weights.sum())

    def score(self, sender: Player, listener: Player) -> float:
        scores = item_scores(sender, listener, self.batch, details=False)["score"]
        return float(scores @ self.shares)

    def shuffled_score(self, sender: Player, listener: Player) -> float:
        """The score when the sender is shown other items, each as often as it is talked about."""
        batch, scores = self.batch, []
        # Each item meets evenly spaced quantiles of the others, which is steadier than free draws.
        order = np.argsort(self.shares, kind="stable")
        bounds = np.cumsum(self.shares[order])[:-1]
        offsets = np.random.default_rng(0).random(len(batch))
        for shuffle in range(SHUFFLES):
            quantiles = (offsets + shuffle / SHUFFLES) % 1
            others = batch.of(batch.items[order[bounds.searchsorted(quantiles, side="right")]])
            scores.append(scores_when_shown(sender, listener, batch, others) @ self.shares)
        return float(np.mean(scores))


def weighted_items(dataset: Dataset, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """The training items and their weights.

    A uniform sample of a large split would miss the few items that have most of the weight. So half
    of the sample is the commonest items, and the other half stands for the rest.
    """
    assert dataset.frequencies is not None
    items, weights = dataset.train, dataset.frequencies[dataset.train].astype(float)
    if len(items) <= limit:
        return items, weights
    common, rest = np.split(np.argsort(-weights, kind="stable"), [limit // 2])
    drawn = stream(0, "scored items").choice(rest, limit - len(common), replace=False)
    weights[drawn] *= len(rest) / len(drawn)
    chosen = np.sort(np.concatenate([common, drawn]))
    return items[chosen], weights[chosen]
