"""The process that trains. It takes one job a line on standard input, and answers each in a line.

It ends when its supervisor does, or when the launch asks through a file. That input is read only
between jobs: on Windows, a library that is loaded while a thread waits on it can hang.
"""

import faulthandler
import json
import logging
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock, Timeout

from gamebias.config import RunConfig
from gamebias.errors import GamebiasWarning, describe

MODULE = "gamebias.sweep.launching.worker"
STOP = "stop"  # the file in the scratch folder by which a launch ends its workers
GRACE_SECONDS = 3.0  # to finish the batch and save a checkpoint
WATCH_SECONDS = 0.25


def grace_for(runs: int) -> float:
    """The runs of a stack save their checkpoints one after another."""
    return GRACE_SECONDS + 0.5 * (runs - 1)


def main(scratch: Path, supervisor: int) -> None:
    # The pipes get descriptors of their own, out of reach of a user's input() and print().
    orders = os.fdopen(os.dup(sys.stdin.fileno()), encoding="utf-8")
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1, encoding="utf-8")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    stopping, working = threading.Event(), threading.Lock()
    runs = 1  # of the present job

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(supervisor)
            while not has_ended(parent) and not os.path.exists(scratch / STOP):
                time.sleep(WATCH_SECONDS)
        stopping.set()
        os._exit(0 if working.acquire(timeout=grace_for(runs)) else 1)

    # Slurm warns every process of a job with SIGUSR1 or SIGUSR2 before its time runs out.
    for name in ("SIGINT", "SIGTERM", "SIGBREAK", "SIGUSR1", "SIGUSR2"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: stopping.set())
    threading.Thread(target=watch, daemon=True).start()
    warnings.simplefilter("ignore", GamebiasWarning)  # the plan has shown them
    faulthandler.enable()
    slot, _held = _free_slot(scratch)
    while (line := orders.readline()) and not stopping.is_set():
        order = json.loads(line)
        runs = len(order["runs"])
        with working:
            answers.write(json.dumps(_work(order, slot, stopping)) + "\n")
    os._exit(0)


def has_ended(process: psutil.Process) -> bool:
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _work(order: dict[str, Any], slot: int, stopping: threading.Event) -> list[str | None]:
    """The cause of each run's failure, if it failed. All output goes to the first run's log."""
    errors: Sequence[BaseException | None]
    try:
        with (Path(order["runs"][0]) / "run.log").open("ab") as log:
            for stream in (sys.stdout, sys.stderr):
                os.dup2(log.fileno(), stream.fileno())
        _configure_logging(order["logging"], order["verbose"])
        configs = [RunConfig.from_dict(config) for config in order["configs"]]
        errors = _complete(configs, order["wait"], stopping.is_set, slot)
    except (Exception, KeyboardInterrupt) as error:
        errors = [error] * len(order["runs"])
    return [
        describe(error) if isinstance(error, Exception) and not isinstance(error, Timeout) else None
        for error in errors
    ]


def _complete(
    configs: list[RunConfig], wait: bool, should_stop: Callable[[], bool], slot: int
) -> Sequence[BaseException | None]:
    # torch loads only now, so that a failure to import it is in a run's log.
    if len(configs) > 1:
        from gamebias.runner.stacks import complete_stack

        return complete_stack(configs, wait, should_stop, slot)
    from gamebias.runner.run import complete_run

    complete_run(configs[0], wait, should_stop, slot)
    return [None]


def _configure_logging(settings: dict[str, Any], verbose: bool | str | list[str]) -> None:
    """Obey hydra.job_logging and hydra.verbose here, where the user's code runs."""
    if not settings.get("root") and not verbose:
        return
    from hydra.core.utils import configure_log
    from omegaconf import OmegaConf

    if not settings.get("root"):
        logging.basicConfig(format="[%(name)s][%(levelname)s] %(message)s")
    loggers: Any = OmegaConf.create(verbose) if isinstance(verbose, list) else verbose
    configure_log(OmegaConf.create(settings), loggers)


def _free_slot(scratch: Path) -> tuple[int, Any]:
    """The lowest number that no other worker of this launch holds."""
    for slot in count():
        try:
            return slot, FileLock(scratch / f"slot-{slot}.lock").acquire(blocking=False)
        except Timeout:
            continue
    raise AssertionError


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
