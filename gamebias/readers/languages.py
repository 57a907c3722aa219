"""From a table to languages: which columns are the message, the meaning and the split."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from gamebias.errors import GamebiasError
from gamebias.files import unquote
from gamebias.language import Language
from gamebias.language_columns import (
    COPY_OF,
    FREQUENCY,
    ITEM,
    added_columns,
    are_symbolic,
    item_column,
)
from gamebias.readers.added_columns import refuse_misplaced, unasked_column
from gamebias.readers.attributes import read_meanings, read_sides, spread, unasked_attributes
from gamebias.readers.formats.detect import read_with_idle, refuse_idle
from gamebias.readers.origin import Origin, older_copies, origin_of
from gamebias.readers.quantities import measurements_in
from gamebias.readers.spelling import Spellings, plain
from gamebias.readers.symbols import (
    Message,
    Symbols,
    cut_at,
    likely_end_symbol,
    spelt_alike,
    split_messages,
)
from gamebias.readers.table import DecimalMark, Source, Table, fold, needing

MAX_LENGTH = 10_000
MAX_SYMBOLS = 50_000_000  # rows × the longest message
MAX_VOCABULARY = 1_000_000


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The settings that say how to read a language. Each is a flag of `gamebias measure`."""

    message: Sequence[str] = ()  # several columns hold one symbol each
    meaning: Sequence[str] = ()
    ignore: Sequence[str] = ()
    by: str | Sequence[str] | None = None
    numeric: Sequence[str] | None = None  # None leaves it to the values
    circular: Mapping[str, float] = field(default_factory=dict)
    frequency: str | None = None
    symbols: Symbols | None = None
    eos: str | Literal[False] | None = None  # None leaves it to the format
    empty: Literal["keep", "skip"] | None = None
    header: bool | None = None
    separator: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    decimal: DecimalMark | None = None
    all_rows: bool = False
    spellings: Spellings | None = None
    message_spellings: Spellings | None = None


class Corpus(NamedTuple):
    languages: dict[str, Language]  # by group, or under "" when there are no groups
    reading: Reading  # with the columns' own names, and the end symbol that was used
    groups: pd.DataFrame | None = None  # a row for each language, with its values of `by`
    idle: Mapping[str, GamebiasError] = {}  # the settings that had no effect
    unknown_copies: GamebiasError | None = None  # why its copies cannot be counted once


def read_corpus(path: Path, reading: Reading, prefix: str = "--") -> Corpus:
    return read_corpora([path], reading, prefix)[0]


def read_corpora(paths: Sequence[Path], reading: Reading, prefix: str = "--") -> list[Corpus]:
    """A setting is refused if it has no effect on any of the files."""
    corpora = []
    for path in paths:
        origin = origin_of(path.expanduser())
        table = read_language_table(path.expanduser(), reading, prefix, origin)
        corpora.append(corpus_of(table, reading, origin))
    refuse_idle([corpus.idle for corpus in corpora])
    return corpora


def read_language_table(path: Path, reading: Reading, prefix: str, origin: Origin | None) -> Table:
    key = reading.message[0] if reading.message else "message"
    # Columns that are all given by position leave it open whether there is a header.
    words = [*_used(reading), *reading.ignore]
    by_position = all(re.fullmatch(r"(column_)?\d+", word) for word in words)
    is_table = reading.message or reading.meaning or reading.by or reading.separator
    table = read_with_idle(
        Source(str(path), prefix, needs=needed_by(reading)),
        path,
        header=reading.header,
        separator=reading.separator,
        encoding=reading.encoding,
        sheet=reading.sheet,
        decimal=reading.decimal,
        all_rows=reading.all_rows or origin is not None,
        key=None if key.isdigit() else key,
        has_names=not by_position,
        lines=not (is_table or reading.header),
    )
    if not _from_run(table):
        return table
    cells = table.cells.map(lambda value: unquote(value) if isinstance(value, str) else value)
    return table.with_cells(cells.rename(columns=unquote))


