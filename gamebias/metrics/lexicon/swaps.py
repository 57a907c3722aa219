"""Messages in which one word has been replaced by another for the same attribute."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gamebias.language import PAD, Language
from gamebias.metrics.lexicon.dictionary import Dictionary
from gamebias.metrics.lexicon.words import UNREAD, Word

MAX_SWAPS = 20_000  # beyond about this many, each word is put into a fixed sample of the messages


class Swap(NamedTuple):
    word: Word  # the one that is put in
    rows: np.ndarray
    messages: np.ndarray  # (rows, longest) as they are afterwards

    def applied(self, language: Language) -> np.ndarray:
        """All the language's messages, with these in place of their rows' own."""
        width = max(self.messages.shape[1], language.messages.shape[1])
        messages = np.full((len(language), width), PAD, np.int32)
        messages[:, : language.messages.shape[1]] = language.messages
        messages[self.rows] = PAD
        messages[self.rows, : self.messages.shape[1]] = self.messages
        return messages


def swaps(dictionary: Dictionary, longest: int, must_fill: bool) -> Iterator[Swap]:
    """Each word for one value, in place of every other value's word that stands where it may.

    A message may have `longest` symbols, and with `must_fill` it may not have fewer.
    """
    words, language = dictionary.words, dictionary.language
    rows = np.random.default_rng(0).permutation(
        np.append(dictionary.rows.train, dictionary.rows.test)
    )
    rows = rows[: max(MAX_SWAPS // max(len(words), 1), 20)]
    read, lengths = dictionary.parse(rows), language.lengths
    for new in (word for word in words if len(word.attributes) == 1):
        attribute, changed = new.attributes[0], {}
        for i in np.flatnonzero(read.words[:, attribute] != UNREAD):
            old, start = words[read.words[i, attribute]], read.positions[i, attribute]
            if len(old.attributes) > 1 or old.values == new.values or old.form == new.form:
                continue
            message = language.messages[rows[i], : lengths[rows[i]]].tolist()
            message[start : start + len(old.form)] = new.form
            fits = len(message) == longest if must_fill else len(message) <= longest
            if fits and new.position in (None, start):
                changed[rows[i]] = message + [PAD] * (longest - len(message))
        if changed:
            yield Swap(new, np.array(list(changed)), np.array(list(changed.values())))
