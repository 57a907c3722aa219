"""The languages that can be explored on the page, and what did not fit on it.

The limits count bytes and work, never time, so that a study always gives the same page.
"""

import base64
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from gamebias import vector_text
from gamebias.analysis import failures
from gamebias.analysis.dictionaries import dictionaries, dictionary_of
from gamebias.analysis.results import Analysis
from gamebias.analysis.run_result import Result
from gamebias.analysis.stored_languages import Items, StoredLanguage, stored_languages
from gamebias.analysis.tasks import tasks_of
from gamebias.errors import GamebiasError
from gamebias.language import Language
from gamebias.measures import Undefined
from gamebias.metrics.vector_messages import NOT_SYMBOLS
from gamebias.report.dictionaries import no_dictionary, shown_dictionary
from gamebias.report.packing import Pack
from gamebias.store import pictures
from gamebias.store.folder import LANGUAGE, TRANSCRIPTS, language_name
from gamebias.words import count

MAX_BYTES = 350_000  # of the compressed languages
MAX_THUMBNAIL_BYTES = 450_000
MAX_FILES = 4_000
MAX_ROWS = 1_000_000  # that are read, in all files together
MAX_ITEMS = 10_000  # of one language
MAX_CHARACTERS = 400_000  # of one language
# Finding words takes far longer than all the rest. A dictionary costs 1, and 1 more for so many
# symbols.
MAX_DICTIONARY_COST, SYMBOLS_A_COST = 175, 2000


class Explorer(NamedTuple):
    data: str  # for languages.js
    sentences: list[str]  # what is on the page, and where the rest is


def explorer(study: Analysis) -> Explorer:
    stored, page = stored_languages(study), _Page(study)
    damaged = left_out = 0
    for each in stored:
        if page.is_full:
            left_out += 1
            continue
        try:
            page.add(each)
        except GamebiasError:  # the report names its damaged files elsewhere
            damaged += 1
    sentences = _contents(len(stored), left_out, damaged, page.without_words)
    return Explorer(page.text(), sentences)


def _contents(stored: int, left_out: int, damaged: int, without_words: int) -> list[str]:
    shown = stored - left_out - damaged
    if shown == stored:
        sentences = [f"Every stored language is here, from {count(stored, 'file')}."]
    else:
        sentences = [f"Of {count(stored, 'stored language file')}, this page has {shown:,}."]
    if damaged:
        sentences.append(f"It lacks {count(damaged, 'file')} that could not be read.")
    if left_out:
        sentences.append(
            f"To keep it small, it leaves out {left_out:,}. Each run's folder, which runs.csv "
            "names, has them all: in language.csv, history/, senders/ and transcripts.csv."
        )
    if without_words:
        sentences.append(
            f"To keep the report quick, the words of {count(without_words, 'language')} were not "
            "looked for."
        )
    if left_out or without_words:
        sentences.append(
            "Final languages come first, and then the rest of each condition's median run. A "
            "report on fewer runs, as with --where seed=3, has room for more of each."
        )
    return sentences


class _Page:
    """The languages so far, and what is left of each limit."""

    def __init__(self, study: Analysis) -> None:
        self.study, self.pack = study, Pack()
        self.languages: dict[Result, list[dict[str, Any]]] = defaultdict(list)
        self.median_runs: set[Result] = set()
        self.pictures: dict[Result, pictures.Pictures | None] = {}
        self.sheets: dict[bytes, int] = {}
        self.entries = {entry.specimen.result: entry for entry in dictionaries(study)}
        self.dictionaries: dict[tuple[Any, ...], int] = {}
        self.files = self.rows = self.without_words = 0
        self.dictionary_cost = 0.0

    @property
    def is_full(self) -> bool:
        return self.pack.size > MAX_BYTES or self.files >= MAX_FILES or self.rows > MAX_ROWS

    def add(self, stored: StoredLanguage) -> None:
        self.files += 1
        result, album = stored.result, self._pictures_of(stored.result)
        choices = {"file": stored.file, "sender": _sender(stored)} | _stage(stored)
        for task, items, language in _languages_in(stored, album):
            self.rows += len(items.messages) * max(1, len(items.turns))
            shown = self._packed(items, _has_vectors(items))
            shown["dictionary"] = self._dictionary(stored, items, language)
            self.languages[result].append(choices | shown | {"task": task})
        if stored.is_typical:
            self.median_runs.add(result)

    def text(self) -> str:
        conditions = []
        for condition in self.study.conditions:
            runs = [self._run(result) for result in condition.finished if result in self.languages]
            conditions += [{"label": condition.name, "runs": runs}] if runs else []
        sheets = [base64.b64encode(sheet).decode() for sheet in self.sheets]
        return self.pack.text(conditions=conditions, sheets=sheets, side=pictures.SIDE)

    def _run(self, result: Result) -> dict[str, Any]:
        album = self.pictures[result]
        is_median = result in self.median_runs
        return {
            "key": f"{result.record.seed} {result.settings.get('language.label', '')}",
            "label": _run_label(self.study, result, is_median),
            "isMedian": is_median,
            "folder": str(result.run),
            "sheet": self.sheets.get(album.sheet) if album else None,
            "note": _lacking_pictures(result, album, self.sheets),
            "languages": sorted(self.languages[result], key=lambda each: each["epoch"]),
        }

    def _pictures_of(self, result: Result) -> pictures.Pictures | None:
        if result not in self.pictures:
            try:
                album = pictures.read_pictures(result.run.path)
            except GamebiasError:
                album = None
            self.pictures[result] = album
            if album and sum(map(len, {*self.sheets, album.sheet})) <= MAX_THUMBNAIL_BYTES:
                self.sheets.setdefault(album.sheet, len(self.sheets))
        return self.pictures[result]

    def _packed(self, items: Items, has_vectors: bool) -> dict[str, Any]:
        total, columns = len(items.messages), items.attributes | items.details
        said = vector_text.rounded if has_vectors else str
        first_row = [*(cells[0] for cells in columns.values()), said(items.messages[0])]
        most = min(MAX_ITEMS, math.ceil(MAX_CHARACTERS / len(" ".join(first_row) + " ")))
        rows = items.sample(most) if total > most else None

        def add(cells: Sequence[Any], shown: Callable[[Any], Any] | None = None) -> int:
            kept = cells if rows is None else [cells[row] for row in rows]
            return self.pack.add(list(map(shown, kept)) if shown else kept)

        table = {
            "columns": [(name, add(cells)) for name, cells in columns.items()],
            "attributes": len(items.attributes),
            "total": total,
            "thumbnails": add(items.thumbnails) if items.thumbnails else None,
        }
        packed: dict[str, Any] = {"table": self.pack.add(table)}
        packed["messages"] = add(items.messages, said)
        if items.turns:
            packed["turns"] = [(speaker, add(cells, said)) for speaker, cells in items.turns]
        if has_vectors or rows is not None:  # the messages on the page cannot tell what is shared
            groups, sizes = items.sharing()
            packed |= {"groups": add(groups), "sizes": add(sizes), "distinct": max(groups) + 1}
        return packed | ({"isRounded": True} if has_vectors else {})

    def _dictionary(
        self, stored: StoredLanguage, items: Items, language: Callable[[], Language]
    ) -> int | None:
        """None where there was no room to look for its words."""
        result = stored.result
        if stored.file == LANGUAGE and (entry := self.entries.get(result)):
            if entry.dictionary is None:
                return self.pack.add(no_dictionary(entry.reason))
            return self.pack.add(shown_dictionary(entry.dictionary, is_tested=True))
        if _has_vectors(items):
            return self.pack.add(no_dictionary(NOT_SYMBOLS))
        cells = (*items.attributes.items(), items.details.get("split"), items.messages)
        key = (result.record.data.fingerprint, repr(result.config["dataset"]), *cells)
        if key not in self.dictionaries:
            cost = 1 + len(" ".join(items.messages).split()) / SYMBOLS_A_COST
            if self.dictionary_cost + cost > MAX_DICTIONARY_COST:
                self.without_words += 1
                return None
            self.dictionary_cost += cost
            self.dictionaries[key] = self.pack.add(_found_dictionary(result, language()))
        return self.dictionaries[key]


