from itertools import product

import pytest

from gamebias import load_study, train
from gamebias.report.methods import methods
from tests.analysis.simulated import add_transfer, write_condition, write_paper, write_run
from tests.studies import tiny_config


@pytest.mark.parametrize("more, size", [({}, 173), ({"train.batches": 1}, 500)])
def test_a_batch_is_larger_than_the_training_split_only_if_it_is_drawn(tmp_path, more, size):
    write_condition(tmp_path, {"train.batch_size": 500, **more})
    assert f"in batches of {size}." in methods(load_study(tmp_path))


def test_stopped_runs_are_described_by_the_epochs_that_they_trained_for(tmp_path):
    rules = ["train.stop_at=0.6", "train.epochs=50", "train.eval_every=1", "train.lr=0.03"]
    rules += ["transfer.stop_at=0.1", "transfer.epochs=40", "transfer.games=[referential]"]
    runs = [train(tiny_config(tmp_path, *rules, f"seed={seed}")) for seed in range(3)]
    least, middle, most = sorted(run.curve()["epoch"].iloc[-1] for run in runs)
    text = methods(load_study(tmp_path / "default"))
    assert "They trained for up to 50 epochs" in text and "Of 3 runs, 3 ended early" in text
    assert f"median number of epochs was {middle} (from {least} to {most})." in text
    assert "for up to 40 epochs" in text and "Of 3 transfers, 3 ended early" in text
    assert "is that of its last evaluation." in text and "last tenth" not in text


def test_a_rule_that_ended_no_run_is_not_said_to_have(tmp_path):
    write_condition(tmp_path, {"train.stop_at": 1.0, "train.stop_on": "train_score"}, range(2))
    text = methods(load_study(tmp_path))
    assert "trained for 100 epochs" in text and "None ended early." in text
    assert "a fresh LSTM listener of" in text and "last evaluation" not in text


def test_the_listeners_are_counted_and_each_measure_has_its_own_rule(tmp_path):
    add_transfer(write_run(tmp_path, 0), "referential", 0.9, listeners=30)
    ease = "ease_of_teaching_transfer_referential"
    text = methods(load_study(tmp_path, primary=["topsim", ease]))
    assert "trained 30 fresh LSTM listeners" in text and "the mean over its listeners" in text
    assert "value of “topsim” is its mean over the evaluations in the last tenth" in text
    assert "ease of teaching” is the mean of the whole curve of training scores." in text
    assert "last tenth" not in methods(load_study(tmp_path, primary=[ease]))


def test_an_analysis_of_variance_is_described_only_for_the_measures_that_show_one(tmp_path):
    rule = {"train.stop_at": 0.9, "train.stop_on": "train_score"}
    for size, seed in product((5, 7, 9), range(2)):
        write_run(tmp_path, seed, {"channel.vocab_size": size, **rule})
    study = load_study(tmp_path, primary=["acquisition_speed"])
    assert not study.effects.empty and "analysis of variance" not in methods(study)
    study = load_study(tmp_path, primary=["acquisition_speed", "topsim"])
    assert "Main effects on “topsim” come from" in methods(study)


def test_a_sequential_study_says_why_it_ended(tmp_path):
    write_paper(tmp_path, range(8))

    def said(most, **choices):
        rule = {"first": 8, "step": 4, "max": most}
        return methods(load_study(tmp_path, sequential=rule, **choices))

    assert "At 8 seeds, every one was." in said(12, primary=["topsim"])
    undecided = {"primary": ["transfer_referential"], "margins": {"transfer_referential": 1e-6}}
    assert "The limit was reached, and at 8 seeds, 1 of 1 primary test" in said(8, **undecided)
    assert "The limit is not yet reached, and at 8 seeds" in said(12, **undecided)
