"""Keeping runs by their outcome."""

import json
import math
import shlex

import pandas as pd
import pytest

from gamebias import load_study
from gamebias.cli import main
from gamebias.errors import GamebiasError
from tests.analysis.simulated import write_run

RULE = "train_score>=0.99"
SCORES = {
    "lstm": [1, 1, 1, 0.99, 0.989, 1, 1, 1],
    "gru": [0.5, 1, 1, 1, 1, 1, 0.7, None],  # one learned nothing, and one diverged
    "rnn": [0.9] * 8,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outcomes") / "study"
    for agent, scores in SCORES.items():
        for seed, score in enumerate(scores):
            topsim = 0.3 + 0.01 * seed**2 * (agent == "gru")
            options = {"condition": agent, "topsim": topsim, "train_score": score}
            options["status"] = "done" if score else "failed"
            run = write_run(folder, seed, {"agent": agent}, **options)
            if score is None:
                run.fail("Training diverged at epoch 30.")
    write_run(folder, 8, {"agent": "lstm"}, condition="lstm", status="pending")
    for seed in range(2):
        write_run(folder, seed, {"language": "holistic"})
    return folder


def seeds_of(study, condition):
    return list(study.runs.query("condition == @condition")["seed"])


@pytest.mark.parametrize("where", [RULE, [" train_score >= 0.99"], {"train_score": ">=0.99"}])
def test_it_keeps_the_rows_that_pandas_would_and_counts_the_rest(folder, where):
    study = load_study(folder, where=where)
    expected = load_study(folder).runs.query(f"{RULE} or condition == 'holistic'")
    assert list(study.runs["run"]) == list(expected["run"])
    assert study.selection.rules == (RULE,) and study.selection.emptied == ["rnn"]
    assert study.selection.counts.set_index("condition").T.to_dict("list") == {
        "lstm": [8, 7, 1, 0, 0],
        "gru": [8, 5, 3, 2, 1],
        "rnn": [8, 0, 8, 0, 0],
    }
    assert study.unselected.runs.equals(load_study(folder).runs)


def test_a_test_pairs_the_seeds_that_both_sides_kept(folder):
    tests = load_study(folder, where=RULE, baseline="lstm").comparisons
    (row,) = tests.query("measure == 'topsim' and a == 'gru' and b == 'lstm'").itertuples()
    assert (row.test, row.n) == ("paired", 4)
    assert row.difference == pytest.approx(0.01 * (1 + 4 + 9 + 25) / 4)
    assert "4 runs without a matching seed left out" in row.note


def test_what_was_launched_still_gives_the_failures_the_looks_and_the_unfinished(folder):
    plan = {"sequential": {"first": 4, "step": 4, "max": 12}}
    study = load_study(folder, where=RULE, **plan)
    assert study.looks == (4, 8, 12)
    assert study.failures.set_index("condition").loc["gru", ["n", "failed"]].tolist() == [8, 2]
    assert "pending" in set(study.problems["problem"])


@pytest.mark.parametrize(
    ("where", "seeds"),
    [
        ("failed=false", [1, 2, 3, 4, 5, 6]),
        ({"failed": True}, [0, 7]),
        ("train_score<1", [0, 6]),
        ("train_score=0.5,0.7", [0, 6]),
        ({"train_score": [">0.5", "<=0.7"]}, [6]),
        (["train_score>0.5", "seed<3"], [1, 2]),
    ],
)
def test_each_kind_of_rule(folder, where, seeds):
    assert seeds_of(load_study(folder, where=where), "gru") == seeds


def test_a_bound_on_a_setting_is_no_selection_by_outcome(folder):
    study = load_study(folder, where="seed>=6")
    assert study.selection is None and study.unselected is study
    assert seeds_of(study, "gru") == [6, 7]


def test_a_run_that_never_reached_the_threshold_did_not_reach_it_at_its_last_epoch(tmp_path):
    rule = {"train.stop_at": 0.95, "train.stop_on": "train_score"}
    for seed, score in enumerate([0.99, 0.6]):
        write_run(tmp_path, seed, rule, train_score=score)
    assert load_study(tmp_path).runs["acquisition_speed"].max() == 100
    assert list(load_study(tmp_path, where="acquisition_speed<=100").runs["seed"]) == [0]


def test_an_undefined_value_keeps_to_no_bound(tmp_path):
    for seed, topsim in enumerate([0.2, math.nan]):
        write_run(tmp_path, seed, topsim=topsim)
    assert load_study(tmp_path, where="topsim<0.5").selection.counts["without_value"].sum() == 1


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("train_score", "the shell takes >"),
        ("train_score=", "the shell takes >"),
        ("train_score!=1", "write KEY=VALUE or a bound"),
        ("train_score=>0.99", "Write >="),
        ("train_score>=99%", "one number must follow"),
        ("train_score>=nan", "one number must follow"),
        ("0.2<topsim<0.5", "give --where again"),
        ("train_scor>=0.99", "Did you mean train_score"),
        ("converged>0", "The outcomes are topsim"),
        ("train_score>=99", "train_score is from 0.5 to 1"),
        ("failed=no", "true or false"),
        ("agent>3", "agent>3 matches no run"),
        ({"seed": []}, "no value for seed"),
    ],
)
def test_a_bad_rule_is_refused_with_its_cause(folder, where, cause):
    with pytest.raises(GamebiasError, match=cause):
        load_study(folder, where=where)


def test_a_baseline_must_keep_a_run(folder):
    with pytest.raises(GamebiasError, match="drops every run of the baseline 'rnn'"):
        load_study(folder, where=RULE, baseline="rnn")


def test_the_command_reports_on_the_kept_runs_and_records_its_rule(folder, tmp_path):
    claim = ["--claim", "rnn is higher than gru on topsim"]
    assert main(["report", str(folder), "--out", str(tmp_path), "--where", RULE, *claim]) == 0
    assert len(pd.read_csv(tmp_path / "runs.csv")) == 7 + 5 + 2
    record = json.loads((tmp_path / "report.json").read_bytes())
    assert f"--where={RULE}" in shlex.split(record["commands"][-1])
    assert record["claims"][0]["result"] != "reproduced"
