"""A launch's runs in words: what to call each, and what each still needs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from gamebias.config import RunConfig
from gamebias.part import literal
from gamebias.store import Run
from gamebias.sweep.launching.plan import Job


def condition_names(jobs: Sequence[Job]) -> dict[Job, str]:
    """A condition's name, or else its game's, and the settings that tell its variants apart."""
    families = defaultdict(list)
    for job in jobs:
        families[_family(job.config)].append(job)
    names = {}
    for family, members in families.items():
        words = {job: _words(job.config) for job in members}
        shared = set.intersection(*map(set, words.values()))
        for job in members:
            names[job] = " ".join([family, *(word for word in words[job] if word not in shared)])
    return names


def run_labels(jobs: Sequence[Job]) -> dict[Job, str]:
    return {job: f"{name}, seed {job.config.seed}" for job, name in condition_names(jobs).items()}


def describe_plan(jobs: Sequence[Job]) -> str:
    """Each condition, and under it its seeds, by what they still need."""
    names = condition_names(jobs)
    seeds: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for job in jobs:
        seeds[names[job]][_needs(job)].append(job.config.seed)
    lines = []
    for name, by_need in seeds.items():
        lines += [name, *(f"  {_seeds(numbers)}: {need}" for need, numbers in by_need.items())]
    return "\n".join(lines)


def _family(config: RunConfig) -> str:
    if config.language is None or config.teach:
        return str(config.condition or config.game.name)
    label = config.language.options.get("label") or config.language.name
    return f"{config.condition} ({label})" if config.condition else str(label)


def _words(config: RunConfig) -> list[str]:
    transfer = config.transfer.to_dict() | {"games": list(config.targets)}
    return [*config.overrides(), *(f"transfer.{k}={literal(v)}" for k, v in transfer.items())]


def _needs(job: Job) -> str:
    config, missing = job.config, job.missing()
    if not missing:
        return "done"
    steps = []
    if (
        None in missing
        and (record := job.run.sound_record())
        and job.run.is_trained(config, record)
    ):
        steps.append("take the new measures")
    elif None in missing:
        steps.append(f"train to epoch {config.epochs:,}" if config.epochs else "make the language")
    if targets := [str(target) for key, target in config.transfers().items() if key in missing]:
        steps.append(f"transfer to {', '.join(targets)} ({config.transfer.epochs:,} epochs)")
    return _so_far(job.run) + ", then ".join(steps)


def _so_far(run: Run) -> str:
    if run.path.exists() and run.damage():
        return "damaged; to restore it, "
    status = record.status if (record := run.sound_record()) else "pending"
    return {"failed": "failed before; ", "running": "begun; "}.get(status, "")


def _seeds(numbers: Iterable[int]) -> str:
    """As in `seeds 0-3, 7`."""
    ordered, spans = sorted(set(numbers)), []
    for _, pairs in groupby(enumerate(ordered), key=lambda pair: pair[1] - pair[0]):
        span = [seed for _, seed in pairs]
        spans.append(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]))
    noun = "seeds" if len(ordered) > 1 else "seed"
    return f"{noun} {', '.join(spans)}"
