"""One of the report's tables: numbers for a CSV, and the same as text for the page and LaTeX."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from gamebias.report.wording import MISSING

_NUMBER_LIKE = re.compile(rf"[\d\s.,+−±<∞\[\]]*(\(.*\))?|{MISSING}")
MAX_KEYS = 3


@dataclass(frozen=True)
class ReportTable:
    caption: str
    data: pd.DataFrame
    text: pd.DataFrame
    minor: tuple[str, ...] = ()  # columns that LaTeX leaves out if it lacks room, in this order

    @cached_property
    def numeric(self) -> list[bool]:
        return [all(map(_NUMBER_LIKE.fullmatch, map(str, self.text[c]))) for c in self.text]


def blocks(numeric: Sequence[bool], widths: Sequence[float], room: float) -> list[list[int]]:
    """Columns in groups that fit the room. Each repeats the first ones, which name the rows."""
    keys = min([*numeric, True].index(True), MAX_KEYS, len(numeric) - 1) or 1
    while keys > 1 and sum(widths[:keys]) > 0.7 * room:
        keys -= 1
    groups = [list(range(keys))]
    for column in range(keys, len(widths)):
        if len(groups[-1]) > keys and sum(widths[i] for i in (*groups[-1], column)) > room:
            groups.append(list(range(keys)))
        groups[-1].append(column)
    return groups
