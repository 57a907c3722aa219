"""What a launch does with Hydra's launcher, and what it says meanwhile."""

import io
import json
import os
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from gamebias import train
from gamebias.cli import main
from gamebias.errors import GamebiasError
from gamebias.sweep.composing.compose import composer
from gamebias.sweep.launching import execute, supervisor, worker
from gamebias.sweep.launching.launcher import Launcher
from gamebias.sweep.launching.plan import plan, register
from gamebias.sweep.launching.progress import Display
from gamebias.sweep.launching.slurm import Queue
from gamebias.sweep.launching.summary import run_labels
from tests.studies import configs_of, tiny, tiny_config

ROOT = Path(__file__).parents[2]
# A real worker, whose training is replaced so that it need not import torch.
LIGHT_WORKER = """
import runpy, sys, time, types
from pathlib import Path
from gamebias.config import RunConfig
from tests.sweep import observers

def until_asked(config, wait, should_stop, slot):
    print("begun")
    while not should_stop():
        time.sleep(0.01)
    print("checkpoint")

RunConfig.from_dict = lambda data: types.SimpleNamespace(**data)
sys.modules["gamebias.runner.run"] = types.SimpleNamespace(complete_run={})
runpy.run_module("gamebias.sweep.launching.worker", run_name="__main__")
"""


@pytest.fixture
def light_worker(tmp_path, monkeypatch):
    def install(training):
        (tmp_path / "light_worker.py").write_text(LIGHT_WORKER.format(training))
        monkeypatch.syspath_prepend(ROOT)
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setattr(supervisor, "MODULE", "light_worker")
        monkeypatch.setattr(execute, "MODULE", "light_worker")
        monkeypatch.setattr(execute, "ROUNDS", 1)
        monkeypatch.chdir(tmp_path)

    return install


def test_jobs_get_their_own_config_variables_and_logging(
    tmp_path, light_worker, monkeypatch, capsys
):
    light_worker("observers.report_surroundings")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")  # as a pipe has on Windows
    batches, launch = [], Launcher.launch
    monkeypatch.setattr(
        Launcher, "launch", lambda *given: batches.append(len(given[1])) or launch(*given)
    )
    words = ["-m", "seed=0,1", "train.lr=0.5", "condition=mine", "hydra.launcher.n_jobs=1"]
    words += ["+hydra.callbacks.diary={_target_:tests.sweep.observers.Diary,path:diary}"]
    words += ["+hydra.job.env_set.MARK=job${hydra.job.num}", "hydra.verbose=mine"]
    words += ["hydra.sweeper.max_batch_size=1", "--no-report"]
    assert main(["launch", *tiny("outputs", *words)]) == 1

    assert batches == [1, 1]
    diary = [json.loads(line) for line in Path("diary").read_text().splitlines()]
    jobs = [[0, 0.5, "COMPLETED", "seed-0"], [1, 0.5, "FAILED", "seed-1"]]
    assert diary == [["start"], *jobs, ["end"]]
    for seed in (0, 1):
        [log] = [p.read_text("utf-8") for p in tmp_path.glob(f"outputs/*/*/seed-{seed}/run.log")]
        assert f"1−MSE, variable: job{seed}" in log and "a detail" in log
        # On Windows, a thread that waits on standard input hangs the import of native libraries.
        assert "threads: ['watch']" in log and "input: ''" in log
    assert "error: mine, seed 1 (referential-" in capsys.readouterr().err
    assert not Path("multirun").exists()


def test_a_stop_leaves_time_for_a_checkpoint_where_terminate_kills_at_once(
    tmp_path, light_worker, monkeypatch
):
    light_worker("until_asked")
    monkeypatch.setattr(psutil.Process, "terminate", psutil.Process.kill)  # as on Windows
    monkeypatch.setattr(execute, "GRACE_SECONDS", 60)  # only against a hang

    def logged():
        return "".join(path.read_text() for path in tmp_path.rglob("run.log"))

    def interrupt(_):
        if "begun" in logged():
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Display, "update", interrupt)
    assert main(["launch", *tiny("outputs")]) == 128 + signal.SIGINT
    assert "checkpoint" in logged()


def test_a_dead_workers_pipe_and_status_are_understood_on_windows(tmp_path, monkeypatch):
    def write(_):
        raise OSError(22, "Invalid argument")

    def cause(status):
        pipes = {"stdin": SimpleNamespace(write=write), "stdout": SimpleNamespace(readline=str)}
        dead = supervisor._Worker(SimpleNamespace(**pipes, wait=lambda: status), {}, io.BytesIO())
        monkeypatch.setattr(supervisor.Supervisor, "_start", lambda *_: dead)
        monkeypatch.setattr(supervisor, "_workers", {})
        return supervisor.Supervisor(tmp_path, [], tmp_path, None)._attempt("{}", {})[0][0]

    assert cause(0xC0000005) == "The worker crashed with status 0xC0000005."
    assert cause(0xC000013A) is None  # Ctrl-C
    (tmp_path / worker.STOP).touch()
    assert cause(1) is None


