"""Which items are held out. Copies of an item that share a meaning fall on the same side."""

from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from gamebias.dataset import Dataset, Sides
from gamebias.errors import GamebiasError
from gamebias.options import Fraction

Share = Annotated[float, Field(strict=True, ge=0, lt=1)]


def none(
    dataset: Dataset, rng: np.random.Generator, *, validation_fraction: Share = 0.0
) -> np.ndarray | Sides:
    """Have no test split.

    In the Methods:
        No items were held out for testing.
        % include "gamebias.datasets.splits.with_validation"
    """
    return with_validation(np.zeros(len(dataset), bool), dataset, rng, validation_fraction)


def random(
    dataset: Dataset,
    rng: np.random.Generator,
    *,
    test_fraction: Fraction = 0.2,
    validation_fraction: Share = 0.0,
) -> np.ndarray | Sides:
    """Hold out a random share of the distinct meanings, as the paper does.

    In the Methods:
        Each seed held out a random share of {{ test_fraction }} of the distinct meanings for
        testing.
        % include "gamebias.datasets.splits.with_validation"
    """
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

    In the Methods:
        Each seed chose two attributes, and held out random pairs of their values for testing,
        aiming at a share of {{ test_fraction }} of the items.
        % include "gamebias.datasets.splits.with_validation"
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


def items(
    dataset: Dataset,
    rng: np.random.Generator,
    *,
    test_fraction: Fraction = 0.2,
    validation_fraction: Share = 0.0,
) -> np.ndarray | Sides:
    """Hold out that share of each class's items, and at least one of them.

    A class is a meaning, or where some meaning has only one item, a value of the first attribute.

    In the Methods:
        Each seed held out a random share of {{ test_fraction }} of each class's items for testing,
        and at least one of them.
        % if validation_fraction
        A further share of {{ validation_fraction }} of each class's items was kept for validation.
        % endif
    """
    firsts = np.unique(dataset.input_ids, return_index=True)[1]
    classes = dataset.meaning_ids[firsts]
    if dataset.individuals == "unlabelled":
        classes = np.zeros(len(firsts), int)
    elif np.bincount(classes).min() < 2:
        classes = dataset.codes[firsts, 0]
    sizes, least = np.bincount(classes)[classes], 3 if validation_fraction else 2
    for lone in np.flatnonzero(sizes < least)[:1]:
        raise GamebiasError(
            f"The class {dataset.meanings.columns[0]}={dataset.meanings.iloc[firsts[lone], 0]} has "
            f"only {'one item' if sizes[lone] == 1 else 'two items'}, but split=items needs one "
            "for each side. Add items to it, or delete it."
        )
    places = pd.Series(rng.random(len(firsts))).groupby(classes).rank(method="first").to_numpy()
    tested = np.clip(np.rint(test_fraction * sizes), 1, sizes - least + 1)
    test = (places <= tested)[dataset.input_ids]
    if not validation_fraction:
        return test
    validated = np.clip(np.rint(validation_fraction * sizes), 1, sizes - tested - 1)
    return Sides(test, (places <= tested + validated)[dataset.input_ids])


def classes(
    dataset: Dataset,
    rng: np.random.Generator,
    *,
    test_fraction: Fraction = 0.2,
    validation_fraction: Share = 0.0,
) -> np.ndarray | Sides:
    """Hold out that share of the values of the first attribute, with all of their items.

    In the Methods:
        Each seed held out a random share of {{ test_fraction }} of the first attribute's values for
        testing, with all of their items.
        % if validation_fraction
        A further share of {{ validation_fraction }} of those values was kept for validation.
        % endif
    """
    if dataset.individuals == "unlabelled":
        raise GamebiasError("split=classes needs classes, and this dataset has no labels.")
    count = dataset.sizes[0]
    places, tested = rng.permutation(count)[dataset.codes[:, 0]], round(test_fraction * count)
    if not validation_fraction:
        return places < tested
    return Sides(places < tested, places < tested + max(round(validation_fraction * count), 1))


def file(
    dataset: Dataset, rng: np.random.Generator, *, copies: Literal["refuse", "train"] = "refuse"
) -> np.ndarray | Sides:
    """The split that the data came with. With no test items, its validation items are those.

    `copies` says what becomes of a held-out item that is a copy of a training item.

    In the Methods:
        The held-out items were those of the data's own split.
        % if copies == "train"
        Any held-out item that was a copy of a training item was moved to the training items.
        % endif
    """
    if dataset.own_sides is None:
        raise GamebiasError(
            "split=file needs data with a split of its own: a column or an array called split, or "
            "folders called train and test."
        )
    test, validation = dataset.own_sides == "test", dataset.own_sides == "validation"
    is_trained = np.isin(dataset.input_ids, dataset.input_ids[~test & ~validation])
    leaked = np.flatnonzero(is_trained & (test | validation))
    if len(leaked) and copies == "refuse":
        raise GamebiasError(
            f"In the data's own split, {len(leaked):,} of the held-out items are copies of "
            f"training items (the first is item {leaked[0] + 1}). Add split.copies=train to move "
            "them to the training split, or choose another split."
        )
    test, validation = test & ~is_trained, validation & ~is_trained
    return Sides(test, validation) if test.any() and validation.any() else test | validation


def with_validation(
    test: np.ndarray, dataset: Dataset, rng: np.random.Generator, fraction: float
) -> np.ndarray | Sides:
    """Take a share of all meanings from those left for training, so that the test split stays.

    In the Methods:
        % if validation_fraction
        A random share of {{ validation_fraction }} of all distinct meanings was kept from training
        for validation.
        % endif
    """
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
