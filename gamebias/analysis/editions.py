"""Telling apart the conditions that read one data file before and after it was edited."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from gamebias.words import count

Condition = Any  # that of conditions.py, which is named with the help of this module


class Edition(NamedTuple):
    file: str
    label: str  # "earlier zoo.csv, 101 items"
    is_renamed: bool  # only the names of its values changed, so the agents saw the same data


def find_editions(conditions: Sequence[Condition]) -> dict[Condition, Edition]:
    """Only for the conditions whose file has several."""
    readers = defaultdict(list)
    for condition in conditions:
        if condition.settings.get("dataset.path") and condition.kind != "imported":
            options = [item for item in condition.settings.items() if item[0].startswith("dataset")]
            readers[repr(sorted(options))].append(condition)
    found: dict[Condition, Edition] = {}
    for same_file in readers.values():
        found |= dict(_editions(same_file))
    return found


def _editions(conditions: Sequence[Condition]) -> Iterator[tuple[Condition, Edition]]:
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


def _started(condition: Condition) -> tuple[bool, str]:
    """A condition that has not started is the latest."""
    times = [result.record.started for result in condition.results if result.record.started]
    return not times, min(times, default="")
