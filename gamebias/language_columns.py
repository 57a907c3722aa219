"""The columns that follow `message` in a run's language.csv, and are never attributes.

Each takes an underscore for as long as an attribute has its name.
"""

import math
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

ITEM, COPY_OF, FREQUENCY = "item", "copy_of", "frequency"


def free_name(name: str, taken: Iterable[object]) -> str:
    names = {str(each).casefold() for each in taken}
    while name in names:
        name += "_"
    return name


def item_column(table: pd.DataFrame) -> str | None:
    """The column in which a run numbers its rows, if this table has one.

    It is still found after a spreadsheet has changed its letter case or spoilt a few cells.
    """
    names = [str(name).casefold() for name in table.columns]
    for i in _after_message(table, ITEM):
        numbers = pd.to_numeric(table.iloc[:, i].astype(str), errors="coerce")
        # The numbers repeat where several runs' files were joined, and those have a split.
        identifies = numbers.dropna().is_unique or names[i - 2 : i] == ["split", "message"]
        if identifies and (numbers % 1 == 0).mean() > 0.5:
            return table.columns[i]
    return None


def added_column(table: pd.DataFrame, name: str) -> str | None:
    """`COPY_OF` or `FREQUENCY`, as this table spells it, if it follows the message."""
    return next((table.columns[i] for i in _after_message(table, name)), None)


def added_columns(table: pd.DataFrame) -> list[str]:
    found = (item_column(table), added_column(table, COPY_OF), added_column(table, FREQUENCY))
    return [name for name in found if name]


def are_symbolic(meanings: pd.DataFrame) -> bool:
    """Whether they have the symbolic dataset's names and rows, in its order, as only a run's do."""
    sizes = meanings.nunique().tolist()
    names = [f"attribute_{i}" for i in range(1, len(sizes) + 1)]
    if not names or list(meanings) != names or math.prod(sizes) != len(meanings):
        return False
    grid = np.indices(sizes).reshape(len(sizes), -1).T
    return bool((meanings.to_numpy(str) == grid.astype(str)).all())


def _after_message(table: pd.DataFrame, name: str) -> list[int]:
    """None counts in a table that starts with its message, since its attributes follow too."""
    names = [str(column).casefold() for column in table.columns]
    at = names.index("message") if "message" in names else 0
    if not set(names[:at]) - {"split"}:
        return []
    return [i for i in range(at + 1, len(names)) if re.fullmatch(f"{name}_*", names[i])]
