import math

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import DescrStatsW

from benchmarks.error_rates import NOISES, TRUTHS, Design, error_rates
from gamebias.analysis import evidence
from gamebias.analysis.verdicts import decide, holm_at_margins
from gamebias.report import load_study, tables
from tests.analysis.simulated import write_condition, write_paper, write_run

RECONSTRUCTION = {"game": "reconstruction"}
SPREAD = np.linspace(-1, 1, 12) / stats.sem(np.linspace(-1, 1, 12))  # mean 0, standard error 1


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


def test_corrected_equivalence_equals_statsmodels_and_scipy():
    samples = np.random.default_rng(0).normal(0.3, 0.6, (12, 14))
    family = [*(evidence.paired(sample, 1) for sample in samples), evidence.NO_TEST]
    decisions = decide(evidence.stacked(family), 0.05)
    tost = [DescrStatsW(sample).ttost_mean(-1, 1)[0] for sample in samples]
    above = stats.wilcoxon(samples + 1, alternative="greater", axis=1).pvalue
    below = stats.wilcoxon(samples - 1, alternative="less", axis=1).pvalue
    expected = multipletests(np.max([tost, 2 * above, 2 * below], axis=0), method="holm")[1]
    assert decisions.p_equivalent_holm[:-1] == pytest.approx(expected)
    assert decisions.verdict[-1] == "inconclusive"
    assert math.isnan(decisions.p_noninferior_a_holm[-1])


def test_many_families_at_once_are_decided_as_each_is_alone():
    samples = np.random.default_rng(0).normal(0.5, 0.6, (20, 4, 10)).round(1)
    together = vars(decide(evidence.paired(samples, 1), 0.05))
    assert len(set(together["verdict"].ravel())) == 3
    for i, family in enumerate(samples):
        alone = decide(evidence.stacked([evidence.paired(sample, 1) for sample in family]), 0.05)
        assert all((together[key][i] == values).all() for key, values in vars(alone).items())


@pytest.mark.parametrize(
    ("differences", "verdict"),
    [
        ([5.0, 6, 7, 8, 9], "inconclusive"),  # the t-test alone would decide
        ([5.0, 6, 7, 8, 9, 10], "higher"),
        ([2.0, 3, 4, 5, 6, 7, 8, 500], "inconclusive"),  # the ranks alone would decide
        ([0.01, 0.02, 0, -0.01, -0.02], "inconclusive"),
        ([0.01, 0.02, 0, -0.01, -0.02, 0], "equivalent"),
        ([-2.0] * 160 + [50.0] * 40, "inconclusive"),  # both are clear, and they disagree
    ],
)
def test_a_verdict_needs_both_tests(differences, verdict):
    assert decide(evidence.paired([differences], 1), 0.05).verdict == [verdict]


@pytest.mark.parametrize("seeds", [6, 7])
def test_three_tests_need_seven_paired_seeds(tmp_path, seeds):
    study = load_study(write_paper(tmp_path, range(seeds)))
    tests = study.comparisons.query("family == 'primary'")
    if seeds == 7:
        assert list(tests["verdict"]) == ["higher", "equivalent", "lower"]
        assert tests["fewest_seeds"].isna().all()
        return
    assert {*tests["verdict"], *study.claims["result"]} == {"inconclusive"}
    assert list(tests["fewest_seeds"]) == [7] * 3
    assert tests["seeds_needed_holm"].min() == 7
    assert study.expressivity["outcome"][0] == "undecided"
    text = study.answers[0].compositionality.evidence
    assert "a difference of +0.10" in text and "95% interval [0.0" in text
    assert "6 paired seeds, 6 of which agree" in text and "at least 7 a condition" in text
    assert "too few seeds to decide any of them" in study.cautions[0]


@pytest.mark.parametrize("seed", range(20))
def test_a_one_sided_test_passes_at_the_step_where_holms_procedure_stops(seed):
    sides = np.random.default_rng(seed).random((6, 2)) ** 6
    for alpha in (0.01, 0.05, 0.2):
        passed = multipletests(sides.max(axis=1), alpha, "holm")[0].sum()
        assert ((holm_at_margins(sides) < alpha) == (sides < alpha / max(1, 6 - passed))).all()


@pytest.mark.parametrize("noise", ["normal", "both skewed", "one skewed", "collapsing"])
@pytest.mark.parametrize("truth", ["none", "at the margin", "mixed"])
@pytest.mark.parametrize(("seeds", "pairs", "studies"), [(10, 1, 4000), (10, 10, 200)])
def test_each_kind_of_verdict_is_false_in_at_most_7_studies_in_100(
    noise, truth, seeds, pairs, studies
):
    rates = error_rates(Design(TRUTHS[truth], NOISES[noise], seeds, pairs), studies)
    by_t = rates.pop("t alone")
    assert max(rates.values()) <= 0.07
    assert by_t > 0.1 or (noise, pairs) != ("one skewed", 10)


def test_equivalence_and_non_inferiority_need_the_correction(tmp_path):
    # Alone, the test at the margin has p = 0.03, but it is one of three.
    study = load_study(planted(tmp_path, (0.1, 0.01), (0, 0.0095), (-0.03, 0.001)))
    row = study.comparisons.set_index("measure").loc["transfer_referential"]
    assert row["p_equivalent"] == pytest.approx(stats.t.sf(0.02 / 0.0095, 11), rel=1e-4)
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
        assert (
            "With 10 seeds, a failure that hits up to 26% of seeds could have been missed" in text
        )


@pytest.mark.parametrize("baseline", [None, "referential"])
@pytest.mark.parametrize(
    ("differences", "results"),
    [
        # Small and as claimed; significant, but reaching inside the margin; small and unclear.
        ([(0.01, 0.001), (0.03, 0.004), (0.0005, 0.0005)], "negligible inconclusive negligible"),
        # Small but opposite; beyond the margin; opposite.
        ([(-0.01, 0.001), (-0.04, 0.004), (0.03, 0.002)], "contradicted " * 3),
        # The plain intervals of the last two exclude the claims, and the corrected ones do not.
        ([(0.1, 0.01), (0.045, 0.01), (0.025, 0.01)], "reproduced inconclusive inconclusive"),
    ],
)
def test_a_claim_is_contradicted_only_where_its_corrected_interval_excludes_it(
    tmp_path, baseline, differences, results
):
    claims = load_study(planted(tmp_path, *differences), baseline=baseline).claims
    assert list(claims["result"]) == results.split()
    means, errors = np.array(differences).T
    reach = stats.t.isf(0.05 / 6, 11) * errors
    assert list(claims["ci_low_corrected"]) == pytest.approx(means - reach, abs=1e-6)


def test_in_a_two_by_two_the_claims_are_judged_at_each_schedule(tmp_path):
    for game, topsims in (("referential", (0.5, 0.3)), ("reconstruction", (0.4, 0.4))):
        for decay, topsim in zip((1.0, 0.9), topsims, strict=True):
            name = game + "-annealed" * (decay < 1)
            settings = {"game": game, "channel.decay": decay}
            write_condition(tmp_path, settings, range(9), (topsim, 0.95, 0.9), condition=name)
    text = tables.tables(load_study(tmp_path))["claims"].text
    assert text[["compared", "result"]][::3].to_numpy().tolist() == [
        ["referential − reconstruction", "reproduced"],
        ["referential − reconstruction-annealed", "reproduced"],
        ["referential-annealed − reconstruction-annealed", "contradicted"],
    ]
