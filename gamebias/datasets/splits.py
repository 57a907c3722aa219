"""Which items are held out. Items with the same meaning always fall on the same side."""

import numpy as np

from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.options import Fraction


def random(
    dataset: Dataset, rng: np.random.Generator, *, test_fraction: Fraction = 0.2
) -> np.ndarray:
    """Hold out a random share of the distinct meanings, as the paper does."""
    meanings = dataset.meaning_ids.max() + 1
    return rng.permutation(meanings)[dataset.meaning_ids] < round(test_fraction * meanings)


def combinations(
    dataset: Dataset, rng: np.random.Generator, *, test_fraction: Fraction = 0.2
) -> np.ndarray:
    """Hold out pairs of values of two attributes, so that training never shows them together.

    Every value of every attribute still occurs in training. The seed chooses the attributes.
    """
    varying = [i for i, size in enumerate(dataset.sizes) if size > 1]
    pairs = [(a, b) for a in varying for b in varying if a < b]
    for a, b in rng.permutation(pairs):
        held_out = _hold_out_pairs(dataset, a, b, test_fraction * len(dataset), rng)
        if held_out.any():
            return held_out
    raise GamebiasError(
        "split=combinations needs two attributes with a pair of values that can be held out while "
        "each value stays in training. Use split=random, or raise split.test_fraction."
    )


def _hold_out_pairs(
    dataset: Dataset, a: int, b: int, wanted: float, rng: np.random.Generator
) -> np.ndarray:
    sizes = np.array(dataset.sizes)
    values = dataset.codes + np.cumsum(sizes) - sizes  # every value of every attribute, numbered
    left = np.bincount(values.ravel())
    cells = dataset.codes[:, a] * sizes[b] + dataset.codes[:, b]
    order = np.argsort(cells, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(cells[order])) + 1)
    held_out, held = np.zeros(len(dataset), dtype=bool), 0
    for cell in rng.permutation(len(members)):
        items = members[cell]
        lost = np.bincount(values[items].ravel(), minlength=len(left))
        if held + len(items) / 2 <= wanted and (lost < left).all():
            held_out[items] = True
            left -= lost
            held += len(items)
    return held_out
