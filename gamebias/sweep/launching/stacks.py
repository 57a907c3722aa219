"""Which of a launch's runs train together, as one stack of seeds."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence

from gamebias.config import RunConfig
from gamebias.errors import GamebiasError
from gamebias.runner.machine import usable_gpus
from gamebias.sweep.launching.plan import Job

MOST_SEEDS = 64  # in a stack on a GPU, unless more are asked for


def stacks_of(jobs: Sequence[Job], local: bool) -> list[list[Job]]:
    """Runs that differ only in their seed, cut into stacks of nearly equal size.

    The runs that train alone keep their order. `local` is false on a cluster.
    """
    alike = defaultdict(list)
    for job in jobs:
        alike[json.dumps(job.config.to_dict() | {"seed": None}), job.run.path.parent].append(job)
    stacks = []
    for seeds in alike.values():
        count = math.ceil(len(seeds) / _most_seeds(seeds, len(jobs), local))
        stacks += [
            seeds[i * len(seeds) // count : (i + 1) * len(seeds) // count] for i in range(count)
        ]
    position = {job: number for number, job in enumerate(jobs)}
    return sorted(stacks, key=lambda stack: position[stack[0]])


def obstacle(config: RunConfig) -> str | None:
    """The part for which a condition's seeds train alone, if there is one.

    One seed's graph serves a whole stack, which a module of one's own may not allow. And a logger
    of one's own may expect to have its process to itself.
    """
    groups = ("game", "agent", "listener", "channel")
    parts = {group: part for group, part in config.parts.items() if group in groups}
    for group, part in (parts | {"logger": config.logger}).items():
        if part and (part.own_factories or part.name == "egg"):
            return f"{group}={part.name}"
    return None


def notes_on_stacks(jobs: Sequence[Job]) -> list[str]:
    asked = (job.config for job in jobs if (job.config.stack or 1) > 1)
    parts = dict.fromkeys(filter(None, map(obstacle, asked)))
    return [f"note: {part} cannot be stacked, so its seeds train alone." for part in parts]


def gpus_for_default_stacks(job: Job) -> int:
    """How many GPUs there are to give one process each, or 0 where that rule does not hold."""
    is_by_default = job.config.stack is None and not obstacle(job.config)
    return len(usable_gpus(job.config.device)) if is_by_default else 0


def _most_seeds(seeds: Sequence[Job], all_runs: int, local: bool) -> int:
    config, share = seeds[0].config, max(job.share for job in seeds)
    if obstacle(config):
        return 1
    gpus = len(usable_gpus(config.device)) if local else 0
    # A job's share is of the whole machine, and a stack has one GPU.
    fitting = max(round(1 / share, 6) // max(gpus, 1), 1) if share else math.inf
    if config.stack is None:
        return int(min(fitting, MOST_SEEDS, math.ceil(all_runs / gpus))) if gpus else 1
    if not gpus and min(config.stack, len(seeds)) > fitting:
        raise GamebiasError(
            f"stack={config.stack}, but the memory holds only {fitting:.0f} such runs. Lower it."
        )
    return config.stack
