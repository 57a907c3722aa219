"""Stopping on a column other than the training score."""

import pytest

from gamebias import GamebiasError, load_study, train
from gamebias.analysis import finals
from gamebias.datasets import load_dataset
from gamebias.report.methods import methods
from gamebias.runner.checks import check
from gamebias.sections import Train
from gamebias.training.stopping import rules_for
from tests.studies import tiny_config

EASY = ["game=classification", "dataset.values=3", "language=compositional", "agent.hidden_size=32"]
EASY += ["train.lr=0.02", "train.eval_every=1", "train.epochs=200", "transfer.hidden_size=32"]
EASY += ["transfer.lr=0.02", "transfer.eval_every=1", "transfer.epochs=200"]


def test_training_transfer_and_acquisition_speed_follow_the_column(tmp_path):
    rules = [
        f"{s}.{k}"
        for s in ("train", "transfer")
        for k in ("stop_at=0.5", "stop_on=train_exact_match")
    ]
    words = [*EASY, *rules, "transfer.games=[classification]", "measures=[acquisition_speed]"]
    config = tiny_config(tmp_path, *words)
    run, ends = train(config), []
    for key in (None, *config.transfer_keys()):
        curve = run.curve(key)
        assert list(curve["train_exact_match"] >= 0.5) == [False] * (len(curve) - 1) + [True]
        assert (curve["train_score"].iloc[:-1] >= 0.5).any()  # which would have stopped it sooner
        ends.append(curve["epoch"].iloc[-1])
    study = load_study(config.study_dir)
    assert list(study.runs.filter(like="acquisition_speed").iloc[0]) == ends
    assert "once the exact match on the training items reached 0.5." in methods(study)
    unfinished = run.curve().iloc[:-1]
    assert not finals.has_reached(unfinished, config.train.to_dict())


@pytest.mark.parametrize("column", ["train_exact_match", "validation_exact_match"])
def test_patience_reads_the_same_score_on_the_validation_items(column):
    [rule] = rules_for(Train(patience=1, stop_on=column))
    rising = [{"validation_score": 0.5, "validation_exact_match": x} for x in (0.1, 0.2)]
    flat = [{"validation_score": x, "validation_exact_match": 0.1} for x in (0.5, 0.6)]
    assert not rule.is_met(rising) and rule.is_met(flat)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("train.stop_at=1 train.stop_on=test_score", "let the test items decide"),
        ("transfer.stop_at=1 transfer.stop_on=test_exact_match", "let the test items decide"),
        ("train.stop_on=train_exact_match", "no effect without train.stop_at"),
        ("train.stop_at=1 train.stop_on=train_exact_match", r"Choose from train_score\.$"),
        ("train.stop_at=1 train.stop_on=weighted_score", "no such score"),
        ("train.stop_at=1 train.stop_on=train_loss", "no such score"),
        ("train.stop_at=1 train.stop_on=train_channel_score", "no such score"),
        ("train.stop_at=1 train.stop_on=validation_score", "add split.validation_fraction"),
        ("transfer.stop_at=1 transfer.stop_on=train_exact_match", "transfer.games, referential"),
    ],
)
def test_a_column_that_no_rule_may_read_is_refused(tmp_path, words, reason):
    with pytest.raises(GamebiasError, match=reason):
        config = tiny_config(tmp_path, *words.split())
        check(config, load_dataset(config))


@pytest.mark.parametrize(
    ("column", "case", "said"),
    [
        ("validation_channel_score", "channel.noise=0.1", "through noise on the validation items"),
        ("weighted_score", "train.frequencies=zipf", "weighted by their frequencies, reached 0.01"),
    ],
)
def test_a_run_stops_on_a_score_that_only_some_runs_have(tmp_path, column, case, said):
    words = [case, "split.validation_fraction=0.1", "transfer.epochs=0", "train.stop_at=0.01"]
    config = tiny_config(tmp_path, *words, f"train.stop_on={column}")
    assert list(train(config).curve()["epoch"]) == [5]
    assert said in methods(load_study(config.study_dir))
