"""Refuse to continue a study of an earlier release with its data read in another way."""

from dataclasses import replace

from gamebias.config import RunConfig
from gamebias.datasets import load_dataset
from gamebias.datasets.table import table
from gamebias.errors import GamebiasError
from gamebias.part import Part
from gamebias.store.identity import condition_folder


def refuse_other_reading(config: RunConfig) -> None:
    """Refuse to start afresh beside the runs that the same command once gave."""
    _refuse_other_quantities(config)
    _refuse_other_ranks(config)


def _refuse_other_ranks(config: RunConfig) -> None:
    """Release 2 ranked the items by their rows."""
    if config.train.of_items.get("ranks") != "seed" or not config.study_dir.exists():
        return
    dataset = load_dataset(config)
    if condition_folder(config, dataset).exists():
        return
    earlier = replace(config, train=replace(config.train, ranks="rows"))
    if (folder := condition_folder(earlier, dataset)).exists():
        raise GamebiasError(
            f"The runs in {folder} ranked the items by their rows, and now the seed draws Zipf's "
            "ranks. To go on with those runs, add train.ranks=rows. For new ones, add study=NAME."
        )


def _refuse_other_quantities(config: RunConfig) -> None:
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
