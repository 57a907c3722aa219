"""A language: a table from meanings to messages, wherever it came from."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

PAD = -1


@dataclass(frozen=True, eq=False)
class Language:
    """One row per item. A meaning may occur twice, and so may a message."""

    meanings: pd.DataFrame  # one column per attribute; none for a corpus without meanings
    messages: np.ndarray  # (items, longest) indices into `symbols`, then PAD; no end symbol
    symbols: tuple[str, ...]
    held_out: np.ndarray | None = None  # (items,) bool, where the language comes with a split

    @classmethod
    def from_messages(
        cls,
        meanings: pd.DataFrame,
        messages: Iterable[Sequence[str]],
        held_out: np.ndarray | None = None,
        symbols: Sequence[str] | None = None,
    ) -> "Language":
        """Encode sequences of symbols. The vocabulary is the symbols that occur, unless given."""
        rows = list(messages)
        if symbols is None:
            symbols = sorted({s for row in rows for s in row}, key=lambda s: (len(s), s))
        index = {symbol: i for i, symbol in enumerate(symbols)}
        codes = np.full((len(rows), max(map(len, rows), default=0)), PAD, dtype=np.int32)
        for code, row in zip(codes, rows, strict=True):
            code[: len(row)] = [index[symbol] for symbol in row]
        return cls(meanings.reset_index(drop=True), codes, tuple(symbols), held_out)

    @classmethod
    def from_frame(cls, table: pd.DataFrame, symbols: Sequence[str] | None = None) -> "Language":
        """Undo `to_frame`."""
        held_out = (table["split"] == "test").to_numpy() if "split" in table else None
        meanings = table.drop(columns=["split", "message"], errors="ignore")
        return cls.from_messages(meanings, [m.split() for m in table["message"]], held_out, symbols)

    def to_frame(self) -> pd.DataFrame:
        """The attributes, then `split` if there is one, then `message` as in "3 0 6"."""
        names = self.vocabulary
        table = self.meanings.copy()
        if self.held_out is not None:
            table["split"] = np.where(self.held_out, "test", "train")
        rows = self.messages.tolist()
        table["message"] = [" ".join(names[s] for s in row if s != PAD) for row in rows]
        return table

    def __len__(self) -> int:
        return len(self.messages)

    @property
    def vocabulary(self) -> list[str]:
        """The symbols as `to_frame` writes them, where a space would end a symbol."""
        return [re.sub(r"\s", "␣", symbol) for symbol in self.symbols]

    @property
    def lengths(self) -> np.ndarray:
        return (self.messages != PAD).sum(axis=1)
