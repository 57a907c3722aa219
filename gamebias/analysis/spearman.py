"""Spearman's correlation of ranks, within one condition and pooled over several."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from gamebias.analysis.statistics import ROUNDING, Estimate

COLUMNS = ["rho", "rho_ci_low", "rho_ci_high", "p_ranks"]
MOST_EXACT = 10  # seeds. With few of them, the t approximation gives a p that is far too small.


def single(points: pd.DataFrame, level: float) -> dict[str, float]:
    """Of the two columns. Ranks that agree perfectly have no Fisher z, and so no interval."""
    n, ranks = len(points), _doubled_ranks(points.to_numpy())
    rho = _pearson(ranks)
    low = high = math.nan
    if abs(rho) < 1 - ROUNDING:
        half = special.ndtri((1 + level) / 2) * math.sqrt((1 + rho**2 / 2) / (n - 3))
        low, high = (math.tanh(math.atanh(rho) + side * half) for side in (-1, 1))
    if n <= MOST_EXACT:
        p = _exact_p(ranks)
    else:
        p = 2 * special.stdtr(n - 2, -abs(rho) * math.sqrt((n - 2) / max(1 - rho**2, ROUNDING)))
    return dict(zip(COLUMNS, (rho, low, high, p), strict=True))


def pooled(tables: Sequence[pd.DataFrame], level: float) -> dict[str, float]:
    """The mean of the conditions' rho, with a jackknife over the seeds in the tables' index.

    It is no mean of Fisher z, which one condition with perfectly agreeing ranks would decide.
    """
    seeds = sorted({seed for table in tables for seed in table.index})
    arrays = [(table.index.to_numpy(), table.to_numpy()) for table in tables]
    weights = [len(table) - 1 for table in tables]

    def without(seed: Any) -> float:
        rhos = [_pearson(_doubled_ranks(xy[own != seed])) for own, xy in arrays]
        return float(np.average(rhos, weights=weights))

    n, rho = len(seeds), without(None)
    error = math.sqrt((n - 1) * np.var([without(seed) for seed in seeds]))
    if error < ROUNDING:
        return dict.fromkeys(COLUMNS, math.nan) | {"rho": rho}
    estimate = Estimate(rho, error, n - 1)
    low, high = np.clip(estimate.interval(level), -1, 1)
    return dict(zip(COLUMNS, (rho, low, high, estimate.p), strict=True))


def _doubled_ranks(points: np.ndarray) -> np.ndarray:
    """Twice each column's ranks from 0, so that the shared rank of a tie is a whole number."""
    gaps = points[:, None] - points[None]
    return (gaps > ROUNDING).sum(axis=1) + (gaps >= -ROUNDING).sum(axis=1) - 1


def _pearson(ranks: np.ndarray) -> float:
    x, y = (ranks - ranks.mean(0)).T
    return float(x @ y / (math.sqrt((x @ x) * (y @ y)) or math.inf))


def _exact_p(ranks: np.ndarray) -> float:
    """Twice the smaller tail, over all the ways to pair the two columns."""
    x, y = (column // np.gcd.reduce(column) for column in ranks.T)
    chances = _sums_of_products(tuple(sorted(x.tolist())), tuple(sorted(y.tolist())))
    return min(1.0, 2 * float(min(chances[: x @ y + 1].sum(), chances[x @ y :].sum())))


@lru_cache(maxsize=1024)
def _sums_of_products(x: tuple[int, ...], y: tuple[int, ...]) -> np.ndarray:
    """The chance of each sum of products. Both are sorted, so their own sum is the largest."""
    size = int(np.dot(x, y)) + 1
    ways = np.zeros((2 ** len(y), size))  # by the set of y that the first few x have taken
    ways[0, 0] = 1
    for taken in range(len(ways) - 1):
        factor = x[taken.bit_count()]
        for i, value in enumerate(y):
            if not taken >> i & 1:
                ways[taken | 1 << i, factor * value :] += ways[taken, : size - factor * value]
    return ways[-1] / ways[-1].sum()
