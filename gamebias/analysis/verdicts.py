"""From a family of estimates to verdicts, corrected for being made together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gamebias.analysis.statistics import Estimate, holm, verdict


@dataclass(frozen=True)
class Decision:
    """The columns of comparisons.csv that depend on the rest of the family."""

    verdict: str
    p_holm: float
    p_equivalent_holm: float
    p_noninferior_a_holm: float
    p_noninferior_b_holm: float
    ci_low_corrected: float
    ci_high_corrected: float


def decide(estimates: Sequence[Estimate], margins: Sequence[float], alpha: float) -> list[Decision]:
    """Any false difference has a chance of at most alpha, and so has any false bound at a margin.

    The corrected intervals are Bonferroni's: all cover the truth with a chance of 1 − alpha.
    """
    tests = max(1, sum(not math.isnan(estimate.p) for estimate in estimates))
    differs = holm([estimate.p for estimate in estimates])
    sides = [(e.p_above(-m), e.p_below(m)) for e, m in zip(estimates, margins, strict=True)]
    bounds = holm_at_margins(np.array(sides).reshape(-1, 2))
    decisions = []
    for estimate, p, (p_a, p_b) in zip(estimates, differs.tolist(), bounds.tolist(), strict=True):
        p_equivalent = max(p_a, p_b)
        word = verdict(estimate.direction, p, p_equivalent, alpha)
        low, high = estimate.interval(1 - alpha / tests)
        decisions.append(Decision(word, p, p_equivalent, p_a, p_b, low, high))
    return decisions


def holm_at_margins(sides: np.ndarray) -> np.ndarray:
    """Adjusted p-values of the one-sided tests at the two margins, in the shape (differences, 2).

    A difference cannot lie beyond both margins, so its two tests count as one until both have
    passed. The larger of each row is thus Holm's adjusted p-value of equivalence, and a test of
    non-inferiority is made at the step where that procedure stops.
    """
    equivalent = holm(sides.max(axis=1))
    tests = np.count_nonzero(~np.isnan(equivalent))
    adjusted = np.minimum(equivalent[:, None], sides * tests)
    for passed, level in enumerate(np.sort(equivalent[equivalent < 1]), start=1):
        adjusted = np.minimum(adjusted, np.maximum(level, sides * max(1, tests - passed)))
    return adjusted


def unseen_share(n: int, alpha: float) -> float:
    """The largest share of seeds that n seeds all miss with a chance of at least alpha."""
    return 1 - alpha ** (1 / n)
