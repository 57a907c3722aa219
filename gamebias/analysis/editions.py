"""Telling apart the conditions that read one data file before and after it was edited."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, NamedTuple

from gamebias.analysis.run_result import Result
from gamebias.words import count


@dataclass(frozen=True, eq=False)
class ConditionRuns:
    """A condition before it has a name."""

    settings: dict[str, Any]
    results: list[Result]

    @property
    def data(self) -> str:
        return self.results[0].record.data.fingerprint


class Edition(NamedTuple):
    file: str
    label: str  # "earlier zoo.csv, 101 items"
    is_renamed: bool  # only the names of its values changed, so the agents saw the same data


def find_editions(conditions: Sequence[ConditionRuns]) -> dict[ConditionRuns, Edition]:
    """Only for the conditions whose file has several."""
    readers = defaultdict(list)
    for condition in conditions:
        if condition.settings.get("dataset.path"):
            options = [item for item in condition.settings.items() if item[0].startswith("dataset")]
            readers[repr(sorted(options))].append(condition)
    found: dict[ConditionRuns, Edition] = {}
    for same_file in readers.values():
        found |= dict(_editions(same_file))
    return found


def _editions(conditions: Sequence[ConditionRuns]) -> Iterator[tuple[ConditionRuns, Edition]]:
    ordered = sorted(conditions, key=_started)
    contents = list(dict.fromkeys(condition.data for condition in ordered))
    # Renaming values leaves the fingerprint as it is. It shows only as a second id for the same
    # settings, which one's own code could also be the cause of.
    twins = defaultdict(list)
    for condition in ordered:
        if not condition.results[0].has_outside_parts:
            twins[condition.data, repr(condition.settings)].append(condition)
    renamings = {c: i for same in twins.values() if len(same) > 1 for i, c in enumerate(same)}
    places = {c: (contents.index(c.data), renamings.get(c, 0)) for c in ordered}
    editions = sorted(set(places.values()))
    for condition in ordered:
        if len(contents) > 1 or condition in renamings:
            file = PurePath(condition.settings["dataset.path"]).name
            place, data = editions.index(places[condition]), condition.results[0].record.data
            which = f"{file} version {place + 1}"
            if len(editions) == 2:
                which = f"{('earlier', 'later')[place]} {file}"
            label = f"{which}, {count(data.train + data.test, 'item')}"
            yield condition, Edition(file, label, len(contents) == 1)


def _started(condition: ConditionRuns) -> tuple[bool, str]:
    """A condition that has not started is the latest."""
    times = [result.record.started for result in condition.results if result.record.started]
    return not times, min(times, default="")
