"""Complete a study: check its runs, then train them, in rounds of seeds if its plan has those."""

import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gamebias.analysis.failures import DIVERGENCE
from gamebias.config import RunConfig
from gamebias.report import load_study
from gamebias.store.descriptions import read_description, store_description
from gamebias.store.plans import plan_after, state_plan
from gamebias.study_plan import StudyPlan
from gamebias.sweep.composing.compose import Composer
from gamebias.sweep.launching import execute
from gamebias.sweep.launching.advice import what_stacking_saves
from gamebias.sweep.launching.decidable import check_decidable
from gamebias.sweep.launching.launcher import Launcher, at_a_time
from gamebias.sweep.launching.plan import Job, plan, register
from gamebias.sweep.launching.plan_checks import check_description, check_plan
from gamebias.sweep.launching.stacks import notes_on_stacks, stacks_of
from gamebias.sweep.launching.summary import describe_plan, run_labels
from gamebias.words import count, listed, printable

FAILURES_SHOWN = 10
CONTINUE = "Finished work is kept. Repeat the same command to continue."


@dataclass(frozen=True)
class StudyEnd:
    stopped_by: int | None = None  # a signal
    causes: Sequence[str] = ()  # a line for each of the first runs that failed
    failure: str | None = None  # how many failed, and what to do


def complete_study(
    configs: Sequence[RunConfig],
    composer: Composer,
    *,
    dry_run: bool = False,
    finalise: Callable[[], Sequence[RunConfig]] | None = None,
) -> StudyEnd:
    """`finalise` is called once the checks have passed, and gives the configs to run instead."""
    launcher, study, asked = Launcher(composer), configs[0].study_dir, composer.plans[0]
    jobs = _checked_jobs(configs, composer, launcher.is_local)
    if finalise and not dry_run:
        jobs = [replace(job, config=config) for config, job in zip(finalise(), jobs, strict=True)]
    stacks = stacks_of(jobs, launcher.is_local)  # refuses one that cannot fit
    processes = at_a_time(stacks, launcher.settings.get("n_jobs", len(jobs)))
    for note in notes_on_stacks(jobs):
        print(note, file=sys.stderr)
    if advice := what_stacking_saves(jobs, processes):
        print(advice, file=sys.stderr)
    looks = asked.sequential.looks if asked.sequential else ()
    if looks:
        print(f"The verdicts are read at {listed(looks, 20)} seeds, until all are decided.")
    if dry_run:
        unfinished = _announce(jobs)
        print(describe_plan(jobs))
        if unfinished:
            print(f"They would run {'on Slurm' if launcher.is_slurm else 'on this machine'}.")
        return StudyEnd()
    state_plan(study, asked)
    store_description(study, composer.descriptions[0])
    failures: dict[Job, str] = {}
    for seeds in looks or [None]:
        wanted = [job for job in jobs if seeds is None or job.config.seed < seeds]
        ending = _run_round(wanted, launcher, failures)
        if ending.stopped_by:
            print(f"Stopped. {CONTINUE}", file=sys.stderr)
            return StudyEnd(stopped_by=ending.stopped_by)
        failures |= ending.failures
        if _has_crashed(failures, wanted) or (seeds and _is_decided(study, seeds)):
            break
    if not failures:
        return StudyEnd()
    labels = run_labels(wanted)
    causes = [f"{labels[job]} ({job.run}): {cause}" for job, cause in failures.items()]
    failed = f"{len(failures)} of {count(len(wanted), 'run')} failed"
    advice = f"see run.log, and mend the cause. {CONTINUE}"
    return StudyEnd(causes=causes[:FAILURES_SHOWN], failure=f"{failed}: {advice}")


def _checked_jobs(configs: Sequence[RunConfig], composer: Composer, is_local: bool) -> list[Job]:
    study, asked = configs[0].study_dir, composer.plans[0]
    stored = plan_after(study, StudyPlan())
    jobs = plan(configs, local=is_local)
    for job in jobs:
        job.run.check_links()
    if asked != stored:
        check_plan(asked, configs, composer.condition_names)
    if composer.descriptions[0] != read_description(study):
        check_description(composer.descriptions[0], configs, composer.condition_names)
    # Only a launch that asks for rounds of seeds adds them, whatever the stored plan says.
    in_force = replace(plan_after(study, asked), sequential=asked.sequential)
    for sentence in check_decidable(in_force, jobs):
        print(printable(f"note: {sentence}"), file=sys.stderr)
    return jobs


def _has_crashed(failures: Mapping[Job, str], jobs: Sequence[Job]) -> bool:
    """A run that diverged is an outcome, so more seeds may follow unless every run did."""
    return len(failures) == len(jobs) or any(DIVERGENCE not in cause for cause in failures.values())


def _announce(jobs: Sequence[Job]) -> list[Job]:
    """Print how many of the jobs are done, and return the others."""
    unfinished, study = [job for job in jobs if job.missing()], jobs[0].config.study_dir
    done = len(jobs) - len(unfinished)
    print(f"{study}: {count(len(jobs), 'run')}, {done:,} already done.", flush=True)
    if longer := sum(map(_trains_for_longer, unfinished)):
        print(f"{longer:,} of them will train for longer, and then replace their transfers.")
    return unfinished


def _trains_for_longer(job: Job) -> bool:
    record = job.run.sound_record()
    if record is None or record.training is None or record.training.stopped:
        return False
    return record.training.epochs < job.config.epochs


def _run_round(
    jobs: Sequence[Job], launcher: Launcher, diverged: Collection[Job]
) -> execute.Ending:
    """Run the unfinished jobs, except those that `diverged` in an earlier round."""
    todo = [job for job in _announce(jobs) if job not in diverged]
    register([job for job in jobs if job not in diverged])
    notes_before = {job: len(record.notes) for job in todo if (record := job.run.sound_record())}
    labels = run_labels(jobs)
    with launcher.announced():
        ending = execute.execute(todo, launcher, labels) if todo else execute.Ending()
    if not ending.stopped_by:
        _print_new_notes(notes_before, labels)
    return ending


def _print_new_notes(notes_before: Mapping[Job, int], labels: Mapping[Job, str]) -> None:
    runs_with = defaultdict(list)
    for job, known in notes_before.items():
        for note in job.run.record().notes[known:]:
            runs_with[note].append(labels[job])
    for note, (first, *others) in runs_with.items():
        more = f" and {len(others)} more" if others else ""
        print(f"note: {first}{more}: {note}", file=sys.stderr)


def _is_decided(study: Path, seeds: int) -> bool:
    """Read only the first seeds, so that a launch which resumes stops at the same round."""
    is_decided = load_study(study, where={"seed": range(seeds)}).is_decided
    print(f"At {seeds} seeds, {'' if is_decided else 'not '}every primary verdict is decided.")
    return is_decided
