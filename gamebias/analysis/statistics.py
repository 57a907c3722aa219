"""Tests, intervals and power, as pure functions of one number per seed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from gamebias.analysis.looks import nominal, repeated

POWER = 0.8
ROUNDING = 1e-12  # a spread or a difference below this is rounding error


@dataclass(frozen=True)
class Estimate:
    """A difference of means, a minus b. Where no test is possible, all else is NaN.

    With no variance, each test takes its limit: the interval is a point, and p is 0 or 1.
    """

    difference: float
    error: float = math.nan
    df: float = math.nan
    spread: float = math.nan  # the sd of the paired differences, or the two sides' RMS sd
    looks: tuple[int, ...] = ()  # the numbers of seeds at which a sequential study may stop

    def interval(self, level: float) -> tuple[float, float]:
        half = -float(special.stdtrit(self.df, nominal((1 - level) / 2, self.looks))) * self.error
        return self.difference - half, self.difference + half

    def p_above(self, bound: float) -> float:
        """The one-sided p-value for a true difference above `bound`."""
        return self._tail(self.difference - bound)

    def p_below(self, bound: float) -> float:
        return self._tail(bound - self.difference)

    @property
    def p(self) -> float:
        return float(np.minimum(1, 2 * self._tail(abs(self.difference))))

    def p_equivalent(self, margin: float) -> float:
        """Two one-sided tests (Schuirmann, 1987)."""
        return self._tail(margin - abs(self.difference))

    @property
    def effect_size(self) -> float:
        """Cohen's d_z when paired, and otherwise d with the two variances averaged."""
        return self.difference / self.spread if self.spread else math.nan

    def _tail(self, excess: float) -> float:
        return float(t_tails(excess, self.error, self.df, self.looks)[0])


def t_tails(excess: ArrayLike, error: ArrayLike, df: float, looks: tuple[int, ...]) -> np.ndarray:
    """The one-sided p-values for a true excess above zero, and below it, on a last axis."""
    sides, errors = np.multiply.outer(excess, [1, -1]), np.expand_dims(error, -1)
    with np.errstate(divide="ignore", invalid="ignore"):
        tails = repeated(special.stdtr(df, -sides / errors), looks)
    return np.where((errors == 0) & ~np.isnan(sides), sides <= ROUNDING, tails)


def mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values) if len(values) else math.nan


def variance(values: Sequence[float]) -> float:
    if len(values) < 2:
        return math.nan
    centre = mean(values)
    result = math.fsum((value - centre) ** 2 for value in values) / (len(values) - 1)
    return result if result > ROUNDING**2 else 0.0


def one_sample(values: Sequence[float]) -> Estimate:
    if (n := len(values)) < 2:
        return Estimate(mean(values))
    spread = math.sqrt(variance(values))
    return Estimate(mean(values), spread / math.sqrt(n), n - 1, spread)


def paired(a: Sequence[float], b: Sequence[float]) -> Estimate:
    return one_sample([x - y for x, y in zip(a, b, strict=True)])


def welch(a: Sequence[float], b: Sequence[float]) -> Estimate:
    difference, n, m = mean(a) - mean(b), len(a), len(b)
    if min(n, m) < 2:
        return Estimate(difference)
    u, v = variance(a) / n, variance(b) / m
    df = (u + v) ** 2 / (u**2 / (n - 1) + v**2 / (m - 1)) if u + v else n + m - 2
    return Estimate(difference, math.sqrt(u + v), df, math.sqrt((u * n + v * m) / 2))


def holm(p: ArrayLike) -> np.ndarray:
    """Holm's (1979) adjusted p-values, along the last axis. A NaN is no test, and stays NaN."""
    values = np.asarray(p, dtype=float)
    order = np.argsort(values)
    left = np.count_nonzero(~np.isnan(values), axis=-1, keepdims=True) - np.arange(values.shape[-1])
    steps = np.maximum.accumulate(np.take_along_axis(values, order, -1) * left, axis=-1)
    adjusted = np.empty(values.shape)
    np.put_along_axis(adjusted, order, np.minimum(1, steps), -1)
    return adjusted


def seeds_needed(spread: float, margin: float, alpha: float, *, is_paired: bool) -> float:
    """The fewest seeds a side for a two-sided t-test to detect `margin` with 80% power."""
    if not (spread > 0 and margin > 0):
        return math.nan
    sides, effect = 1 if is_paired else 2, margin / spread

    def power(n: int) -> float:
        df, shift = sides * (n - 1), effect * math.sqrt(n / sides)
        critical = special.stdtrit(df, 1 - alpha / 2)
        return 1 - special.ncfdtr(1, df, shift**2, critical**2)

    # The normal approximation asks for slightly too few, so the search starts just below it.
    z = special.ndtri(1 - alpha / 2) + special.ndtri(POWER)
    n = max(2, math.floor(0.98 * sides * (z / effect) ** 2))
    step = max(1, n // 50)
    while step:
        while power(n + step - 1) < POWER:
            n += step
        step //= 2
    return n
