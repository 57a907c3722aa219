"""From a table to languages: which columns are the message, the meaning and the split."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from gamebias.files import unquote
from gamebias.language import Language, item_column
from gamebias.readers.attributes import SIDES, read_meanings, read_sides, spread
from gamebias.readers.formats import read_table
from gamebias.readers.spelling import plain
from gamebias.readers.symbols import Message, Symbols, cut_at, likely_end_symbol, split_messages
from gamebias.readers.table import Source, Table, fold

MAX_LENGTH = 10_000
MAX_SYMBOLS = 50_000_000  # rows × the longest message
MAX_VOCABULARY = 1_000_000
HELD_OUT = {word: side != "train" for word, side in SIDES.items()}


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The settings that say how to read a language. Each is a flag of `gamebias measure`."""

    message: Sequence[str] = ()  # several columns hold one symbol each
    meaning: Sequence[str] = ()
    ignore: Sequence[str] = ()
    by: str | Sequence[str] | None = None
    numeric: Sequence[str] = ()
    circular: Mapping[str, float] = field(default_factory=dict)
    frequency: str | None = None
    symbols: Symbols | None = None
    eos: str | Literal[False] | None = None  # None leaves it to the format
    empty: Literal["keep", "skip"] | None = None
    header: bool | None = None
    separator: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None


class Corpus(NamedTuple):
    languages: dict[str, Language]  # by group, or under "" when there are no groups
    reading: Reading  # with the columns' own names, and the end symbol that was used
    groups: pd.DataFrame | None = None  # a row for each language, with its values of `by`


def read_corpus(path: Path, reading: Reading, prefix: str = "--") -> Corpus:
    path = path.expanduser()
    key = reading.message[0] if reading.message else "message"
    words = [key, *reading.message, *reading.meaning, *reading.ignore, *reading.numeric]
    words += [*reading.circular, *_grouping(reading), *filter(None, [reading.frequency])]
    # Columns that are all given by position leave it open whether there is a header.
    by_position = all(re.fullmatch(r"(column_)?\d+", word) for word in words)
    is_table = reading.message or reading.meaning or reading.by or reading.separator
    table = read_table(
        Source(str(path), prefix),
        path,
        header=True if reading.header is None and not by_position else reading.header,
        key=None if key.isdigit() else key,
        lines=not (is_table or reading.header),
        separator=reading.separator,
        encoding=reading.encoding,
        sheet=reading.sheet,
    )
    if _from_run(table):
        cells = table.cells.map(lambda value: unquote(value) if isinstance(value, str) else value)
        table = table.with_cells(cells.rename(columns=unquote))
        if path.name == "language.csv" and path.with_name("run.json").exists():
            reading = replace(reading, symbols=reading.symbols or "words")
    return corpus_of(table, reading)


def corpus_of(table: Table, reading: Reading) -> Corpus:
    source = table.source
    if item := item_column(table.cells):
        table = replace(table, extras=(*table.extras, item))
    said = _message_columns(table, reading)
    by = table.find(_grouping(reading, table.names))
    counts = table.find([reading.frequency] if reading.frequency else [])
    table = spread(table, _may_hold_lists(table, reading, said + by + counts))
    ignored = table.find(reading.ignore)
    split = [name for name in table.names if fold(name) == "split" and name not in ignored]
    numeric = table.find(reading.numeric)
    circular = _periods(table, reading.circular)
    taken = {*said, *by, *counts, *split, *table.extras}
    unasked = [name for name in table.names if name not in taken]
    attributes = [name for name in table.find(reading.meaning) or unasked if name not in ignored]
    for name in set(said) & set(attributes):
        raise source.error(f"'{name}' cannot be both the message and a part of the meaning.")
    for name in {*numeric, *circular} - set(attributes):
        raise source.error(f"'{name}' is numeric or circular, but is not a part of the meaning.")

    column = _message_column(table, said, reading.empty)
    table = table.with_cells(table.cells.loc[column.index])
    eos = table.eos if reading.eos is None else reading.eos or None
    messages = split_messages(source, column, reading.symbols, eos, _from_run(table))
    messages = _ended(table, messages, eos, reading)
    _check_size(source, messages)
    meanings = read_meanings(table, attributes, [*numeric, *circular])
    held_out = read_sides(table, split[0]) != "train" if split else None
    copies = None if table.copies is None else table.copies.loc[column.index].to_numpy()
    frequencies = _frequencies(table, counts) if counts else None
    groups, members = _groups(table, by)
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
    return Corpus(languages, replace(used, by=by, eos=eos), groups)


def _from_run(table: Table) -> bool:
    item = item_column(table.cells)
    names = table.names[: table.names.index(item)] if item else table.names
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
    table: Table, messages: list[Message], eos: str | None, reading: Reading
) -> list[Message]:
    source = table.source
    if eos is None:
        if reading.eos is None and not _from_run(table) and (symbol := likely_end_symbol(messages)):
            source.warn(
                f"'{symbol}' looks like an end symbol, but is read as an ordinary one. Add "
                f"{source.setting('eos', symbol)} to cut there, or {source.setting('eos', False)}."
            )
        return messages
    cut = cut_at(messages, eos)
    if reading.eos and cut == messages and eos != table.eos:
        source.warn(f"the end symbol '{eos}' occurs in no message.")
    if not reading.eos and any(
        set(m[len(c) :]) - {eos} for m, c in zip(messages, cut, strict=True)
    ):
        source.warn(
            f"messages are cut at their first {eos}, which drops other symbols. If the listener "
            f"read on, add {source.setting('eos', False)}; if not, {source.setting('eos', eos)}."
        )
    return cut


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


def _groups(table: Table, by: list[str]) -> tuple[pd.DataFrame | None, dict[str, np.ndarray]]:
    """Each group's values of `by`, and its rows under its name, in order of appearance."""
    if not by:
        return None, {"": np.arange(len(table.cells))}
    for name in by:
        for row in table.cells.index[table.cells[name] == ""][:1]:
            raise table.source.error(f"'{name}' is empty, so this row is in no group.", row)
    values = pd.concat([read_meanings(table, [name]) for name in by], axis=1)
    codes = values.groupby(by, sort=False).ngroup().to_numpy()
    groups = values.drop_duplicates().reset_index(drop=True)
    names = [", ".join(row) for row in groups.itertuples(False, None)]
    if len(set(names)) < len(names):  # the values hold commas themselves
        names = [str(row) for row in groups.itertuples(False, None)]
    members = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return groups, dict(zip(names, members, strict=True))
