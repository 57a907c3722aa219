"""Messages laid end to end, and the runs of symbols in them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from gamebias.language import PAD


@dataclass(frozen=True, eq=False)
class Text:
    """Each array has an entry for every symbol of every message."""

    symbols: np.ndarray
    items: np.ndarray  # the message that the symbol is in
    positions: np.ndarray  # its place in that message, from 0
    remaining: np.ndarray  # the symbols from it to the message's end, itself included
    count: int  # of messages, some of which may be empty

    @classmethod
    def of(cls, messages: np.ndarray) -> Self:
        is_said = messages != PAD
        items, positions = np.nonzero(is_said)
        remaining = is_said.sum(axis=1)[items] - positions
        return cls(messages[is_said].astype(np.int64), items, positions, remaining, len(messages))

    def runs(self, longest: int) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """For each length: where its runs start, and numbers from 0 that are equal for equal runs.

        A run that occurs once is given, but the longer runs that begin with it are not.
        """
        starts = np.arange(len(self.symbols))
        runs, base = np.zeros_like(starts), self.symbols.max(initial=0) + 1
        for length in range(1, longest + 1):
            if not len(starts):
                return
            runs = pd.factorize(runs * base + self.symbols[starts + length - 1], sort=True)[0]
            yield length, starts, runs
            goes_on = (np.bincount(runs)[runs] > 1) & (self.remaining[starts] > length)
            starts, runs = starts[goes_on], runs[goes_on]

    def starts_of(self, form: tuple[int, ...], position: int | None) -> np.ndarray:
        """Where these symbols stand in a row, at this position or at any."""
        fits = (self.symbols == form[0]) & (self.remaining >= len(form))
        starts = np.flatnonzero(fits if position is None else fits & (self.positions == position))
        for offset, symbol in enumerate(form[1:], 1):
            starts = starts[self.symbols[starts + offset] == symbol]
        return starts

    def first_in_each(self, starts: np.ndarray) -> np.ndarray:
        """Of these rising places, the first in each message."""
        return starts[changes(self.items[starts])]


def changes(values: np.ndarray) -> np.ndarray:
    """True for the first value, and for each that differs from the one before."""
    differs = np.ones(len(values), bool)
    differs[1:] = values[1:] != values[:-1]
    return differs


def spans(starts: np.ndarray, length: int) -> np.ndarray:
    """(starts, length) the places that runs of this length cover."""
    return starts[:, None] + np.arange(length)
