"""The exact rank tests, against enumeration and SciPy."""

import math
from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats

from gamebias.analysis import evidence, ranks

SIDES = ("greater", "less")


@pytest.mark.parametrize("seed", range(12))
def test_signed_ranks_equal_all_flips_of_sign_with_ties_and_zeros(seed):
    values = np.random.default_rng(seed).integers(-3, 5, 4 + seed // 2) / 10
    kept = values[values != 0]
    places = stats.rankdata(abs(kept))
    sums, seen = np.array(list(product([0, 1], repeat=len(kept)))) @ places, places[kept > 0].sum()
    assert ranks.signed_rank_test(values) == pytest.approx(
        [(sums >= seen).mean(), (sums <= seen).mean()]
    )


@pytest.mark.parametrize("seed", range(12))
def test_rank_sums_equal_all_divisions_with_ties(seed):
    rng = np.random.default_rng(seed)
    a, b = (rng.choice([1, 2, 3, 4, math.inf], size) for size in rng.integers(2, 8, 2))
    places = stats.rankdata([*a, *b])
    sums, seen = np.sum(list(combinations(places, len(a))), axis=1), places[: len(a)].sum()
    assert ranks.rank_sum_test(a, b) == pytest.approx(
        [(sums >= seen).mean(), (sums <= seen).mean()]
    )


@pytest.mark.parametrize(("n", "m"), [(10, 10), (3, 90), (80, 70)])
def test_without_ties_both_equal_scipy(n, m):
    rng = np.random.default_rng(0)
    a, b = rng.normal(0.3, 1, n), rng.normal(0, 1, m)
    expected = [stats.mannwhitneyu(a, b, alternative=s, method="exact").pvalue for s in SIDES]
    assert ranks.rank_sum_test(a, b) == pytest.approx(expected)
    expected = [stats.wilcoxon(a, alternative=side, method="exact").pvalue for side in SIDES]
    assert ranks.signed_rank_test(a) == pytest.approx(expected)


def test_hundreds_of_tied_seeds_equal_the_closed_forms():
    """With two values, the tests are Fisher's exact test and the sign test."""
    a, b = [1] * 170 + [0] * 130, [1] * 110 + [0] * 140
    fisher = [stats.fisher_exact([[170, 130], [110, 140]], side).pvalue for side in SIDES]
    assert ranks.rank_sum_test(a, b) == pytest.approx(fisher)
    signs = [stats.binomtest(170, 300, alternative=side).pvalue for side in SIDES]
    assert ranks.signed_rank_test(np.subtract(a, 0.5)) == pytest.approx(signs)


def test_three_runs_against_three_that_never_got_there_decide_nothing():
    assert evidence.censored([4, 4, 4], [math.inf] * 3).p == pytest.approx(0.1)


def test_rounding_error_is_neither_a_sign_nor_a_rank():
    assert list(ranks.signed_rank_test([0.1 + 0.2 - 0.3] * 8)) == [1, 1]


@pytest.mark.parametrize(("n", "tolerance"), [(9, 1e-12), (25, 0.01)])
def test_with_one_column_the_joint_tests_are_the_signed_rank_test(n, tolerance):
    values = np.random.default_rng(0).normal(0.3, 1, (n, 1))
    expected = pytest.approx(stats.wilcoxon(values[:, 0]).pvalue, abs=tolerance)
    assert ranks.joint_signed_rank_test(values) == expected
    assert ranks.simultaneous_signed_rank_test(values)[0] == expected
