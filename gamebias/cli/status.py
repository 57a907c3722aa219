"""`gamebias status`: how far each run of a study has come."""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from gamebias.errors import GamebiasError
from gamebias.runs import NewerFormatError, Run, find_runs


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="gamebias status", description="Show each run's state.")
    parser.add_argument("study", type=Path, metavar="STUDY_DIR")
    runs = find_runs(parser.parse_args(argv).study)
    rows = [(str(run), *_state(run)) for run in runs]
    width = max(len(name) for name, _, _ in rows)
    for name, status, detail in rows:
        print(f"{name:{width}}  {status:11}  {detail}".rstrip())
    counts = Counter(status for _, status, _ in rows)
    print(
        f"{len(rows)} in all: " + ", ".join(f"{n} {status}" for status, n in counts.most_common())
    )
    if counts.keys() & {"failed", "interrupted"}:
        print("Repeat the command that launched them to continue.")
    return 0


def _state(run: Run) -> tuple[str, str]:
    try:
        record = run.record()
        status, progress = run.status(record), run.progress()
    except NewerFormatError:
        raise
    except GamebiasError as error:
        return "damaged", str(error)
    if status == "running" and progress:
        return status, "{stage}, epoch {epoch} of {epochs}".format_map(progress)
    return status, record.error or ""
