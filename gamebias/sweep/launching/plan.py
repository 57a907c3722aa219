"""Check every run of a sweep, and find what each still needs, before anything is written."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from filelock import Timeout

from gamebias.config import RunConfig
from gamebias.datasets import forget_datasets, load_dataset
from gamebias.errors import GamebiasError
from gamebias.protocols.course import course_of
from gamebias.runner import own_code
from gamebias.runner.changes import warn_of_changes
from gamebias.runner.checks import check
from gamebias.runner.machine import resolve_device
from gamebias.runner.upgrade import refuse_other_reading
from gamebias.store import Run
from gamebias.store.identity import plain_id


@dataclass(frozen=True, eq=False)
class Job:
    config: RunConfig
    run: Run
    share: float = 0.0  # of the memory, where that is large enough to limit the runs at a time

    def missing(self) -> list[str | None]:
        return self.run.missing(self.config)


def plan(configs: Sequence[RunConfig], *, local: bool = True) -> list[Job]:
    """Check each run and make its job. `local` is false if it will run on another machine."""
    if len({config.study_dir for config in configs}) > 1:
        raise GamebiasError("study and output_dir take one value: a launch fills one study.")
    if local:
        for device in {config.device for config in configs}:
            resolve_device(device)
    forget_datasets()
    course_of.cache_clear()  # a notebook may have changed a value that a protocol names
    jobs: dict[int, Job] = {}
    sharing: dict[tuple[str, int], list[RunConfig]] = {}
    with own_code.running(configs) as code:
        for index in _by_dataset(configs):
            refuse_other_reading(config := configs[index])
            dataset = load_dataset(config)
            run = Run.of(config, dataset)
            code.check(config, run)  # first, since edited code may fail on the old code's runs
            jobs[index] = job = Job(config, run, check(config, dataset, local=local))
            same_run = sharing.setdefault((plain_id(config, dataset), config.seed), [])
            for other in same_run:
                _check_distinct(config, other)
            same_run.append(config)
            job.missing()
    warn_of_changes((job.config, job.run) for job in jobs.values())
    return [jobs[index] for index in range(len(configs))]


def register(jobs: Sequence[Job]) -> None:
    """Give every run its folder, so that `status` and `report` know what is still to come."""
    configs = [job.config for job in jobs]
    with own_code.running(configs) as code:
        for index in _by_dataset(configs):
            config, run = configs[index], jobs[index].run
            with suppress(Timeout), run.lock(wait=False):
                run.request(config, load_dataset(config), code.check(config, run))


def _by_dataset(configs: Sequence[RunConfig]) -> list[int]:
    """An order in which each dataset is loaded once."""
    return sorted(range(len(configs)), key=lambda index: repr(configs[index].dataset))


def _check_distinct(config: RunConfig, other: RunConfig) -> None:
    """Two jobs may share a run only to give its language different transfers."""
    a, b = _flat(config.to_dict()), _flat(other.to_dict())
    differing = [key for key in a | b if a.get(key) != b.get(key)]
    if blamed := [key for key in differing if not key.startswith("transfer.")]:
        raise GamebiasError(
            f"Two jobs differ only in {', '.join(blamed)}, so they would be the same run. "
            "Keep one, or launch each with its own study=NAME."
        )
    if config.transfer_keys() == other.transfer_keys():
        name = (config.language or config.game).name
        raise GamebiasError(f"The same run is asked for twice: {name}, seed={config.seed}.")


def _flat(data: dict[str, Any]) -> dict[str, Any]:
    sections = {key: value for key, value in data.items() if isinstance(value, dict)}
    scalars = {key: value for key, value in data.items() if key not in sections}
    return scalars | {f"{s}.{k}": v for s, values in sections.items() for k, v in values.items()}
