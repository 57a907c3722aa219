"""What every format is read into: cells that remember their file and row."""

import re
import unicodedata
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from gamebias.errors import GamebiasError, GamebiasWarning
from gamebias.options import suggest

MAX_BYTES = 200_000_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 1_000

Cell = str | tuple[str, ...]

NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_EDGES = re.compile(r"\A[\s\u200b\ufeff]+|[\s\u200b\ufeff]+\Z")


@dataclass(frozen=True)
class Source:
    """Where cells come from, and how its user spells a setting."""

    name: str
    prefix: str = "--"  # or "dataset." in a config, or "" in Python
    most_columns: int = MAX_COLUMNS

    def error(self, text: str, row: Any = None) -> GamebiasError:
        return GamebiasError(self._place(row) + text)

    def warn(self, text: str, row: Any = None) -> None:
        warnings.warn(self._place(row) + text, GamebiasWarning, stacklevel=2)

    def setting(self, key: str, value: str | bool) -> str:
        if self.prefix == "--":
            if isinstance(value, bool):
                return f"--{key}" if value else f"--no-{key}"
            return f"--{key} '{value}'" if " " in value else f"--{key} {value}"
        if self.prefix and isinstance(value, bool):
            return f"{self.prefix}{key}={str(value).lower()}"
        if self.prefix and " " not in str(value):
            return f"{self.prefix}{key}={value}"
        return f'"{self.prefix}{key}={value!r}"' if self.prefix else f"{key}={value!r}"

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

    @classmethod
    def of(cls, source: Source, columns: Mapping[str, Iterable], rows: Iterable) -> "Table":
        index = pd.Index(rows)
        source.check_size(len(index), len(columns))
        if not len(index):
            raise source.error("it has no rows of data.")
        cells = {
            name: pd.Series(list(map(cell, values)), index, dtype=object)
            for name, values in columns.items()
        }
        return cls(source, pd.DataFrame(cells, index))

    @property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    def with_cells(self, cells: pd.DataFrame) -> "Table":
        return replace(self, cells=cells)

    def find(self, wanted: Iterable[str | int], advice: str = "") -> list[str]:
        """Columns by name in any letter case, or by number from 1. `a` also finds a_1, a_2, ..."""
        found: list[str] = []
        for word in map(str, wanted):
            numbered = re.compile(re.escape(fold(word)) + r"_\d+")
            matches = (
                [name for name in self.names if name == word]
                or [name for name in self.names if fold(name) == fold(word)]
                or [name for name in self.names if numbered.fullmatch(fold(name))]
                or [name for i, name in enumerate(self.names, 1) if str(i) == word]
            )
            if not matches:
                hint = suggest(word, [brief(name) for name in self.names[:30]])
                raise self.source.error(f"there is no column '{word}'. {hint} {advice}".strip())
            found += matches
        return list(dict.fromkeys(found))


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
