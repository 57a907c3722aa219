"""Which of a launch's runs train together, as one stack of seeds."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence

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


def gpus_for_default_stacks(job: Job) -> int:
    """How many GPUs there are to give one process each, or 0 where that rule does not hold."""
    return len(usable_gpus(job.config.device)) if job.config.stack is None else 0


def _most_seeds(seeds: Sequence[Job], all_runs: int, local: bool) -> int:
    config, share = seeds[0].config, max(job.share for job in seeds)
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
