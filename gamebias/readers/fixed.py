"""A language from a file, in the place of a trained sender."""

from pathlib import Path

import numpy as np

from gamebias.dataset import Dataset
from gamebias.language import Language
from gamebias.readers.languages import Reading, read_corpus
from gamebias.readers.symbols import Symbols


def file(
    dataset: Dataset,
    rng: np.random.Generator,
    *,
    path: Path,
    message: str | None = None,
    symbols: Symbols | None = None,
    encoding: str = "utf-8",
) -> Language:
    """Any table that `gamebias measure` reads, with a column for each of the dataset's attributes.

    The run has its own split, whatever the file's was.
    """
    reading = Reading(
        message=[message] if message else [],
        meaning=[str(name) for name in dataset.meanings],
        symbols=symbols,
        encoding=encoding,
    )
    return read_corpus(path, reading, "language.").languages[""].for_items(dataset, str(path))
