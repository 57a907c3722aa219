"""What the commands `launch` and `transfer` share: their flags, the report and the exit status."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from gamebias.cli.flags import Once
from gamebias.config import RunConfig
from gamebias.errors import GamebiasError
from gamebias.sweep.composing.compose import Composer


def add_study_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    own = "your own YAML and Python files"
    add("-cd", "--config-dir", action=Once, type=Path, metavar="DIR", help=own)
    add("--dry-run", action="store_true", help="check every run and print the plan, then stop")
    add("--no-report", action="store_true", help="leave the report for `gamebias report`")


def run_study(
    configs: Sequence[RunConfig],
    composer: Composer,
    args: argparse.Namespace,
    finalise: Callable[[], Sequence[RunConfig]] | None = None,
) -> int:
    """Complete the study and report on it. Returns the exit status."""
    # These take seconds to import, which --help and a mistyped key should not wait for.
    from gamebias.cli import report
    from gamebias.sweep.launching.study import complete_study

    end = complete_study(configs, composer, dry_run=args.dry_run, finalise=finalise)
    if end.stopped_by:
        return 128 + end.stopped_by
    status = 0
    if not args.dry_run and not args.no_report:
        try:
            status = report.main([str(configs[0].study_dir)])
        except GamebiasError as error:
            print(f"error: No report: {error}", file=sys.stderr)
            status = 1
    if not end.failure:
        return status
    for cause in end.causes:
        print(f"error: {cause}", file=sys.stderr)
    print(end.failure, file=sys.stderr)
    return 1
