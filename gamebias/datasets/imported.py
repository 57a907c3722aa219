"""Languages from elsewhere, kept in a study in the form of a run's language.csv."""

from pathlib import Path

import numpy as np

from gamebias.dataset import Dataset
from gamebias.datasets.quantities import with_quantities
from gamebias.files import read_text_csv
from gamebias.language import Language


def meanings(
    *, path: Path, numeric: tuple[str, ...] | None = None, circular: dict[str, float] | None = None
) -> Dataset:
    """The dataset that the languages share."""
    return with_quantities(read_text_csv(path), numeric or (), circular or {})


def given(dataset: Dataset, rng: np.random.Generator, *, path: Path) -> np.ndarray:
    """The split that a language came with."""
    return (read_text_csv(path)["split"] == "test").to_numpy()


def imported(dataset: Dataset, rng: np.random.Generator, *, path: Path, label: str) -> Language:
    messages = [message.split() for message in read_text_csv(path)["message"]]
    return Language.from_messages(dataset.meanings, messages, dataset.held_out).on(dataset)
