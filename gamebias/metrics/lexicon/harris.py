"""Harris's segmentation, as Ueda, Ishii and Miyao (2023) use it. It needs no meanings."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gamebias.language import PAD, Language
from gamebias.metrics.lexicon.items import Rows
from gamebias.metrics.lexicon.text import Text

THRESHOLD = 0.5  # bits
LONGEST_CONTEXT = 50


def word_starts(text: Text, threshold: float = THRESHOLD) -> np.ndarray:
    """True for each symbol that begins a word.

    A message is cut after any run of two or more symbols whose next symbol has more entropy, by
    over `threshold` bits, than the symbol before it had.
    """
    begins = text.positions == 0
    before = np.zeros(len(text.symbols))  # the entropy after the shorter run from each start
    base = text.symbols.max(initial=0) + 1
    for length, starts, runs in text.runs(LONGEST_CONTEXT):
        totals = np.bincount(runs)  # a run that ends its message counts here, with no successor
        goes_on = text.remaining[starts] > length
        starts, runs = starts[goes_on], runs[goes_on]
        longer, counts = np.unique(runs * base + text.symbols[starts + length], return_counts=True)
        shares = counts / totals[longer // base]
        entropy = np.bincount(longer // base, -shares * np.log2(shares), len(totals))[runs]
        if length > 1:
            begins[starts[entropy - before[starts] > threshold + 1e-9] + length] = True
        before[starts] = entropy
    return begins


def segment(
    messages: np.ndarray, threshold: float = THRESHOLD
) -> tuple[np.ndarray, list[tuple[int, ...]]]:
    """The messages with a word's number in place of its symbols, and those words."""
    text = Text.of(messages)
    starts = np.flatnonzero(word_starts(text, threshold))
    symbols, ends = text.symbols.tolist(), [*starts[1:], len(text.symbols)]
    pieces = [tuple(symbols[start:end]) for start, end in zip(starts, ends, strict=False)]
    numbers, words = pd.factorize(pd.Series(pieces, dtype=object))
    counts = np.bincount(text.items[starts], minlength=text.count)
    said = np.full((text.count, counts.max()), PAD, np.int32)
    said[np.arange(counts.max()) < counts[:, None]] = numbers
    return said, list(words)


def over_words(language: Language) -> Language:
    """Its distinct items, or a sample of them, with each word as one symbol."""
    rows = Rows.of(replace(language, held_out=None, for_validation=None)).train
    messages, words = segment(language.messages[rows])
    vectors = language.vectors
    return Language(
        language.meanings.iloc[rows].reset_index(drop=True),
        messages,
        tuple(map(str, range(len(words)))),
        numeric=language.numeric,
        circular=language.circular,
        vectors=vectors and replace(vectors, array=vectors.array[rows]),
    )
