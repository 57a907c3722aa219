"""The seeds that would decide a comparison, against simulated studies of that size."""

import math

import numpy as np
import pytest
from scipy import stats

from gamebias.analysis import evidence, statistics, verdicts
from gamebias.analysis.power import Seen, seeds_to_decide

QUANTILES = (np.arange(200) + 0.5) / 200
NORMAL = stats.norm.ppf(QUANTILES)
SKEWED = stats.expon.ppf(QUANTILES) - 1


def seen(differences):
    zeros = np.zeros_like(differences)
    return Seen(differences, zeros, statistics.one_sample(differences.tolist()), is_paired=True)


@pytest.mark.parametrize(
    ("differences", "margin", "verdict"),
    [
        (NORMAL + 0.6, math.nan, "higher"),
        (SKEWED + 0.6, math.nan, "higher"),  # the ranks are the weaker test
        (-NORMAL - 0.6, 0.1, "lower"),
        (NORMAL + 0.05, 0.6, "equivalent"),
    ],
)
def test_that_many_seeds_decide_about_four_studies_in_five(differences, margin, verdict):
    seeds = seeds_to_decide(seen(differences), margin, 0.05)
    studies = np.random.default_rng(0).choice(differences, (300, 1, seeds))
    found = verdicts.decide(evidence.paired(studies, margin), 0.05).verdict
    assert 0.72 < np.mean(found == verdict) < 0.92


def test_without_pairs_too():
    a, b = NORMAL + 0.9, NORMAL
    seeds = seeds_to_decide(Seen(a, b, statistics.welch(a, b), is_paired=False), math.nan, 0.05)
    x, y = (np.random.default_rng(i).choice(side, (1000, seeds)) for i, side in enumerate([a, b]))
    p = np.maximum(stats.ttest_ind(x, y, axis=1).pvalue, stats.mannwhitneyu(x, y, axis=1).pvalue)
    assert 0.72 < np.mean(p < 0.05) < 0.9


def test_no_difference_and_no_margin_is_never_decided():
    assert math.isnan(seeds_to_decide(seen(NORMAL), math.nan, 0.05))
