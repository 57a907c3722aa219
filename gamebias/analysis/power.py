"""How many seeds would decide an open comparison, if its seeds are like those seen.

A verdict needs the t-test and the rank test, so the power is that of the weaker. The rank test's
comes from the normal limit of a U-statistic (Hoeffding 1948), with the seeds as the population.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from gamebias.analysis.statistics import POWER, ROUNDING, Estimate

MOST_SEEDS = 1000
SIZES = np.arange(2, MOST_SEEDS + 1)
ABOVE, BELOW = 1, -1


@dataclass(frozen=True)
class Seen:
    """The values that the rank test saw, and the t-test's estimate."""

    a: Sequence[float]
    b: Sequence[float]
    estimate: Estimate
    is_paired: bool

    def power(self, side: int, bound: float, alpha: float, alpha_ranks: float) -> np.ndarray:
        """For each of SIZES, the chance that both tests find the difference on that side."""
        by_t = self._t_power(side * (self.estimate.difference - bound), alpha)
        return np.minimum(by_t, self._rank_power(side, bound, alpha_ranks))

    def _t_power(self, excess: float, alpha: float) -> np.ndarray:
        spread, sides = self.estimate.spread, 1 if self.is_paired else 2
        if math.isnan(spread):  # censored values have no t-test
            return np.ones(len(SIZES))
        shift = excess / max(spread, ROUNDING) * np.sqrt(SIZES / sides)
        return special.ndtr(shift - _critical_values(sides, alpha))

    def _rank_power(self, side: int, bound: float, alpha: float) -> np.ndarray:
        if self.is_paired:
            differences = np.subtract(self.a, self.b) - bound
            first, second, null_variance = differences, -differences, 1 / 3
        else:
            first, second, null_variance = np.subtract(self.a, bound), np.array(self.b), 1 / 6
        first, second = side * first[:, None], side * second[None, :]
        wins = (first > second) + (first == second) / 2
        by_row, by_column = wins.mean(1).var(), wins.mean(0).var()
        variance = 4 * by_row if self.is_paired else by_row + by_column
        needed = special.ndtri(1 - alpha) * math.sqrt(null_variance)
        lead = np.sqrt(SIZES) * (wins.mean() - 0.5) - needed
        return special.ndtr(lead / max(math.sqrt(variance), ROUNDING))


@lru_cache(maxsize=16)
def _critical_values(sides: int, alpha: float) -> np.ndarray:
    """Of the t-test, for each of SIZES. They are slow to compute, and all pairs share them."""
    return special.stdtrit(sides * (SIZES - 1), 1 - alpha)


def seeds_to_decide(seen: Seen, margin: float, alpha: float, *, beyond: float = 0) -> float:
    """The fewest seeds a condition that show a difference, or else equivalence, with POWER.

    A difference must exceed `beyond`. It is NaN if MOST_SEEDS would not do.
    """
    half = alpha / 2
    power = seen.power(ABOVE, beyond, half, half) + seen.power(BELOW, -beyond, half, half)
    if not math.isnan(margin):
        inside = seen.power(ABOVE, -margin, alpha, half) + seen.power(BELOW, margin, alpha, half)
        power = np.maximum(power, inside - 1)
    return next(iter(SIZES[power >= POWER].tolist()), math.nan)
