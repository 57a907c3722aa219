import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestIndPower, TTestPower
from statsmodels.stats.weightstats import ttost_ind, ttost_paired

from gamebias.analysis import evidence, statistics, verdicts

quick = settings(max_examples=30, derandomize=True, deadline=None, database=None)
sizes = st.integers(2, 30)


@quick
@given(st.integers(0, 10**6), sizes, st.sampled_from([0.8, 0.95, 0.99]))
def test_paired_equals_scipy_and_statsmodels(seed, n, level):
    a, b = np.random.default_rng(seed).normal(0.9, 0.03, (2, n))
    ours, theirs = statistics.paired(list(a), list(b)), stats.ttest_rel(a, b)
    assert ours.p == pytest.approx(theirs.pvalue)
    assert ours.interval(level) == pytest.approx(theirs.confidence_interval(level))
    assert ours.effect_size == pytest.approx(theirs.statistic / math.sqrt(n))
    both, above, below = ttost_paired(a, b, -0.02, 0.02)
    assert ours.p_equivalent(0.02) == pytest.approx(both)
    assert (ours.p_above(-0.02), ours.p_below(0.02)) == pytest.approx((above[1], below[1]))


@quick
@given(st.integers(0, 10**6), sizes, sizes)
def test_welch_equals_scipy_and_statsmodels(seed, n, m):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(0.9, 0.03, n), rng.normal(0.91, 0.01, m)
    ours, theirs = statistics.welch(list(a), list(b)), stats.ttest_ind(a, b, equal_var=False)
    assert ours.p == pytest.approx(theirs.pvalue)
    assert ours.interval(0.95) == pytest.approx(theirs.confidence_interval())
    assert ours.p_equivalent(0.02) == pytest.approx(ttost_ind(a, b, -0.02, 0.02, "unequal")[0])
    assert ours.effect_size == pytest.approx(
        (a.mean() - b.mean()) / math.sqrt((a.var(ddof=1) + b.var(ddof=1)) / 2)
    )


@quick
@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_equals_statsmodels_and_skips_missing_tests(p):
    adjusted = statistics.holm([math.nan, *p])
    assert math.isnan(adjusted[0])
    assert adjusted[1:] == pytest.approx(multipletests(p, method="holm")[1])


@pytest.mark.parametrize("is_paired", [True, False])
@pytest.mark.parametrize("alpha", [0.2, 0.05, 0.05 / 6])
@pytest.mark.parametrize("spread", [0.01, 0.02, 0.047, 0.3])
def test_seeds_needed_is_the_first_n_with_statsmodels_power(spread, alpha, is_paired):
    n = statistics.seeds_needed(spread, 0.02, alpha, is_paired=is_paired)
    power = (TTestPower() if is_paired else TTestIndPower()).power
    assert power(0.02 / spread, n - 1, alpha) < 0.8 <= power(0.02 / spread, n, alpha)


@pytest.mark.parametrize("test", [statistics.paired, statistics.welch])
def test_intervals_cover_the_truth_95_times_in_100(test):
    rng = np.random.default_rng(0)
    samples = rng.normal([[0.43], [0.40]], [[0.04], [0.02]], (4000, 2, 10)).tolist()
    ends = np.array([test(a, b).interval(0.95) for a, b in samples])
    assert ((ends[:, 0] <= 0.03) & (ends[:, 1] >= 0.03)).mean() == pytest.approx(0.95, abs=0.011)


@pytest.mark.parametrize("test", [statistics.paired, statistics.welch])
@pytest.mark.parametrize(
    ("b", "p", "verdict"), [(1.0, 1, "equivalent"), (0.99, 0, "equivalent"), (0.5, 0, "higher")]
)
def test_without_variance_a_test_takes_its_limit(test, b, p, verdict):
    e = test([1.0] * 3, [b] * 3)
    assert e.interval(0.95) == pytest.approx((1 - b, 1 - b))
    assert e.p == p
    assert math.isnan(e.effect_size)
    for found in (evidence.paired([1 - b] * 6, 0.02), evidence.unpaired([1.0] * 6, [b] * 6, 0.02)):
        assert found.p == p
        assert verdicts.decide(evidence.stacked([found]), 0.05).verdict == [verdict]


def test_rounding_error_is_not_a_difference():
    assert statistics.paired([0.1 + 0.2] * 3, [0.3] * 3).p == 1


@pytest.mark.parametrize("test", [statistics.paired, statistics.welch])
def test_one_seed_gives_a_difference_and_no_test(test):
    e = test([0.9], [0.5])
    assert e.difference == pytest.approx(0.4)
    assert np.isnan([e.p, e.p_equivalent(0.02), *e.interval(0.95)]).all()
