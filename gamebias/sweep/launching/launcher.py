"""Hydra's launcher and callbacks, given runs that are composed already."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus
from hydra.types import HydraContext
from joblib import effective_n_jobs
from omegaconf import DictConfig

from gamebias.errors import GamebiasError, describe
from gamebias.files import write_text
from gamebias.sweep.composing.compose import Composer
from gamebias.sweep.composing.hydra_node import escaped, with_job
from gamebias.sweep.composing.internals import Callbacks, error_of
from gamebias.sweep.composing.overrides import plain
from gamebias.sweep.launching import slurm
from gamebias.sweep.launching.plan import Job
from gamebias.sweep.launching.stacks import gpus_for_default_stacks
from gamebias.sweep.launching.supervisor import Supervisor, order_path


class Launcher:
    """Hydra's launcher. The constructor checks its settings, and writes nothing."""

    def __init__(self, composer: Composer) -> None:
        self.config, self.multirun = composer.hydra_config(), composer.multirun
        self.settings = self.config.hydra.launcher
        self.is_local = "submitit" not in self.settings._target_
        self.is_slurm = slurm.is_slurm(self.settings)
        _check_interpolations(self.config)
        if self.settings.get("n_jobs") == 0:
            raise GamebiasError("hydra.launcher.n_jobs=0 would run nothing. Use -1 for every core.")
        self.batch_size = self.config.hydra.sweeper.get("max_batch_size")
        if self.batch_size is not None and self.batch_size < 1:
            raise GamebiasError("hydra.sweeper.max_batch_size must be at least 1, or null.")
        if self.is_slurm:
            slurm.prepare(self.settings, composer.given.for_hydra)
            slurm.check_available()
        self.callbacks = Callbacks(self.config)
        self._last = JobReturn(status=JobStatus.COMPLETED)

    @contextmanager
    def announced(self) -> Iterator[None]:
        """Tell the callbacks of the start and the end, whether or not a run fails."""
        told = {"config": self.config, "config_name": self.config.hydra.job.config_name}
        (self.callbacks.on_multirun_start if self.multirun else self.callbacks.on_run_start)(**told)
        yield
        if self.multirun:
            self.callbacks.on_multirun_end(**told)
        else:
            self.callbacks.on_run_end(**told, job_return=self._last)

    def launch(
        self, stacks: Sequence[Sequence[Job]], first: int, supervisor: Supervisor, wait: bool
    ) -> dict[Job, str]:
        """Run each stack as one of Hydra's jobs, numbered from `first`. A stack may be one run.

        Returns the cause of each failure.
        """
        for number, stack in enumerate(stacks, first):
            order = {
                "configs": [job.config.to_dict() for job in stack],
                "overrides": [*stack[0].config.overrides(), f"seed={stack[0].config.seed}"],
                "runs": [str(job.run.path.absolute()) for job in stack],
                "wait": wait,
            }
            write_text(order_path(supervisor.scratch, number), json.dumps(order), durable=False)
        config = deepcopy(self.config)
        settings = config.hydra.launcher
        if "n_jobs" in settings:
            settings.n_jobs = at_a_time(stacks, settings.n_jobs)
        context = HydraContext(cast(Any, _Orders(supervisor.scratch)), self.callbacks)
        plugin = Plugins.instance().instantiate_launcher(context, supervisor, config)
        numbers = [[f"job={number}"] for number in range(first, first + len(stacks))]
        results = plugin.launch(numbers, first)
        self._last = results[-1]
        failures: dict[Job, str] = {}
        for stack, error in zip(stacks, map(error_of, results), strict=True):
            if error:
                failures |= _blamed(stack, describe(error))
        return failures


def _blamed(stack: Sequence[Job], cause: str) -> dict[Job, str]:
    """The runs that recorded a failure of their own, or else all that are unfinished."""
    if len(stack) == 1:
        return {stack[0]: cause}
    records = {job: record for job in stack if (record := job.run.sound_record())}
    own = {job: r.error or cause for job, r in records.items() if r.status == "failed"}
    return own or {job: cause for job in stack if job.run.status() != "done"}


def at_a_time(stacks: Sequence[Sequence[Job]], asked: int) -> int:
    """How many stacks train at once. With a negative `asked`, cores, memory and GPUs decide."""
    count = effective_n_jobs(asked)
    if asked < 0:
        count //= max(stack[0].config.threads for stack in stacks)
        if share := max(sum(job.share for job in stack) for stack in stacks):
            count = min(count, int(round(1 / share, 6)))
        if gpus := max(gpus_for_default_stacks(stack[0]) for stack in stacks):
            count = min(count, gpus)
    return max(min(count, len(stacks)), 1)


def _check_interpolations(config: DictConfig) -> None:
    """Refuse a bad interpolation now, with placeholders for what only a started job knows."""
    plain(config.hydra.launcher, resolve=True)
    trial = deepcopy(config).hydra
    trial.job.num, trial.job.id, trial.runtime.output_dir = 0, "0", "."
    for settings in (trial.job.env_set, trial.job_logging):
        if "${hydra:" not in repr(settings):  # That resolver works only inside a job.
            plain(settings, resolve=True)


@dataclass(frozen=True)
class _Orders:
    """Stands in for Hydra's config loader, from which a launcher asks only each job's config.

    So a job has the settings that were checked, even if a YAML file is edited while it is queued.
    """

    scratch: Path

    def load_sweep_config(self, master_config: DictConfig, overrides: list[str]) -> DictConfig:
        number = int(overrides[-1].removeprefix("job="))
        order = json.loads(order_path(self.scratch, number).read_bytes())
        config, run = with_job(master_config, order["configs"][0]), Path(order["runs"][0])
        config.hydra.sweep.dir = escaped(str(run.parent))
        config.hydra.sweep.subdir = run.name
        config.hydra.overrides.task = escaped(order["overrides"])
        config.hydra.job.override_dirname = escaped(",".join(sorted(order["overrides"])))
        return config
