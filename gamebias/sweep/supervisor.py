"""What Hydra's launcher calls for each job.

The training is left to a worker process, which lasts from job to job. If that is killed, say for
lack of memory, the supervisor lives to record it, and the launcher's other jobs are not disturbed.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil
from filelock import Timeout
from omegaconf import DictConfig

from gamebias.errors import GamebiasError
from gamebias.runs import Run

_workers: dict[Path, "subprocess.Popen[str]"] = {}  # this process's worker, by launch


@dataclass(frozen=True)
class Supervisor:
    scratch: Path
    python_path: list[str]
    folder: Path  # where relative paths start
    launcher: int | None  # the process to end with; None on a cluster, where jobs outlive it

    def __call__(self, config: DictConfig) -> str | None:
        """The cause, if the run failed."""
        if self.launcher not in (None, os.getpid()):
            _end_with(self.launcher)
        line = (self.scratch / f"job-{config.job}.json").read_text()
        run = Run(self.folder / json.loads(line)["run"])
        while not (self.scratch / "stop").exists():
            if cause := self._attempt(line):
                with suppress(Timeout, GamebiasError), run.lock(wait=False):
                    if run.record().status != "failed":
                        run.fail(cause)
                return cause
            # On a cluster, a worker that was warned to stop has saved a checkpoint. Carry on until
            # the job is ended, for a job that returned would not be queued again.
            if self.launcher or run.status() == "done":
                break
        return None

    def dismiss(self) -> None:
        """End this process's worker, if it has one."""
        if worker := _workers.pop(self.scratch, None):
            worker.communicate()

    def _attempt(self, line: str) -> str | None:
        worker = _workers.get(self.scratch)
        if worker is None or worker.poll() is not None:
            worker = _workers[self.scratch] = self._start()
        assert worker.stdin and worker.stdout
        with suppress(BrokenPipeError):
            print(line, file=worker.stdin, flush=True)
        if answer := worker.stdout.readline():
            return json.loads(answer)
        code = worker.wait()
        if code in (0, -signal.SIGINT, -signal.SIGTERM) or (self.scratch / "stop").exists():
            return None
        if code > 0:
            return f"The worker exited with status {code}."
        hint = ", as happens when memory runs out" if code == -9 else ""
        return f"The worker was killed by {signal.Signals(-code).name}{hint}."

    def _start(self) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", "gamebias.sweep.worker", str(self.scratch)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            cwd=self.folder,
            # NumPy's own threads would fight the other runs for the cores.
            env=os.environ
            | {"PYTHONPATH": os.pathsep.join(self.python_path), "OPENBLAS_NUM_THREADS": "1"},
        )


@cache
def _end_with(launcher: int) -> None:
    """Leave Ctrl-C to the launching process, and exit when it does, even by SIGKILL."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(launcher)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                with suppress(psutil.TimeoutExpired):
                    process.wait(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
