"""Measures of a language in use: each row counts by its frequency, or once if it has none."""

import numpy as np

from gamebias.language import Language
from gamebias.metrics import information
from gamebias.metrics.copies import combined


def length(language: Language) -> float:
    """Without the end symbol."""
    return float(np.average(language.lengths, weights=language.frequencies))


def entropy(language: Language) -> float:
    """Of whole messages, in bits."""
    ids = combined([language.lengths, *(language.messages.T + 1)])
    uses = np.bincount(ids, language.frequencies)
    return information.entropy(uses[uses > 0])
