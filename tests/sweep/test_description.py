"""A study's question, source and sentences about its conditions, from a launch to the study."""

import pytest

from gamebias import GamebiasError, load_study
from gamebias.cli import main
from gamebias.store.descriptions import read_description, store_description
from gamebias.store.plans import read_plans
from gamebias.study_description import Description
from gamebias.sweep.composing.compose import composer
from gamebias.sweep.launching.execute import Ending
from tests.analysis.simulated import write_paper
from tests.studies import tiny


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Launches that store their runs and train nothing."""
    monkeypatch.setattr("gamebias.sweep.launching.execute.execute", lambda *_: Ending())

    def launch(*words):
        return main(["launch", "-m", "--no-report", *tiny(tmp_path, "seed=0", *words)])

    return launch


def test_a_relaunch_stores_new_words_and_changes_neither_an_id_nor_the_plan(launch, tmp_path):
    study = tmp_path / "precision"
    assert launch("experiment=precision") == 0
    runs, plans = sorted(study.glob("*/seed-0")), read_plans(study)
    assert launch("experiment=precision", "question='Is it so?'", "about.bf16='Short.'") == 0
    stored = read_description(study)
    assert (stored.question, stored.about["bf16"]) == ("Is it so?", "Short.")
    assert "32-bit" in stored.about["fp32"]
    assert len(runs) == 2 and sorted(study.glob("*/seed-0")) == runs
    assert len(plans) == 1 and read_plans(study) == plans


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("+about.referentail='A game.'", "Did you mean referential?"),
        ("about.referential=3", "must be text"),
        ("about=words", "a sentence for each condition"),
        ("question=[a,b]", "must be text"),
        ("question=a,b", "cannot differ between runs"),
        ("source=" + "a" * 601, "Shorten it"),
    ],
)
def test_a_bad_description_is_refused_before_anything_is_stored(
    launch, tmp_path, capsys, word, cause
):
    assert launch("experiment=paper", word) != 0
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_deleted_condition_takes_its_sentence_with_it():
    with composer(["experiment=paper", "~conditions.referential"]) as composed:
        composed.configs(multirun=False)
        assert list(composed.descriptions[0].about) == ["reconstruction"]


def test_what_a_launch_leaves_unsaid_stays(tmp_path):
    store_description(tmp_path, Description("Why?", "A paper", {"referential": "One."}))
    store_description(tmp_path, Description(about={"reconstruction": "Two."}))
    about = {"referential": "One.", "reconstruction": "Two."}
    assert load_study(write_paper(tmp_path)).description == Description("Why?", "A paper", about)


@pytest.mark.parametrize("content", ["[{", "[]", '{"question": 3}'])
def test_a_damaged_description_is_named(tmp_path, content):
    (tmp_path / "description.json").write_text(content)
    with pytest.raises(GamebiasError, match=r"description\.json is damaged"):
        read_description(tmp_path)
