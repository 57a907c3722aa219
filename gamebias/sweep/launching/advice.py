"""What a long launch would gain from `compile=true`."""

import math
from collections.abc import Sequence

from gamebias.datasets import load_dataset
from gamebias.protocols.course import course_of
from gamebias.sections import Learning
from gamebias.sweep.launching.plan import Job

SAVED_SECONDS = 0.003  # of a step: the time in Python and the dispatcher, whatever the model's size
WORTH_SAYING = 1200.0  # seconds


def what_compiling_saves(jobs: Sequence[Job]) -> str | None:
    """A note, if the saving is large. Stages with a stopping rule and own parts do not count."""
    config = jobs[0].config
    parts = [*config.parts.values(), *config.targets.values()]
    if config.compile or not all(part.is_builtin and part.name != "egg" for part in parts):
        return None
    items = len(load_dataset(config).train)
    if (seconds := SAVED_SECONDS * sum(_steps(job, items) for job in jobs)) < WORTH_SAYING:
        return None
    saved = f"{seconds / 3600:.1f} core-hours" if seconds > 3600 else f"{seconds / 60:.0f} minutes"
    return f"note: compile=true would save roughly {saved} of this launch. It needs a C++ compiler."


def _steps(job: Job, items: int) -> float:
    config, missing = job.config, job.missing()

    def steps(settings: Learning) -> int:
        in_epoch = settings.batches or math.ceil(items / settings.batch_size)
        return 0 if settings.stops else settings.epochs * in_epoch

    total = steps(config.transfer) * config.transfer.listeners * sum(map(bool, missing)) / 2
    if None in missing and config.trains:
        total += steps(config.train) + course_of(config.protocol, config.epochs).steps_aside
    return total
