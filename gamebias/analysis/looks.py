"""Pocock's (1977) group-sequential test, as repeated p-values (Jennison and Turnbull 1989).

A study that may stop at any of several looks uses one stricter level at all of them. A test's
repeated p-value is the chance that, with no true difference, any look gives a result as extreme.
"""

from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

BOUNDS = np.linspace(-4, 9, 53)


def repeated(p: ArrayLike, looks: tuple[int, ...]) -> np.ndarray:
    """From one-sided p-values. `looks` are the numbers of seeds, and without any they stay."""
    values = np.asarray(p, float)
    if len(looks) < 2:
        return values
    return np.minimum(1, values * np.interp(-special.ndtri(values), BOUNDS, _inflation(looks)))


@cache
def nominal(alpha: float, looks: tuple[int, ...]) -> float:
    """The one-sided level at each look that makes `alpha` in all."""
    if len(looks) < 2:
        return alpha
    p = alpha
    for _ in range(20):
        p *= alpha / float(repeated(p, looks))
    return p


@cache
def _inflation(looks: tuple[int, ...]) -> np.ndarray:
    return np.array([_crossing(bound, looks) / special.ndtr(-bound) for bound in BOUNDS])


def _crossing(bound: float, looks: tuple[int, ...]) -> float:
    """The chance that a sum of n normal draws exceeds bound × √n at some look (Armitage, McPherson
    and Rowe 1969). It follows the density of the sums that have not yet crossed."""
    steps = np.diff([0, *looks])
    nodes, weights = _rule(int(np.clip(36 * np.sqrt(looks[-1] / steps.min()), 64, 600)))
    sums, mass, crossed = np.zeros(1), np.ones(1), 0.0
    for before, n in pairwise([0, *looks]):
        spread, low, high = np.sqrt(n - before), -8 * np.sqrt(n), bound * np.sqrt(n)
        crossed += mass @ special.ndtr((sums - high) / spread)
        onward = low + (high - low) * (nodes + 1) / 2
        density = np.exp(-(((onward[:, None] - sums) / spread) ** 2) / 2) @ mass
        sums, mass = onward, density * weights * (high - low) / 2 / spread / np.sqrt(2 * np.pi)
    return crossed


_rule = cache(np.polynomial.legendre.leggauss)
