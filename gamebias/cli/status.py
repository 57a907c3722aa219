"""`gamebias status`: how far each run of a study has come."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from rich.table import Table

from gamebias.analysis.collect import describe
from gamebias.analysis.conditions import find_conditions
from gamebias.analysis.run_result import Result
from gamebias.cli.tables import lines_of
from gamebias.store import Run, find_runs
from gamebias.words import printable


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="gamebias status", description="Show each run's state.")
    parser.add_argument("study", type=Path, metavar="STUDY_DIR")
    found = {run: describe(run) for run in find_runs(parser.parse_args(argv).study)}
    names = _names({run: result for run, (result, _) in found.items()})
    states = {run: _state(*found[run]) for run in found}
    table = Table.grid(padding=(0, 2))
    for run, name in names.items():
        table.add_row(*map(printable, (name, str(run), *states[run])))
    print("\n".join(lines_of(table)))
    counts = Counter(status for status, _ in states.values())
    print(f"{len(found)} in all: " + ", ".join(f"{n} {word}" for word, n in counts.most_common()))
    if counts.keys() & {"failed", "interrupted"}:
        print("Repeat the command that launched them to continue.")
    if "damaged" in counts:
        print("The same launch restores the damaged runs, and keeps all that is whole.")
    return 0


def _names(results: Mapping[Run, Result | None]) -> dict[Run, str]:
    """Each run's condition, in the report's order. An unreadable run takes its folder's."""
    conditions = find_conditions([result for result in results.values() if result])
    names = {result.run: c.name for c in conditions for result in c.results}
    by_folder = defaultdict(set)
    for run, name in names.items():
        by_folder[run.path.parent].add(name)
    for run in results.keys() - names.keys():
        near = by_folder[run.path.parent]
        names[run] = next(iter(near)) if len(near) == 1 else "?"
    order = [*(condition.name for condition in conditions), "?"]
    return {run: names[run] for run in sorted(results, key=lambda run: order.index(names[run]))}


def _state(result: Result | None, damage: Sequence[str]) -> tuple[str, str]:
    if result is None or result.status == "damaged":
        return "damaged", " ".join(damage)
    if result.status == "running" and (progress := result.run.progress()):
        return "running", "{stage}, epoch {epoch} of {epochs}".format_map(progress)
    return result.status, result.record.error or ""
