"""Languages from elsewhere, kept in a study in the form of a run's language.csv."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gamebias.dataset import Dataset
from gamebias.datasets.quantities import with_quantities
from gamebias.files import read_text_csv
from gamebias.language import Language


def meanings(
    *,
    path: Path,
    numeric: tuple[str, ...] | None = None,
    circular: dict[str, float] | None = None,
    frequencies: Path | None = None,
) -> Dataset:
    """The dataset that the languages share. Only a reference needs `frequencies`.

    In the Methods:
        The items were the meanings of the imported languages.
        % include "gamebias.datasets.quantities.with_quantities"
    """
    dataset = with_quantities(read_text_csv(path), numeric or (), circular or {})
    if frequencies is None:
        return dataset
    weights = read_text_csv(frequencies).iloc[:, 0].to_numpy(float)
    return replace(dataset, frequencies=weights).noting(weights.tolist())


def given(dataset: Dataset, rng: np.random.Generator, *, path: Path) -> np.ndarray:
    """The split that a language came with.

    In the Methods:
        The held-out items were those that came marked so with the language.
    """
    return (read_text_csv(path)["split"] == "test").to_numpy()


def imported(dataset: Dataset, rng: np.random.Generator, *, path: Path, label: str) -> Language:
    """A language as `gamebias transfer` stored it.

    In the Methods:
        The language was imported from a file.
    """
    return replace(Language.from_frame(read_text_csv(path)), meanings=dataset.meanings).on(dataset)
