"""The Methods are checked against what the runs did, as seen from outside the report."""

import subprocess
import sys
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
from torch import nn

from gamebias import GamebiasError, Part, load_agents, load_study, train
from gamebias.games.referential import Referential
from gamebias.report.methods import methods
from gamebias.store.settings import write_settings
from gamebias.training import lessons
from gamebias.training.updater import Updater
from tests.analysis.simulated import add_transfer, write_condition, write_paper, write_run
from tests.studies import tiny_config

SMALL = ["dataset.values=3", "train.epochs=6", "transfer.epochs=0"]  # 22 training items
OWN_GAME = {"name": "mine", "_target_": "tests.stored.own_game.Mine"}
STORED = Path(__file__).parents[1] / "stored"


def trained(folder, name, words=""):
    return train(tiny_config(folder, *SMALL, f"condition={name}", *words.split()))


@pytest.mark.parametrize(
    "more, said",
    [({}, "one batch of all the training items"), ({"train.batches": 1}, "1 batch of 500")],
)
def test_a_batch_is_larger_than_the_training_split_only_if_it_is_drawn(tmp_path, more, said):
    write_condition(tmp_path, {"train.batch_size": 500, **more})
    assert f"An epoch was {said}" in methods(load_study(tmp_path))


def test_stopped_runs_are_described_by_the_epochs_that_they_trained_for(tmp_path):
    rules = ["train.stop_at=0.6", "train.epochs=50", "train.eval_every=1", "train.lr=0.03"]
    rules += ["transfer.stop_at=0.1", "transfer.epochs=40", "transfer.games=[referential]"]
    runs = [train(tiny_config(tmp_path, *rules, f"seed={seed}")) for seed in range(3)]
    least, middle, most = sorted(run.curve()["epoch"].iloc[-1] for run in runs)
    text = methods(load_study(tmp_path / "default"))
    assert "Of 3 runs with a limit of 50 epochs, 3 ended early" in text and "lasted" not in text
    assert f"was {middle} (the least was {least}, and the most {most})." in text
    assert "Of 3 transfers with a limit of 40 epochs, 3 ended early" in text
    assert "is that of its last evaluation." in text and "last tenth" not in text


@pytest.mark.parametrize("attributes", [1, 2])
def test_topsim_is_described_only_if_some_run_has_one(tmp_path, attributes):
    trained(tmp_path, "only", f"dataset.attributes={attributes} split=none")
    study = load_study(tmp_path / "default")
    is_said = "We measured compositionality" in methods(study)
    assert is_said == study.runs["topsim"].notna().any() == (attributes == 2)


def test_a_rule_that_ended_no_run_is_not_said_to_have(tmp_path):
    write_condition(tmp_path, {"train.stop_at": 1.0, "train.stop_on": "train_score"}, range(2))
    text = methods(load_study(tmp_path))
    assert "reached 1. Training lasted 100 epochs." in text and "ended early" not in text
    assert "had one new listener" in text and "last evaluation" not in text


def test_the_listeners_are_counted_and_each_measure_has_its_own_rule(tmp_path):
    add_transfer(write_run(tmp_path, 0), "referential", 0.9, listeners=30)
    ease = "ease_of_teaching_transfer_referential"
    text = methods(load_study(tmp_path, primary=["topsim", ease]))
    assert "had 30 new listeners that learned apart, and its score was their mean" in text
    assert "value of “topsim” is its mean over the evaluations in the last tenth" in text
    assert "ease of teaching” is the mean of the whole curve of training scores" in text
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


