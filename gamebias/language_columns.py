"""The columns that follow `message` in a run's language.csv, and are never attributes.

Each takes an underscore for as long as an attribute has its name.
"""

import re
from collections.abc import Iterable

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


def are_symbolic(attributes: Iterable[object]) -> bool:
    """Whether they are named as the symbolic dataset's, which shows that a run wrote the file."""
    return all(name == f"attribute_{i}" for i, name in enumerate(attributes, 1))


def _after_message(table: pd.DataFrame, name: str) -> list[int]:
    """None counts in a table that starts with its message, since its attributes follow too."""
    names = [str(column).casefold() for column in table.columns]
    at = names.index("message") if "message" in names else 0
    if not set(names[:at]) - {"split"}:
        return []
    return [i for i in range(at + 1, len(names)) if re.fullmatch(f"{name}_*", names[i])]
