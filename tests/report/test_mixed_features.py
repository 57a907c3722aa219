"""What the report says where two features meet."""

import pytest

from gamebias import load_study, train
from gamebias.report.methods import methods
from tests.analysis.simulated import write_condition
from tests.studies import tiny_config

SMALL = ["dataset.values=3", "train.epochs=1", "transfer.epochs=0"]


def study_of(folder, *conditions):
    for overrides in conditions:
        train(tiny_config(folder, *SMALL, *overrides.split()))
    return load_study(folder / "default")


@pytest.mark.parametrize(
    "other, differences",
    [({}, "train.stop_at"), ({"train.stop_at": 1.0}, "train.stop_on")],
)
def test_the_options_of_a_rule_that_one_side_lacks_do_not_confound(tmp_path, other, differences):
    every = {"train.eval_every": 20}
    write_condition(tmp_path, every | other, range(2))
    rule = {"train.stop_at": 1.0, "train.stop_on": "train_exact_match"}
    write_condition(tmp_path, every | rule, range(2), train_exact_match=0.5)
    assert set(load_study(tmp_path).comparisons["differs_in"]) == {differences}


def test_noise_in_a_dialogue_is_said_to_reach_the_questions(tmp_path):
    text = methods(study_of(tmp_path, "game=dialogue channel.length=1 channel.erasure=0.1"))
    assert "went through the same noise" in text and "had 1 symbol from" in text
    assert "its senders' languages" not in text


def test_vectors_under_zipf_are_not_said_to_have_a_length(tmp_path):
    peers = "protocol=peers protocol.agents=2"
    text = methods(study_of(tmp_path, f"channel=continuous train.frequencies=zipf {peers}"))
    assert "Length and entropy" not in text and "took all items alike" in text
    assert "means over its senders' languages" in text
    assert "1 failed" in text and "with shuffled messages" in text


def test_vectors_against_symbols_have_a_caution_on_topsim(tmp_path):
    study = study_of(tmp_path, "channel=gumbel", "channel=continuous", "channel=vq")
    cautioned = [any("Euclidean" in c for c in answer.cautions) for answer in study.answers]
    assert sorted(cautioned) == [False, True, True]
    assert "In continuous, each vector was shrunk" in methods(study)


@pytest.mark.parametrize(
    "split, figure, items", [("random", "test", "held-out"), ("none", "train", "training")]
)
def test_the_axis_of_a_score_through_noise_says_so(tmp_path, split, figure, items):
    study = study_of(tmp_path, f"channel.noise=0.1 split={split}")
    (panel,) = study.figure(f"{figure}_channel_score").axes
    assert " ".join(panel.get_ylabel().split()) == f"{items} accuracy through noise"
    entries = [" ".join(text.get_text().split()) for text in panel.get_legend().get_texts()]
    assert "final training score, without noise" in entries


def test_a_dialogue_against_one_turn_has_a_caution_on_its_longer_messages(tmp_path):
    [answer] = study_of(tmp_path, "game=dialogue", "game=classification").answers
    assert any("joins its replies" in caution for caution in answer.cautions)