def test_the_plan_says_what_each_condition_still_needs(tmp_path, capsys):
    train(tiny_config(tmp_path, "seed=1", "train.epochs=1", "transfer.epochs=0"))
    words = ["-m", "agent=lstm,gru", "seed=0,1,2,3", "train.epochs=1", "--dry-run"]
    assert main(["launch", *tiny(tmp_path, *words, "transfer.games=[reconstruction]")]) == 0
    transfer = "transfer to reconstruction (7 epochs)"
    assert capsys.readouterr().out.splitlines()[1:] == [
        "referential agent=lstm",
        f"  seeds 0, 2-3: train to epoch 1, then {transfer}",
        f"  seed 1: {transfer}",
        "referential agent=gru",
        f"  seeds 0-3: train to epoch 1, then {transfer}",
        "They would run on this machine.",
    ]
    next(tmp_path.rglob("run.json")).write_text("{")
    assert main(["launch", *tiny(tmp_path, "seed=1", "train.epochs=1", "--dry-run")]) == 0
    assert "seed 1: damaged; to restore it" in capsys.readouterr().out


def test_the_display_shows_a_loss_but_not_a_dead_workers(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("gamebias.sweep.launching.progress.LINE_SECONDS", -1)
    jobs = plan([tiny_config(tmp_path, "condition=mine")])
    register(jobs)
    progress = {"stage": "training", "key": None, "epoch": 3, "epochs": 12, "loss": 9.0}
    monkeypatch.setattr(type(jobs[0].run), "progress", lambda _: dict(progress))
    display = Display(jobs, run_labels(jobs))
    for loss in (9.0, None, 0.25):
        progress["loss"] = loss
        display.update()
    *silent, last = capsys.readouterr().err.splitlines()
    assert len(silent) == 2 and "loss" not in "".join(silent)
    assert last.endswith("loss 0.25 (mine, seed 0, training)")


def test_a_launch_that_waits_for_another_says_so(tmp_path, monkeypatch, capsys):
    words = tiny(tmp_path, "condition=mine")
    [job] = plan(configs_of(*words))
    register([job])
    monkeypatch.setattr(Launcher, "launch", lambda *_: {})
    with job.run.lock(wait=False):
        main(["launch", *words, "--no-report"])
    said = capsys.readouterr().err
    assert "Waiting for another launch, which is working on mine, seed 0." in said


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """Slurm's commands, as scripts that write down their arguments and run nothing."""
    pytest.importorskip("submitit")
    if sys.platform == "win32":
        pytest.skip("Slurm does not run on Windows")
    bodies = {
        "sbatch": 'cat "$1" > script; echo x >> count; echo job $((40 + $(wc -l < count)))',
        "scancel": 'echo "$@" > cancelled',
        "srun": "",
    }
    (tmp_path / "bin").mkdir()
    for name, body in bodies.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("submitit.SlurmJob.results", lambda _: 1 / 0)

    def submit(name, *words):
        """Queue two runs, and give the launch's `Queue`."""
        words = tiny("outputs", "hydra/launcher=slurm", "seed=0,1", *words)
        with composer(words) as composed:
            jobs = plan(composed.configs(multirun=True), local=False)
            launcher, scratch = Launcher(composed), tmp_path / f".launch-{name}"
            launcher.config.hydra.sweep.dir = str(scratch)
            queue = Queue(launcher.settings.submitit_folder, scratch)
            with pytest.raises(ZeroDivisionError):
                launcher.launch(
                    [[job] for job in jobs],
                    0,
                    supervisor.Supervisor(scratch, [], tmp_path, None),
                    True,
                )
        return queue

    return submit


def test_cancelling_finds_its_own_jobs_in_a_shared_folder_and_no_others(cluster):
    ours = cluster("ours", "hydra.launcher.submitit_folder=logs/%j")
    cluster("theirs", "hydra.launcher.submitit_folder=logs/%j")
    assert ours.jobs() == ["41_0", "41_1"]
    ours.cancel()
    assert Path("cancelled").read_text() == "41\n"


def test_the_default_memory_gives_way_to_the_users(cluster):
    def memory(*words):
        assert cluster(len(words), *words).jobs()
        return [line for line in Path("script").read_text().splitlines() if "--mem" in line]

    assert memory() == ["#SBATCH --mem=4GB"]
    assert memory("hydra.launcher.mem_per_cpu=2G") == ["#SBATCH --mem-per-cpu=2G"]
    with pytest.raises(GamebiasError, match="mem_gb and mem_per_gpu"):
        memory("hydra.launcher.mem_per_gpu=2G", "hydra.launcher.mem_gb=4")
