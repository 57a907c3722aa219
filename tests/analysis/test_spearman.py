import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks import designs
from benchmarks.error_rates import normal
from gamebias import load_study
from gamebias.analysis import spearman
from tests.analysis.simulated import write_run


def points_of(n, seed):
    """With ties in both columns."""
    rng = np.random.default_rng(seed)
    x = rng.permutation(n) // (1 + seed % 2)
    return pd.DataFrame({"x": x / 10, "y": np.round(x / n + rng.normal(0, 0.5, n), 1)})


@pytest.mark.parametrize(("n", "seed"), [(5, 0), (5, 1), (6, 2), (6, 3), (7, 5)])
def test_few_seeds_get_the_p_of_all_permutations(n, seed):
    points = points_of(n, seed)
    x, y = stats.rankdata(points, axis=0).T
    exact = stats.permutation_test(
        (x,), lambda x, axis: x @ y, permutation_type="pairings", n_resamples=np.inf
    )
    found = spearman.single(points, 0.95)
    assert found["rho"] == pytest.approx(stats.spearmanr(x, y).statistic)
    assert found["p_ranks"] == pytest.approx(exact.pvalue)


def test_five_seeds_in_perfect_order_are_not_certain():
    points = pd.DataFrame({"x": range(5), "y": [1, 2, 3, 4, 50]}, dtype=float)
    found = spearman.single(points, 0.95)
    assert (found["rho"], found["p_ranks"]) == pytest.approx((1, 2 / 120))
    assert np.isnan(found["rho_ci_low"])
    unrelated = points.assign(y=[2.0, 5, 3, 1, 4])
    assert spearman.pooled([points, unrelated], 0.95)["rho"] == pytest.approx(0.5)


def test_a_study_s_rank_correlations_equal_scipy_s(tmp_path):
    for seed, (x, y) in enumerate(points_of(12, 1).to_numpy()):
        write_run(tmp_path, seed, topsim=x, test_score=y)
    study = load_study(tmp_path)
    (found,) = study.correlations.query("x == 'topsim' and y == 'test_score'").itertuples()
    expected = stats.spearmanr(study.runs["topsim"], study.runs["test_score"])
    assert (found.rho, found.p_ranks) == pytest.approx(tuple(expected))
    assert found.rho_ci_low < found.rho < found.rho_ci_high


def test_the_interval_covers_the_true_correlation():
    rng, truth = np.random.default_rng(0), 6 / np.pi * np.arcsin(0.6 / 2)
    samples = rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], (600, 12))
    found = pd.DataFrame([spearman.single(pd.DataFrame(xy), 0.95) for xy in samples])
    assert 0.93 < ((found["rho_ci_low"] < truth) & (truth < found["rho_ci_high"])).mean() < 0.99


def test_pooled_ranks_find_few_false_correlations():
    assert 0 < designs.false_correlations(normal, 400, by_ranks=True) < 0.072
