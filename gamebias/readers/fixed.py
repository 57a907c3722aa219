"""A language from a file, in the place of a trained sender."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import StrictBool

from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.language import Language
from gamebias.readers.formats.delimited import Separator
from gamebias.readers.formats.detect import refuse_idle
from gamebias.readers.languages import Reading, corpus_of, read_language_table
from gamebias.readers.origin import origin_of
from gamebias.readers.spelling import Spellings, loosely
from gamebias.readers.symbols import Symbols
from gamebias.readers.table import DecimalMark, fold


def file(
    dataset: Dataset,
    rng: np.random.Generator,
    *,
    path: Path,
    message: str | None = None,
    symbols: Symbols | None = None,
    encoding: str = "utf-8",
    eos: StrictBool | str | int | None = None,
    empty: Literal["keep", "skip"] | None = None,
    separator: Separator | None = None,
    sheet: str | int | None = None,
    decimal: DecimalMark | None = None,
    all_rows: bool = False,
    message_spellings: Spellings | None = None,
) -> Language:
    """Any table that `gamebias measure` reads, with a column for each of the dataset's attributes.

    The run has its own split, whatever the file's was.

    In the Methods:
        The language was read from the file {{ file_name(path) }}.
    """
    if eos is True:
        raise GamebiasError("language.eos takes the end symbol, or false where there is none.")
    reading = Reading(
        message=[message] if message else [],
        meaning=[str(name) for name in dataset.meanings],
        numeric=[*dataset.numeric, *dataset.circular],
        symbols=symbols,
        eos=eos if eos is None or eos is False else str(eos),
        empty=empty,
        separator=separator,
        encoding=encoding,
        sheet=None if sheet is None else str(sheet),
        decimal=decimal,
        all_rows=all_rows,
        spellings="keep",  # the dataset says which values there are
        message_spellings=message_spellings,
    )
    origin = origin_of(path)
    table = read_language_table(path, reading, "language.", origin)
    split = [name for name in table.names if fold(name) == "split"]
    corpus = corpus_of(table, replace(reading, ignore=split), origin)
    refuse_idle([corpus.idle])
    language = corpus.languages[""]
    return replace(language, meanings=_spelt_as(language.meanings, dataset)).for_items(
        dataset, str(path)
    )


def _spelt_as(meanings: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """A value that the dataset lacks takes the spelling of the only one that is like it."""
    meanings = meanings.copy()
    for ours, theirs in zip(meanings, dataset.meanings, strict=False):
        known = pd.Series(dataset.meanings[theirs].astype(str).unique())
        keys = known.map(loosely)
        by_key = dict(
            zip(keys[~keys.duplicated(False)], known[~keys.duplicated(False)], strict=True)
        )
        meanings[ours] = meanings[ours].map(
            {v: by_key.get(loosely(v), v) for v in set(meanings[ours])}
        )
    return meanings