def _languages_in(
    stored: StoredLanguage, album: pictures.Pictures | None
) -> Iterator[tuple[str, Items, Callable[[], Language]]]:
    """Each with its task, and with a way to read it in full."""
    run = stored.result.run
    if stored.file != TRANSCRIPTS:
        items = Items.of(stored)
        language = partial(run.language, epoch=stored.epoch, sender=stored.sender)
        yield "", items.with_pictures(album) if album else items, language
    elif (transcripts := run.transcripts()) is not None:
        for task in tasks_of(transcripts):
            items = task.items.with_pictures(album, task.numbers) if album else task.items
            yield task.name, items, task.language


def _found_dictionary(result: Result, language: Language) -> dict[str, Any]:
    """With nothing held out, its accuracy would take ten more dictionaries."""
    try:
        dictionary = dictionary_of(result, language)
    except Undefined as reason:
        return no_dictionary(str(reason))
    return shown_dictionary(dictionary, is_tested=len(dictionary.rows.test) > 0)


def _has_vectors(items: Items) -> bool:
    symbols = items.messages[0].split()
    return bool(symbols) and vector_text.are_vectors(symbols)


def _run_label(study: Analysis, result: Result, is_median: bool) -> str:
    measure, label = study.measures[study.headline], result.settings.get("language.label")
    notes = [] if math.isnan(value := measure.of(result)) else [f"{measure.label} {value:z.2f}"]
    notes += ["median"] if is_median and notes else []
    notes += ["failed"] if failures.failure(result) else []
    name = f"{result.record.seed}, {label}" if label else str(result.record.seed)
    return f"{name} ({', '.join(notes)})" if notes else name


def _stage(stored: StoredLanguage) -> dict[str, Any]:
    """Generations count from 0, as in metrics.csv."""
    result, training = stored.result, stored.result.record.training
    assert training is not None
    epoch = training.last_epoch if stored.epoch is None else stored.epoch
    words = [f"epoch {epoch:,}"] if epoch else []
    if (generation := result.generations_by_end.get(epoch)) is not None:
        words.insert(0, f"generation {generation}")
    words += ["final"] if stored.epoch is None else []
    return {"epoch": epoch, "stage": ", ".join(words)}


def _sender(stored: StoredLanguage) -> str:
    """Empty where there is only one. The first sender's files do not have its number."""
    training = stored.result.record.training
    assert training is not None
    if stored.sender is not None:
        return str(stored.sender)
    if stored.epoch is None:
        return str(training.senders[0]) if training.senders else ""
    if not training.senders:
        return ""
    then = (language_name(stored.epoch, sender) for sender in training.senders[1:])
    return str(training.senders[0]) if all(f in training.digests for f in then) else "the first"


def _lacking_pictures(
    result: Result, album: pictures.Pictures | None, sheets: dict[bytes, int]
) -> str:
    if album is None and result.settings.get("dataset") == "images":
        return "This run has no readable pictures.csv, so its pictures have no names here."
    if album and album.sheet not in sheets:
        return f"The page had no room for this run's {pictures.THUMBNAILS}."
    return ""
