"""Zipf's law of abbreviation: what is said more often has a shorter message."""

import numpy as np
from scipy import stats

from gamebias.measures import Undefined

EXACT_ITEMS = 7  # their 5,040 orders are all tried
BATCH_CELLS = 1_000_000


def abbreviation(
    frequencies: np.ndarray, lengths: np.ndarray, permutations: int, seed: int
) -> tuple[float, float]:
    """Spearman's correlation of the two, and a one-sided p.

    That is the share of ways to deal the messages to the items that give a frequency-weighted mean
    length no greater than the language's own.
    """
    # Sums of weights in another order differ in their last digits, which must not break a tie.
    shares = np.round(frequencies / frequencies.max(), 14)
    if shares.min() == shares.max():
        raise Undefined("every item is equally frequent")
    if lengths.min() == lengths.max():
        raise Undefined("every item's message is equally long")
    order = np.lexsort([lengths, shares])
    shares, lengths = shares[order], lengths[order]
    test = stats.permutation_test(
        (lengths,),
        lambda dealt, axis: np.round(np.moveaxis(dealt, axis, -1) @ shares / shares.sum(), 12),
        permutation_type="pairings",
        vectorized=True,
        alternative="less",
        n_resamples=np.inf if len(lengths) <= EXACT_ITEMS else permutations,
        batch=max(1, BATCH_CELLS // len(lengths)),
        random_state=np.random.default_rng(seed),
    )
    return stats.spearmanr(shares, lengths).statistic, test.pvalue
