"""Datasets whose items are things of their own, such as photographs, and may share a class."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from gamebias.dataset import Dataset
from gamebias.readers.table import Source
from gamebias.scaling import Rule, blocks_of

Distance = Literal["cosine", "euclidean", "attributes"]


def of_items(
    source: Source, inputs: np.ndarray, labels: pd.DataFrame | None, sides: np.ndarray | None
) -> Dataset:
    """Without `labels`, an item's only attribute is its number."""
    if len(inputs) < 2:
        raise source.error("it has fewer than two items, so there is nothing to talk about.")
    meanings = pd.DataFrame({"row": np.arange(1, len(inputs) + 1)}) if labels is None else labels
    dataset = Dataset.from_meanings(meanings, inputs)
    kind: Literal["labelled", "unlabelled"] = "unlabelled" if labels is None else "labelled"
    return replace(dataset, individuals=kind).bringing(sides)


def of_vectors(source: Source, dataset: Dataset, scale: Rule, distance: Distance) -> Dataset:
    if distance == "attributes" and dataset.individuals == "unlabelled":
        raise source.error("dataset.distance=attributes needs labels, and there are none.")
    for items in blocks_of(np.arange(len(dataset)), dataset.inputs.shape[1]):
        block = dataset.inputs[items]
        for row, feature in np.argwhere(~np.isfinite(block))[:1]:
            raise source.error(
                f"feature {feature + 1} of item {items[row] + 1} is {block[row, feature]}, but "
                "must be a number within ±3e38. Fill it in, or delete that item."
            )
        for row in np.flatnonzero(~block.any(axis=1))[: distance == "cosine"]:
            raise source.error(
                f"item {items[row] + 1} is all zeros, so it has no cosine distance. Delete it, or "
                "add dataset.distance=euclidean."
            )
    return replace(dataset, scale=scale, distance=None if distance == "attributes" else distance)
