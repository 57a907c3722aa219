"""A language: a table from meanings to messages, wherever it came from."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gamebias import vector_text
from gamebias.dataset import Dataset, Vectors, side_names
from gamebias.errors import GamebiasError
from gamebias.language_columns import COPY_OF, FREQUENCY, added_column, added_columns

PAD = -1


@dataclass(frozen=True, eq=False)
class Language:
    """A table from meanings to messages, with one row for each item.

    Make one with `from_messages`, and look at one with `to_frame`. A meaning may occur twice, and
    so may a message.
    """

    meanings: pd.DataFrame  # one column per attribute; none for a corpus without meanings
    messages: np.ndarray  # (items, longest) indices into `symbols`, then PAD; no end symbol
    symbols: tuple[str, ...]
    held_out: np.ndarray | None = None  # (items,) bool, where the language comes with a split
    # (items,) equal for items whose inputs are equal. Without it, equal meanings are copies.
    copies: np.ndarray | None = None
    _: KW_ONLY
    for_validation: np.ndarray | None = None  # (items,) bool, some of those that are held out
    frequencies: np.ndarray | None = None  # (items,) how often each is talked about, in any unit
    # The attributes that are numbers on a line, or on a circle of this period.
    numeric: tuple[str, ...] = ()
    circular: Mapping[str, float] = field(default_factory=dict)
    vectors: Vectors | None = None  # where topsim takes these as the meanings
    has_classes: bool = False  # whether the first attribute is a label that many items share

    @classmethod
    def from_messages(
        cls,
        meanings: pd.DataFrame,
        messages: Iterable[Iterable[str | int]],
        held_out: np.ndarray | None = None,
        symbols: Sequence[str | int] | None = None,
    ) -> "Language":
        """Encode sequences of symbols. The vocabulary is the symbols that occur, unless given."""
        rows = [_spelt(message) for message in messages]
        used = {symbol for row in rows for symbol in row}
        names = sorted(used, key=lambda s: (len(s), s)) if symbols is None else _spelt(symbols)
        index = {symbol: i for i, symbol in enumerate(names)}
        if unknown := used - set(index):
            raise GamebiasError(
                f"A message holds '{min(unknown)}', which is not among the symbols."
            )
        if meanings.shape[1] and len(meanings) != len(rows):
            raise GamebiasError(f"There are {len(meanings):,} meanings but {len(rows):,} messages.")
        codes = np.full((len(rows), max(map(len, rows), default=0)), PAD, dtype=np.int32)
        for code, row in zip(codes, rows, strict=True):
            code[: len(row)] = [index[symbol] for symbol in row]
        return cls(meanings.reset_index(drop=True), codes, tuple(names), held_out)

    @classmethod
    def from_vectors(cls, meanings: pd.DataFrame, vectors: np.ndarray) -> "Language":
        """From (items, steps, width) numbers. Each distinct vector is a symbol that spells it."""
        steps = np.asarray(vectors, np.float32)
        if steps.ndim != 3 or not steps.size or (meanings.shape[1] and len(meanings) != len(steps)):
            raise GamebiasError(
                f"Give the vectors as ({len(meanings):,} items, steps, width), not {steps.shape}."
            )
        distinct, codes = np.unique(steps.reshape(-1, steps.shape[2]), axis=0, return_inverse=True)
        messages = codes.reshape(steps.shape[:2]).astype(np.int32)
        return cls(meanings.reset_index(drop=True), messages, vector_text.spelt(distinct))

    @classmethod
    def from_frame(cls, table: pd.DataFrame, symbols: Sequence[str] | None = None) -> "Language":
        """Undo `to_frame`, or read a run's language.csv. The rows keep their order."""
        sides = table["split"].to_numpy() if "split" in table else None
        held_out = None if sides is None else np.isin(sides, ["test", "validation"])
        meanings = table.drop(columns=["split", "message", *added_columns(table)], errors="ignore")
        messages = [message.split() for message in table["message"]]
        language = cls.from_messages(meanings, messages, held_out, symbols)
        if name := added_column(table, COPY_OF):
            language = replace(language, copies=table[name].to_numpy(int))
        if name := added_column(table, FREQUENCY):
            language = replace(language, frequencies=table[name].to_numpy(float))
        if sides is None or "validation" not in sides:
            return language
        return replace(language, for_validation=sides == "validation")

    def on(self, dataset: Dataset) -> "Language":
        """This language, with what its dataset knows: its split, copies and kinds of attribute."""
        return replace(
            self,
            held_out=dataset.held_out,
            for_validation=dataset.for_validation,
            copies=dataset.input_ids,
            frequencies=self.frequencies if dataset.frequencies is None else dataset.frequencies,
            numeric=dataset.numeric,
            circular=dataset.circular,
            vectors=dataset.vectors,
            has_classes=dataset.individuals == "labelled",
        )

    def for_items(self, dataset: Dataset, name: str = "The language") -> "Language":
        """This language with a row for each of the dataset's items, matched by their meanings."""
        if self.meanings is dataset.meanings or not self.meanings.shape[1]:
            if len(self) != len(dataset):
                raise GamebiasError(
                    f"{name} has {len(self):,} messages for {len(dataset):,} items."
                )
            return replace(self, meanings=dataset.meanings).on(dataset)
        ours, theirs = (
            table.astype(str).rename(columns=lambda column: str(column).casefold())
            for table in (self.meanings, dataset.meanings)
        )
        if sorted(ours) != sorted(theirs):
            raise GamebiasError(
                f"{name} has the attributes {', '.join(map(str, self.meanings))}, but the dataset "
                f"has {', '.join(map(str, dataset.meanings))}. They must be the same."
            )
        said, wanted = (pd.MultiIndex.from_frame(table[list(theirs)]) for table in (ours, theirs))
        rows = np.arange(len(self))
        if not said.equals(wanted):
            rows = rows[~said.duplicated()]
            if (self.messages != self.messages[rows[said[rows].get_indexer(said)]]).any():
                raise GamebiasError(
                    f"{name} has several messages for one meaning, so its rows must be the "
                    "dataset's items, in their order."
                )
            if ((found := said[rows].get_indexer(wanted)) < 0).any():
                meaning = ", ".join(wanted[found.argmin()])
                raise GamebiasError(f"{name} has no message for the meaning ({meaning}).")
            rows = rows[found]
        return Language(dataset.meanings, self.messages[rows], self.symbols).on(dataset)

    def to_frame(self) -> pd.DataFrame:
        """The attributes, then `split` if there is one, then `message` as in "3 0 6"."""
        names = self.vocabulary
        table = self.meanings.copy()
        if self.held_out is not None:
            table["split"] = side_names(self.held_out, self.for_validation)
        rows = self.messages.tolist()
        table["message"] = [" ".join(names[s] for s in row if s != PAD) for row in rows]
        return table

    def __len__(self) -> int:
        return len(self.messages)

    @property
    def vocabulary(self) -> list[str]:
        """The symbols as `to_frame` writes them, where a space would end a symbol."""
        return [re.sub(r"\s", "␣", symbol) for symbol in self.symbols]

    @cached_property
    def message_vectors(self) -> np.ndarray | None:
        """(items, steps, width) where the messages are vectors, and None where they are symbols."""
        if not vector_text.are_vectors(self.symbols):
            return None
        if (self.messages == PAD).any():
            raise GamebiasError("These messages are vectors, so they must all have one length.")
        return vector_text.parsed(self.symbols)[self.messages]

    @property
    def has_vector_messages(self) -> bool:
        return self.message_vectors is not None

    @property
    def lengths(self) -> np.ndarray:
        """(items,), the number of symbols in each message, without an end symbol."""
        return (self.messages != PAD).sum(axis=1)


def _spelt(message: Any) -> list[str]:
    """Symbols as text, from a string, a list, an array or a tensor."""
    symbols = message.tolist() if hasattr(message, "tolist") else message
    if not isinstance(symbols, Iterable):
        raise GamebiasError(
            f"A message is a sequence of symbols: write [{symbols}], not {symbols}."
        )
    return [symbol if isinstance(symbol, str) else _whole_number(symbol) for symbol in symbols]


def _whole_number(symbol: Any) -> str:
    number = symbol.tolist() if hasattr(symbol, "tolist") else symbol
    if isinstance(number, int) or (isinstance(number, float) and number.is_integer()):
        return str(int(number))
    raise GamebiasError(f"A symbol is text or a whole number, not {symbol!r}.")