def test_each_protocol_of_a_study_is_said_of_its_own_conditions(tmp_path, monkeypatch):
    sizes, updates = [], Counter()
    spoken, update = lessons.spoken, Updater.update

    def counted_lesson(elder, batch, sampled):
        sizes.append(len(batch))
        return spoken(elder, batch, sampled)

    def counted_update(self, *arguments):
        updates[self] += 1
        update(self, *arguments)

    monkeypatch.setattr(lessons, "spoken", counted_lesson)
    monkeypatch.setattr(Updater, "update", counted_update)
    iterated = "protocol=iterated protocol.every=2 protocol.bottleneck=1.786"
    iterated += " protocol.imitation_steps=4 protocol.warm_up_steps=3 compile=false"
    trained(tmp_path, "taught", iterated)
    # Each of the two later senders imitates, and each of the two later listeners warms up.
    assert sizes == [39, 39] and sorted(updates.values()) == [2, 2, 5, 5, 6, 6]
    trained(tmp_path, "control", f"{iterated} protocol.replace=neither")
    trained(tmp_path, "resets", "protocol=resets protocol.every=3")
    trained(tmp_path, "crowd", "protocol=population protocol.senders=2 protocol.listeners=3")
    trained(tmp_path, "pair")
    text = methods(load_study(tmp_path / "default"))
    for sentence in (
        "In taught, each generation after the first had a new sender and a new listener.",
        "In taught, a lesson had 39 items, drawn with replacement from the training items.",
        "In taught, the new listener had 3 updates with the sender frozen",
        "In control, neither agent was ever replaced, and there were no lessons.",
        "In resets, the listener was replaced by a new, untrained one between generations.",
        "A run had 3 (in taught and control) or 2 (in resets) generations.",
        "In crowd, a population had 2 senders and 3 listeners.",
        "In pair, one sender played with one listener throughout.",
        "a sender had 14 (in taught) or 6 (in control and resets) updates",
        "a listener had 12 (in taught) or 6 (in control and resets) updates",
    ):
        assert sentence in text
    about_lessons = [each for each in text.split(". ") if "lesson" in each or "imitat" in each]
    assert [each[:9] for each in about_lessons] == [*["In taught"] * 3, "In contro"]


def test_a_run_that_stopped_before_its_protocol_acted_had_no_treatment(tmp_path):
    trained(tmp_path, "short", "protocol=resets protocol.every=2 train.stop_at=0.01")
    text = methods(load_study(tmp_path / "default"))
    assert "No listener was ever replaced." in text and "untrained one" not in text
    assert "ended early, after 2 epochs of a possible 6." in text


def test_pictures_have_their_size_and_their_convolutions(tmp_path):
    words = ["dataset=sprites", "dataset.size=16", "dataset.colours=2", "dataset.sizes=1"]
    words += ["train.epochs=1", "transfer.epochs=1", "transfer.games=[reconstruction]"]
    run = train(tiny_config(tmp_path, *words))
    text = methods(load_study(tmp_path / "default"))
    assert "an RGB picture of it, 16 pixels square" in text and "perceptron" not in text
    assert "4×4 convolutions of stride 2 down to a side of 4 pixels" in text
    assert "batch normalisation and 1 dense layer." in text and "transposed convolutions" in text
    layers = list(load_agents(run.path).sender.encoder.modules())
    convolutions = [(m.kernel_size, m.stride) for m in layers if isinstance(m, nn.Conv2d)]
    assert convolutions == [((4, 4), (2, 2))] * 2
    assert sum(isinstance(m, nn.Linear) for m in layers) == 1


def test_a_fixed_language_and_a_reference_have_no_sender_that_learns(tmp_path):
    trained(tmp_path, "learned")
    trained(tmp_path, "fixed", "language=identity teach=true")
    trained(tmp_path, "scale", "language=holistic teach=false")
    text = methods(load_study(tmp_path / "default"))
    assert "In fixed, that fixed language took the sender's place" in text
    assert "In scale, the language was holistic" in text
    assert "Agents were trained only in learned and fixed" in text
    assert "In learned, the sender sent soft symbols" in text
    assert "In learned, each sender was an LSTM" in text and ". Each listener was an LSTM" in text


def test_seeds_are_counted_for_each_condition_with_those_that_diverged(tmp_path):
    write_condition(tmp_path, {}, range(3), condition="a")
    write_condition(tmp_path, {"agent": "gru"}, range(4), condition="b")
    write_run(tmp_path, 4, {"agent": "gru"}, condition="b", status="pending")
    run = write_run(tmp_path, 5, {"agent": "gru"}, condition="b", status="failed")
    run.save_record(replace(run.record(), error="Training diverged: the loss is nan at epoch 3."))
    text = methods(load_study(tmp_path))
    assert "There were 5 (in b) or 3 (in a) seeds. We left out 1 further run" in text
    assert "In b, 1 of 5 runs diverged, and so ended sooner." in text


