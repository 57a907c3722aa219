"""The dictionary of a language, and how well it reads the items that it was not made from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from gamebias.language import Language
from gamebias.measures import Undefined
from gamebias.metrics.copies import Repeats
from gamebias.metrics.lexicon.chance import Overlaps
from gamebias.metrics.lexicon.induction import find_words
from gamebias.metrics.lexicon.items import BINS, Attributes, Rows
from gamebias.metrics.lexicon.words import Parse, Word, parse
from gamebias.metrics.vector_messages import NOT_SYMBOLS

ALPHA = 0.05
FOLDS = 10
ENOUGH_TESTED = 300  # items, after which the remaining folds are skipped
TOO_SMALL = "too few items share each value for even a perfect word to stand out from chance"
COLUMNS = {
    "form": "str",
    "position": "Int64",
    "attribute": "str",
    "value": "str",
    "npmi": "float",
    "p": "float",
    "items": "int",
}


@dataclass(frozen=True, eq=False)
class Dictionary:
    """It is made from the training items, or from all items of a language with no split."""

    language: Language
    rows: Rows
    attributes: Attributes
    alpha: float

    @classmethod
    def of(
        cls, language: Language, alpha: float = ALPHA, bins: int = BINS, repeats: Repeats = "once"
    ) -> Self:
        if not language.meanings.shape[1]:
            raise Undefined("there are no meanings")
        if language.has_vector_messages:
            raise Undefined(NOT_SYMBOLS)
        rows = Rows.of(language, repeats)
        return cls(language, rows, Attributes.of(language, rows, bins), alpha)

    @cached_property
    def words(self) -> list[Word]:
        """By attribute and value, with the words for pairs of values last."""
        return self._words_of(self.rows.train)

    def parse(self, rows: np.ndarray) -> Parse:
        return parse(self.words, self.language.messages[rows], len(self.attributes.names))

    def accuracy(self) -> float:
        """The share of held-out attribute values that are read rightly. An unread one is wrong."""
        if not self.attributes.names:
            raise Undefined("no attribute has a value that only some of the items share")
        if self.is_too_small:
            raise Undefined(TOO_SMALL)
        right = []
        for words, rows in self._trials():
            read = parse(words, self.language.messages[rows], len(self.attributes.names))
            right.append(read.values == self.attributes.codes[rows])
        return float(np.concatenate(right).mean())

    @property
    def is_too_small(self) -> bool:
        """Whether even a perfect language would have to leave most values without a word.

        It has a form for each value, and each form is tested against each value.
        """
        codes = self.attributes.codes[self.rows.train]
        counts = np.concatenate([np.bincount(column)[column] for column in codes.T])
        tests, items = sum(len(np.unique(column)) for column in codes.T) ** 2, len(codes)
        if not len(self.rows.test):  # an item that is held out is one less of its values
            counts, items = counts - 1, items - 1
        log_ps = Overlaps(items).log_chance(counts, counts, counts)
        return self.alpha < 1 and np.mean(log_ps > np.log(self.alpha / tests)) > 0.5

    def table(self) -> pd.DataFrame:
        """A row for each word. Positions count from 1."""
        rows = []
        for word in self.words:
            position = None if word.position is None else word.position + 1
            numbers = round(word.npmi, 12), float(f"{word.p:.6g}"), word.items
            rows.append((spelt(self.language, word.form), position, *self.sense(word), *numbers))
        return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)

    def sense(self, word: Word) -> tuple[str, str]:
        """Its attribute and its value. Those of a pair are joined by " & "."""
        names, values = self.attributes.names, self.attributes.values
        pairs = zip(word.attributes, word.values, strict=True)
        return (
            " & ".join(names[attribute] for attribute in word.attributes),
            " & ".join(values[attribute][value] for attribute, value in pairs),
        )

    def _words_of(self, rows: np.ndarray) -> list[Word]:
        words = find_words(self.language.messages[rows], self.attributes.codes[rows], self.alpha)
        return sorted(words, key=lambda w: (len(w.attributes), w.attributes, w.values, -w.items))

    def _trials(self) -> Iterator[tuple[list[Word], np.ndarray]]:
        """Words, and items that they were not made from. With no split, each tenth is held out."""
        if len(self.rows.test):
            yield self.words, self.rows.test
            return
        rows = self.rows.train
        for fold in np.array_split(np.arange(len(rows)), min(FOLDS, len(rows))):
            if fold[0] < ENOUGH_TESTED:
                yield self._words_of(np.delete(rows, fold)), rows[fold]


def spelt(language: Language, form: tuple[int, ...]) -> str:
    """Letters are written together, and other symbols with spaces between them."""
    names = language.vocabulary
    are_letters = all(len(name) == 1 and not name.isdigit() for name in names)
    return ("" if are_letters else " ").join(names[symbol] for symbol in form)
