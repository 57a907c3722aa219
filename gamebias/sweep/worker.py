"""The process that trains. It takes one job a line on standard input, and answers each in a line.

It ends when that input closes, so it cannot outlive its supervisor.
"""

import faulthandler
import json
import os
import queue
import signal
import sys
import threading
import time
import warnings
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gamebias.config import RunConfig
from gamebias.errors import GamebiasWarning, describe

GRACE_SECONDS = 3.0  # to finish the batch and save a checkpoint


def main(scratch: Path) -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    stopping = threading.Event()
    lines: queue.SimpleQueue[str] = queue.SimpleQueue()

    def listen() -> None:
        for line in sys.stdin:
            lines.put(line)
        stopping.set()
        lines.put("")
        time.sleep(GRACE_SECONDS)
        os._exit(1)

    # Slurm warns every process of a job with SIGUSR1 or SIGUSR2 before its time runs out.
    for name in ("SIGINT", "SIGTERM", "SIGUSR1", "SIGUSR2"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: stopping.set())
    threading.Thread(target=listen, daemon=True).start()
    warnings.simplefilter("ignore", GamebiasWarning)  # the plan has shown them
    faulthandler.enable()
    slot, _held = _free_slot(scratch)
    while (line := lines.get()) and not stopping.is_set():
        answers.write(json.dumps(_work(json.loads(line), slot, stopping)) + "\n")
    os._exit(0)


def _work(job: dict[str, Any], slot: int, stopping: threading.Event) -> str | None:
    """The cause, if the run failed. All output goes to the run's log."""
    try:
        with (Path(job["run"]) / "run.log").open("ab") as log:
            for stream in (sys.stdout, sys.stderr):
                os.dup2(log.fileno(), stream.fileno())
        from gamebias.training.run import complete_run

        config = RunConfig.from_dict(job["config"])
        complete_run(config, job["wait"], stopping.is_set, slot)
    except (Timeout, KeyboardInterrupt):
        pass
    except Exception as error:
        return describe(error)
    return None


def _free_slot(scratch: Path) -> tuple[int, Any]:
    """The lowest number that no other worker of this launch holds."""
    for slot in count():
        try:
            return slot, FileLock(scratch / f"slot-{slot}.lock").acquire(blocking=False)
        except Timeout:
            continue
    raise AssertionError


if __name__ == "__main__":
    main(Path(sys.argv[1]))
