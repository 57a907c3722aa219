"""Words, and reading messages with them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gamebias.metrics.lexicon.text import Text, spans

UNREAD = -1


@dataclass(frozen=True)
class Word:
    form: tuple[int, ...]  # indices into the language's symbols
    position: int | None  # of its first symbol, from 0; None if it may stand anywhere
    attributes: tuple[int, ...]  # one, or two for a word that stands for a pair of values
    values: tuple[int, ...]
    npmi: float
    p: float
    items: int  # that have both the form and the values
    form_items: int

    def contains(self, form: tuple[int, ...], position: int | None) -> bool:
        """Whether this form, at this position or at any, is a part of the word."""
        offsets = range(len(self.form) - len(form) + 1)
        found = [at for at in offsets if self.form[at : at + len(form)] == form]
        if self.position is None or (position is None and form != self.form):
            return bool(found)
        return position is not None and position - self.position in found


class Parse(NamedTuple):
    """Each array is (messages, attributes), with UNREAD where no word gives the attribute."""

    values: np.ndarray
    words: np.ndarray  # indices into the list of words
    positions: np.ndarray  # where those words start


def parse(words: Sequence[Word], messages: np.ndarray, attributes: int) -> Parse:
    """The surest words are read first. No symbol and no attribute is read twice."""
    text = Text.of(messages)
    found = Parse(*np.full((3, len(messages), attributes), UNREAD))
    is_used = np.zeros(len(text.symbols), bool)
    for number in surest_first(words):
        word = words[number]
        starts = text.starts_of(word.form, word.position)
        is_open = (found.words[text.items[starts]][:, word.attributes] == UNREAD).all(axis=1)
        is_free = ~is_used[spans(starts, len(word.form))].any(axis=1)
        starts = text.first_in_each(starts[is_open & is_free])
        is_used[spans(starts, len(word.form))] = True
        cells = np.ix_(text.items[starts], word.attributes)
        found.values[cells], found.words[cells] = word.values, number
        found.positions[cells] = text.positions[starts, None]
    return found


def surest_first(words: Sequence[Word]) -> list[int]:
    return sorted(range(len(words)), key=lambda number: -_sureness(words[number]))


def _sureness(word: Word) -> float:
    """The chance that an item with the form has the values, by Laplace's rule."""
    return (word.items + 1) / (word.form_items + 2)


def npmi(both: int, form: int, sense: int, items: int) -> float:
    """Normalised pointwise mutual information: 1 if always together, 0 if independent."""
    if not both:
        return -1.0
    return float(np.log(both * items / (form * sense)) / np.log(items / both))
