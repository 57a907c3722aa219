"""Datasets and the ways to split them. A dataset is a function from options to a `Dataset`."""

import warnings
from functools import lru_cache

from gamebias.config import Part, RunConfig
from gamebias.dataset import Dataset
from gamebias.datasets import splits
from gamebias.datasets.frequencies import with_frequencies
from gamebias.errors import GamebiasError, GamebiasWarning
from gamebias.seeds import stream


def load_dataset(config: RunConfig) -> Dataset:
    """The run's dataset, split by its seed alone, so that equal seeds pair across games."""
    whole = _build(config.dataset)
    if whole.own_sides is not None and config.split.factory is not splits.file:
        warnings.warn(
            f"The data has a split of its own, which split={config.split.name} does not follow. "
            "To follow it, add split=file.",
            GamebiasWarning,
            stacklevel=1,
        )
    dataset = whole.split(config.split.build(whole, stream(config.seed, "split")))
    for name, items in (("training", dataset.train), ("test", dataset.test)):
        if not len(items) and (name == "training" or config.split.factory is not splits.none):
            raise GamebiasError(
                f"The {name} split of these {len(dataset)} items is empty. "
                "Enlarge the dataset, or change split.test_fraction."
            )
    return with_frequencies(dataset, config.train.frequencies) if config.trains else dataset


def forget_datasets() -> None:
    """Read them afresh. A dataset may read files that its options do not name, such as images."""
    _build.cache_clear()


@lru_cache(maxsize=2)
def _build(part: Part) -> Dataset:
    return part.build()
