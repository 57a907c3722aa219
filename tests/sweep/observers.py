"""A callback and a game that write down what they are given."""

import json
import logging
import os
import sys
import threading
import traceback
from pathlib import Path

from hydra.experimental.callback import Callback


class Diary(Callback):
    def __init__(self, path):
        self.path = Path(path)

    def note(self, *entry):
        with self.path.open("a") as file:
            print(json.dumps(entry), file=file)

    def on_multirun_start(self, config, **_):
        self.note("start")

    def on_job_end(self, config, job_return, **_):
        folder = Path(config.hydra.runtime.output_dir).name
        self.note(config.seed, config.train.lr, job_return.status.name, folder)

    def on_multirun_end(self, config, **_):
        self.note("end")


def report_surroundings(config, *_):
    """Stands in for a worker's training. The prints and the log go to the run's log."""
    main = threading.main_thread().ident
    others = [frame for thread, frame in sys._current_frames().items() if thread != main]
    stacks = [[call.name for call in traceback.extract_stack(frame)] for frame in others]
    print("threads:", [stack[stack.index("run") + 1] for stack in stacks])
    print("input:", repr(sys.stdin.read()))
    print("1−MSE, variable:", os.environ.get("MARK"))
    logging.getLogger("mine").debug("a detail")
    if config.seed == 1:
        raise ValueError("seed 1 is unlucky")
