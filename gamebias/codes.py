"""Languages whose lengths follow the items' frequencies (Chaabouni et al. 2019).

As in a channel with an end symbol, `vocab_size` counts that symbol, 0, and `length` does not.
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.language import PAD, Language

VocabSize = Annotated[int, Field(strict=True, ge=3, le=1_000_000)]
Length = Annotated[int, Field(strict=True, ge=1, le=1_000)]

Message = tuple[int, ...]


def optimal(dataset: Dataset, rng: np.random.Generator, *, vocab_size: VocabSize = 7) -> Language:
    """The shortest messages, the empty one first, go to the commonest meanings.

    In the Methods:
        The language gave the shortest messages to the commonest meanings, from a vocabulary of
        {{ vocab_size }} with the end symbol (the optimal code).
    """
    frequencies, symbols = _of_meanings(dataset), vocab_size - 1
    ranked = np.lexsort([rng.random(len(frequencies)), -frequencies])
    messages: list[Message] = [()]
    length = 1
    while (lacking := len(ranked) - len(messages)) > 0:
        # They are drawn, since in their own order they would spell the ranks.
        numbers = rng.choice(symbols**length, min(lacking, symbols**length), replace=False)
        messages += zip(*np.unravel_index(numbers, [symbols] * length), strict=True)
        length += 1
    return _language(dataset, ranked, messages, symbols)


def random_typing(
    dataset: Dataset, rng: np.random.Generator, *, vocab_size: VocabSize = 7, length: Length = 30
) -> Language:
    """Each meaning types symbols at random, until the end symbol or `length` of them.

    The meanings take turns in an order drawn by their frequencies, and each types again until its
    message is new.

    In the Methods:
        The language gave each meaning a distinct message of up to {{ count(length, "symbol") }},
        typed at random from a vocabulary of {{ vocab_size }} until the end symbol (random typing).
    """
    frequencies, symbols = _of_meanings(dataset), vocab_size - 1
    totals = [symbols**n for n in range(length + 1)]
    if sum(totals) < len(frequencies):
        raise GamebiasError(
            f"random_typing has {sum(totals):,} messages of up to {length} of {symbols} symbols, "
            f"for {len(frequencies):,} meanings. Raise the length or the vocabulary, or leave "
            "it out of references."
        )
    chances = (symbols / vocab_size) ** np.arange(length + 1)
    chances[:-1] /= vocab_size
    unused = np.ones(length + 1)  # the share of each length's messages
    counts, messages = [0] * (length + 1), dict[Message, None]()
    while (before := len(messages)) < len(frequencies):
        n = int(rng.choice(length + 1, p=chances * unused / (chances @ unused)))
        while len(messages) == before:
            messages[tuple(rng.integers(symbols, size=n).tolist())] = None
        counts[n] += 1
        unused[n] = 1 - counts[n] / totals[n]
    # Sorting by these is drawing without replacement (Efraimidis and Spirakis 2006).
    turns = np.argsort(-frequencies / rng.exponential(size=len(frequencies)), kind="stable")
    return _language(dataset, turns, list(messages), symbols)


def _of_meanings(dataset: Dataset) -> np.ndarray:
    return np.bincount(dataset.meaning_ids, dataset.frequencies).astype(float)


def _language(
    dataset: Dataset, meanings: np.ndarray, messages: list[Message], symbols: int
) -> Language:
    table = np.full((len(meanings), max(map(len, messages))), PAD, np.int32)
    for meaning, message in zip(meanings, messages, strict=True):
        table[meaning, : len(message)] = message
    names = tuple(map(str, range(1, symbols + 1)))
    return Language(dataset.meanings, table[dataset.meaning_ids], names).on(dataset)
