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
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil
from filelock import Timeout
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from gamebias.errors import GamebiasError
from gamebias.store import Run
from gamebias.sweep.overrides import plain
from gamebias.sweep.worker import MODULE, STOP, WATCH_SECONDS, has_ended

WINDOWS_CTRL_C = 0xC000013A  # the exit status of a process that Ctrl-C ended
WINDOWS_CRASH = 0xC0000000  # Statuses from here up are the system's, and are known in hexadecimal.


@dataclass
class _Worker:
    process: "subprocess.Popen[str]"
    variables: dict[str, str]  # from hydra.job.env_set


_workers: dict[Path, _Worker] = {}  # this process's worker, by launch


def order_path(scratch: Path, number: int) -> Path:
    return scratch / f"job-{number}.json"


@dataclass(frozen=True)
class Supervisor:
    scratch: Path
    python_path: list[str]
    folder: Path  # where relative paths start
    launcher: int | None  # the process to end with; None on a cluster, where jobs outlive it

    def __call__(self, config: DictConfig) -> str:
        """Returns the run's folder, or raises the cause of its failure, for Hydra's callbacks."""
        if self.launcher not in (None, os.getpid()):
            _end_with(self.launcher)
        hydra = HydraConfig.get()
        order = json.loads(order_path(self.scratch, hydra.job.num).read_bytes())
        verbose = plain(hydra.verbose, True) if OmegaConf.is_list(hydra.verbose) else hydra.verbose
        order |= {"logging": plain(hydra.job_logging, resolve=True), "verbose": verbose}
        run = Run(Path(order["run"]))
        while not (self.scratch / STOP).exists():
            if cause := self._attempt(json.dumps(order), dict(hydra.job.env_set)):
                with suppress(Timeout, GamebiasError), run.lock(wait=False):
                    if run.record().status != "failed":
                        run.fail(cause)
                raise GamebiasError(cause)
            # On a cluster, a worker that was warned to stop has saved a checkpoint. Carry on until
            # the job is ended, for a job that returned would not be queued again.
            if self.launcher or run.status() == "done":
                break
        return str(run.path)

    def dismiss(self) -> None:
        """End this process's worker, if it has one."""
        if worker := _workers.pop(self.scratch, None):
            worker.process.communicate()

    def _attempt(self, line: str, variables: dict[str, str]) -> str | None:
        known = _workers.get(self.scratch)
        # Libraries read their variables once, so other values need another process.
        if known is None or known.process.poll() is not None or known.variables != variables:
            self.dismiss()
            known = _workers[self.scratch] = _Worker(self._start(variables), variables)
        worker = known.process
        assert worker.stdin and worker.stdout
        with suppress(OSError):  # The pipe to a dead process gives EPIPE, or on Windows EINVAL.
            print(line, file=worker.stdin, flush=True)
        if answer := worker.stdout.readline():
            return json.loads(answer)
        code = worker.wait()
        return None if (self.scratch / STOP).exists() else cause_of_exit(code)

    def _start(self, variables: dict[str, str]) -> "subprocess.Popen[str]":
        own_path = [variables["PYTHONPATH"]] if "PYTHONPATH" in variables else []
        ours = {
            "OPENBLAS_NUM_THREADS": "1",  # NumPy's threads would fight the other runs for cores.
            "PYTHONIOENCODING": "utf-8:backslashreplace",  # as run.log is, whatever the locale
        }
        path = {"PYTHONPATH": os.pathsep.join([*own_path, *self.python_path])}
        return subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", MODULE, str(self.scratch), str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
            cwd=self.folder,
            env=os.environ | ours | variables | path,
        )


def cause_of_exit(code: int) -> str | None:
    """Why a worker ended without an answer, or None if it was asked to."""
    if code in (0, -signal.SIGINT, -signal.SIGTERM, WINDOWS_CTRL_C):
        return None
    if code >= WINDOWS_CRASH:
        return f"The worker crashed with status 0x{code:X}."
    if code > 0:
        return f"The worker exited with status {code}."
    names = {number.value: number.name for number in signal.Signals}
    hint = ", as happens when memory runs out" if code == -9 else ""
    return f"The worker was killed by {names.get(-code, f'signal {-code}')}{hint}."


@cache
def _end_with(launcher: int) -> None:
    """Leave Ctrl-C to the launching process, and exit when it does, even by SIGKILL."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(launcher)
            while not has_ended(process):
                time.sleep(WATCH_SECONDS)
        os._exit(1)

    for name in ("SIGINT", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
