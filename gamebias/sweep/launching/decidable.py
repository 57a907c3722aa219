"""Say before a launch trains whether its seeds can decide its plan."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from gamebias.analysis.collect import describe, dotted_settings
from gamebias.analysis.forecast import primary_tests
from gamebias.analysis.run_result import Result
from gamebias.analysis.verdicts import fewest_seeds
from gamebias.config import RunConfig
from gamebias.dataset import Dataset
from gamebias.datasets import load_dataset
from gamebias.errors import GamebiasError
from gamebias.seeds import stream
from gamebias.store import FORMAT_VERSION, Record, Score, Training, find_runs, now
from gamebias.store.identity import data_of
from gamebias.store.older_formats.settings import completed_settings
from gamebias.store.record import TransferRecord
from gamebias.store.settings import named, settings_of
from gamebias.study_plan import StudyPlan
from gamebias.sweep.launching.plan import Job
from gamebias.words import count

LEVEL = 0.95  # that of the launch's own report
WIDTH = 4  # of a game that is built only to ask how it is scored


def check_decidable(plan: StudyPlan, jobs: Sequence[Job]) -> list[str]:
    """A sentence for each thing that no result could decide. A sequential plan that could never
    give a verdict is refused, since it would run all of its seeds in vain."""
    if not any(job.missing() for job in jobs):
        return []
    tests = primary_tests(_runs_after(jobs), plan, LEVEL)
    is_possible = (tests["test"] != "none") | (tests["n"] == 1)
    possible, barred = tests[is_possible], tests[~is_possible]
    if possible.empty and (plan.sequential or not barred.empty):
        reason = _why_not(barred.iloc[0]) if len(barred) else "No two conditions share them."
        sentence = f"This study can never test its primary measures. {reason}"
        if plan.sequential:
            raise GamebiasError(f"{sentence} Choose others with primary=[MEASURE].")
        return [sentence]
    claimed = {(frozenset([claim.a, claim.b]), claim.measure) for claim in plan.claims}
    found = [
        f"A claim can never be tested. {_why_not(row)}"
        for _, row in barred.iterrows()
        if (frozenset([row["a"], row["b"]]), row["measure"]) in claimed
    ]
    return [*found, *_too_few(plan, possible)]


def _why_not(row: pd.Series) -> str:
    return f"On {row['measure']}, {row['a']} and {row['b']} cannot be compared: {row['note']}."


def _too_few(plan: StudyPlan, tests: pd.DataFrame) -> Iterator[str]:
    few = tests[tests["fewest_seeds"].notna() | (tests["n"] == 1)]
    if few.empty:
        return
    looks = plan.sequential.looks if plan.sequential else ()
    unit, is_paired = few["unit"].iloc[0], few["test"].isin(["paired", "none"]).any()
    fewest = fewest_seeds(len(tests), 1 - LEVEL, looks, is_paired=is_paired and unit == "seed")
    which = "any verdict" if len(few) == len(tests) else f"{len(few):,} of the verdicts"
    sentence = (
        f"With {count(len(tests), 'primary test')}, {count(few['n'].min(), unit)} a condition "
        f"cannot decide {which}: that takes at least {fewest:,}."
    )
    if plan.sequential and len(few) == len(tests):
        # One more look makes every look stricter, so the floor is found for the larger plan.
        while (needed := _floor_with(plan, fewest, len(tests), is_paired=is_paired)) > fewest:
            fewest = needed
        raise GamebiasError(
            f"With {count(len(tests), 'primary test')}, sequential.max={plan.sequential.max} can "
            f"never give a verdict. Raise it to at least {fewest:,}, or name fewer measures."
        )
    more = f"'seed=range({fewest})'" if unit == "seed" and not looks else f"more {unit}s"
    yield f"{sentence} The report will still give each difference. For verdicts, use {more}."


def _floor_with(plan: StudyPlan, most: int, tests: int, *, is_paired: bool) -> int:
    assert plan.sequential is not None
    looks = (*range(plan.sequential.first, most, plan.sequential.step), most)
    return fewest_seeds(tests, 1 - LEVEL, looks, is_paired=is_paired)


def _runs_after(jobs: Sequence[Job]) -> list[Result]:
    """The runs that the study will have once these jobs are done."""
    runs = {}
    with suppress(GamebiasError):  # a new study has no runs
        stored = (describe(run)[0] for run in find_runs(jobs[0].config.study_dir))
        runs = {r.run.path.resolve(): r for r in stored if r and r.record.training}
    for result in runs.values():
        assert result.record.training is not None
        result.record.training = _training(result.record.training.score)
    records: dict[str, Record] = {}  # one for each condition, so that its data is loaded once
    for job in sorted(jobs, key=lambda job: repr(job.config.dataset)):
        config, path = job.config, job.run.path.resolve()
        if (folder := path.parent.name) not in records:
            records[folder] = _record(config, folder.rpartition("-")[2])
        transfers = runs[path].record.transfers if path in runs else {}
        record = replace(
            records[folder], seed=config.seed, transfers=transfers | _transfers(config)
        )
        settings = completed_settings(settings_of(config))
        runs[path] = Result(job.run, record, settings, "pending", dotted_settings(settings))
    return list(runs.values())


def _record(config: RunConfig, condition: str) -> Record:
    dataset = load_dataset(config)
    data, training = data_of(dataset), _training(_score(config, dataset))
    return Record(FORMAT_VERSION, "pending", condition, 0, config.overrides(), data, training)


def _training(score: Score | None) -> Training:
    """A placeholder for a training that has not run. Only its kind of score is known."""
    return Training(0, 0.0, [], score, {})


def _score(config: RunConfig, dataset: Dataset) -> Score | None:
    """None for a user's own game, whose scores are then taken to be comparable."""
    if not (config.trains and config.game.is_builtin):
        return None
    game = config.game.build(dataset, WIDTH)
    game.prepare(config.train.batch_size, stream(0))
    return Score(game.score_name, game.margin, game.scored_candidates, None, None)


def _transfers(config: RunConfig) -> dict[str, TransferRecord]:
    settings = config.transfer.to_dict()
    return {
        key: TransferRecord(
            label, settings | {"at": at, "game": named(config.targets[label])}, now()
        )
        for key, (label, at) in config.transfers().items()
    }
