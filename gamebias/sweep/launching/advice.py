"""What a long launch on a CPU would gain from stacking its seeds."""

from collections import Counter
from collections.abc import Sequence

from gamebias.datasets import load_dataset
from gamebias.runner.engines import STEPS_WORTH_COMPILING
from gamebias.runner.machine import usable_gpus
from gamebias.runner.speed import missing_for_compiling
from gamebias.sections import Learning
from gamebias.sweep.launching.plan import Job

WIDEST = 64  # units; a stack of wider agents gains little on a CPU
# Of one seed's step. Compiling has saved most of what a stack saves of an eager one.
SAVED_SECONDS = {True: 0.0002, False: 0.0015}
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
    seconds = sum(_saved_seconds(job, len(dataset.train)) for job in jobs)
    if seconds < WORTH_SAYING:
        return None
    saved = f"{seconds / 3600:.1f} core-hours" if seconds > 3600 else f"{seconds / 60:.0f} minutes"
    return f"note: stack={size} would save roughly {saved} of this launch. Only rounding differs."


def _saved_seconds(job: Job, items: int) -> float:
    """In its unfinished stages with narrow agents. A rule may stop a stage at any time."""
    config, missing = job.config, job.missing()

    def saved(settings: Learning, width: object, listeners: int) -> float:
        if settings.stops or not isinstance(width, int) or width > WIDEST:
            return 0
        steps = settings.epochs * settings.batches_in_epoch(items) * listeners
        pays = steps >= STEPS_WORTH_COMPILING and not missing_for_compiling()
        return steps * SAVED_SECONDS[pays if config.compile == "auto" else bool(config.compile)]

    transfer, transfers = config.transfer, sum(key is not None for key in missing)
    total = transfers * saved(transfer, transfer.hidden_size, transfer.listeners)
    if None in missing and config.trains:
        total += saved(config.train, config.agent.options.get("hidden_size"), 1)
    return total
