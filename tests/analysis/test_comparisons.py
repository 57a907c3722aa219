import math

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower

from gamebias import load_study
from gamebias.analysis.comparisons import compare
from gamebias.analysis.expressivity import outcome
from gamebias.report.reproduce import commands
from tests.analysis.simulated import add_transfer, write_condition, write_paper, write_run

RECONSTRUCTION = {"game": "reconstruction"}
GRU = {"agent": "gru"}


def row(study, measure="topsim"):
    (found,) = study.comparisons.query("measure == @measure").itertuples()
    return found


def values(study, condition, measure="topsim"):
    return study.runs.query("condition == @condition")[measure].to_numpy()


def test_the_papers_study_equals_scipy_and_holm_covers_only_the_headline_and_transfer(tmp_path):
    study = load_study(write_paper(tmp_path, sd=0.03), level=0.9)
    primary = ["topsim", "transfer_referential", "transfer_reconstruction"]
    tests = [
        stats.ttest_rel(values(study, "referential", m), values(study, "reconstruction", m))
        for m in primary
    ]
    ranks = [
        stats.wilcoxon(values(study, "referential", m), values(study, "reconstruction", m)).pvalue
        for m in primary
    ]
    table = study.comparisons.set_index("measure")
    assert list(table.index[table["family"] == "primary"]) == primary
    assert list(table.loc[primary, "p_holm"]) == pytest.approx(
        multipletests(np.maximum([test.pvalue for test in tests], ranks), method="holm")[1]
    )
    assert list(table.loc[primary, "p"]) == pytest.approx([test.pvalue for test in tests])
    assert list(table.loc[primary, "p_ranks"]) == pytest.approx(ranks)
    assert table.loc[primary, ["ci_low", "ci_high"]].to_numpy() == pytest.approx(
        np.array([test.confidence_interval(0.9) for test in tests])
    )
    assert list(table.loc[primary, "margin"]) == [0.02, 0.02, 0.005]
    assert table.drop(primary)["p_holm"].isna().all()
    assert "test_score" not in table.index


@pytest.mark.parametrize(
    ("means", "sd", "expected"),
    [
        ((0.4, 0.95, 0.87), 0.002, "more"),
        ((0.4, 0.95, 0.93), 0.002, "less"),
        ((0.4, 0.96, 0.90), 0.001, "equivalent"),  # significant, but inside the margin
        ((0.4, 0.85, 0.93), 0.002, "incomparable"),
        ((0.4, 0.95, 0.90), (0.002, 0.05, 0.05), "undecided"),
        ((0.4, 0.95, 0.87), (0.002, 0.2, 0.002), "undecided"),  # higher, not shown non-inferior
    ],
)
def test_each_outcome_of_definition_4_1_appears_when_planted(tmp_path, means, sd, expected):
    write_condition(tmp_path, {}, sd=sd)
    write_condition(tmp_path, RECONSTRUCTION, means=means, sd=sd)
    assert list(load_study(tmp_path).expressivity["outcome"]) == [expected]


def test_with_no_true_difference_at_most_5_studies_in_100_find_one(tmp_path):
    study = load_study(write_paper(tmp_path, range(10)))
    rng, wrong, ordered, repeats = np.random.default_rng(0), 0, 0, 400
    for _ in range(repeats):
        for result in (r for condition in study.conditions for r in condition.finished):
            for measure in study.main_measures:
                result.finals[measure.key][measure.column] = rng.normal(0.5, 0.04)
        table = compare(study.pairs, study.main_measures, "topsim", {}, 0.95)
        wrong += table["verdict"].isin(["higher", "lower"]).any()
        ordered += outcome(list(table.itertuples())[1:], 0.05) in ("more", "less", "incomparable")
    assert ordered <= wrong <= stats.binom.ppf(0.995, repeats, 0.05)


