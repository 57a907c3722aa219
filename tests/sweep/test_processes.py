"""Real launches, killed and stopped from outside."""

import os
import random
import signal
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

from gamebias import train
from gamebias.cli import main
from gamebias.store import Run
from tests.studies import configs_of, csvs, tiny

ROOT = Path(__file__).parents[2]
SWEEP = ["game=referential,reconstruction", "seed=0,1", "train.epochs=120", "transfer.epochs=60"]
SWEEP += ["dataset.values=4", "checkpoint.seconds=0.1", "hydra.launcher.n_jobs=2"]
PATIENCE = 180  # only against a hang


class Launch:
    def __init__(self, folder, words, *flags):
        self.study, self.tag = folder / "default", uuid.uuid4().hex
        self.process = subprocess.Popen(
            [sys.executable, ROOT / "launch.py", "-m", *tiny(folder, *words), *flags],
            env=os.environ | {"LAUNCH_TAG": self.tag},
            cwd=ROOT,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def alive(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                found += [process] * (process.environ().get("LAUNCH_TAG") == self.tag)
        return found

    def training(self):
        """Wait until a worker of this launch is under way, and give its run and process id."""

        def busy():
            assert self.process.poll() is None, self.process.stdout.read()
            ours = {process.pid for process in self.alive()}
            runs = [Run(path) for path in self.study.glob("*/seed-*")]
            return [(run, pid) for run in runs if (pid := run.progress().get("pid")) in ours]

        return until(busy)[0]

    def end(self):
        output = self.process.communicate(timeout=PATIENCE)[0]
        until(lambda: not self.alive())
        assert "Traceback" not in output
        return self.process.returncode, output


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


@pytest.fixture
def launch():
    started = []

    def start(folder, words=SWEEP, flags=("--no-report",)):
        started.append(Launch(folder, words, *flags))
        return started[-1]

    yield start
    for process in (process for one in started for process in one.alive()):
        process.kill()


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    """The same runs, one at a time in this process."""
    folder = tmp_path_factory.mktemp("alone")
    for config in configs_of(*tiny(folder, *SWEEP), multirun=True):
        train(config)
    return csvs(folder)


@pytest.mark.slow
def test_killing_the_launch_at_random_moments_changes_no_byte(tmp_path, launch, undisturbed):
    rng = random.Random(0)
    for everything in (False, True):
        running = launch(tmp_path)
        running.training()
        time.sleep(rng.uniform(0, 0.6))
        (os.killpg if everything else os.kill)(running.process.pid, signal.SIGKILL)
        assert running.end()[0] == -signal.SIGKILL
    assert launch(tmp_path).end()[0] == 0
    assert csvs(tmp_path) == undisturbed
    assert not list(tmp_path.rglob("*.partial"))


@pytest.mark.slow
def test_a_killed_worker_fails_its_run_and_no_other(tmp_path, launch, undisturbed, capsys):
    running = launch(tmp_path, flags=())
    run, pid = running.training()
    time.sleep(random.Random(1).uniform(0, 0.2))
    os.kill(pid, signal.SIGKILL)
    code, output = running.end()
    assert code == 1 and "1 of 4 runs failed" in output
    assert "killed by SIGKILL" in run.record().error
    assert "killed by SIGKILL" in (run.path / "run.log").read_text()
    assert pd.read_csv(running.study / "report/comparisons.csv")["n"].min() == 1
    assert main(["status", str(running.study)]) == 0
    assert "4 in all: 3 done, 1 failed" in capsys.readouterr().out

    code, output = launch(tmp_path).end()
    assert code == 0 and "4 runs, 3 already done" in output
    assert csvs(tmp_path) == undisturbed


@pytest.mark.slow
def test_a_killed_pool_process_is_survived(tmp_path, launch, undisturbed):
    running = launch(tmp_path)
    psutil.Process(running.training()[1]).parent().kill()
    assert running.end()[0] == 0
    assert csvs(tmp_path) == undisturbed


@pytest.mark.slow
@pytest.mark.parametrize(
    "send, number, jobs", [(os.killpg, signal.SIGINT, 2), (os.kill, signal.SIGTERM, 1)]
)
def test_a_signal_stops_everything_at_a_checkpoint(tmp_path, launch, capsys, send, number, jobs):
    running = launch(
        tmp_path, ["train.epochs=1000000", "compile=false", f"hydra.launcher.n_jobs={jobs}"]
    )
    run, _ = running.training()
    main(["status", str(running.study)])
    assert f"{run} running training, epoch" in " ".join(capsys.readouterr().out.split())
    send(running.process.pid, number)
    code, output = running.end()
    assert code == 128 + number and "Repeat the same command" in output
    assert run.status() == "interrupted"
    assert run.checkpoint()["sender-0/optimiser.state.0.step"] >= 1


@pytest.mark.slow
def test_two_launches_share_the_work(tmp_path, launch, undisturbed):
    both = [launch(tmp_path), launch(tmp_path)]
    assert [running.end()[0] for running in both] == [0, 0]
    assert csvs(tmp_path) == undisturbed
    assert [log.read_text().count("training from") for log in tmp_path.rglob("run.log")] == [1] * 4


@pytest.mark.slow
def test_an_exception_and_a_nan_fail_only_their_runs(tmp_path, launch):
    faulty = "game._target_=gamebias.games.reconstruction.Reconstruction,tests.sweep.faulty.Faulty"
    code, output = launch(
        tmp_path, ["game=reconstruction", faulty, "train.lr=0.001,1e30", "seed=0"]
    ).end()
    assert code == 1 and "3 of 4 runs failed" in output
    assert "ZeroDivisionError" in output and "diverged" in output
    assert sum("Traceback" in log.read_text() for log in tmp_path.rglob("run.log")) == 2


@pytest.mark.slow
def test_submitit_gives_the_same_bytes_through_a_warning_signal(tmp_path, launch, undisturbed):
    pytest.importorskip("submitit")
    running = launch(tmp_path, ["game=referential", *SWEEP[1:-1], "hydra/launcher=submitit_local"])
    run, pid = running.training()
    os.kill(pid, signal.SIGUSR2)  # Slurm's warning that time is nearly up
    assert running.end()[0] == 0
    assert csvs(tmp_path) == {k: v for k, v in undisturbed.items() if "default/referential" in k}
    assert "interrupted after epoch" in (run.path / "run.log").read_text()
    assert [path.name for path in running.study.iterdir()] == [run.path.parent.name]
