"""Hand the unfinished jobs to a Hydra launcher, watch them, and stop them cleanly."""

import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from filelock import Timeout

from gamebias.errors import GamebiasError, describe
from gamebias.sweep.launching.launcher import Launcher
from gamebias.sweep.launching.plan import Job
from gamebias.sweep.launching.progress import Display
from gamebias.sweep.launching.slurm import Queue
from gamebias.sweep.launching.stacks import stacks_of
from gamebias.sweep.launching.supervisor import Supervisor
from gamebias.sweep.launching.worker import GRACE_SECONDS, MODULE, STOP, grace_for, has_ended

ROUNDS = 4  # launches of what is unfinished: runs that another launch held, or whose pool broke
POLL_SECONDS = 0.5


@dataclass
class Ending:
    failures: dict[Job, str] = field(default_factory=dict)
    stopped_by: int | None = None  # a signal


def execute(jobs: Sequence[Job], launcher: Launcher, labels: Mapping[Job, str]) -> Ending:
    """`labels` has what to call each job."""
    ending = Ending()
    with _scratch(jobs[0].config.study_dir, launcher.is_local, ending) as scratch:
        display = Display(jobs, labels)
        launch = _Launch(launcher, scratch, ending, display)
        thread = threading.Thread(target=launch.complete, args=[jobs], daemon=True)
        with _catching_signals(ending), display:
            thread.start()
            while thread.is_alive() and ending.stopped_by is None:
                thread.join(POLL_SECONDS)
                display.update()
            if ending.stopped_by is not None:
                launch.stop()
                thread.join(GRACE_SECONDS)  # joblib tidies up twice if we exit while it does
            elif launcher.is_local:
                launch.end_workers()
    return ending


class _Launch:
    def __init__(self, launcher: Launcher, scratch: Path, ending: Ending, display: Display) -> None:
        self.launcher, self.scratch = launcher, scratch
        self.ending, self.display = ending, display
        self.largest_stack = 1
        self.bystanders = psutil.Process().children(recursive=True)
        path = [str(Path(entry).resolve()) for entry in sys.path]
        parent = os.getpid() if launcher.is_local else None
        self.supervisor = Supervisor(scratch, path, Path.cwd(), parent)
        launcher.config.hydra.sweep.dir = str(scratch)
        self.queue = (
            Queue(launcher.settings.submitit_folder, scratch) if launcher.is_slurm else None
        )

    def complete(self, jobs: Sequence[Job]) -> None:
        failures, trouble = self.ending.failures, None
        local = self.launcher.is_local
        for attempt in range(ROUNDS if local else 1):
            wait = attempt > 0 or not local
            if wait and not trouble and (held := [job for job in jobs if _is_held(job)]):
                self.display.say_waiting(held)
            stacks = stacks_of(jobs, local)
            self.largest_stack = max(map(len, stacks))
            size = self.launcher.batch_size or len(stacks)
            for first in range(0, len(stacks), size):
                try:
                    batch = stacks[first : first + size]
                    failures |= self.launcher.launch(batch, first, self.supervisor, wait)
                except Exception as error:
                    trouble = f"The launcher failed. {describe(error)}"
                    if self.queue:
                        self.queue.wait()
                if self.ending.stopped_by is not None:
                    return
            jobs = [job for job in jobs if job not in failures and self._needs_more(job)]
            if not jobs:
                break
        failures |= dict.fromkeys(jobs, trouble or "It was interrupted.")
        self.supervisor.dismiss()

    def end_workers(self) -> None:
        """Ask through a file, since on Windows `terminate` leaves no time for a checkpoint."""
        with suppress(OSError):
            (self.scratch / STOP).touch()
        workers = [process for process in self._ours() if MODULE in _command_of(process)]
        _wait_until(lambda: all(map(has_ended, workers)), grace_for(self.largest_stack))

    def stop(self) -> None:
        ours = self._ours()
        self.end_workers()
        if self.queue:
            self.queue.cancel()
        # Python's resource trackers ignore the signal, and tidy up once we have gone.
        ours = [p for p in {*ours, *self._ours()} if "resource_tracker" not in _command_of(p)]
        for end in (psutil.Process.terminate, psutil.Process.kill):
            for process in ours:
                with suppress(psutil.NoSuchProcess):
                    end(process)
            _wait_until(lambda: all(map(has_ended, ours)), GRACE_SECONDS)

    def _ours(self) -> list[psutil.Process]:
        return [p for p in psutil.Process().children(recursive=True) if p not in self.bystanders]

    def _needs_more(self, job: Job) -> bool:
        try:
            if not job.missing():
                return False
            if (record := job.run.record()).status != "failed":
                return True
            self.ending.failures[job] = record.error or "It failed."
        except GamebiasError as error:
            self.ending.failures[job] = str(error)
        return False


def _is_held(job: Job) -> bool:
    try:
        with suppress(GamebiasError), job.run.lock(wait=False):
            pass
    except Timeout:
        return True
    return False


def _wait_until(condition: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)


def _command_of(process: psutil.Process) -> str:
    with suppress(psutil.Error):
        return " ".join(process.cmdline())
    return ""


@contextmanager
def _scratch(study: Path, local: bool, ending: Ending) -> Iterator[Path]:
    """Hydra's folders. A cluster needs them where its nodes can see them, and keeps its logs there
    if a run does not finish."""
    try:
        folder = Path(tempfile.mkdtemp(prefix=".launch-", dir=None if local else study.resolve()))
    except OSError as error:
        raise GamebiasError(f"Could not make a scratch folder: {error}.") from error
    try:
        yield folder
    finally:
        if local or not (ending.failures or ending.stopped_by):
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _catching_signals(ending: Ending) -> Iterator[None]:
    def note(number: int, _: object) -> None:
        ending.stopped_by = number

    names = ("SIGINT", "SIGTERM", "SIGBREAK")  # The last is Ctrl-Break, on Windows.
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    if threading.current_thread() is not threading.main_thread():  # Only that one gets signals.
        numbers = []
    before = {number: signal.signal(number, note) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
