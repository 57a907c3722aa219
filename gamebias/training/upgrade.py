"""Continuing a study whose table release 1 read in another way."""

import warnings
from dataclasses import replace

from gamebias.config import Part, RunConfig
from gamebias.datasets import load_dataset
from gamebias.datasets.table import table
from gamebias.errors import GamebiasWarning
from gamebias.store.identity import condition_folder


def as_stored(config: RunConfig) -> RunConfig:
    """Release 1 took measurements as categories. A condition that was begun so goes on so."""
    options = config.dataset.options
    if config.dataset.factory is not table or options["numeric"] is not None or options["circular"]:
        return config
    dataset = load_dataset(config)
    if not dataset.numeric or not config.study_dir.exists():
        return config
    if condition_folder(config, dataset).exists():
        return config
    earlier = replace(config, dataset=Part(table, **options | {"numeric": ()}))
    if not (folder := condition_folder(earlier, load_dataset(earlier))).exists():
        return config
    warnings.warn(
        f"The runs in {folder} took {', '.join(dataset.numeric)} as categories, and go on so. To "
        "take them as quantities, add study=NAME or name them in dataset.numeric.",
        GamebiasWarning,
        stacklevel=3,
    )
    return earlier
