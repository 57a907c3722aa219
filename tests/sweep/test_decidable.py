"""A launch says before it trains when its seeds cannot decide its plan."""

import pytest

from gamebias import GamebiasError, train
from gamebias.sweep.composing.compose import composer
from gamebias.sweep.launching.decidable import check_decidable
from gamebias.sweep.launching.plan import plan
from tests.studies import tiny, tiny_config

GAMES = "game=referential,reconstruction"
DIALOGUES = ["game=dialogue", "seed=range(6)", "primary=[test_score]"]
SEQUENTIAL = ["seeds=sequential", "sequential.first=4", "sequential.step=3"]


def said(folder, *words):
    with composer(tiny(folder, *words)) as composed:
        jobs = plan(composed.configs(True))
        return " ".join(check_decidable(composed.plans[0], jobs))


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (
            [GAMES, "seed=range(6)"],
            "3 primary tests, 6 seeds a condition cannot decide any verdict",
        ),
        ([GAMES, "seed=0"], "use 'seed=range(7)'"),
        ([GAMES, "seed=range(7)"], ""),
        ([GAMES, "seed=range(6)", "transfer.epochs=0"], ""),
        ([GAMES, "seed=range(7)", "references=[holistic]"], ""),
        (["seed=range(2)"], ""),
        ([GAMES, "agent=lstm,gru", "seed=range(2)"], "With 12 primary tests"),
        ([GAMES, "seed=range(6)", "primary=[test_score]"], "scored on different games"),
        ([*DIALOGUES, "game.memory=true,false"], ""),
        ([*DIALOGUES, "game.asked=1,2"], "scored on different games"),
        (["agent=lstm,gru", "seed=0,1", "primary=[ease_of_teaching_transfer_referential]"], "(6)"),
        (
            [
                GAMES,
                "seed=range(7)",
                "claims=['referential is higher than reconstruction on test_score']",
            ],
            "A claim can never be tested",
        ),
    ],
)
def test_what_a_launch_says(tmp_path, words, expected):
    text = said(tmp_path, *words)
    assert expected in text and bool(text) == bool(expected)


def test_the_runs_that_a_study_already_has_count(tmp_path):
    short = ["train.epochs=1", "transfer.epochs=0"]
    for seed in range(5):
        train(tiny_config(tmp_path, *short, "agent=gru", f"seed={seed}"))
    assert "5 seeds a condition" in said(tmp_path, *short, "seed=range(5)")
    assert not said(tmp_path, *short, "agent=lstm,gru", "seed=range(6)")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([GAMES, "primary=[test_score]"], "scored on different games"),
        (["game.candidates=2,4", "primary=[test_score]"], "different numbers of candidates"),
        ([GAMES], "Raise it to at least 8"),
    ],
)
def test_a_sequential_plan_that_can_never_be_tested_is_refused(tmp_path, words, cause):
    with pytest.raises(GamebiasError, match=cause):
        said(tmp_path, *SEQUENTIAL, "sequential.max=7", *words)


def test_the_size_that_the_refusal_names_is_enough(tmp_path):
    assert not said(tmp_path, *SEQUENTIAL, "sequential.max=8", GAMES)
