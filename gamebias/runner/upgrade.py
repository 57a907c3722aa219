"""Refuse to continue a study of release 1 with its table read in another way."""

from dataclasses import replace

from gamebias.config import RunConfig
from gamebias.datasets import load_dataset
from gamebias.datasets.table import table
from gamebias.errors import GamebiasError
from gamebias.part import Part
from gamebias.store.identity import condition_folder


def refuse_other_reading(config: RunConfig) -> None:
    """Release 1 read numeric columns as categories, so reading them as numbers is another study."""
    options = config.dataset.options
    if config.dataset.factory is not table or options["numeric"] is not None or options["circular"]:
        return
    dataset = load_dataset(config)
    if not dataset.numeric or not config.study_dir.exists():
        return
    if condition_folder(config, dataset).exists():
        return
    earlier = replace(config, dataset=Part(table, **options | {"numeric": ()}))
    if (folder := condition_folder(earlier, load_dataset(earlier))).exists():
        raise GamebiasError(
            f"The runs in {folder} took {', '.join(dataset.numeric)} as categories. To continue "
            "them, add 'dataset.numeric=[]'. To take them as quantities, name them in "
            "dataset.numeric, or add study=NAME."
        )
