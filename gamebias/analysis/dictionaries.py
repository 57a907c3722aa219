"""The dictionaries of the languages that a report shows, and messages glossed with them."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamebias.analysis.results import Analysis
from gamebias.analysis.specimens import Specimen
from gamebias.errors import GamebiasError
from gamebias.language import Language
from gamebias.measures import Undefined
from gamebias.metrics.lexicon.dictionary import COLUMNS, Dictionary
from gamebias.metrics.lexicon.text import Text
from gamebias.metrics.lexicon.words import UNREAD, Word, npmi
from gamebias.readers.origin import Origin, older_copies, origin_of
from gamebias.readers.table import Source
from gamebias.store.folder import LANGUAGE

EXAMPLES = 4
TASKS = 3  # of a dialogue, whose transcripts are shown
EXAMPLES_OF_A_TASK = 2


class Piece(NamedTuple):
    form: str
    sense: str  # empty for symbols that are in no word
    speaker: str = ""  # in a dialogue


class Gloss(NamedTuple):
    meaning: str
    pieces: list[Piece]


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
            entries.append(Entry(specimen, Dictionary.of(_as_its_run_had_it(specimen))))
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


def glosses(dictionary: Dictionary) -> list[Gloss]:
    """A fixed few messages, of held-out items if there are any."""
    return [
        Gloss(
            _meaning(dictionary.language, row),
            [Piece(form, _sense(dictionary, word)) for form, word in dictionary.gloss(row)],
        )
        for row in _examples(dictionary, EXAMPLES)
    ]


def glossed_transcripts(entry: Entry) -> list[Gloss]:
    """A reply may mean something else in another task, so each task gets its own dictionary."""
    try:
        table = entry.specimen.result.run.transcripts()
    except GamebiasError:  # the report lists its damaged files elsewhere
        return []
    if table is None or entry.dictionary is None:
        return []
    # These columns come last, and an attribute may have taken one of their names.
    own = ["item", "split", "task", "turn", "speaker", "message", "score"]
    meanings, turns = table.iloc[:, : -len(own)], table.iloc[:, -len(own) :].set_axis(own, axis=1)
    turns = turns.astype({"item": int, "turn": int}).sort_values(["item", "turn"], kind="stable")
    found = []
    for task in turns["task"].unique()[:TASKS]:
        of_task = turns[turns["task"] == task]
        firsts = of_task.drop_duplicates("item")
        replies = of_task[of_task["speaker"] == "sender"].groupby("item")["message"].agg(" ".join)
        said = meanings.loc[firsts.index].assign(split=firsts["split"], message=replies.to_numpy())
        whole = entry.dictionary.language
        language = replace(
            Language.from_frame(said), numeric=whole.numeric, circular=whole.circular
        )
        if entry.specimen.result.record.data.copies == 0:
            language = replace(language, copies=np.arange(len(language)))
        dictionary = Dictionary.of(language)
        for row in _examples(dictionary, EXAMPLES_OF_A_TASK):
            spoken = of_task[of_task["item"] == firsts["item"].iloc[row]]
            heading = f"{_meaning(language, row)}. Task: {task}. Score: {spoken['score'].iloc[0]}"
            found.append(Gloss(heading, _glossed_turns(dictionary, row, spoken)))
    return found


def _glossed_turns(dictionary: Dictionary, row: int, turns: pd.DataFrame) -> list[Piece]:
    """A word that runs over several replies is given under each of them."""
    read, pieces, end = dictionary.parse(np.array([row])), [], 0
    placed = sorted(set(zip(read.positions[0], read.words[0], strict=True)) - {(UNREAD, UNREAD)})
    for speaker, message in zip(turns["speaker"], turns["message"], strict=True):
        senses = []
        if speaker == "sender":
            start, end = end, end + len(message.split())
            for position, number in placed:
                word = dictionary.words[number]
                if position < end and position + len(word.form) > start:
                    senses.append(_sense(dictionary, word))
        pieces.append(Piece(message, ", ".join(senses), speaker))
    return pieces


def _examples(dictionary: Dictionary, count: int) -> np.ndarray:
    rows = dictionary.rows
    return (rows.test if len(rows.test) else rows.train)[:count]


def _meaning(language: Language, row: int) -> str:
    return ", ".join(f"{name}={value}" for name, value in language.meanings.iloc[row].items())


def _sense(dictionary: Dictionary, word: Word | None) -> str:
    if word is None:
        return ""
    names, values = dictionary.attributes.names, dictionary.attributes.values
    pairs = zip(word.attributes, word.values, strict=True)
    return " & ".join(f"{names[a]}={values[a][v]}" for a, v in pairs)


def _as_its_run_had_it(specimen: Specimen) -> Language:
    """With its quantities and its copies, as `gamebias dictionary` reads the run's file."""
    language, names = specimen.language, [str(name) for name in specimen.language.meanings]
    origin = origin_of(specimen.result.run.path / LANGUAGE) or Origin()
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
    return replace(language, numeric=numeric, circular=circular, copies=copies)
