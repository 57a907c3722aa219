"""How often each item is talked about in training."""

import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd

from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.options import suggest
from gamebias.sections import Train
from gamebias.seeds import stream


def with_frequencies(dataset: Dataset, train: Train, seed: int) -> Dataset:
    """Under Zipf's law the item of rank n has the weight 1 / n.

    In the Methods:
        % if frequencies == "zipf"
        The items' frequencies followed Zipf's law (1 / rank), with ranks
        {{ "drawn by the seed" if ranks == "seed" else "in the order of the dataset's rows" }}.
        % elif frequencies != "uniform"
        The items' frequencies were those of the column “{{ frequencies }}”.
        % endif
    """
    rule = train.frequencies
    if rule == "uniform":
        return replace(dataset, frequencies=None) if dataset.frequencies is not None else dataset
    if rule == "zipf":
        ranks = np.arange(1, len(dataset) + 1)
        if train.ranks == "seed":
            ranks = stream(seed, "ranks").permutation(ranks)
        return replace(dataset, frequencies=1 / ranks)
    weights = _column(dataset, rule)
    content = hashlib.sha256(dataset.content.encode() + weights.tobytes()).hexdigest()[:16]
    return replace(dataset, frequencies=weights, content=content)


def _column(dataset: Dataset, name: str) -> np.ndarray:
    others = pd.DataFrame() if dataset.others is None else dataset.others
    names = [str(column) for column in others]
    if len(found := [n for n in names if n.casefold() == name.casefold()]) != 1:
        raise GamebiasError(
            f"train.frequencies={name} is no column of the dataset, apart from its attributes. "
            f"{suggest(name, ['uniform', 'zipf', *names])}"
        )
    cells = others.iloc[:, names.index(found[0])]
    weights = pd.to_numeric(cells, errors="coerce").to_numpy(float)
    if (bad := ~np.isfinite(weights) | (weights < 0)).any():
        raise GamebiasError(
            f"train.frequencies={name}: item {bad.argmax() + 1} has '{cells.iloc[bad.argmax()]}', "
            "but a weight is a number of 0 or more."
        )
    if not weights[dataset.train].any():
        raise GamebiasError(f"train.frequencies={name} gives every training item the weight 0.")
    return weights