def test_runs_that_were_dropped_for_their_outcome_are_counted_as_trained(tmp_path):
    for name, agent, scores in (("a", "lstm", [1, 1, 0.9]), ("b", "gru", [1, 0.5, 0.9])):
        for seed, score in enumerate(scores):
            write_run(tmp_path, seed, {"agent": agent}, condition=name, train_score=score)
    text = methods(load_study(tmp_path, where=["train_score>=0.99"]))
    assert "Each had 3 seeds." in text and "Of 6 runs, 1 failed" in text and "stayed" not in text
    assert "met train_score>=0.99, which were 1 of 3 runs of b and 2 of 3 runs of a." in text
    assert "only the runs with" not in text
    text = methods(load_study(tmp_path, where=["seed<2", "agent=gru"]))
    assert "There were 2 seeds." in text and "only the runs with agent=gru and seed<2." in text


class Riddle(Referential):
    """A game of one's own.

    In the Methods:
        The listener solved a riddle among {{ count(candidates, "item") }}.
        % if not redraw
        It was always the same.
        % endif
    """


class Silent(Referential):
    """It must not inherit the sentences of its base, since it may have changed anything."""


def test_an_own_part_describes_itself_and_an_edit_of_that_keeps_its_runs(tmp_path, monkeypatch):
    config = tiny_config(tmp_path, "train.epochs=1", "transfer.epochs=1")
    config = replace(config, game=Part(Riddle, candidates=3), targets={"mine": Part(Riddle)})
    run = train(config)
    text = methods(load_study(config.study_dir))
    assert "The listener solved a riddle among 3 items. The game also had score_pool" in text
    assert "riddle among 2 items" in text.partition("in transfer")[2]
    assert "distractors were" not in text and "always the same" not in text

    finished = run.record().finished
    monkeypatch.setattr(Riddle, "__doc__", Riddle.__doc__.replace("riddle", "puzzle"))
    assert train(config).path == run.path and run.record().finished == finished
    assert "solved a puzzle among 3 items" in methods(load_study(config.study_dir))

    monkeypatch.setattr(Riddle, "__doc__", Riddle.__doc__.replace("candidates", "candidate"))
    with pytest.raises(GamebiasError, match="Riddle cannot be filled in: 'candidate' is undefined"):
        train(config)


def test_an_own_part_that_says_nothing_is_named_with_its_options(tmp_path):
    config = replace(tiny_config(tmp_path, *SMALL), game=Part(Silent, redraw=False))
    train(config)
    text = methods(load_study(config.study_dir))
    assert f"The game was {__name__}.Silent, from outside gamebias, with candidates = 2" in text
    assert "redraw = false" in text and "had to pick" not in text


def test_a_received_studys_text_stays_text_and_odd_settings_are_listed(tmp_path):
    run = write_run(tmp_path, 0, condition="{{ 6 * 7 }}")
    config = run.config()
    config["channel"]["decay"] = "{{ 6 * 7 }}\n\nMore"
    write_settings(run.path / "config.yaml", config)
    text = methods(load_study(tmp_path))
    assert "decay = {{ 6 * 7 }} More" in text and "42" not in text


def test_the_studies_of_earlier_releases_get_sentences_with_no_torch_and_no_own_code(tmp_path):
    script = (
        "import sys, gamebias\n"
        "from gamebias.report.methods import methods\n"
        "print(methods(gamebias.load_study(*sys.argv[1:])))\n"
        "assert not [name for name in sys.modules if name == 'torch' or 'own_game' in name]"
    )
    own = write_run(tmp_path, 0)
    write_settings(own.path / "config.yaml", own.config() | {"game": OWN_GAME})
    studies = [STORED / "release-1/gumbel-eos-noise", STORED / "release-2/ring", tmp_path]
    command = [sys.executable, "-c", script, *studies]
    text = subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    assert "but the end symbol was replaced" in text and "in a ring" in text
    assert text.count("from outside gamebias") == 1 and "was gamebias." not in text


@pytest.mark.parametrize(
    "words, said",
    [
        ("agent=mlp", "applied a ReLU, and gave all symbols at once"),
        ("channel=reinforce channel.reward=success", "1 if the listener's whole answer was right"),
        ("channel=reinforce train.listener_loss=reward", "1 if its whole answer was right"),
        ("channel=reinforce train.listener_guesses=every_symbol", "loss, for both players, was"),
    ],
)
def test_the_methods_say_what_a_reimplementation_needs(tmp_path, words, said):
    trained(tmp_path, "only", f"game=classification {words}")
    assert said in methods(load_study(tmp_path / "default"))
