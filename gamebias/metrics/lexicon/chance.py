"""How often chance would tie some form to some sense as closely as this.

If messages have nothing to do with meanings, the number of items that have both a form and a sense
is hypergeometric, which is Fisher's exact test. The chance that any of the tests reaches a given p
is at most the sum of their chances of doing so. That sum is taken exactly, since a rare form cannot
reach a small p and so costs nothing (the discrete Bonferroni method).
"""

from typing import Any

import numpy as np
from scipy.special import gammaln

MAX_CELLS = 1_000_000  # with more outcomes than these, the plain Bonferroni bound is used
TOLERANCE = 1e-7  # of logarithms, which are equal but for rounding
SMALLEST_P = 1e-300


class Overlaps:
    """The distribution of the items that have both, for any counts of a form and of a sense."""

    def __init__(self, items: int) -> None:
        self.items, self.log_factorials = items, gammaln(np.arange(items + 1) + 1)

    def log_chance(self, both: Any, form: Any, sense: Any, among: int | None = None) -> Any:
        """Of exactly this overlap, which must be possible."""
        log, n = self.log_factorials, among or self.items
        margins = log[form] + log[n - form] + log[sense] + log[n - sense] - log[n]
        return (
            margins
            - log[both]
            - log[form - both]
            - log[sense - both]
            - log[n - form - sense + both]
        )

    def log_p(self, both: int, form: int, sense: int, among: int | None = None) -> float:
        """Of this overlap or a larger one."""
        larger = np.arange(both, min(form, sense) + 1)
        return float(np.logaddexp.reduce(self.log_chance(larger, form, sense, among)))

    def is_excess(self, both: Any, form: Any, sense: Any) -> Any:
        """Whether the two meet more than once, and more often than is expected."""
        return (both > 1) & (both * self.items > form * sense)


class Family:
    """The tests of all forms against some senses, which together get a `share` of the error."""

    def __init__(
        self, overlaps: Overlaps, forms: np.ndarray, senses: np.ndarray, share: float
    ) -> None:
        forms, senses = forms[forms > 1], senses[senses > 1]
        self.share, self.tests = share, max(len(forms) * len(senses), 1)
        sizes, repeats = np.unique(forms, return_counts=True)
        self.is_exact = len(sizes) * np.unique(senses).sum() <= MAX_CELLS
        log_ps, chances = [np.zeros(0)], [np.zeros(0)]
        for sense, times in zip(*np.unique(senses, return_counts=True), strict=True):
            if not self.is_exact:
                break
            both, form = np.meshgrid(np.arange(sense, 1, -1), sizes)
            counts = (both <= form) & overlaps.is_excess(both, form, sense)
            logs = np.full(both.shape, -np.inf)
            logs[counts] = overlaps.log_chance(both[counts], form[counts], sense)
            log_ps.append(np.logaddexp.accumulate(logs, axis=1)[counts])
            chances.append((np.exp(logs) * repeats[:, None] * times)[counts])
        order = np.argsort(np.concatenate(log_ps))
        self.log_ps = np.append(np.concatenate(log_ps)[order], np.inf)
        self.sums = np.cumsum(np.concatenate(chances)[order]) / share

    def adjusted(self, log_p: float) -> float:
        """An upper bound on the chance that a random language gets any word with this p."""
        if self.is_exact:
            p = self.sums[np.searchsorted(self.log_ps, log_p + TOLERANCE) - 1]
        else:
            p = np.exp(log_p) * self.tests / self.share
        return float(np.clip(p, SMALLEST_P, 1))

    def cutoff(self, alpha: float) -> float:
        """The logarithms of p below this have an adjusted p of at most `alpha`."""
        if alpha >= 1:
            return np.inf
        if self.is_exact:
            return self.log_ps[np.searchsorted(self.sums, alpha, side="right")] - 2 * TOLERANCE
        return np.log(alpha * self.share / self.tests)
