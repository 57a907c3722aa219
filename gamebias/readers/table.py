"""What every format is read into: cells that remember their file and row."""

import re
import shlex
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import pandas as pd

from gamebias.errors import GamebiasError, GamebiasWarning
from gamebias.options import suggest
from gamebias.part import literal

MAX_BYTES = 200_000_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 1_000

Cell = str | tuple[str, ...]
DecimalMark = Literal["point", "comma"]

NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_EDGES = re.compile(r"\A[\s\u200b\ufeff]+|[\s\u200b\ufeff]+\Z")


@dataclass(frozen=True)
class Source:
    """Where cells come from, and how its user spells a setting."""

    name: str
    prefix: str = "--"  # or "dataset." in a config, or "" in Python
    most_columns: int = MAX_COLUMNS
    # Whether a column of this name may be used. Only those count towards `most_columns`.
    needs: Callable[[str], bool] = lambda name: True

    def error(self, text: str, row: Any = None) -> GamebiasError:
        return GamebiasError(self._place(row) + text)

    def warn(self, text: str, row: Any = None) -> None:
        warnings.warn(self._place(row) + text, GamebiasWarning, stacklevel=2)

    def setting(self, key: str, value: str | bool | Sequence[str]) -> str:
        """As its user would type it: a flag, an override or a keyword."""
        if not self.prefix:
            return f"{key}={value!r}"
        if self.prefix == "--":
            flag = key.replace("_", "-")
            if isinstance(value, bool):
                return f"--{flag}" if value else f"--no-{flag}"
            words = value if isinstance(value, str) else ",".join(value)
            return f"--{flag} {shlex.quote(words)}" if words else f"--no-{flag}"
        plain = value if isinstance(value, str | bool) else list(value)
        override = f"{self.prefix}{key}={literal(plain)}"
        return f'"{override}"' if re.search(r"['\[]", override) else override

    def check_size(self, rows: int, columns: int = 0) -> None:
        if rows > MAX_ROWS or columns > self.most_columns:
            raise self.error(
                f"it is over the limit of {MAX_ROWS:,} rows or {self.most_columns:,} columns. "
                "Use a part of it."
            )

    def _place(self, row: Any) -> str:
        return f"{self.name}: " if row is None else f"{self.name}, row {row}: "


@dataclass(frozen=True, eq=False)
class Table:
    source: Source
    cells: pd.DataFrame  # of Cell, indexed by the row's number in the file
    eos: str | None = None  # where the format has an end symbol
    extras: tuple[str, ...] = ()  # columns that are attributes only when asked for
    copies: pd.Series | None = None  # equal for rows with equal inputs, where the file has those
    # What is wrong with a column. It is an error only once that column is used.
    faults: Mapping[str, GamebiasError] = field(default_factory=dict)
    idle: Mapping[str, GamebiasError] = field(default_factory=dict)  # settings that had no effect
    separator: str | None = None
    dropped: tuple[str, ...] = ()  # unused columns of a table that was too wide
    decimal: DecimalMark | None = None  # where the user has said which

    @classmethod
    def of(cls, source: Source, columns: Mapping[str, Iterable], rows: Iterable) -> "Table":
        index = pd.Index(rows)
        is_wide = len(columns) > source.most_columns
        dropped = dict.fromkeys(name for name in columns if is_wide and not source.needs(name))
        source.check_size(len(index), len(columns) - len(dropped))
        if not len(index):
            raise source.error("it has no rows of data.")
        cells = {
            name: pd.Series(list(map(cell, values)), index, dtype=object)
            for name, values in columns.items()
            if name not in dropped
        }
        return cls(source, pd.DataFrame(cells, index), dropped=tuple(dropped))

    @property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    def with_cells(self, cells: pd.DataFrame) -> "Table":
        return replace(self, cells=cells)

    def ignoring(self, words: Iterable[str | int]) -> list[str]:
        """As `find`, but a word may also name columns that were dropped already."""
        return self.find(w for w in words if not any(_is_named(n, str(w)) for n in self.dropped))

    def check(self, used: Iterable[str]) -> None:
        """Refuse the use of a column that has a fault."""
        for name in used:
            if name in self.faults:
                raise self.faults[name]

    def find(self, wanted: Iterable[str | int], advice: str = "") -> list[str]:
        """Columns by name in any letter case, or by number from 1, or else a word's parts."""
        found: list[str] = []
        for word in map(str, wanted):
            matches = (
                [name for name in self.names if name == word]
                or [name for name in self.names if fold(name) == fold(word)]
                or [name for name in self.names if is_part(name, word)]
                or [name for i, name in enumerate(self.names, 1) if str(i) == word]
            )
            if not matches:
                hint = suggest(word, [brief(name) for name in self.names[:30]])
                raise self.source.error(f"there is no column '{word}'. {hint} {advice}".strip())
            found += matches
        return list(dict.fromkeys(found))


def is_part(name: str, word: str) -> bool:
    """The parts of `a` are a_1, a_2 and so on, and the nested keys a.x, a.y."""
    return bool(re.fullmatch(re.escape(fold(word)) + r"(_\d+|\.\D.*)", fold(name)))


def _is_named(name: str, word: str) -> bool:
    return fold(name) == fold(word) or is_part(name, word)


def needing(used: Sequence[str] | None, ignored: Sequence[str]) -> Callable[[str], bool]:
    """For `Source.needs`. A position counts every column, so with one, all of them are needed."""
    if any(word.isdigit() for word in (*(used or ()), *ignored)):
        return lambda name: True

    def needs(name: str) -> bool:
        if any(_is_named(name, word) for word in ignored):
            return False
        return used is None or any(_is_named(name, word) or is_part(word, name) for word in used)

    return needs


def told_apart(
    source: Source, names: Sequence[str], row: Any = None
) -> tuple[list[str], dict[str, GamebiasError]]:
    """Columns that share a name get their positions added to it, and a fault each."""
    counts, distinct, faults = Counter(names), [], {}
    for position, name in enumerate(names, 1):
        if name and counts[name] > 1:
            advice = f"Rename one, or add {source.setting('ignore', name)}."
            fault = source.error(f"two columns are called '{brief(name)}'. {advice}", row)
            name = f"{name}_{position}"
            if name in counts:
                raise fault
            faults[name] = fault
        distinct.append(name)
    return distinct, faults


def uneven(source: Source, name: str) -> GamebiasError:
    return source.error(
        f"'{brief(name)}' has not one value for each message. Mend it, or add "
        f"{source.setting('ignore', name)}."
    )


def cell(value: Any) -> Cell:
    """Text, or a tuple of it for a list. A missing value is the empty text."""
    if isinstance(value, str):
        if value.isascii():
            return value.strip()
        return unicodedata.normalize("NFC", _EDGES.sub("", value))
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, int):
        return str(value)
    if isinstance(value, list | tuple):
        return tuple(v if isinstance(v, str) else str(cell(v)) for v in value)
    if pd.isna(value):
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip()


def brief(value: Any) -> str:
    """A cell, short and printable enough to quote in a message."""
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(value)[:41])
    return text if len(text) <= 40 else text[:39] + "…"
