"""A failed run is an outcome: it is counted, and stays in every comparison."""

import math
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gamebias import GamebiasError, load_study, train
from gamebias.analysis import finals
from gamebias.games.classification import Classification
from gamebias.report.methods import methods
from gamebias.report.tables import tables
from tests.analysis.simulated import add_transfer, without_digests, write_condition, write_run
from tests.studies import tiny_config

GRU = {"agent": "gru"}
COLLAPSED = {"topsim": math.nan, "distinct_messages": 1, "train_score": 0.5}


def diverge(run):
    record = run.record()
    record.status, record.error = "failed", "Training diverged: the loss is nan at epoch 3."
    run.save_record(record)


def row(study, measure="topsim"):
    return study.comparisons.set_index("measure").loc[measure]


def test_collapsed_seeds_cost_the_condition_its_verdict(tmp_path):
    write_condition(tmp_path, {}, range(12), (0.4, 0.9, 0.9))
    write_condition(tmp_path, GRU, range(8), (0.5, 0.9, 0.9))
    write_condition(tmp_path, GRU, range(8, 12), (0.5, 0.9, 0.9), **COLLAPSED)
    study = load_study(tmp_path, baseline="lstm")
    gru, lstm = (study.runs.query("agent == @name") for name in ("gru", "lstm"))
    assert list(gru["failed"]) == [False] * 8 + [True] * 4
    assert gru["topsim"].isna().sum() == 4
    sides, found = (gru["topsim"].fillna(0).to_numpy(), lstm["topsim"].to_numpy()), row(study)
    assert (found["n"], found["verdict"], found["failed_a"]) == (12, "inconclusive", 4)
    assert found["p"] == pytest.approx(stats.ttest_rel(*sides).pvalue)
    assert found["p_ranks"] == pytest.approx(stats.wilcoxon(*sides).pvalue)
    means = study.summary.set_index(["condition", "measure"])["mean"]
    assert means["gru", "topsim"] == pytest.approx(found["mean_a"])
    last = study.over_time.query("measure == 'topsim'").iloc[-1]
    assert (last["n"], last["difference"]) == (12, pytest.approx(found["difference"]))

    counts = study.failures.set_index("condition")
    for name, failed in (("gru", 4), ("lstm", 0)):
        exact = stats.binomtest(failed, 12).proportion_ci()
        assert list(counts.loc[name, ["failed", "ci_low", "ci_high"]]) == pytest.approx(
            [failed, *exact]
        )
    assert "4 of 12 runs of gru (one message: 4; the true share may be 10% to 65%" in str(
        study.answers[0]
    )
    assert "Of 24 runs, 4 failed" in methods(study)
    assert "failures" in tables(study)


def test_a_diverged_run_ranks_last(tmp_path):
    write_condition(tmp_path, {}, range(9), (0.01, 0.9, 0.9))
    write_condition(tmp_path, GRU, range(8), (0.5, 0.9, 0.9))
    diverge(write_run(tmp_path, 8, GRU, status="pending"))
    study = load_study(tmp_path, baseline="lstm")
    (last,) = study.runs.query("failed").itertuples()
    assert (last.condition, last.seed, last.failure) == ("gru", 8, "diverged")
    assert (row(study)["n"], row(study)["seeds_agree"]) == (9, 8)
    assert row(study)["p_ranks"] == pytest.approx(stats.wilcoxon([*range(1, 9), -9]).pvalue)
    assert row(study)["mean_a"] == pytest.approx(0.5 * 8 / 9, abs=0.005)
    transfer = row(study, "transfer_referential")
    assert transfer["mean_a"] == pytest.approx((0.9 * 8 + 0.5) / 9, abs=0.005)
    assert not any("unfinished" in caution for caution in study.cautions)
    assert set(study.over_time["n"]) == {9}


@pytest.mark.parametrize("measure", ["tre", "conflict_count", "weighted_length"])
def test_where_lower_is_better_a_diverged_run_counts_as_the_highest(tmp_path, measure):
    for seed in range(9):
        write_run(tmp_path, seed, **{measure: 5.0})
    for seed in range(8):
        write_run(tmp_path, seed, GRU, **{measure: 1 + seed / 4})
    diverge(write_run(tmp_path, 8, GRU, status="pending"))
    found = row(load_study(tmp_path, baseline="lstm"), measure)
    assert found["seeds_agree"] == 8
    assert found["p_ranks"] == pytest.approx(stats.wilcoxon([*range(-8, 0), 9]).pvalue)
    assert found["mean_a"] == pytest.approx(np.mean([1 + seed / 4 for seed in (*range(8), 7)]))


