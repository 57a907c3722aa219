"""What the games of naming attributes share: which can be named, and how well without a message."""

import numpy as np
import pandas as pd

from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.options import suggest


def nameable(dataset: Dataset, game: str, attributes: list[str] | None = None) -> list[int]:
    """The columns that have several values: those of `attributes`, or else all the categories."""
    names = [str(name) for name in dataset.meanings]
    for name in attributes or ():
        if name not in names:
            raise GamebiasError(f"game.attributes has no '{name}'. {suggest(name, names)}")
    if dataset.individuals == "unlabelled":
        raise GamebiasError(f"game={game} needs classes, and this dataset has no labels.")
    quantities = {*dataset.numeric, *dataset.circular} - set(attributes or ())
    varying = [i for i, n in enumerate(dataset.sizes) if n > 1 and names[i] not in quantities]
    return [i for i in varying if attributes is None or names[i] in attributes]


def combination_ids(codes: np.ndarray) -> np.ndarray:
    """(items,) numbers that are equal where the rows of `codes` are. It may have no column."""
    ids = np.zeros(len(codes), np.int64)
    for column in codes.T:
        ids = pd.factorize(ids * (column.max() + 1) + column)[0]
    return ids


def commonest_is_right(answers: np.ndarray, clues: np.ndarray) -> np.ndarray:
    """Each item's chance that the commonest answer among the items with its clue is its own.

    Both arguments are (items,), and one of several commonest answers is taken at random.
    """
    cells = combination_ids(np.column_stack([clues, answers]))
    counts = pd.Series(np.bincount(cells)[cells])
    most = counts.groupby(clues).transform("max")
    is_commonest = counts == most
    tied_answers = is_commonest.groupby(clues).transform("sum") / most
    return (is_commonest / tied_answers).to_numpy()
