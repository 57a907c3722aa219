"""What a long launch on a CPU would gain from stacking its seeds."""

import math
from collections import Counter
from collections.abc import Sequence

from gamebias.datasets import load_dataset
from gamebias.runner.machine import usable_gpus
from gamebias.sections import Learning
from gamebias.sweep.launching.plan import Job

WIDEST = 64  # units; a stack of wider agents gains little on a CPU
SAVED_SECONDS = 0.001  # of one seed's step, at the least
WORTH_SAYING = 600.0  # seconds
FEWEST_SEEDS = 4  # in a stack that is worth it


def what_stacking_saves(jobs: Sequence[Job], processes: int) -> str | None:
    """The size that it names leaves each of the launch's `processes` a stack."""
    config = jobs[0].config
    parts = [*config.parts.values(), *config.targets.values()]
    if config.stack or usable_gpus(config.device) or not all(part.is_builtin for part in parts):
        return None
    seeds = max(Counter(job.run.path.parent for job in jobs).values())
    size, dataset = min(seeds, len(jobs) // processes), load_dataset(config)
    if size < FEWEST_SEEDS or dataset.is_images:
        return None
    seconds = SAVED_SECONDS * sum(_narrow_steps(job, len(dataset.train)) for job in jobs)
    if seconds < WORTH_SAYING:
        return None
    saved = f"{seconds / 3600:.1f} core-hours" if seconds > 3600 else f"{seconds / 60:.0f} minutes"
    return f"note: stack={size} would save roughly {saved} of this launch. Only rounding differs."


def _narrow_steps(job: Job, items: int) -> int:
    """Those that it has still to make with narrow agents. A rule may stop a stage at any time."""
    config, missing = job.config, job.missing()

    def steps(settings: Learning, width: int) -> int:
        in_epoch = settings.batches or math.ceil(items / settings.batch_size)
        return 0 if settings.stops or width > WIDEST else settings.epochs * in_epoch

    transfers = config.transfer.listeners * sum(key is not None for key in missing)
    total = transfers * steps(config.transfer, config.transfer.hidden_size)
    if None in missing and config.trains:
        total += steps(config.train, config.agent.options["hidden_size"])
    return total