def test_so_does_a_diverged_transfer_but_not_a_crash(tmp_path):
    for settings in ({}, GRU):
        write_condition(tmp_path, settings, range(7))
    write_condition(tmp_path, {}, [7, 8])
    add_transfer(run := write_run(tmp_path, 7, GRU), "referential", None)
    diverge(run)
    write_run(tmp_path, 8, GRU, status="failed")
    study = load_study(tmp_path)
    assert not study.runs["failed"].any()
    assert [row(study, m)["n"] for m in ("transfer_referential", "transfer_reconstruction")] == [
        8,
        7,
    ]
    assert "1 diverged run of gru ranked last" in row(study, "transfer_referential")["note"]


def test_a_training_that_really_diverges_is_known_as_such(tmp_path):
    words = ["game=reconstruction", "transfer.epochs=0", "train.epochs=2", "train.eval_every=1"]
    train(tiny_config(tmp_path, *words))
    with suppress(GamebiasError):
        train(tiny_config(tmp_path, *words, "channel.temperature=1e-45"))
    study = load_study(tmp_path / "default")
    assert list(study.runs["failure"]).count("diverged") == 1
    assert any("diverged, so there are no numbers" in caution for caution in study.cautions)


@pytest.mark.parametrize(
    ("scores", "verdict"),
    [((0.51, 0.51), "inconclusive"), ((0.51, 0.98), "equivalent"), ((0.98, 0.98), "equivalent")],
)
def test_two_conditions_that_learned_nothing_are_never_equivalent(tmp_path, scores, verdict):
    """Held-out scores at chance are no failure: agents may learn, and then not generalise."""
    for settings, score in zip(({}, GRU), scores, strict=True):
        write_condition(tmp_path, settings, means=(0.1, 0.5, 0.86), sd=0.0005, train_score=score)
    study = load_study(tmp_path, claims=["gru is equivalent to lstm on test_score"])
    assert set(study.comparisons.query("family == 'primary'")["verdict"]) == {verdict}
    assert study.runs["failed"].sum() == 8 * scores.count(0.51)
    assert (study.expressivity["outcome"][0] == "equivalent") == (verdict == "equivalent")
    assert (study.claims["result"][0] == "reproduced") == (verdict == "equivalent")
    assert ("learned nothing" in row(study)["note"]) == (verdict != "equivalent")


def test_nor_are_transfers_whose_fresh_listeners_learned_nothing(tmp_path):
    for settings in ({}, GRU):
        for run in write_condition(tmp_path, settings, sd=0.0005):
            (key,) = (key for key in run.record().transfers if key.startswith("referential"))
            without_digests(run).save_curve(run.curve(key).assign(train_score=0.5), key)
    study = load_study(tmp_path)
    verdicts = study.comparisons.query("family == 'primary'")["verdict"]
    assert list(verdicts) == ["equivalent", "inconclusive", "equivalent"]
    assert study.expressivity["outcome"][0] == "undecided"


def test_a_game_that_states_no_baseline_is_held_to_shuffled_messages(tmp_path, monkeypatch):
    monkeypatch.setattr(Classification, "baseline", lambda self, split: None)
    words = ["game=classification", "language=identity", "dataset.values=4", "transfer.epochs=0"]
    for rate in (1e-9, 0.05):
        train(tiny_config(tmp_path, *words, "split=none", f"train.lr={rate}"))
    study = load_study(tmp_path / "default")
    assert list(study.runs.sort_values("train.lr")["failed"]) == [True, False]
    levels = [c.scores(None)[0].train_baseline for c in study.conditions]
    assert levels == pytest.approx([0.25, 0.25], abs=0.03)


def test_an_evaluation_with_one_message_lowers_the_runs_mean():
    curve = pd.DataFrame({"epoch": [1, 2], "topsim": [np.nan, 0.4], "distinct_messages": [1, 9]})
    assert finals.final_values(curve, np.array([True, True]))["topsim"] == 0.2
