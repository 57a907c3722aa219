"""Which items are held out. Items with the same meaning always fall on the same side."""

from typing import Annotated

import numpy as np
from pydantic import Field

from gamebias.dataset import Dataset, Sides
from gamebias.errors import GamebiasError
from gamebias.options import Fraction

Share = Annotated[float, Field(strict=True, ge=0, lt=1)]


def none(
    dataset: Dataset, rng: np.random.Generator, *, validation_fraction: Share = 0.0
) -> np.ndarray | Sides:
    """Have no test split."""
    return with_validation(np.zeros(len(dataset), bool), dataset, rng, validation_fraction)


def random(
    dataset: Dataset,
    rng: np.random.Generator,
    *,
    test_fraction: Fraction = 0.2,
    validation_fraction: Share = 0.0,
) -> np.ndarray | Sides:
    """Hold out a random share of the distinct meanings, as the paper does."""
    meanings = dataset.meaning_ids.max() + 1
    test = rng.permutation(meanings)[dataset.meaning_ids] < round(test_fraction * meanings)
    return with_validation(test, dataset, rng, validation_fraction)


def combinations(
    dataset: Dataset,
    rng: np.random.Generator,
    *,
    test_fraction: Fraction = 0.2,
    validation_fraction: Share = 0.0,
) -> np.ndarray | Sides:
    """Hold out pairs of values of two attributes, so that training never shows them together.

    Every value of every attribute still occurs outside the test split. The seed chooses the
    attributes.
    """
    varying = [i for i, size in enumerate(dataset.sizes) if size > 1]
    pairs = [(a, b) for a in varying for b in varying if a < b]
    for a, b in rng.permutation(pairs):
        test = _hold_out_pairs(dataset, a, b, test_fraction * len(dataset), rng)
        if test.any():
            return with_validation(test, dataset, rng, validation_fraction)
    raise GamebiasError(
        "split=combinations needs two attributes with a pair of values that can be held out while "
        "each value stays in training. Use split=random, or raise split.test_fraction."
    )


def with_validation(
    test: np.ndarray, dataset: Dataset, rng: np.random.Generator, fraction: float
) -> np.ndarray | Sides:
    """Take a share of all meanings from those left for training, so that the test split stays."""
    if not fraction:
        return test
    ids = dataset.meaning_ids
    if not (count := round(fraction * (ids.max() + 1))):
        raise GamebiasError(
            f"split.validation_fraction={fraction} of {ids.max() + 1} meanings is none. Raise it."
        )
    return Sides(test, np.isin(ids, rng.permutation(np.unique(ids[~test]))[:count]))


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
