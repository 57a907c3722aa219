"""The rule that every verdict follows: the t-test and an exact rank test must both find it.

The t-test alone is misled by a tail of poor seeds. With both, a verdict is about the typical seed.
Each function takes the tests of a family on the last axis, so a simulation can decide many at once.
"""

from dataclasses import dataclass
from functools import cache
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from gamebias.analysis.evidence import (
    ABOVE,
    BELOW,
    LOWER_MARGIN,
    UPPER_MARGIN,
    ZERO,
    Evidence,
    two_sided,
)
from gamebias.analysis.looks import repeated
from gamebias.analysis.ranks import smallest_p
from gamebias.analysis.statistics import holm


@dataclass(frozen=True)
class Decisions:
    """The columns of comparisons.csv that depend on the rest of the family."""

    verdict: np.ndarray
    p_holm: np.ndarray
    p_equivalent_holm: np.ndarray
    p_noninferior_a_holm: np.ndarray
    p_noninferior_b_holm: np.ndarray


def p_of_both(p: ArrayLike, p_ranks: ArrayLike) -> np.ndarray:
    """A result is only as clear as the weaker of its two tests."""
    return np.maximum(p, p_ranks)


def direction(difference: ArrayLike, by_ranks: ArrayLike) -> np.ndarray:
    """The sign that the mean and the ranks agree on, or else 0."""
    return np.where(np.sign(difference) == np.sign(by_ranks), np.sign(difference), 0)


def named(sign: ArrayLike, p: ArrayLike, alpha: float) -> np.ndarray:
    found = np.where(np.less(p, alpha), sign, 0)
    return np.select([found > 0, found < 0], ["higher", "lower"], "inconclusive")


def decide(evidence: Evidence, alpha: float) -> Decisions:
    """Any false difference has a chance of at most alpha, and so has any false bound at a margin.

    A difference shown to lie inside the margin is `equivalent`, even if it is significant.
    """
    p, difference = _differences(evidence, alpha)
    bounds = holm_at_margins(at_margins(evidence))
    p_equivalent = bounds.max(-1)
    verdict = np.where(p_equivalent < alpha, "equivalent", difference)
    return Decisions(verdict, p, p_equivalent, bounds[..., 0], bounds[..., 1])


def _differences(evidence: Evidence, alpha: float) -> tuple[np.ndarray, np.ndarray]:
    """Holm's p-values, and the verdicts that they give if no margin is looked at."""
    p = holm(p_of_both(evidence.p, evidence.p_ranks))
    t, ranks = evidence.t[..., ZERO, :], evidence.ranks[..., ZERO, :]
    sign = direction(t[..., BELOW] - t[..., ABOVE], ranks[..., BELOW] - ranks[..., ABOVE])
    return p, named(sign, p, alpha)


def at_margins(evidence: Evidence) -> np.ndarray:
    """The p-values for a difference above the lower margin, and below the upper one: (..., 2).

    The rank test is held to half the level. A tail of poor seeds makes it too ready on one side,
    and at a margin there is no other side to make up for that.
    """
    tails = p_of_both(evidence.t, np.minimum(1, 2 * evidence.ranks))
    return np.stack([tails[..., LOWER_MARGIN, ABOVE], tails[..., UPPER_MARGIN, BELOW]], axis=-1)


def holm_at_margins(sides: np.ndarray) -> np.ndarray:
    """Adjusted p-values of the one-sided tests at the two margins, in the shape (..., tests, 2).

    A difference cannot lie beyond both margins, so its two tests count as one until both have
    passed. The larger of each row is thus Holm's adjusted p-value of equivalence, and a test of
    non-inferiority is made at the step where that procedure stops.
    """
    equivalent = holm(sides.max(-1))
    tests = np.count_nonzero(~np.isnan(equivalent), axis=-1)[..., None, None]
    adjusted = np.minimum(equivalent[..., None], sides * tests)
    levels = np.sort(np.nan_to_num(equivalent, nan=1))
    for passed in range(1, 1 + (levels < 1).sum(-1).max(initial=0)):
        level = levels[..., passed - 1, None, None]
        adjusted = np.minimum(adjusted, np.maximum(level, sides * np.maximum(1, tests - passed)))
    return adjusted


def ruled_out(evidence: Evidence, alpha: float) -> dict[str, np.ndarray]:
    """Whether each verdict that might be claimed is contradicted.

    Bonferroni's t interval must exclude it. The ranks must agree: by giving the opposite verdict,
    or against equivalence by a test beyond the margin with that same correction.
    """
    tests = np.count_nonzero(~np.isnan(evidence.p), axis=-1)[..., None, None, None]
    by_t = 2 * tests * evidence.t < alpha
    by_both = by_t & (2 * tests * evidence.ranks < alpha)
    _, difference = _differences(evidence, alpha)
    return {
        "higher": by_t[..., ZERO, BELOW] & (difference == "lower"),
        "lower": by_t[..., ZERO, ABOVE] & (difference == "higher"),
        "equivalent": by_both[..., LOWER_MARGIN, BELOW] | by_both[..., UPPER_MARGIN, ABOVE],
    }


@cache
def clearest_p(n_a: int, n_b: int, looks: tuple[int, ...] = (), *, is_paired: bool) -> float:
    """The smallest p-value that a verdict on this many seeds can have, before Holm's correction."""
    tail = repeated(smallest_p(n_a, n_b, is_paired=is_paired), looks)
    return float(two_sided(np.atleast_1d(tail)))


@cache
def fewest_seeds(tests: int, alpha: float, looks: tuple[int, ...] = (), *, is_paired: bool) -> int:
    """The floor: with fewer seeds a condition, a family of this many tests has no verdict."""
    return next(n for n in count(2) if tests * clearest_p(n, n, looks, is_paired=is_paired) < alpha)


def unseen_share(n: int, alpha: float) -> float:
    """The largest share of seeds that n seeds all miss with a chance of at least alpha."""
    return 1 - alpha ** (1 / n)
