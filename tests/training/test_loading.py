import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import yaml

from gamebias import Dataset, GamebiasError, Language, Part, load_agents, train
from gamebias.defaults import CONF
from gamebias.runner.loading import OURS
from gamebias.store import find_runs
from gamebias.store.settings import write_settings
from tests.studies import tiny_config

QUICK = ["transfer.epochs=0", "train.lr=0.01"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(tiny_config(tmp_path_factory.mktemp("runs"), *QUICK))


def assert_is_of(agents, run):
    stored = pd.read_csv(run.path / "language.csv", dtype=str, keep_default_na=False)
    assert (
        agents.speak().to_frame().astype(str).equals(stored.drop(columns="item", errors="ignore"))
    )
    last = run.curve().iloc[-1]
    assert agents.score(run.language()) == pytest.approx(last["test_score"], abs=1e-6)
    assert agents.score(agents.speak(), "train") == pytest.approx(last["train_score"], abs=1e-6)


@pytest.mark.parametrize(
    "words",
    [
        ["channel.eos=true", "listener=transformer", "channel=reinforce"],
        ["dataset=sprites", "dataset.size=16", "dataset.positions=2", "train.epochs=1"],
    ],
)
def test_loaded_agents_give_the_runs_language_and_scores(tmp_path, words):
    run = train(tiny_config(tmp_path, *QUICK, *words))
    assert_is_of(load_agents(run.path), run)


def test_release_1s_agents_load():
    run = find_runs(Path(__file__).parents[1] / "stored/format-1")[0]
    assert_is_of(load_agents(str(run.path)), run)


def test_a_score_follows_meanings_and_not_rows(run):
    agents, table = load_agents(run), run.language().to_frame()
    shuffled = Language.from_frame(table.sample(frac=1, random_state=0))
    assert agents.score(shuffled) == agents.score(run.language())
    assert agents.score(Language.from_frame(table.assign(message="1 1 1"))) == pytest.approx(0.5)
    for message, cause in (("1 1 9", "knows no symbol '9'"), ("1 1", "messages of 3 symbols")):
        with pytest.raises(GamebiasError, match=cause):
            agents.score(Language.from_frame(table.assign(message=message)))


def test_they_speak_of_new_inputs_and_can_be_tuned(run):
    state, agents = torch.get_rng_state(), load_agents(run)
    assert torch.get_rng_state().equal(state)
    inputs = agents.dataset.inputs[[5, 77]]
    new = agents.speak(Dataset.from_meanings(pd.DataFrame({"name": ["a", "b"]}), inputs))
    assert np.array_equal(new.messages, agents.speak().messages[[5, 77]])
    agents.sender.train(), agents.channel.train()
    heard = agents.listener(agents.sender(torch.from_numpy(inputs), agents.channel).symbols)[-1]
    assert all(g.any() for g in torch.autograd.grad(heard.sum(), list(agents.sender.parameters())))


def test_a_run_without_weights_says_how_to_keep_them(tmp_path):
    run = train(tiny_config(tmp_path, *QUICK, "checkpoint.keep=false"))
    with pytest.raises(GamebiasError, match=r"checkpoint\.keep=true"):
        load_agents(run)
    with pytest.raises(GamebiasError, match=r"not one run. Give a folder such as .*seed-0"):
        load_agents(tmp_path / "default")


def test_outside_code_is_imported_only_with_trust(tmp_path, monkeypatch):
    (tmp_path / "theirs.py").write_text(
        "from gamebias.agents.recurrent import GRU\nclass A(GRU): ..."
    )
    monkeypatch.syspath_prepend(tmp_path)
    run = train(replace(tiny_config(tmp_path, *QUICK), agent=Part("theirs.A", hidden_size=8)))
    del sys.modules["theirs"]
    with pytest.raises(GamebiasError, match=r"theirs\.A.*trust=True"):
        load_agents(run)
    assert "theirs" not in sys.modules
    assert_is_of(load_agents(run, trust=True), run)


@pytest.mark.parametrize(
    "part",
    [
        {"_target_": "gamebias.files.os.getcwd"},
        {"_target_": "gamebias.agents.egg.EGG", "encoder": {"_target_": "os.getcwd"}},
    ],
)
def test_a_name_that_only_passes_through_the_package_is_outside_code(tmp_path, run, part):
    copy = shutil.copytree(run.path, tmp_path / "seed-0")
    write_settings(copy / "config.yaml", run.config() | {"agent": part})
    with pytest.raises(GamebiasError, match="trust=True"):
        load_agents(copy)


def test_every_built_in_part_needs_no_trust():
    for group, names in OURS.items():
        files = (CONF / group).glob("*.yaml")
        assert {yaml.safe_load(f.read_text())["_target_"][9:] for f in files} == names


def test_a_data_file_may_move_but_not_change(tmp_path):
    rows = [f"{a},{b}" for a in "abcd" for b in "wxyz"]
    (path := tmp_path / "t.csv").write_text("\n".join(["one,two", *rows]))
    run = train(tiny_config(tmp_path, *QUICK, "dataset=table", f"dataset.path={path}"))
    moved = path.rename(tmp_path / "u.csv")
    with pytest.raises(GamebiasError, match="with dataset_path"):
        load_agents(run)
    assert_is_of(load_agents(run, dataset_path=moved), run)
    moved.write_text("\n".join(["one,two", *rows[::-1]]))
    with pytest.raises(GamebiasError, match="no longer gives the items"):
        load_agents(run, dataset_path=moved)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("images", {"path": "photos", "encoder": "someone/model"}),
        ("images", {"path": "photos"}),
        ("table", {"path": "t.csv", "images": "file"}),
        ("table", {"path": "/home/me/private.csv"}),
        ("table", {"path": "../private.csv"}),
        ("table", {"path": "~/private.csv"}),
        ("features", {"path": "t.csv", "labels": "../private.csv"}),
    ],
)
def test_a_model_or_a_file_elsewhere_is_read_only_with_trust(
    tmp_path, monkeypatch, run, kind, options
):
    monkeypatch.setattr("gamebias.runner.loading.load_dataset", pytest.fail)
    copy = shutil.copytree(run.path, tmp_path / "seed-0")
    part = {"name": kind, "_target_": f"gamebias.datasets.{kind}.{kind}", **options}
    write_settings(copy / "config.yaml", run.config() | {"dataset": part})
    with pytest.raises(GamebiasError, match="trust=True"):
        load_agents(copy)
    if options.keys() & {"encoder", "labels"}:
        with pytest.raises(GamebiasError, match="trust=True"):
            load_agents(copy, dataset_path=tmp_path)


def test_a_file_of_the_working_folder_needs_no_trust(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("\n".join(["one,two", *(f"{a},{b}" for a in "abcd" for b in "wxyz")]))
    run = train(tiny_config(tmp_path, *QUICK, "dataset=table", "dataset.path=t.csv"))
    assert_is_of(load_agents(run), run)