def test_an_inconclusive_verdict_says_how_many_seeds_would_settle_it(tmp_path):
    for settings in ({}, GRU):
        write_condition(tmp_path, settings, sd=0.05)
    study = load_study(tmp_path)
    spread = np.std(values(study, "gru") - values(study, "lstm"), ddof=1)
    needed = [
        math.ceil(TTestPower().solve_power(0.02 / spread, alpha=alpha, power=0.8))
        for alpha in (0.05, 0.05 / 3)
    ]
    assert [row(study).seeds_needed, row(study).seeds_needed_holm] == needed
    assert f"about {row(study).seeds_to_decide} seeds" in str(study.answers[0].compositionality)


def test_without_a_margin_it_says_that_it_needs_one(tmp_path):
    for settings in ({}, GRU):
        write_condition(tmp_path, settings, sd=0.05)
    [answer] = load_study(tmp_path, primary=["topsim", "distinct_messages"]).answers
    assert "Give this measure a margin" in str(answer.by_measure["distinct_messages"])
    assert "Give this measure a margin" not in str(answer.compositionality)


@pytest.mark.parametrize(
    ("seeds", "options", "test", "sizes", "note"),
    [
        (range(4), {}, "paired", (4, 4), "4 runs without a matching seed"),
        (range(6, 11), {}, "welch", (8, 5), "too few seeds and splits match"),
        (range(6), {"split": "another"}, "welch", (8, 6), "too few seeds and splits match"),
        ([0], {}, "none", (8, 1), "no test is possible"),
    ],
)
def test_unmatched_seeds(tmp_path, seeds, options, test, sizes, note):
    write_condition(tmp_path, {})
    write_condition(tmp_path, RECONSTRUCTION, seeds, **options)
    study = load_study(tmp_path)
    found = row(study)
    a, b = values(study, "referential")[: sizes[0]], values(study, "reconstruction")
    assert (found.test, found.n_a, found.n_b) == (test, *sizes)
    assert found.difference == pytest.approx(a.mean() - b.mean())
    assert note in found.note
    if test == "welch":
        assert found.p == pytest.approx(stats.ttest_ind(a, b, equal_var=False).pvalue)


def test_own_scores_compare_only_within_a_game_and_candidate_count(tmp_path):
    for settings in ({}, GRU, {"game.candidates": 8}, RECONSTRUCTION):
        write_condition(tmp_path, settings, range(2))
    table = load_study(tmp_path).comparisons
    assert list(table.query("measure == 'test_score'")["differs_in"]) == ["agent"]


@pytest.mark.parametrize(
    ("settings", "options", "reason"),
    [
        ({"dataset.values": 8}, {"data": "larger"}, "different data"),
        ({"split.test_fraction": 0.5}, {"split": "half"}, "different kinds of split"),
    ],
)
def test_transfer_compares_only_on_the_same_data(tmp_path, settings, options, reason):
    write_condition(tmp_path, {}, range(3))
    write_condition(tmp_path, settings, range(3), **options)
    study = load_study(tmp_path)
    assert not study.comparisons["measure"].str.contains("transfer|score").any()
    assert row(study).test == "welch"
    assert reason in study.expressivity["reason"][0]


def test_a_claim_has_its_own_score_tested_across_datasets(tmp_path):
    write_condition(tmp_path, {}, range(8), condition="small")
    write_condition(tmp_path, {"dataset.values": 8}, range(8), data="larger", condition="large")
    study = load_study(tmp_path, claims=["large is higher than small on test_score"])
    found = row(study, "test_score")
    welch = stats.ttest_ind(
        values(study, "large", "test_score"), values(study, "small", "test_score"), equal_var=False
    )
    assert found.p == pytest.approx(welch.pvalue)
    assert "different data, where chance may differ" in found.note
    assert not study.comparisons["measure"].str.contains("transfer").any()


def test_transfers_with_other_settings_are_never_pooled(tmp_path):
    for settings, value in (({}, 0.6), (RECONSTRUCTION, 0.7)):
        for run in write_condition(tmp_path, settings, range(3)):
            add_transfer(run, "referential", value, requested="2025-02-01", epochs=200)
    study = load_study(tmp_path)
    (older,) = study.runs.filter(regex="^transfer_referential-")
    assert row(study, "transfer_referential").difference == pytest.approx(-0.1)
    assert study.runs[older].mean() == pytest.approx(0.95, abs=0.01)
    assert row(study, older).family == "exploratory"
    assert study.measures[older].label == "transfer to referential (epochs=100)"


