"""Datasets and the ways to split them. A dataset is a function from options to a `Dataset`."""

from functools import lru_cache

import numpy as np

from gamebias.config import RunConfig
from gamebias.dataset import Dataset
from gamebias.datasets import splits
from gamebias.datasets.frequencies import with_frequencies
from gamebias.errors import GamebiasError
from gamebias.part import Part
from gamebias.seeds import stream

FROM_FILES = {f"gamebias.datasets.{name}.{name}" for name in ("table", "features", "images")}


def load_dataset(config: RunConfig) -> Dataset:
    """The run's dataset, split by its seed alone, so that equal seeds pair across games."""
    whole = _build(config.dataset)
    if whole.own_sides is not None and config.split.is_default:
        raise GamebiasError(
            "The data has a split of its own. Add split=file to follow it, or "
            f"split={config.split.name} to draw another for each seed."
        )
    dataset = whole.split(config.split.build(whole, stream(config.seed, "split")))
    for name, items in (("training", dataset.train), ("test", dataset.test)):
        if not len(items) and (name == "training" or config.split.factory is not splits.none):
            raise GamebiasError(
                f"The {name} split of these {len(dataset)} items is empty. "
                "Enlarge the dataset, or change split.test_fraction."
            )
    if config.split.is_builtin and config.dataset.target in FROM_FILES:
        _check_copies(dataset, config.split.name)
    if config.trains or config.train.of_items:
        return with_frequencies(dataset, config.train, config.seed)
    return dataset


def _check_copies(dataset: Dataset, split: str) -> None:
    """A split by meanings parts the copies of an input that is listed with several meanings."""
    ids = dataset.input_ids
    for item in np.flatnonzero(dataset.held_out & np.isin(ids, ids[dataset.train]))[:1]:
        twin = dataset.train[ids[dataset.train] == ids[item]][0]
        raise GamebiasError(
            f"split={split} would hold out item {item + 1}, a copy of the training item "
            f"{twin + 1}. Use split=items, which keeps copies together, or delete the copies."
        )


def forget_datasets() -> None:
    """Read them afresh. A dataset may read files that its options do not name, such as images."""
    _build.cache_clear()


@lru_cache(maxsize=2)
def _build(part: Part) -> Dataset:
    return part.build()