def needed_by(reading: Reading) -> Callable[[str], bool]:
    if reading.meaning:
        added = [name + end for name in (ITEM, COPY_OF, FREQUENCY) for end in ("", "_")]
        return needing([*_used(reading), "split", *added], reading.ignore)
    is_counted = any(word.isdigit() for word in _used(reading))
    return needing(None, () if is_counted else reading.ignore)


def _used(reading: Reading) -> list[str]:
    words = [*(reading.message or ["message"]), *reading.meaning, *(reading.numeric or ())]
    return [*words, *reading.circular, *_grouping(reading), *filter(None, [reading.frequency])]


def corpus_of(table: Table, reading: Reading, origin: Origin | None = None) -> Corpus:
    """`origin` is the run that wrote the table, in which nothing is then in doubt."""
    source = table.source
    if origin := origin if _from_run(table) else None:
        reading = _as_written(reading)
    if item := item_column(table.cells):
        table = replace(table, extras=(*table.extras, item))
    said = _message_columns(table, reading)
    by = table.find(_grouping(reading, table.names))
    if item and _from_run(table):  # a run wrote these messages, wherever the file is now
        reading = replace(reading, symbols=reading.symbols or "words", eos=reading.eos or False)
    claimed = _claimed(table, reading) + by
    copy_of = unasked_column(table, COPY_OF, claimed)
    counts = unasked_column(table, FREQUENCY, claimed)
    counts = table.find([reading.frequency]) if reading.frequency else counts
    table.check(said)
    table = spread(table, _may_hold_lists(table, reading, said + by + counts))
    ignored = table.ignoring(reading.ignore)
    split = [name for name in table.names if fold(name) == "split" and name not in ignored]
    numeric = None if reading.numeric is None else table.find(reading.numeric)
    circular = _periods(table, reading.circular)
    taken = {*said, *by, *counts, *copy_of, *split, *table.extras}
    unasked = [name for name in table.names if name not in taken]
    attributes = [name for name in table.find(reading.meaning) or unasked if name not in ignored]
    if not reading.meaning and not _from_run(table):
        for name in (COPY_OF,) if counts else (COPY_OF, FREQUENCY):
            refuse_misplaced(table, [each for each in attributes if each not in claimed], name)
    left_out = [*table.dropped, *(name for name in unasked if name not in attributes)]
    added = added_columns(table.cells)
    has_all_attributes = all(name in added or fold(name) == "split" for name in left_out)
    for name in set(said) & set(attributes):
        raise source.error(f"'{name}' cannot be both the message and a part of the meaning.")
    for name in {*(numeric or ()), *circular} - set(attributes):
        raise source.error(f"'{name}' is numeric or circular, but is not a part of the meaning.")

    column = _message_column(table, said, reading.empty)
    table = table.with_cells(table.cells.loc[column.index])
    eos = table.eos if reading.eos is None else reading.eos or None
    messages = split_messages(source, column, reading.symbols, eos, _from_run(table))
    idle = dict(table.idle)
    if reading.eos and eos != table.eos and not any(eos in message for message in messages):
        idle["eos"] = source.error(
            f"the end symbol '{eos}' occurs in no message. Correct it, or add "
            f"{source.setting('eos', False)} in its place."
        )
    messages = _ended(table, messages, eos, reading, "eos" in idle)
    _check_size(source, messages)
    messages = spelt_alike(source, messages, column.index, reading.message_spellings)

    groups, members, group_ids = _groups(table, by, reading.spellings)
    if origin and numeric is None:
        circular = origin.circular(attributes) | circular
        numeric = [
            name for name in attributes if name in origin.quantities and name not in circular
        ]
    if not reading.meaning and not origin:
        table, attributes = unasked_attributes(
            table, attributes, numeric, circular, group_ids, "meaning"
        )
    if numeric is None:
        numeric = _measurements(table, attributes, circular)
    meanings = read_meanings(table, attributes, [*numeric, *circular], reading.spellings)
    held_out = read_sides(table, split[0]) != "train" if split else None
    copies = None if table.copies is None else table.copies.loc[column.index].to_numpy()
    unknown_copies = None
    if copy_of and has_all_attributes:
        copies = read_meanings(table, copy_of, copy_of)[copy_of[0]].to_numpy(float)
    elif has_all_attributes and (origin or (item and _from_run(table))):
        copies, unknown_copies = older_copies(source, origin, meanings, messages, group_ids)
    frequencies = _frequencies(table, counts) if counts else None
    languages = {
        group: replace(
            Language.from_messages(meanings.iloc[items], [messages[i] for i in items]),
            held_out=None if held_out is None else held_out[items],
            copies=None if copies is None else copies[items],
            frequencies=None if frequencies is None else frequencies[items],
            numeric=tuple(numeric),
            circular=circular,
        )
        for group, items in members.items()
    }
    used = replace(reading, message=said, meaning=attributes, numeric=numeric, circular=circular)
    return Corpus(languages, replace(used, by=by, eos=eos), groups, idle, unknown_copies)


