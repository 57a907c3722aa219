"""The dictionaries of a study's languages."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from gamebias.analysis.results import Analysis
from gamebias.analysis.run_result import Result
from gamebias.analysis.specimens import Specimen
from gamebias.errors import GamebiasError
from gamebias.language import Language
from gamebias.measures import Undefined
from gamebias.metrics.lexicon.dictionary import COLUMNS, Dictionary
from gamebias.metrics.lexicon.text import Text
from gamebias.metrics.lexicon.words import Word, npmi
from gamebias.readers.origin import Origin, older_copies, origin_of
from gamebias.readers.table import Source
from gamebias.store.folder import LANGUAGE


@dataclass(frozen=True)
class Entry:
    """A condition's typical language, with its dictionary or the reason that it has none."""

    specimen: Specimen
    dictionary: Dictionary | None = None
    reason: str = ""

    @property
    def words(self) -> list[Word]:
        return self.dictionary.words if self.dictionary else []


@lru_cache(maxsize=1)
def dictionaries(study: Analysis) -> list[Entry]:
    entries = []
    for specimen in study.specimens:
        try:
            entries.append(Entry(specimen, dictionary_of(specimen.result, specimen.language)))
        except Undefined as reason:
            entries.append(Entry(specimen, reason=str(reason)))
    return entries


def dictionary_table(study: Analysis) -> pd.DataFrame:
    """dictionary.csv."""
    tables = [
        entry.dictionary.table().assign(
            condition=entry.specimen.condition.name,
            seed=entry.specimen.result.record.seed,
            run=str(entry.specimen.result.run),
        )
        for entry in dictionaries(study)
        if entry.dictionary
    ]
    columns = ["condition", "seed", *COLUMNS, "run"]
    return (
        pd.concat(tables, ignore_index=True)[columns] if tables else pd.DataFrame(columns=columns)
    )


def words_by_values(dictionary: Dictionary, words: list[Word], most: int) -> pd.DataFrame:
    """The NPMI of each word's form with the values, of which there are `most` or fewer.

    The columns are (attribute, value), and the words' own values are the last to be left out.
    """
    rows, attributes = dictionary.rows.train, dictionary.attributes
    text, codes = Text.of(dictionary.language.messages[rows]), attributes.codes[rows]
    own = [pair for word in words for pair in zip(word.attributes, word.values, strict=True)]
    others = [(a, int(v)) for a, column in enumerate(codes.T) for v in np.unique(column)]
    values = sorted(list(dict.fromkeys([*own, *others]))[:most])
    has_value = np.stack([codes[:, a] == v for a, v in values], axis=1)
    cells = []
    for word in words:
        having = np.unique(text.items[text.starts_of(word.form, word.position)])
        counts = zip(has_value[having].sum(axis=0), has_value.sum(axis=0), strict=True)
        cells.append([npmi(both, len(having), size, len(rows)) for both, size in counts])
    names = [(attributes.names[a], attributes.values[a][v]) for a, v in values]
    return pd.DataFrame(cells, columns=pd.MultiIndex.from_tuples(names))


def dictionary_of(result: Result, language: Language) -> Dictionary:
    """With its quantities and its copies, as `gamebias dictionary` reads the run's file."""
    names = [str(name) for name in language.meanings]
    origin = origin_of(result.run.path / LANGUAGE) or Origin()
    try:
        circular = origin.circular(names)
    except GamebiasError:  # they were given by position, and ranges on a line are still true
        circular = {}
    numeric = tuple(name for name in names if name in origin.quantities and name not in circular)
    copies = language.copies
    if copies is None:
        messages = list(map(tuple, language.messages.tolist()))
        copies, unknown = older_copies(Source(LANGUAGE), origin, language.meanings, messages, None)
        if unknown:
            raise Undefined("its older file does not say which items are copies")
    return Dictionary.of(replace(language, numeric=numeric, circular=circular, copies=copies))
