"""From a table's columns to meanings."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from gamebias.readers.arrays import attribute_columns, from_one_hot
from gamebias.readers.ids import ELEMENT, without_ids
from gamebias.readers.quantities import measurements_in, with_numbers
from gamebias.readers.spelling import MISSING, Spellings, as_list, loosely, plain
from gamebias.readers.table import Table, brief, fold

_VECTOR = re.compile(r"\d+( \d+)+|\d+(,\d+){2,}")
SIDES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["test", "testing", "held_out"], "test"),
    **dict.fromkeys(["val", "valid", "validation", "dev"], "validation"),
}


def spread(table: Table, names: Collection[str], decode: bool = True) -> Table:
    """Turn each of these columns that holds lists into name_1, name_2, ..., and decode one-hot."""
    columns: dict[str, pd.Series] = {}
    for name in table.names:
        column = table.cells[name]
        lists = _lists(column) if name in names else None
        if lists is None:
            columns[name] = column
            continue
        for row, values in zip(column.index, lists, strict=True):
            if len(values) != len(lists[0]):
                raise table.source.error(
                    f"'{name}' has {len(values)} values here, but {len(lists[0])} in the first "
                    "row. Every meaning needs the same attributes.",
                    row,
                )
        array = np.array(lists, dtype=object)
        if decode and np.isin(array, ("0", "1")).all():
            array = array.astype(int)
        for part, values in attribute_columns(table.source, array, name).items():
            if part in table.names:
                raise table.source.error(f"'{name}' holds lists, so rename the column '{part}'.")
            columns[part] = pd.Series(list(map(str, values)), column.index, dtype=object)
    return table.with_cells(pd.DataFrame(columns))


def _lists(column: pd.Series) -> list[tuple[str, ...]] | None:
    if all(isinstance(value, str) and _VECTOR.fullmatch(value) for value in column):
        return [tuple(re.split("[ ,]", value)) for value in column]
    if any(as_list(value) for value in column) and all(
        as_list(value) is not None for value in column if value
    ):
        return [as_list(value) or () for value in column]
    return None


def unasked_attributes(
    table: Table,
    names: Sequence[str],
    numeric: Sequence[str] | None,
    circular: Collection[str],
    groups: np.ndarray | None,
    key: str,
) -> tuple[Table, list[str]]:
    """The attributes where the setting `key` names none."""
    table.check(names)
    names = informative(table, names, key, [*(numeric or ()), *circular])
    if len(names) < 2:
        return table, list(names)
    if numeric is None:
        numeric = measurements_in(table, names, circular)
    names = without_ids(table, names, [*numeric, *circular], groups, key)
    return (table, names) if numeric or circular else _decoded(table, names, key)


def informative(
    table: Table, names: Sequence[str], key: str, asked: Collection[str] = ()
) -> list[str]:
    """Without the columns that have one value, which a listener would get right for nothing."""
    source, constant = table.source, []
    for name in (n for n in names if n not in asked and not ELEMENT.fullmatch(n)):
        counts = table.cells[name].map(str).value_counts()
        missing = sum(count for value, count in counts.items() if MISSING.fullmatch(value))
        if len(counts) == 1:
            constant.append(name)
        elif 2 * missing > len(table.cells):
            raise source.error(
                f"'{brief(name)}' is missing in most rows. Add {source.setting('ignore', name)} if "
                f"it holds remarks, or list the attributes in {source.prefix}{key}."
            )
    if len(constant) == len(names):
        return list(names)
    for name in constant:
        source.warn(f"'{brief(name)}' is the same in every row, so it is no attribute.")
    return [name for name in names if name not in constant]


def _decoded(table: Table, names: list[str], key: str) -> tuple[Table, list[str]]:
    """One-hot columns as the attributes that they encode. Any others stay as they are."""
    values = table.cells[names]
    if len(names) < 3 or (values.nunique() > 2).any():
        return table, names
    values = values.map(lambda value: plain(str(value)))
    if not values.isin(["0", "1"]).all(axis=None):
        return table, names
    decoded = from_one_hot(values.to_numpy().astype(int))
    if decoded is None or not decoded.any():
        return table, names
    table.source.warn(
        f"its {len(names)} columns of 0 and 1 are read as {decoded.shape[1]} one-hot attributes. "
        f"To make each an attribute, list them in {table.source.prefix}{key}."
    )
    columns = {f"attribute_{i}": codes.astype(str) for i, codes in enumerate(decoded.T, 1)}
    return table.with_cells(table.cells.assign(**columns)), list(columns)


def read_meanings(
    table: Table,
    names: Sequence[str],
    graded: Sequence[str] = (),
    spellings: Spellings | None = None,
) -> pd.DataFrame:
    """These columns as text, with one spelling for each value. `graded` ones must hold numbers."""
    table.check(names)
    table = with_numbers(table, graded) if graded else table
    columns = {}
    for name in names:
        column = table.cells[name].map(str)
        column = column.map({value: plain(value) for value in column.unique()})
        if name not in graded and spellings != "keep":
            column = _spelt_alike(table, name, column, spellings)
        columns[name] = column
    return pd.DataFrame(columns, table.cells.index)


def _spelt_alike(table: Table, name: str, column: pd.Series, way: Spellings | None) -> pd.Series:
    """Values that may be one are refused, or merged into the commonest of their spellings."""
    source = table.source
    values = list(
        column.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    )
    missing = [value for value in values if MISSING.fullmatch(value)]
    keys = {value: loosely(value) for value in values}
    present = {keys[value] for value in values if value not in missing}  # `None` beside `none`
    keys |= {value: "" for value in missing if keys[value] not in present}
    usual: dict[str, str] = {}
    for value in values:
        if (other := usual.setdefault(keys[value], value)) != value and way is None:
            merge, keep = (source.setting("spellings", way) for way in ("merge", "keep"))
            raise source.error(
                f"'{name}' has both '{brief(value)}' and '{brief(other)}'. Add {merge} if they are "
                f"one value, or {keep} if they are two.",
                (column == value).idxmax(),
            )
    if "" in usual:
        what = f"has '{usual['']}'" if usual[""] else "is empty"
        source.warn(
            f"'{name}' {what}. Rows in which it is missing share a value of their own.",
            (column == usual[""]).idxmax(),
        )
    return column.map({value: usual[keys[value]] for value in values})


def read_sides(table: Table, name: str) -> np.ndarray:
    """(items,) of "train", "test" or "validation"."""
    column = table.cells[name].map(str)
    for row, value in column.drop_duplicates().items():
        if fold(value) not in SIDES:
            raise table.source.error(
                f"'{name}' is '{brief(value)}', but must be train or test. "
                f"Mend it, or add {table.source.setting('ignore', name)}.",
                row,
            )
    return column.map(fold).map(SIDES).to_numpy(object)