def _measurements(table: Table, attributes: list[str], circular: Mapping[str, float]) -> list[str]:
    if found := measurements_in(table, attributes, circular):
        listed = ", ".join(found[:5]) + (" and others" if found[5:] else "")
        table.source.warn(
            f"the numbers in {listed} are read as quantities. If they are categories, add "
            f"{table.source.setting('numeric', [])}."
        )
    return found


def _as_written(reading: Reading) -> Reading:
    return replace(
        reading,
        symbols=reading.symbols or "words",
        eos=reading.eos or False,
        spellings=reading.spellings or "keep",
        message_spellings=reading.message_spellings or "keep",
    )


def _claimed(table: Table, reading: Reading) -> list[str]:
    """The columns that a setting makes attributes, or leaves out."""
    words = [*reading.meaning, *reading.ignore, *(reading.numeric or ()), *reading.circular]
    given = set(map(fold, words))
    return [name for i, name in enumerate(table.names, 1) if {fold(name), str(i)} & given]


def _from_run(table: Table) -> bool:
    first = min(map(table.names.index, added_columns(table.cells)), default=None)
    names = table.names[:first]
    sides = {"train", "test", "validation"}
    return names[-2:] == ["split", "message"] and set(table.cells["split"]) <= sides


def _grouping(reading: Reading, columns: Sequence[str] = ()) -> list[str]:
    """The words of `by`. A comma separates two, unless it is a part of a column's name."""
    words = [reading.by] if isinstance(reading.by, str) else reading.by or []
    known = set(map(fold, columns))
    parts = [[word] if fold(word) in known else word.split(",") for word in words]
    return [name.strip() for names in parts for name in names if name.strip()]


def _periods(table: Table, given: Mapping[str, float]) -> dict[str, float]:
    periods: dict[str, float] = {}
    for word, period in given.items():
        for name in table.find([word]):
            if periods.setdefault(name, period) != period:
                raise table.source.error(f"'{name}' is given two periods. Give one of them.")
    return periods


def _message_columns(table: Table, reading: Reading) -> list[str]:
    if reading.message:
        return table.find(reading.message)
    if table.names == ["column_1"]:
        return table.names
    advice = f"Name it with {table.source.setting('message', 'COLUMN')}"
    if table.source.prefix:
        advice += f", or add {table.source.setting('header', False)} if each line is a message"
    return table.find(["message"], advice + ".")


def _may_hold_lists(table: Table, reading: Reading, taken: list[str]) -> list[str]:
    """Columns that are left out can hold anything."""
    asked = {fold(part) for word in reading.meaning for part in (word, word.rpartition("_")[0])}
    left_out = set(map(fold, [*taken, *reading.ignore]))
    return [
        name
        for i, name in enumerate(table.names, 1)
        if not {fold(name), str(i)} & left_out and (not asked or {fold(name), str(i)} & asked)
    ]


