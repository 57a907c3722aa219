"""A seed keeps the meaning that it had in release 2, and that release's studies open and resume."""

import json
import re
import shutil
from pathlib import Path

import pytest

from gamebias import load_study, train
from gamebias.cli import main
from gamebias.datasets import load_dataset
from gamebias.store import Run
from tests.stored.record_release_2 import CASES, SEQUENTIAL, config_of
from tests.stored.test_release_1 import assert_as_pinned, assert_same_start

STORED = Path(__file__).with_name("release-2")
PINS = json.loads((STORED / "pins.json").read_text())


@pytest.fixture(autouse=True)
def among_the_data(tmp_path, monkeypatch):
    for path in STORED.glob("*.csv"):
        shutil.copy(path, tmp_path)
    shutil.copytree(STORED / "source", tmp_path / "source")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("case", CASES)
def test_a_seed_gives_the_same_split_weights_and_losses(case):
    config, pin = config_of(case), PINS[case]
    assert_same_start(config, pin)
    run = train(config)
    # A new run's id may cover more than the stored one's did, such as a warm start's weights.
    if case in ("warm", "own-game"):
        pin = pin | {"run": str(run)}
    assert_as_pinned(run, pin)


@pytest.mark.parametrize("case", CASES)
def test_a_stored_checkpoint_resumes_to_the_same_losses_and_its_study_opens(case):
    shutil.copytree(STORED / case, case)
    [folder] = Path(case).glob("*/seed-3")
    log = (folder / "run.log").read_text()
    [reached] = re.findall(r"interrupted after epoch (\d+)", log)

    config = config_of(case)
    assert Run.of(config, load_dataset(config)).path.resolve() == folder.resolve()
    run = train(config)

    resumed = (folder / "run.log").read_text().removeprefix(log)
    assert re.search(r"from epoch (\d+)", resumed)[1] == reached != "0"
    assert_as_pinned(run, PINS[case])
    assert len(load_study(case).runs) == 1


def assert_sequential_as_pinned():
    runs = load_study("sequential").runs.set_index("run")
    assert sorted(runs.index) == sorted(PINS["sequential"])
    for name, (topsim, score) in PINS["sequential"].items():
        assert runs.loc[name, "topsim"] == pytest.approx(topsim, abs=2e-4, nan_ok=True)
        assert runs.loc[name, "test_score"] == pytest.approx(score, abs=2e-4)


@pytest.mark.usefixtures("without_workers")
def test_a_sequential_study_opens_whole_and_its_command_adds_the_next_round():
    study = Path(shutil.copytree(STORED / "sequential", "sequential"))
    plan = (study / "plan.json").read_text()
    assert_sequential_as_pinned()

    for folder in list(study.glob("*/seed-[4-7]")):
        shutil.rmtree(folder)
    assert main(SEQUENTIAL) == 0
    assert_sequential_as_pinned()
    assert (study / "plan.json").read_text() == plan
