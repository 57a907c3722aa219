"""`gamebias.launch`, and the manual's search."""

import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import hydra
import pytest

import gamebias
from gamebias import GamebiasError, Study, launch, load_study, train
from gamebias.games.reconstruction import Reconstruction
from gamebias.sweep.launching import execute
from tests.studies import tiny

MANUAL = (Path(__file__).parents[2] / "docs/how-to/sweeps.md").read_text("utf-8")
SWEEP, SEARCH = re.findall(r"```python\n(.*?)```", MANUAL, re.S)
SHORT = ["train.epochs=1", "transfer.epochs=0", "dataset.values=3"]


@pytest.fixture
def in_process(monkeypatch):
    """Train without workers. Seed 13 fails."""

    def run(jobs, launcher, labels):
        failures = {job: "It was unlucky." for job in jobs if job.config.seed == 13}
        for job in jobs:
            job.run.fail(failures[job]) if job in failures else train(job.config)
        return execute.Ending(failures)

    monkeypatch.setattr(execute, "execute", run)


def test_a_launch_returns_the_study_with_its_plan(tmp_path, in_process):
    (tmp_path / "mine/experiment").mkdir(parents=True)
    plan = "# @package _global_\nstudy: mine\nprimary: [posdis]\n"
    (tmp_path / "mine/experiment/own.yaml").write_text(plan)
    words = tiny(tmp_path, *SHORT, "experiment=own", "agent=gru,rnn", "seed=0")
    study = launch(*words, config_dir=str(tmp_path / "mine"), report=False)
    assert isinstance(study, Study) and list(study.plan.primary) == ["posdis"]
    assert sorted(study.runs["agent"]) == ["gru", "rnn"]
    assert not (tmp_path / "mine/report").exists()


def test_a_failed_run_raises_once_the_others_are_done(tmp_path, in_process):
    with pytest.raises(GamebiasError, match=r"seed 13 .*: It was unlucky.\n1 of 2 runs failed"):
        launch(*tiny(tmp_path, *SHORT, "seed=13,14"), report=False)
    assert list(load_study(tmp_path / "default").problems["problem"]).count("failed") == 1


def test_ctrl_c_reaches_the_caller(tmp_path, monkeypatch):
    monkeypatch.setattr(execute, "execute", lambda *_: execute.Ending(stopped_by=signal.SIGINT))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            launch(*tiny(tmp_path, *SHORT, "seed=0"))
    finally:
        signal.signal(signal.SIGINT, before)


def test_signals_are_left_alone_outside_the_main_thread():
    def enter():
        with execute._catching_signals(execute.Ending()):
            pass

    with ThreadPoolExecutor() as pool:
        pool.submit(enter).result()


def test_the_callers_own_hydra_still_works(tmp_path, in_process):
    (tmp_path / "theirs.yaml").write_text("answer: 42\n")
    with hydra.initialize_config_dir(str(tmp_path), version_base="1.3"):
        launch(*tiny(tmp_path, *SHORT, "seed=0"), report=False)
        assert hydra.compose("theirs").answer == 42


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("-m", "no flag such as -m"),
        (["seed=0"], "as a string, not as a list"),
        ("train.epoch=3", "Did you mean train.epochs"),
    ],
)
def test_a_refused_launch_writes_nothing(tmp_path, word, cause):
    with pytest.raises(GamebiasError, match=cause):
        launch(word, f"output_dir={tmp_path}")
    assert not any(tmp_path.iterdir())


def test_a_part_that_workers_cannot_import_is_refused(tmp_path, monkeypatch):
    mine = type("Mine", (Reconstruction,), {"__module__": "__main__"})
    monkeypatch.setattr(sys.modules["__main__"], "Mine", mine, raising=False)
    with pytest.raises(GamebiasError, match="Mine is defined in the script or notebook"):
        launch("game=reconstruction", "game._target_=__main__.Mine", f"output_dir={tmp_path}")


def test_a_part_whose_file_launches_is_refused(tmp_path, monkeypatch):
    (tmp_path / "launches_too.py").write_text("import gamebias\ngamebias.launch('no.such=1')\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(GamebiasError, match="during another launch"):
        launch("game._target_=launches_too.Mine", f"output_dir={tmp_path}")


@pytest.mark.slow
def test_the_manuals_script_needs_no_main_guard_and_can_launch_again(tmp_path):
    short = ", ".join(map(repr, [*SHORT, "hydra.launcher.n_jobs=2"]))
    script = SWEEP.replace('"train.epochs=200"', short).replace('"transfer.epochs=100",', "")
    first, second = (script.replace("range(10)", seeds) for seeds in ("0", "0,1"))
    (tmp_path / "sweep.py").write_text(f"print('began')\n{first}\n{second}")
    done = subprocess.run([sys.executable, "sweep.py"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0 and b"Warning" not in done.stderr, done.stderr.decode()
    assert done.stdout.count(b"began") == 1 and b"4 runs, 2 already done" in done.stdout
    assert len(load_study(tmp_path / "outputs/games").runs) == 4
    assert (tmp_path / "outputs/games/report/runs.csv").exists()


def test_the_manuals_search_finds_the_best_validation_score_and_continues(tmp_path, monkeypatch):
    pytest.importorskip("optuna")
    monkeypatch.chdir(tmp_path)
    script = SEARCH.replace("epochs=100", "epochs=1").replace("n_trials=20", "n_trials={}")
    for trials in (1, 2):
        exec(script.format(trials), names := {})
    runs = gamebias.store.find_runs(Path("outputs/search"))
    scores = {run.config()["train"]["lr"]: run.curve()["validation_score"].iloc[-1] for run in runs}
    assert scores == {trial.params["lr"]: trial.value for trial in names["search"].trials}
    assert len(scores) == 2 and names["search"].best_value == max(scores.values())