def test_a_transfer_that_is_still_to_come_leaves_the_order_undecided(tmp_path):
    write_paper(tmp_path)
    for condition in load_study(tmp_path).conditions:
        for result in condition.results:
            add_transfer(result.run, "referential-8", None)
    study = load_study(tmp_path)
    assert list(study.expressivity["outcome"]) == ["undecided"]
    assert "no test is possible on the referential-8 game" in study.expressivity["reason"][0]


def test_references_give_the_scale_and_change_no_other_verdict(tmp_path):
    before = load_study(write_paper(tmp_path, range(10), sd=0.02)).comparisons
    write_condition(tmp_path, {"language": "compositional"}, range(10), means=(1, 1, 0.99), sd=0)
    write_condition(
        tmp_path, {"language": "constant"}, range(10), means=(math.nan, 0.5, 0.86), sd=0
    )
    study = load_study(tmp_path)
    assert study.comparisons.iloc[: len(before)].equals(before)
    outcomes = study.expressivity.set_index(["a", "b"])["outcome"]
    assert len(outcomes) == 6
    assert outcomes["referential", "compositional"] == "less"
    assert outcomes["compositional", "constant"] == "more"


def imported(study, group, label, topsim, scores):
    for seed, score in enumerate(scores):
        settings = {
            "language": "imported",
            "language.label": label,
            "language.path": f"{label}.csv",
        }
        write_run(
            study, seed, settings, condition=group, topsim=topsim, transfers={"referential": score}
        )


def test_in_a_group_of_imported_languages_the_unit_is_the_language(tmp_path):
    a, b = [0.90, 0.93, 0.97], [0.70, 0.85]
    for group, means in (("people", a), ("robots", b)):
        for i, mean in enumerate(means):
            imported(tmp_path, group, f"{group}{i}", mean / 2, [mean - 0.01, mean + 0.01])
    study = load_study(tmp_path)
    for measure in ("topsim", "transfer_referential"):
        found = row(study, measure)
        assert (found.a, found.b, found.unit) == ("people", "robots", "language")
        assert (found.n_a, found.n_b) == (3, 2)
        assert found.p == pytest.approx(stats.ttest_ind(a, b, equal_var=False).pvalue)
    groups = "--group people people0 people1 people2 --group robots robots0 robots1"
    assert commands(study)[1].endswith(groups)


def test_with_one_language_a_side_only_transfer_is_tested(tmp_path):
    imported(tmp_path, None, "mine", 0.5, [0.90, 0.91, 0.92] * 2)
    imported(tmp_path, None, "yours", 0.3, [0.70, 0.72, 0.71] * 2)
    study = load_study(tmp_path)
    assert (row(study).test, row(study).verdict) == ("none", "inconclusive")
    assert row(study).difference == pytest.approx(0.2)
    assert row(study, "transfer_referential").verdict == "higher"
    assert "seeds vary only the listener and the split" in " ".join(study.answers[0].cautions)


def test_a_split_confounds_imported_groups_only_if_each_group_keeps_to_its_own(tmp_path):
    for folder, splits in (("apart", "aabb"), ("mixed", "abcd"), ("shared", "aaaa")):
        for i, split in enumerate(splits):
            settings = {"language": "imported", "language.label": str(i), "split": "given"}
            settings["split.path"] = f"{i}/{split}.csv"
            write_run(tmp_path / folder, 0, settings, condition="xy"[i // 2], split=split)
    found = [load_study(tmp_path / f).pairs[0].differs_in for f in ("apart", "mixed", "shared")]
    assert found == [("language", "split.path"), ("language",), ("language",)]


def test_the_headline_and_margins_decide_the_verdict(tmp_path):
    write_paper(tmp_path, headline="topsim_spearman")
    study = load_study(tmp_path, margins={"topsim_spearman": 0.2})
    assert (row(study).family, row(study).verdict) == ("exploratory", "higher")
    spearman = row(study, "topsim_spearman")
    assert (spearman.family, spearman.verdict) == ("primary", "equivalent")
