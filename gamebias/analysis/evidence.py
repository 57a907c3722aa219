"""The two tests of a difference, at zero and at both margins, before any correction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gamebias.analysis import ranks, statistics
from gamebias.analysis.looks import repeated

BOUNDS = np.array([-1.0, 0.0, 1.0])  # in margins
LOWER_MARGIN, ZERO, UPPER_MARGIN = range(3)
ABOVE, BELOW = range(2)


@dataclass(frozen=True)
class Evidence:
    """One-sided p-values in the shape (..., 3, 2): that the true difference lies above, and below,
    each of the three bounds. They are NaN where there is no test, or no margin."""

    t: np.ndarray
    ranks: np.ndarray

    @property
    def p(self) -> np.ndarray:
        return two_sided(self.t[..., ZERO, :])

    @property
    def p_ranks(self) -> np.ndarray:
        return two_sided(self.ranks[..., ZERO, :])

    def without_margins(self) -> "Evidence":
        """For a difference that may never be called small. It still counts among the tests."""
        tails = self.ranks.copy()
        tails[..., LOWER_MARGIN, ABOVE] = tails[..., UPPER_MARGIN, BELOW] = 1
        return Evidence(self.t, tails)


NO_TEST = Evidence(np.full((3, 2), math.nan), np.full((3, 2), math.nan))


def two_sided(tails: np.ndarray) -> np.ndarray:
    return np.minimum(1, 2 * tails.min(-1))


def paired(
    differences: ArrayLike,
    margin: float,
    looks: tuple[int, ...] = (),
    ranked: ArrayLike | None = None,
) -> Evidence:
    """From (..., seeds). `ranked` takes the place of the differences in the rank test."""
    values, bounds = np.asarray(differences, float), BOUNDS * margin
    bounds[ZERO], n = 0, values.shape[-1]
    spread = values.std(-1, ddof=1, keepdims=True)
    error = np.where(spread > statistics.ROUNDING, spread / math.sqrt(n), 0)
    t = statistics.t_tails(values.mean(-1, keepdims=True) - bounds, error, n - 1, looks)
    ranked = values if ranked is None else np.asarray(ranked, float)
    tails = ranks.signed_rank_test(ranked[..., None, :] - bounds[:, None])
    return Evidence(t, repeated(tails, looks))


def unpaired(
    a: Sequence[float],
    b: Sequence[float],
    margin: float,
    looks: tuple[int, ...] = (),
    ranked: tuple[Sequence[float], Sequence[float]] | None = None,
) -> Evidence:
    """Welch's test, and Mann and Whitney's."""
    estimate, bounds = statistics.welch(a, b), np.array([-margin, 0, margin])
    t = statistics.t_tails(estimate.difference - bounds, estimate.error, estimate.df, looks)
    x, y = ranked or (a, b)
    tails = [ranks.rank_sum_test(np.subtract(x, bound), y) for bound in bounds]
    return Evidence(t, repeated(np.array(tails), looks))


def censored(a: Sequence[float], b: Sequence[float], looks: tuple[int, ...] = ()) -> Evidence:
    """A value that was never reached is infinite. There is no mean, so the ranks decide alone."""
    tails = NO_TEST.ranks.copy()
    tails[ZERO] = repeated(ranks.rank_sum_test(a, b), looks)
    return Evidence(tails, tails)


def stacked(family: Sequence[Evidence]) -> Evidence:
    t, tails = (np.array([vars(each)[key] for each in family]) for key in ("t", "ranks"))
    return Evidence(t.reshape(-1, 3, 2), tails.reshape(-1, 3, 2))
