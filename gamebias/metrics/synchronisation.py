"""How alike the languages of several senders are (Rita et al. 2022)."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from gamebias.language import PAD, Language
from gamebias.seeds import stream

MAX_COMPARISONS = 20_000_000  # beyond this many, a fixed sample of the items stands for all


def synchronisation(languages: Sequence[Language]) -> float:
    """The mean agreement over all pairs of senders."""
    return round(float(np.mean(agreements(languages))), 12)


def agreements(languages: Sequence[Language]) -> np.ndarray:
    """For each pair of senders: 1 − edit distance / the longer length, averaged over the items.

    The languages have the same items in the same order, and the same symbols.
    """
    items, pairs = len(languages[0]), len(languages) * (len(languages) - 1) // 2
    rows = stream(0, "synchronisation").permutation(items)[: MAX_COMPARISONS // pairs]
    spelt = [
        ["".join(chr(0x10000 + s) for s in row if s != PAD) for row in each.messages[rows].tolist()]
        for each in languages
    ]
    means = [
        cpdist(a, b, scorer=Levenshtein.normalized_similarity, dtype=np.float64).mean()
        for a, b in combinations(spelt, 2)
    ]
    return np.array(means)
