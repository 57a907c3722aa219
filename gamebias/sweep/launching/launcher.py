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
        self, jobs: Sequence[Job], first: int, supervisor: Supervisor, wait: bool
    ) -> dict[Job, str]:
        """Run these jobs, numbered from `first`. Returns the cause of each failure."""
        for number, job in enumerate(jobs, first):
            order = {
                "config": job.config.to_dict(),
                "overrides": [*job.config.overrides(), f"seed={job.config.seed}"],
                "run": str(job.run.path.absolute()),
                "wait": wait,
            }
            write_text(order_path(supervisor.scratch, number), json.dumps(order), durable=False)
        config = deepcopy(self.config)
        settings = config.hydra.launcher
        if "n_jobs" in settings:
            settings.n_jobs = at_a_time(jobs, settings.n_jobs)
        context = HydraContext(cast(Any, _Orders(supervisor.scratch)), self.callbacks)
        plugin = Plugins.instance().instantiate_launcher(context, supervisor, config)
        numbers = [[f"job={number}"] for number in range(first, first + len(jobs))]
        results = plugin.launch(numbers, first)
        self._last = results[-1]
        errors = zip(jobs, map(error_of, results), strict=True)
        return {job: describe(error) for job, error in errors if error}


def at_a_time(jobs: Sequence[Job], asked: int) -> int:
    """How many runs train at once. With a negative `asked`, cores and memory decide."""
    count = effective_n_jobs(asked)
    if asked < 0:
        count //= max(job.config.threads for job in jobs)
        if share := max(job.share for job in jobs):
            count = min(count, int(1 / share))
    return max(min(count, len(jobs)), 1)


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
        config, run = with_job(master_config, order["config"]), Path(order["run"])
        config.hydra.sweep.dir = escaped(str(run.parent))
        config.hydra.sweep.subdir = run.name
        config.hydra.overrides.task = escaped(order["overrides"])
        config.hydra.job.override_dirname = escaped(",".join(sorted(order["overrides"])))
        return config
