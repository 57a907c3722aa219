import math

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import DescrStatsW

from benchmarks.error_rates import TRUTHS, Design, error_rates
from gamebias.analysis import load_study, statistics, tables
from gamebias.analysis.verdicts import decide, holm_at_margins
from tests.analysis.simulated import write_condition, write_paper, write_run

RECONSTRUCTION = {"game": "reconstruction"}
SPREAD = np.array([-1.5, -1, -0.5, 0.5, 1, 1.5]) / math.sqrt(1.4 / 6)  # mean 0, standard error 1


def planted(folder, *differences):
    """The paper's study. Each measure's paired difference is given as (mean, standard error)."""
    for seed, z in enumerate(SPREAD):
        gains = [mean + error * z for mean, error in differences]
        for settings, (topsim, referential, reconstruction) in (
            ({}, np.add((0.4, 0.8, 0.9), gains)),
            (RECONSTRUCTION, (0.4, 0.8, 0.9)),
        ):
            transfers = {"referential": referential, "reconstruction": reconstruction}
            write_run(folder, seed, settings, topsim=topsim, transfers=transfers)
    return folder


def test_corrected_equivalence_and_intervals_equal_statsmodels_and_scipy():
    samples = np.random.default_rng(0).normal(0.3, 0.6, (12, 8))
    estimates = [statistics.one_sample(list(sample)) for sample in samples]
    *decisions, untested = decide([*estimates, statistics.Estimate(0.1)], [1] * 13, 0.05)
    tost = [DescrStatsW(sample).ttost_mean(-1, 1)[0] for sample in samples]
    assert [d.p_equivalent_holm for d in decisions] == pytest.approx(
        multipletests(tost, method="holm")[1]
    )
    ends = np.array([(d.ci_low_corrected, d.ci_high_corrected) for d in decisions]).T
    bonferroni = stats.ttest_1samp(samples, 0, axis=1).confidence_interval(1 - 0.05 / 12)
    assert ends == pytest.approx(np.array(bonferroni))
    assert untested.verdict == "inconclusive"
    assert math.isnan(untested.p_noninferior_a_holm)


@pytest.mark.parametrize("seed", range(20))
def test_a_one_sided_test_passes_at_the_step_where_holms_procedure_stops(seed):
    sides = np.random.default_rng(seed).random((6, 2)) ** 6
    for alpha in (0.01, 0.05, 0.2):
        passed = multipletests(sides.max(axis=1), alpha, "holm")[0].sum()
        assert ((holm_at_margins(sides) < alpha) == (sides < alpha / max(1, 6 - passed))).all()


@pytest.mark.parametrize("truth", ["at the margin", "mixed"])
def test_thirty_tests_at_the_margin_hold_each_error_rate(truth):
    studies = 400
    rates = error_rates(Design(TRUTHS[truth]), studies)
    limit = stats.binom.ppf(0.995, studies, 0.05) / studies
    assert rates["uncorrected"] > 0.3
    for error in ("difference", "equivalent", "order", "contradicted"):
        assert rates[error] <= limit


def test_equivalence_and_non_inferiority_need_the_correction(tmp_path):
    # Alone, the test at the margin has p = 0.033, but it is one of three.
    study = load_study(planted(tmp_path, (0.1, 0.01), (0, 0.0085), (-0.03, 0.001)))
    row = study.comparisons.set_index("measure").loc["transfer_referential"]
    assert row["p_equivalent"] == pytest.approx(stats.t.sf(0.02 / 0.0085, 5), rel=1e-4)
    assert row["p_equivalent"] < 0.05 < row["p_equivalent_holm"]
    assert (row["verdict"], study.expressivity["outcome"][0]) == ("inconclusive", "undecided")


def test_an_equivalent_says_what_share_of_seeds_could_have_been_missed(tmp_path):
    study = load_study(write_paper(tmp_path, range(10)))
    share = stats.binomtest(0, 10, alternative="less").proportion_ci().high
    is_equivalent = study.comparisons["verdict"] == "equivalent"
    assert study.comparisons["unseen_share"][is_equivalent].to_numpy() == pytest.approx(share)
    assert study.comparisons["unseen_share"][~is_equivalent].isna().all()
    found = tables.tables(study)
    for text in (str(study.answers[0]), found["claims"].caption, found["comparisons"].caption):
        assert "10 seeds cannot exclude that up to 26% of seeds" in text


@pytest.mark.parametrize("baseline", [None, "referential"])
@pytest.mark.parametrize(
    ("differences", "results"),
    [
        # Small and as claimed; significant, but reaching inside the margin; small and unclear.
        ([(0.01, 0.001), (0.03, 0.004), (0.0005, 0.0005)], "negligible inconclusive negligible"),
        # Small but opposite; beyond the margin; opposite.
        ([(-0.01, 0.001), (-0.04, 0.004), (0.03, 0.002)], "contradicted " * 3),
        # The plain intervals of the last two exclude the claims, and the corrected ones do not.
        ([(0.1, 0.01), (0.05, 0.01), (0.03, 0.01)], "reproduced inconclusive inconclusive"),
    ],
)
def test_a_claim_is_contradicted_only_where_its_corrected_interval_excludes_it(
    tmp_path, baseline, differences, results
):
    claims = load_study(planted(tmp_path, *differences), baseline=baseline).claims
    assert list(claims["result"]) == results.split()
    means, errors = np.array(differences).T
    reach = stats.t.isf(0.05 / 6, 5) * errors
    assert list(claims["ci_low_corrected"]) == pytest.approx(means - reach, abs=1e-6)


def test_in_a_two_by_two_the_claims_are_judged_at_each_schedule(tmp_path):
    for game, topsims in (("referential", (0.5, 0.3)), ("reconstruction", (0.4, 0.4))):
        for decay, topsim in zip((1.0, 0.9), topsims, strict=True):
            name = game + "-annealed" * (decay < 1)
            settings = {"game": game, "channel.decay": decay}
            write_condition(tmp_path, settings, range(4), (topsim, 0.95, 0.9), condition=name)
    text = tables.tables(load_study(tmp_path))["claims"].text
    assert text[["compared", "result"]][::3].to_numpy().tolist() == [
        ["referential − reconstruction", "reproduced"],
        ["referential − reconstruction-annealed", "reproduced"],
        ["referential-annealed − reconstruction-annealed", "contradicted"],
    ]
