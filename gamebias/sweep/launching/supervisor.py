"""What Hydra's launcher calls for each job.

The training is left to a worker process, which lasts from job to job. If that is killed, say for
lack of memory, the supervisor lives to record it, and the launcher's other jobs are not disturbed.
"""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO

import psutil
from filelock import Timeout
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from gamebias.errors import GamebiasError
from gamebias.store import Run
from gamebias.sweep.composing.overrides import plain
from gamebias.sweep.launching.worker import MODULE, STOP, WATCH_SECONDS, has_ended

WINDOWS_CTRL_C = 0xC000013A  # the exit status of a process that Ctrl-C ended
WINDOWS_CRASH = 0xC0000000  # Statuses from here up are the system's, and are known in hexadecimal.
# The first line after a traceback's indented ones, or Python's own word on a module that it lacks.
_EXCEPTION = re.compile(
    r"(?:^  File .*\n(?: .*\n)*|: (?=Error while finding|No module named))(.+)", re.M
)


@dataclass
class _Worker:
    process: "subprocess.Popen[str]"
    variables: dict[str, str]  # from hydra.job.env_set
    early_errors: IO[bytes]  # its standard error, until it takes a job and writes to that run's log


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
        runs = [Run(Path(path)) for path in order["runs"]]  # one, or the seeds of a stack
        while not (self.scratch / STOP).exists():
            causes, details = self._attempt(json.dumps(order), dict(hydra.job.env_set), len(runs))
            failures = {run: cause for run, cause in zip(runs, causes, strict=True) if cause}
            for run, cause in failures.items():
                with suppress(Timeout, GamebiasError), run.lock(wait=False):
                    if run.record().status not in ("failed", "done"):
                        run.fail(cause, details)
            # On a cluster, a worker that was warned to stop has saved a checkpoint. Carry on until
            # the job is ended, for a job that returned would not be queued again.
            if self.launcher or all(run in failures or run.status() == "done" for run in runs):
                if failures:
                    raise GamebiasError(next(iter(failures.values())))
                break
        return str(runs[0].path)

    def dismiss(self) -> None:
        """End this process's worker, if it has one."""
        if worker := _workers.pop(self.scratch, None):
            worker.process.communicate()
            worker.early_errors.close()

    def _attempt(
        self, line: str, variables: dict[str, str], runs: int = 1
    ) -> tuple[list[str | None], str]:
        """The cause of each run's failure, and what the worker printed before it had a log."""
        known = _workers.get(self.scratch)
        # Libraries read their variables once, so other values need another process.
        if known is None or known.process.poll() is not None or known.variables != variables:
            self.dismiss()
            known = _workers[self.scratch] = self._start(variables)
        worker = known.process
        assert worker.stdin and worker.stdout
        with suppress(OSError):  # The pipe to a dead process gives EPIPE, or on Windows EINVAL.
            print(line, file=worker.stdin, flush=True)
        if answer := worker.stdout.readline():
            return json.loads(answer), ""
        code = worker.wait()
        if (self.scratch / STOP).exists():
            return [None] * runs, ""
        known.early_errors.seek(0)
        printed = known.early_errors.read().decode(errors="replace")
        return [cause_of_exit(code, printed)] * runs, printed

    def _start(self, variables: dict[str, str]) -> _Worker:
        own_path = [variables["PYTHONPATH"]] if "PYTHONPATH" in variables else []
        ours = {
            "OPENBLAS_NUM_THREADS": "1",  # NumPy's threads would fight the other runs for cores.
            "PYTHONIOENCODING": "utf-8:backslashreplace",  # as run.log is, whatever the locale
        }
        path = {"PYTHONPATH": os.pathsep.join([*own_path, *self.python_path])}
        early_errors = tempfile.TemporaryFile()  # noqa: SIM115  (`dismiss` closes it)
        process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", MODULE, str(self.scratch), str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=early_errors,
            encoding="utf-8",
            cwd=self.folder,
            env=os.environ | ours | variables | path,
        )
        return _Worker(process, variables, early_errors)


def cause_of_exit(code: int, printed: str = "") -> str | None:
    """Why a worker ended without an answer, or None if it was asked to."""
    if code in (0, -signal.SIGINT, -signal.SIGTERM, WINDOWS_CTRL_C):
        return None
    if code >= WINDOWS_CRASH:
        return f"The worker crashed with status 0x{code:X}."
    if code > 0 and (errors := _EXCEPTION.findall(printed)):
        return f"The worker could not start. {errors[-1].strip()}"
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
