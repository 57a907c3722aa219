"""The text of language.csv, which must tell all that `gamebias measure` needs, wherever it is."""

import numpy as np
import pandas as pd

from gamebias.files import csv_text
from gamebias.language import PAD, Language
from gamebias.language_columns import COPY_OF, FREQUENCY, ITEM, are_symbolic, free_name


def language_text(language: Language) -> str:
    table, items = language.to_frame(), np.arange(len(language))
    copy_of = _first_copies(language)
    has_repeats = language.meanings.duplicated().any() or (copy_of != items).any()
    if has_repeats or _may_be_misread(language):
        table[free_name(ITEM, table)] = items
    if has_repeats:
        table[free_name(COPY_OF, table)] = copy_of
    return csv_text(with_frequency_column(table, language))


def with_frequency_column(table: pd.DataFrame, language: Language) -> pd.DataFrame:
    if language.frequencies is None:
        return table
    cells = [frequency_text(frequency) for frequency in language.frequencies]
    return table.assign(**{free_name(FREQUENCY, table): cells})


def frequency_text(frequency: float) -> str:
    """Few enough digits to outlast a spreadsheet."""
    return f"{frequency:.12g}"


def _first_copies(language: Language) -> np.ndarray:
    """For each row, the first one that has the same input."""
    ids = language.copies
    if ids is None:
        meanings = language.meanings
        ids = meanings.groupby(list(meanings), dropna=False).ngroup().to_numpy()
    _, firsts, groups = np.unique(ids, return_index=True, return_inverse=True)
    return firsts[groups]


def _may_be_misread(language: Language) -> bool:
    """Whether, in someone else's table, these messages could be padded or cut in another way.

    `item` then shows a reader that a run wrote them.
    """
    if not all(symbol.isdecimal() for symbol in language.symbols):
        return True
    messages = language.messages
    if language.lengths.max() == 1:  # 12 could be two symbols
        return any(len(language.symbols[s]) > 1 for s in np.unique(messages[messages != PAD]))
    if "0" not in language.symbols:
        return False
    is_zero = messages == language.symbols.index("0")
    is_tail = np.logical_or.accumulate(is_zero, axis=1) & (messages != PAD)
    zeros = set(is_zero.sum(axis=1).tolist())
    looks_padded = bool((is_zero == is_tail).all()) and len(zeros - {0}) > 1
    return looks_padded and not are_symbolic(language.meanings)
