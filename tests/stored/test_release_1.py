"""A seed keeps the meaning that it had in release 1, and that release's checkpoints resume."""

import json
import re
import shutil
from pathlib import Path

import pytest

from gamebias import train
from gamebias.datasets import load_dataset
from gamebias.store import find_runs
from tests.stored.cases import CASES, words
from tests.stored.record import first_weights, results
from tests.studies import configs_of

STORED = Path(__file__).with_name("release-1")
PINS = json.loads((STORED / "pins.json").read_text())


def assert_as_pinned(run, pin):
    found = results(run)
    assert found["run"] == pin["run"]
    for kind in ("losses", "scores"):
        assert found[kind].keys() == pin[kind].keys()
        for stage, values in pin[kind].items():
            assert found[kind][stage] == pytest.approx(values, abs=2e-4), (kind, stage)


def assert_same_start(config, pin):
    assert load_dataset(config).test.tolist() == pin["held_out"]
    weights = first_weights(config)
    assert list(weights) == list(pin["weights"])
    for name, values in pin["weights"].items():
        assert weights[name] == pytest.approx(values, rel=1e-5, abs=1e-6), name


@pytest.mark.parametrize("case", CASES)
def test_a_seed_gives_the_same_split_weights_and_losses(tmp_path, case):
    config, pin = configs_of(*words(case, tmp_path))[0], PINS[case]
    assert_same_start(config, pin)
    assert_as_pinned(train(config), pin)


@pytest.mark.parametrize("case", CASES)
def test_a_stored_checkpoint_resumes_to_the_same_losses(tmp_path, case):
    [stored] = find_runs(shutil.copytree(STORED / case, tmp_path / case))
    log = (stored.path / "run.log").read_text()
    [reached] = re.findall(r"interrupted after epoch (\d+)", log)
    run = train(configs_of(*words(case, tmp_path))[0])
    assert run == stored
    resumed = (run.path / "run.log").read_text().removeprefix(log)
    assert re.search(r"from epoch (\d+)", resumed)[1] == reached != "0"
    assert_as_pinned(run, PINS[case])
