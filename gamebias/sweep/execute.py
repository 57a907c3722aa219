"""Hand the unfinished jobs to a Hydra launcher, watch them, and stop them cleanly."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from joblib import effective_n_jobs
from omegaconf import DictConfig

from gamebias.errors import GamebiasError, describe
from gamebias.files import write_text
from gamebias.sweep.compose import Composer
from gamebias.sweep.plan import Job
from gamebias.sweep.progress import Display
from gamebias.sweep.supervisor import Supervisor
from gamebias.sweep.worker import GRACE_SECONDS

ROUNDS = 4  # launches of what is unfinished: runs that another launch held, or whose pool broke
POLL_SECONDS = 0.5


@dataclass
class Outcome:
    failures: dict[Job, str] = field(default_factory=dict)
    stopped_by: int | None = None  # a signal


def check_launcher(hydra: DictConfig) -> None:
    launcher = hydra.hydra.launcher
    if launcher.get("n_jobs") == 0:
        raise GamebiasError("hydra.launcher.n_jobs=0 would run nothing. Use -1 for every core.")
    if "Slurm" in launcher._target_ and not shutil.which("sbatch"):
        raise GamebiasError("hydra/launcher=slurm needs sbatch. Launch from a login node.")


def is_local(hydra: DictConfig) -> bool:
    return "submitit" not in hydra.hydra.launcher._target_


def execute(jobs: Sequence[Job], composer: Composer, hydra: DictConfig) -> Outcome:
    outcome, bystanders = Outcome(), psutil.Process().children(recursive=True)
    with _scratch(jobs[0].config.study_dir, is_local(hydra), outcome) as scratch:
        launch = _Launch(composer, hydra, scratch, outcome)
        thread = threading.Thread(target=launch.complete, args=[jobs], daemon=True)
        with _catching_signals(outcome), Display(jobs) as display:
            thread.start()
            while thread.is_alive() and outcome.stopped_by is None:
                thread.join(POLL_SECONDS)
                display.update()
            if outcome.stopped_by is not None:
                launch.stop(bystanders)
    return outcome


class _Launch:
    def __init__(
        self, composer: Composer, hydra: DictConfig, scratch: Path, outcome: Outcome
    ) -> None:
        self.composer, self.hydra, self.scratch, self.outcome = composer, hydra, scratch, outcome
        self.local, self.slurm = is_local(hydra), "Slurm" in hydra.hydra.launcher._target_
        path = [str(Path(entry).resolve()) for entry in sys.path]
        self.supervisor = Supervisor(scratch, path, Path.cwd(), os.getpid() if self.local else None)
        hydra.hydra.sweep.dir = str(scratch)

    def complete(self, jobs: Sequence[Job]) -> None:
        failures, trouble = self.outcome.failures, "It was interrupted."
        for attempt in range(ROUNDS if self.local else 1):
            try:
                causes = self._launch(jobs, wait=attempt > 0 or not self.local)
                failures |= {job: cause for job, cause in zip(jobs, causes, strict=True) if cause}
            except Exception as error:
                trouble = f"The launcher failed. {describe(error)}"
                self._await_cluster()
            if self.outcome.stopped_by is not None:
                return
            jobs = [job for job in jobs if job not in failures and self._needs_more(job)]
            if not jobs:
                break
        failures |= dict.fromkeys(jobs, trouble)
        self.supervisor.dismiss()

    def stop(self, bystanders: Sequence[psutil.Process]) -> None:
        with suppress(OSError):
            (self.scratch / "stop").touch()
        if queued := self._slurm_jobs():
            subprocess.run(["scancel", *queued], check=False, capture_output=True)
        ours = [p for p in psutil.Process().children(recursive=True) if p not in bystanders]
        # Python's resource trackers ignore the signal, and tidy up once we have gone.
        ours = [p for p in ours if "resource_tracker" not in _command_of(p)]
        for end in (psutil.Process.terminate, psutil.Process.kill):
            for process in ours:
                with suppress(psutil.NoSuchProcess):
                    end(process)
            ours = psutil.wait_procs(ours, timeout=GRACE_SECONDS)[1]

    def _launch(self, jobs: Sequence[Job], wait: bool) -> list[str | None]:
        for index, job in enumerate(jobs):
            order = {"config": job.config.to_dict(), "run": str(job.run.path), "wait": wait}
            write_text(self.scratch / f"job-{index}.json", json.dumps(order), durable=False)
        settings = self.hydra.hydra.launcher
        if "n_jobs" in settings:
            threads = max(job.config.threads for job in jobs) if settings.n_jobs < 0 else 1
            settings.n_jobs = max(min(effective_n_jobs(settings.n_jobs) // threads, len(jobs)), 1)
        context = HydraContext(self.composer.loader, Callbacks(self.hydra))
        launcher = Plugins.instance().instantiate_launcher(context, self.supervisor, self.hydra)
        overrides = [[*self.composer.frame(), f"+job={index}"] for index in range(len(jobs))]
        return [result.return_value for result in launcher.launch(overrides, 0)]

    def _needs_more(self, job: Job) -> bool:
        try:
            if not job.missing():
                return False
            if (record := job.run.record()).status != "failed":
                return True
            self.outcome.failures[job] = record.error or "It failed."
        except GamebiasError as error:
            self.outcome.failures[job] = str(error)
        return False

    def _slurm_jobs(self) -> list[str]:
        """submitit makes a folder for each job, named by its id."""
        folders = (self.scratch / ".submitit").glob("[0-9]*") if self.slurm else ()
        return [folder.name for folder in folders]

    def _await_cluster(self) -> None:
        """The launcher gives up at the first job that Slurm kills, while the others go on."""
        for name in self._slurm_jobs():
            if "_" in name:
                import submitit

                submitit.SlurmJob(self.scratch / ".submitit/%j", name).wait()


def _command_of(process: psutil.Process) -> str:
    with suppress(psutil.Error):
        return " ".join(process.cmdline())
    return ""


@contextmanager
def _scratch(study: Path, local: bool, outcome: Outcome) -> Iterator[Path]:
    """Hydra's folders. A cluster needs them where its nodes can see them, and keeps its logs there
    if a run does not finish."""
    try:
        folder = Path(tempfile.mkdtemp(prefix=".launch-", dir=None if local else study.resolve()))
    except OSError as error:
        raise GamebiasError(f"Could not make a scratch folder: {error}.") from error
    try:
        yield folder
    finally:
        if local or not (outcome.failures or outcome.stopped_by):
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _catching_signals(outcome: Outcome) -> Iterator[None]:
    def note(number: int, _: object) -> None:
        outcome.stopped_by = number

    before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