def _message_column(table: Table, said: list[str], empty: str | None) -> pd.Series:
    source, column = table.source, table.cells[said[0]]
    if len(said) > 1:
        rows = table.cells[said].map(lambda value: plain(str(value))).itertuples(index=False)
        column = pd.Series([tuple(row) if any(row) else "" for row in rows], column.index)
    blank = column == ""
    if empty == "skip":
        if blank.all():
            raise source.error("every message is empty.")
        return column[~blank]
    if blank.any() and empty is None and not _from_run(table):
        raise source.error(
            f"the message is empty ({blank.sum():,} of {len(column):,} are). Add "
            f"{source.setting('empty', 'skip')} to leave such rows out, or "
            f"{source.setting('empty', 'keep')} to read them as messages of no symbols.",
            blank.idxmax(),
        )
    return column


def _ended(
    table: Table, messages: list[Message], eos: str | None, reading: Reading, is_absent: bool
) -> list[Message]:
    source = table.source
    is_open = is_absent or (eos is None and reading.eos is None)
    if is_open and (symbol := likely_end_symbol(messages, _from_run(table))):
        advice = (
            f"Add {source.setting('eos', symbol)} to cut each message there, or "
            f"{source.setting('eos', False)} if it is ordinary."
        )
        if is_absent or symbol != "0" or not _is_from_symbolic_run(table):
            raise source.error(f"'{symbol}' looks like an end symbol or padding. {advice}")
        source.warn(f"'{symbol}' is read as an ordinary symbol, as a run writes it. {advice}")
    if eos is None:
        return messages
    cut = cut_at(messages, eos)
    if not reading.eos and any(
        set(m[len(c) :]) - {eos} for m, c in zip(messages, cut, strict=True)
    ):
        source.warn(
            f"messages end at their first {eos}, as for EGG's listeners. If yours read on, add "
            f"{source.setting('eos', False)}."
        )
    return cut


def _is_from_symbolic_run(table: Table) -> bool:
    return _from_run(table) and are_symbolic(table.cells.iloc[:, : table.names.index("split")])


def _check_size(source: Source, messages: list[Message]) -> None:
    longest = max(map(len, messages))
    if longest > MAX_LENGTH or longest * len(messages) > MAX_SYMBOLS:
        raise source.error(
            f"it has {len(messages):,} messages of up to {longest:,} symbols. The limits are "
            f"{MAX_LENGTH:,} symbols, and {MAX_SYMBOLS:,} for the two multiplied."
        )
    if len(set().union(*messages)) > MAX_VOCABULARY:
        raise source.error(f"it is over the limit of {MAX_VOCABULARY:,} different symbols.")


def _frequencies(table: Table, names: list[str]) -> np.ndarray:
    if len(names) > 1:
        raise table.source.error(f"the frequency must be one column, not {', '.join(names)}.")
    numbers = read_meanings(table, names, names)[names[0]].astype(float)
    for row in numbers.index[numbers < 0][:1]:
        raise table.source.error(f"'{names[0]}' is a frequency, so it cannot be below 0.", row)
    return numbers.to_numpy()


def _groups(
    table: Table, by: list[str], spellings: Spellings | None
) -> tuple[pd.DataFrame | None, dict[str, np.ndarray], np.ndarray | None]:
    """Each group's values of `by`, its rows under its name, and each row's group."""
    if not by:
        return None, {"": np.arange(len(table.cells))}, None
    for name in by:
        for row in table.cells.index[table.cells[name] == ""][:1]:
            raise table.source.error(f"'{name}' is empty, so this row is in no group.", row)
    values = read_meanings(table, by, spellings=spellings)
    codes = values.groupby(by, sort=False).ngroup().to_numpy()
    groups = values.drop_duplicates().reset_index(drop=True)
    names = [", ".join(row) for row in groups.itertuples(False, None)]
    if len(set(names)) < len(names):  # the values hold commas themselves
        names = [str(row) for row in groups.itertuples(False, None)]
    members = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return groups, dict(zip(names, members, strict=True)), codes
