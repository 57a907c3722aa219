"""Exact rank tests, with ties too.

A test gives two tails: its one-sided p-values for a true value above zero, and below zero.
Ranks are doubled throughout, so that the mean rank of a tie is a whole number.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

DECIMALS = 12  # values that differ only beyond these are tied
MAX_FLIPS = 2**14
NEGLIGIBLE = 1e-14


def signed_rank_test(differences: ArrayLike) -> np.ndarray:
    """Wilcoxon's (1945) test, from (..., seeds) to (..., 2). A difference of zero is left out."""
    values = np.round(np.asarray(differences, float), DECIMALS)
    rows = values.reshape(-1, values.shape[-1])
    ranks = signed_ranks(rows)
    patterns = np.sort(abs(ranks))
    untied = 2 * np.arange(1, rows.shape[1] + 1)
    sums = np.stack([(-ranks).clip(min=0).sum(1), ranks.clip(min=0).sum(1)], axis=1)
    is_tied = (patterns != untied).any(1)
    tails = np.empty(sums.shape)
    tails[~is_tied] = _signed_rank_cdf(tuple(untied.tolist()))[sums[~is_tied]]
    for row in np.flatnonzero(is_tied):
        tails[row] = _signed_rank_cdf(tuple(patterns[row].tolist()))[sums[row]]
    tails[np.isnan(rows).any(1)] = math.nan
    return tails.reshape(*values.shape[:-1], 2)


def rank_sum_test(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """Mann and Whitney's (1947) test of a against b. Infinite values rank at the ends."""
    pooled = np.round(np.concatenate([a, b], dtype=float), DECIMALS)
    if np.isnan(pooled).any():
        return np.full(2, math.nan)
    ranks, n = _doubled_ranks(pooled[None])[0], np.size(a)
    pattern = np.sort(ranks)
    chances = _rank_sum_chances(tuple(pattern.tolist()), n)
    place = ranks[:n].sum() - pattern[:n].sum()
    tails = np.array([chances[place:].sum(), chances[: place + 1].sum()])
    return tails.clip(NEGLIGIBLE, 1)


def joint_signed_rank_test(contrasts: np.ndarray) -> float:
    """The p-value for any column of (seeds, contrasts) lying away from zero.

    The statistic is the sum of the columns' squared sums of signed ranks.
    """
    ranks = signed_ranks(np.round(contrasts.T, DECIMALS)).astype(float)
    flips = _flips(len(contrasts))
    statistics = ((flips @ (ranks.T @ ranks)) * flips).sum(1)
    return float((statistics >= statistics[0]).mean())


def simultaneous_signed_rank_test(curves: np.ndarray) -> np.ndarray:
    """Two-sided p-values for each time of (seeds, times), corrected for all of the times.

    Each is compared with the largest sum of signed ranks at any time (Westfall and Young 1993).
    """
    sums = abs(_flips(len(curves)) @ signed_ranks(np.round(curves.T, DECIMALS)).T)
    return (sums.max(1)[:, None] >= sums[0]).mean(0)


def smallest_p(n_a: int, n_b: int, *, is_paired: bool) -> float:
    """The one-sided p-value of the clearest result that this many seeds can give."""
    return 0.5**n_a if is_paired else 1 / math.comb(n_a + n_b, n_a)


def signed_ranks(rows: np.ndarray) -> np.ndarray:
    """Each value's doubled rank by size within its row, with its sign. A zero has none."""
    rows = np.nan_to_num(rows)
    zeros = (rows == 0).sum(1, keepdims=True)
    return (_doubled_ranks(abs(rows)) - 2 * zeros) * np.sign(rows).astype(int)


def _doubled_ranks(rows: np.ndarray) -> np.ndarray:
    """The first place of a value's tie plus its last, counted from 1."""
    order = np.argsort(rows)
    ordered, places = np.take_along_axis(rows, order, 1), np.arange(1, rows.shape[1] + 1)
    is_first = np.ones(rows.shape, bool)
    is_first[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    first = np.maximum.accumulate(np.where(is_first, places, 0), axis=1)
    ends = np.where(np.roll(is_first, -1, axis=1), places, len(places))
    last = np.minimum.accumulate(ends[:, ::-1], axis=1)[:, ::-1]
    ranks = np.empty(rows.shape, int)
    np.put_along_axis(ranks, order, first + last, 1)
    return ranks


@lru_cache(256)
def _signed_rank_cdf(ranks: tuple[int, ...]) -> np.ndarray:
    """The chance of each sum or a smaller one, where each rank counts on the toss of a coin."""
    chances, reach = np.zeros(sum(ranks) + 1), 1
    chances[0] = 1
    for rank in ranks:
        chances[:reach] /= 2
        chances[rank : rank + reach] += chances[:reach]
        reach += rank
    return chances.cumsum().clip(max=1)


@lru_cache(256)
def _rank_sum_chances(ranks: tuple[int, ...], n: int) -> np.ndarray:
    """The chance of each sum of n of these sorted ranks, from the smallest sum upwards.

    Let each rank be taken on its own with the chance p = n / N. The characteristic function of
    how many are taken, and of their sum, is then a product over the ranks. Inverting it for a
    count of n gives the sums.
    """
    total, p = len(ranks), n / len(ranks)
    least = sum(ranks[:n])
    size = sum(ranks[-n:]) - least + 1
    values, ties = np.unique(ranks, return_counts=True)
    # Most frequencies are left out for many seeds: this bounds the product at each of them.
    spectrum = abs(np.fft.rfft(np.bincount(values % size, ties, size)))
    kept = np.flatnonzero(np.exp(-p * (1 - p) * (total - spectrum)) > NEGLIGIBLE)
    # A count that is five times √N away from n has no chance to speak of.
    counts = min(total + 1, math.ceil(5 * math.sqrt(total)))
    of_count = np.exp(2j * np.pi * np.arange(counts) / counts)
    product = np.ones((len(kept), counts), complex)
    for value, tie in zip(values, ties, strict=True):
        of_sum = np.exp(-2j * np.pi * (kept * value % size) / size)
        factor = 1 - p + np.outer(p * of_sum, of_count)
        product *= factor**tie if tie > 1 else factor
    transform = np.zeros(len(spectrum), complex)
    transform[kept] = product @ of_count**-n * np.exp(2j * np.pi * (kept * least % size) / size)
    return np.fft.irfft(transform / transform[0], size)


@lru_cache(8)
def _flips(n: int) -> np.ndarray:
    """Signs for n seeds, in rows, of which the first changes nothing.

    These are all ways that leave the last seed as it is, since the others mirror them. Where that
    is too many they are a fixed random sample, with which a test keeps its level.
    """
    if 2 ** (n - 1) <= MAX_FLIPS:
        return 1.0 - 2 * (np.arange(2 ** (n - 1))[:, None] >> np.arange(n) & 1)
    flips = np.random.default_rng(0).choice([-1.0, 1.0], (MAX_FLIPS, n))
    flips[0] = 1
    return flips
