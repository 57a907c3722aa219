"""The course that `launch` and `transfer` share: plan, execute, report."""

import argparse
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gamebias.cli.terminal import printable
from gamebias.config import RunConfig
from gamebias.errors import GamebiasError
from gamebias.store.plans import plan_after, state_plan
from gamebias.study_plan import StudyPlan
from gamebias.sweep.composing.compose import Composer
from gamebias.words import count, listed

if TYPE_CHECKING:
    from gamebias.sweep.launching.execute import Outcome
    from gamebias.sweep.launching.launcher import Launcher
    from gamebias.sweep.launching.plan import Job

FAILURES_SHOWN = 10
CONTINUE = "Finished work is kept. Repeat the same command to continue."


class Once(argparse.Action):
    """A flag whose second value would otherwise replace its first."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        if getattr(namespace, self.dest) not in (None, values):
            raise GamebiasError(f"{option_string} is given more than once. It takes one value.")
        setattr(namespace, self.dest, values)


def add_study_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    own = "your own YAML and Python files"
    add("-cd", "--config-dir", action=Once, type=Path, metavar="DIR", help=own)
    add("--dry-run", action="store_true", help="check every run and print the plan, then stop")
    add("--no-report", action="store_true", help="leave the report for `gamebias report`")


def complete_study(
    configs: Sequence[RunConfig],
    composer: Composer,
    args: argparse.Namespace,
    finalise: Callable[[], Sequence[RunConfig]] | None = None,
) -> int:
    """`finalise` is called once the checks have passed, for the configs to run in their place."""
    # These import torch, which --help and a mistyped key should not wait for.
    from gamebias.sweep.launching.advice import what_compiling_saves
    from gamebias.sweep.launching.decidable import check_decidable
    from gamebias.sweep.launching.launcher import Launcher
    from gamebias.sweep.launching.plan import plan
    from gamebias.sweep.launching.plan_checks import check_plan
    from gamebias.sweep.launching.summary import describe_plan

    launcher, study, asked = Launcher(composer), configs[0].study_dir, composer.plans[0]
    stored = plan_after(study, StudyPlan())
    jobs = plan(configs, local=launcher.is_local)
    for job in jobs:
        job.run.check_links()
    if asked != stored:
        check_plan(asked, configs, composer.condition_names)
    # Only a launch that asks for rounds of seeds adds them, whatever the stored plan says.
    in_force = replace(plan_after(study, asked), sequential=asked.sequential)
    for sentence in check_decidable(in_force, jobs):
        print(printable(f"note: {sentence}"), file=sys.stderr)
    if finalise and not args.dry_run:
        jobs = [replace(job, config=config) for config, job in zip(finalise(), jobs, strict=True)]
    if advice := what_compiling_saves(jobs):
        print(advice, file=sys.stderr)
    looks = asked.sequential.looks if asked.sequential else ()
    if looks:
        print(f"The verdicts are read at {listed(looks, 20)} seeds, until all are decided.")
    if args.dry_run:
        todo = _announce(jobs)
        print(describe_plan(jobs))
        if todo:
            print(f"They would run {'on Slurm' if launcher.is_slurm else 'on this machine'}.")
        return 0
    state_plan(study, asked)
    failures: dict[Job, str] = {}
    for seeds in looks or [None]:
        wanted = [job for job in jobs if seeds is None or job.config.seed < seeds]
        outcome, labels = _complete(wanted, launcher, failures)
        if outcome.stopped_by:
            print(f"Stopped. {CONTINUE}", file=sys.stderr)
            return 128 + outcome.stopped_by
        failures |= outcome.failures
        if _has_crashed(failures, wanted) or (seeds and _is_decided(study, seeds)):
            break
    status = 0 if args.no_report else _report(study)
    if not failures:
        return status
    for job, cause in list(failures.items())[:FAILURES_SHOWN]:
        print(f"error: {labels[job]} ({job.run}): {cause}", file=sys.stderr)
    failed = f"{len(failures)} of {count(len(wanted), 'run')} failed"
    print(f"{failed}: see run.log, and mend the cause. {CONTINUE}", file=sys.stderr)
    return 1


def _has_crashed(failures: Mapping["Job", str], jobs: Sequence["Job"]) -> bool:
    """A run that diverged is an outcome, so more seeds may follow unless every run did."""
    from gamebias.analysis.failures import DIVERGENCE

    return len(failures) == len(jobs) or any(DIVERGENCE not in cause for cause in failures.values())


def _announce(jobs: Sequence["Job"]) -> list["Job"]:
    """Gives those that are not done."""
    todo, study = [job for job in jobs if job.missing()], jobs[0].config.study_dir
    print(
        f"{study}: {count(len(jobs), 'run')}, {len(jobs) - len(todo):,} already done.", flush=True
    )
    trained = [(job, record.training) for job in todo if (record := job.run.sound_record())]
    trained = [(job, done) for job, done in trained if done and not done.stopped]
    if longer := [job for job, done in trained if done and done.epochs < job.config.epochs]:
        print(f"{len(longer):,} of them will train for longer, and then replace their transfers.")
    return todo


def _complete(
    jobs: Sequence["Job"], launcher: "Launcher", diverged: Collection["Job"]
) -> tuple["Outcome", dict["Job", str]]:
    """Gives what to call each job too. Those that `diverged` in an earlier round stay so."""
    from gamebias.sweep.launching.execute import Outcome, execute
    from gamebias.sweep.launching.plan import register
    from gamebias.sweep.launching.summary import run_labels

    todo = [job for job in _announce(jobs) if job not in diverged]
    register([job for job in jobs if job not in diverged])
    noted = {job: len(record.notes) for job in todo if (record := job.run.sound_record())}
    labels = run_labels(jobs)
    with launcher.announced():
        outcome = execute(todo, launcher, labels) if todo else Outcome()
    notes = defaultdict(list)
    for job, known in () if outcome.stopped_by else noted.items():
        for note in job.run.record().notes[known:]:
            notes[note].append(labels[job])
    for note, (first, *others) in notes.items():
        more = f" and {len(others)} more" if others else ""
        print(f"note: {first}{more}: {note}", file=sys.stderr)
    return outcome, labels


def _is_decided(study: Path, seeds: int) -> bool:
    """By the first seeds alone, so that a launch which resumes comes to the same end."""
    from gamebias.report import load_study

    is_decided = load_study(study, where={"seed": range(seeds)}).is_decided
    print(f"At {seeds} seeds, {'' if is_decided else 'not '}every primary verdict is decided.")
    return is_decided


def _report(study: Path) -> int:
    from gamebias.cli import report

    try:
        return report.main([str(study)])
    except GamebiasError as error:
        print(f"error: No report: {error}", file=sys.stderr)
        return 1
