"""Distances between meanings and between messages, as integers, so that ties are exact."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from rapidfuzz.distance import Hamming, Levenshtein
from rapidfuzz.process import cdist

from gamebias.errors import GamebiasError
from gamebias.options import suggest

Distance = Literal["edit", "hamming"]
SCORERS: dict[str, Any] = {"edit": Levenshtein.distance, "hamming": Hamming.distance}

# Graded distances are counted in steps of 1/STEPS, so that 0.1 + 0.2 ties with 0.3. It has many
# small factors, which keeps common fractions away from the points where rounding turns.
STEPS = 45045 * 2**15


@dataclass(frozen=True, eq=False)
class Meanings:
    codes: np.ndarray  # (attributes, items), each attribute's values numbered from 0
    graded: dict[int, np.ndarray]  # attribute -> (items,), scaled so that the farthest are 1 apart
    circular: frozenset[int]  # these lie on a circle of length 2

    @classmethod
    def of(
        cls, table: pd.DataFrame, numeric: Collection[str], circular: Mapping[str, float]
    ) -> Self:
        for name in [*numeric, *circular]:
            if name not in table:
                hint = suggest(name, map(str, table.columns))
                raise GamebiasError(f"'{name}' is not an attribute of the meanings. {hint}")
            if name in numeric and name in circular:
                raise GamebiasError(f"'{name}' cannot be both numeric and circular.")
        codes = np.empty(table.shape[::-1], dtype=np.int32)
        graded = {}
        for i, (label, column) in enumerate(table.items()):
            if label in circular:
                graded[i] = _on_circle(column, circular[str(label)])
            elif label in numeric:
                graded[i] = _on_line(column)
            values = np.rint(graded[i] * STEPS) % (2 * STEPS) if i in graded else column.to_numpy()
            codes[i] = pd.factorize(values, use_na_sentinel=False)[0]
        return cls(codes, graded, frozenset(i for i in graded if table.columns[i] in circular))

    def take(self, items: np.ndarray) -> Self:
        graded = {i: values[items] for i, values in self.graded.items()}
        return replace(self, codes=self.codes.take(items, axis=1), graded=graded)

    def between(self, rows: slice, columns: slice) -> np.ndarray:
        """The sum over attributes of a distance from 0 to 1, times STEPS if any is graded."""
        shape = self.codes[0, rows].size, self.codes[0, columns].size
        differing = np.zeros(shape, np.min_scalar_type(len(self.codes)))
        for i, codes in enumerate(self.codes):
            if i not in self.graded:
                differing += codes[rows, None] != codes[columns]
        if not self.graded:
            return differing.astype(np.int64)
        total = differing.astype(float)
        for i, values in self.graded.items():
            gap = np.abs(values[rows, None] - values[columns])
            total += np.minimum(gap, 2 - gap) if i in self.circular else gap
        return np.rint(total * STEPS).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Messages:
    distinct: np.ndarray  # sorted strings, one character a symbol
    ids: np.ndarray  # (items,) indices into `distinct`
    distance: Distance
    normalise: bool

    @classmethod
    def of(cls, messages: np.ndarray, distance: Distance, normalise: bool) -> Self:
        if distance not in SCORERS:
            raise GamebiasError(f"Unknown distance '{distance}'. {suggest(distance, SCORERS)}")
        # Padding becomes NUL, which NumPy drops from the end of a string.
        characters = np.zeros((len(messages), max(messages.shape[1], 1)), dtype=np.uint32)
        characters[:, : messages.shape[1]] = messages + 1
        words = characters.view(f"U{characters.shape[1]}").ravel()
        distinct, ids = np.unique(words, return_inverse=True)
        return cls(distinct, ids, distance, normalise)

    def take(self, items: np.ndarray) -> Self:
        used, ids = np.unique(self.ids[items], return_inverse=True)
        return replace(self, distinct=self.distinct[used], ids=ids)

    @property
    def _base(self) -> int:
        return self.distinct.itemsize // 4 + 1

    @property
    def levels(self) -> int:
        """Everything that `between` returns is below this."""
        return self._base**2 if self.normalise else self._base

    def between(self, rows: slice, columns: slice) -> np.ndarray:
        """Codes for `decode`. Items that are sorted by message share their work."""
        a, b = self.ids[rows], self.ids[columns]
        left, right = self.distinct[a.min() : a.max() + 1], self.distinct[b.min() : b.max() + 1]
        codes = cdist(left.tolist(), right.tolist(), scorer=SCORERS[self.distance], dtype=np.int32)
        if self.normalise:
            longer = np.maximum.outer(np.strings.str_len(left), np.strings.str_len(right))
            codes = codes + self._base * longer
        return codes.take(b - b.min(), axis=1).take(a - a.min(), axis=0)

    def decode(self, codes: np.ndarray) -> np.ndarray:
        longer, edits = np.divmod(codes, self._base)
        return edits / np.maximum(longer, 1)


def _on_line(column: pd.Series) -> np.ndarray:
    values = _numbers(column)
    return (values - values.min()) / (np.ptp(values) or 1)


def _on_circle(column: pd.Series, period: float) -> np.ndarray:
    if not 0 < period < np.inf:
        raise GamebiasError(f"The period of '{column.name}' must be above 0, not {period:g}.")
    return _numbers(column) % period / period * 2


def _numbers(column: pd.Series) -> np.ndarray:
    values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    for row in np.flatnonzero(~np.isfinite(values))[:1]:
        raise GamebiasError(
            f"'{column.name}' must be a number, but is '{column.iloc[row]}' in item {row + 1}."
        )
    return values
