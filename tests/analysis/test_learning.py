"""Stopped runs, generations, censored epochs and whole curves, from training to the report."""

import math

import numpy as np
import pandas as pd
import pytest

from gamebias import load_study, train
from gamebias.analysis import evidence, finals
from tests.studies import tiny_config

CURVE = pd.DataFrame({"epoch": range(1, 6), "train_score": [0.2, 0.6, 0.9, 1, 1]})
TAUGHT = ["game=classification", "dataset.values=3", "train.lr=0.03", "train.eval_every=1"]


def study_of(folder, *conditions, seeds=range(3), shared=()):
    for words in conditions:
        for seed in seeds:
            train(tiny_config(folder, *shared, *words, f"seed={seed}"))
    return load_study(folder / "default")


def test_ease_of_teaching_is_the_same_for_a_listener_that_stopped_early():
    settings = {"epochs": 5, "eval_every": 1, "stop_at": 1.0, "stop_on": "train_score"}
    assert finals.ease_of_teaching(CURVE, settings) == pytest.approx(0.74)
    assert finals.ease_of_teaching(CURVE[:4], settings) == pytest.approx(0.74)
    assert finals.acquisition(CURVE[:4], settings) == {"acquisition_speed": 4, "acquired": 1}
    assert finals.acquisition(CURVE[:3], settings) == {"acquisition_speed": 3, "acquired": 0}


@pytest.mark.parametrize(
    ("last", "ended", "expected"), [(100, 20, [95, 100]), (98, 19, [96, 97, 98]), (14, 2, [13, 14])]
)
def test_a_runs_number_comes_from_the_ends_of_generations(last, ended, expected):
    epochs = np.arange(1, last + 1)
    curve = pd.DataFrame({"epoch": epochs, "generation": (epochs - 1) // 5})
    assert list(epochs[finals.window(curve, ended=ended)]) == expected
    assert list(epochs[finals.window(curve, is_stopped=True, ended=ended)]) == [last]


def test_ranks_hold_their_level_with_skewed_and_censored_epochs():
    rng = np.random.default_rng(0)
    epochs = np.ceil(rng.lognormal(3, 1, (600, 2, 10)))
    epochs[epochs > 40] = math.inf
    false = np.mean([evidence.censored(a, b).p < 0.05 for a, b in epochs])
    assert 0.02 < false < 0.065


def test_a_run_that_never_reaches_the_threshold_is_censored_and_counts(tmp_path):
    shared = [*TAUGHT, "train.stop_at=1.0", "train.epochs=60", "transfer.epochs=0"]
    languages = (["language=identity"], ["language=constant"])
    study = study_of(tmp_path, *languages, seeds=range(4), shared=shared)
    runs = study.runs.set_index("language")
    assert list(runs.loc["constant", "acquired"]) == [0] * 4
    quick = runs.loc["identity"]
    assert list(quick["stopped_at"]) == list(quick["acquisition_speed"])
    assert list(quick["train_score"]) == [1] * 4  # the last evaluation, not the last tenth
    row = study.comparisons.set_index("measure").loc["acquisition_speed"]
    expected = 2 / math.comb(8, 4)
    assert (row["test"], row["n"], row["p"]) == ("ranks", 4, pytest.approx(expected))
    means = study.summary.set_index(["condition", "measure"])
    assert math.isnan(means.loc[("constant", "acquisition_speed"), "mean"])


def test_with_no_split_the_held_out_columns_are_empty_and_the_report_says_why(tmp_path):
    study = study_of(tmp_path, [], ["agent=gru"], seeds=range(2), shared=["split=none"])
    assert study.runs[["test_score", "transfer_referential"]].isna().all(axis=None)
    assert study.runs["ease_of_teaching_transfer_referential"].between(0.3, 1).all()
    assert "With split=none nothing is held out" in study.write_report(tmp_path).read_text()
    (answer,) = study.answers
    assert not answer.expressivity.is_comparable


def test_generations_and_populations_reach_the_report(tmp_path):
    leaking = ["protocol=iterated", "protocol.every=4", "protocol.held_out=true"]
    leaking += ["protocol.imitation_steps=2", "protocol.warm_up_steps=2"]
    crowd = ["protocol=population", "protocol.senders=2", "protocol.listeners=2"]
    study = study_of(tmp_path, leaking, crowd, seeds=range(2), shared=["transfer.at=[4]"])
    assert {"generations", "cross_play", "synchronisation"} <= set(study.figure_names)
    assert any("scores are too high for iterated" in caution for caution in study.cautions)
    runs = study.runs.set_index("protocol")
    assert runs.loc["population", ["self_play", "cross_play"]].notna().all(axis=None)
    assert runs["transfer_referential_at_4"].notna().all()
    assert all(study.figure(name).axes for name in ("generations", "cross_play"))
