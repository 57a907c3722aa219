"""Columns that only name the items. As attributes they would make every meaning unique."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gamebias.readers.quantities import is_number_like
from gamebias.readers.table import Table, brief, fold

ENOUGH_ROWS = 8  # in fewer, an attribute may well differ in every row
_ID = re.compile(r"(.*[\W_])?(id|idx|index|no|nr)|unnamed: \d+|item|trial|row|key")
ELEMENT = re.compile(r"(?!column_).+_\d+")  # of a list or an array, which holds only attributes


def is_id_name(name: str) -> bool:
    return bool(_ID.fullmatch(fold(name)) or re.search(r"[a-z](Id|ID)$", name))


def names_rows(column: pd.Series, groups: np.ndarray | None = None) -> bool:
    """Whether nearly every row of a group has a value of its own."""
    if groups is None:
        groups = np.zeros(len(column), int)
    distinct = len(pd.DataFrame({"group": groups, "value": column}).drop_duplicates())
    return np.bincount(groups).max() >= ENOUGH_ROWS and distinct > 0.9 * len(column)


def counts_rows(column: pd.Series) -> bool:
    """Whether it holds whole numbers that leave no gap, in any order."""
    numbers = pd.to_numeric(column, errors="coerce").drop_duplicates().to_numpy(float)
    return len(numbers) > 1 and bool((np.diff(np.sort(numbers)) == 1).all())


def without_ids(
    table: Table, names: Sequence[str], graded: Sequence[str], groups: np.ndarray | None, key: str
) -> list[str]:
    """Those of `names` that are attributes unasked. `key` is the setting that asks for columns."""
    source = table.source
    cells = table.cells[list(names)].map(str)
    sizes = cells.nunique()
    categories = [name for name in names if name not in graded and not ELEMENT.fullmatch(name)]
    ids = [name for name in categories if names_rows(cells[name], groups)]
    if not (sizes.drop(ids) > 1).any():  # nothing else tells the items apart
        return list(names)
    for name in ids:
        if is_number_like(cells[name]) and not is_id_name(name) and not counts_rows(cells[name]):
            raise source.error(
                f"'{brief(name)}' has a different number in nearly every row. Add "
                f"{source.setting('numeric', [*graded, name])} if it is a quantity, or "
                f"{source.setting('ignore', name)} if it is an id. If it is a category, list the "
                f"attributes in {source.prefix}{key}."
            )
    rest = cells.drop(columns=ids)
    while (finest := sizes[rest.columns].idxmax()) in categories and _names_others(rest, finest):
        ids.append(finest)
        rest = rest.drop(columns=finest)
    for name in ids:
        source.warn(
            f"'{brief(name)}' tells the items apart but only names them, so it is no attribute. To "
            f"make it one, list the attributes in {source.prefix}{key}."
        )
    return list(rest.columns)


def _names_others(cells: pd.DataFrame, name: str) -> bool:
    """Whether this column has a value for each combination of several others, and says no more."""
    counts = cells.groupby(name).nunique()
    settled = [other for other in counts if counts[other].max() == 1]
    coarser = [other for other in settled if 1 < cells[other].nunique() < len(counts)]
    return len(coarser) > 1 and len(cells[coarser].drop_duplicates()) == len(counts)
