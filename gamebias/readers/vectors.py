"""Telling a file's features from what describes its items: labels, attributes and a split."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gamebias.options import suggest
from gamebias.readers.arrays import attribute_columns
from gamebias.readers.attributes import is_number_like, read_meanings, read_sides, spread
from gamebias.readers.formats import read_table
from gamebias.readers.stores import SUFFIXES, Load, open_arrays
from gamebias.readers.table import Source, Table, brief, fold

LABELS = ("label", "labels", "class", "target", "y")  # such a column is the first attribute
PER_ITEM = ("labels", "label", "attributes", "split")  # arrays that need a row for each item

Names = Sequence[str | int]


class Description(NamedTuple):
    labels: pd.DataFrame | None
    sides: np.ndarray | None  # (items,) of "train", "test" or "validation"
    others: pd.DataFrame | None


def features_among(source: Source, arrays: Mapping[str, Load], asked: Names) -> str:
    """The array that is asked for, or called `features`, or the only one with several columns."""
    if len(asked) > 1:
        raise source.error("dataset.features takes the name of one array.")
    wanted = str(asked[0]) if asked else "features"
    found = [name for name in arrays if fold(name) == fold(wanted)]
    if not found and not asked:
        found = [name for name in arrays if fold(name) not in PER_ITEM and arrays[name]().ndim > 1]
    if len(found) != 1:
        raise source.error(
            f"it has no array '{wanted}'. {suggest(wanted, arrays)} Name it with dataset.features."
        )
    return found[0]


def as_features(source: Source, name: str, array: np.ndarray) -> np.ndarray:
    """(items, features) float32. Further axes are flattened."""
    if array.ndim < 2 or array.dtype.kind not in "biuf" or not array.size:
        raise source.error(
            f"'{name}' must be numbers of shape (items, features), not {array.dtype} {array.shape}."
        )
    source.check_size(len(array), array[0].size)
    with np.errstate(over="ignore"):  # what is too large is then refused by its row
        return np.ascontiguousarray(array.reshape(len(array), -1), np.float32)


def table_of(
    source: Source, arrays: Mapping[str, Load], items: int, taken: str, ignore: Names
) -> Table | None:
    """The other arrays that have a value for each item, as columns."""
    names = {fold(name) for name in arrays}
    for word in (str(word) for word in ignore if fold(str(word)) not in names):
        raise source.error(f"it has no array '{word}' to ignore. {suggest(word, arrays)}")
    columns: dict[str, Any] = {}
    left_out = {fold(str(name)) for name in (taken, *ignore)}
    for name in (name for name in arrays if fold(name) not in left_out):
        array = arrays[name]()
        is_per_item = fold(name) in (*PER_ITEM, *LABELS)
        if is_per_item and array.shape[:1] != (items,):
            raise source.error(
                f"'{name}' has the shape {array.shape}, but there are {items:,} vectors."
            )
        if array.shape[:1] != (items,) or (array.size > items and not is_per_item):
            source.warn(f"'{name}' is left out, as it has not one value for each of the vectors.")
            continue
        singular = {"labels": "label", "attributes": "attribute"}.get(fold(name), name)
        for item in np.flatnonzero(pd.isna(array).reshape(items, -1).any(axis=1))[:1]:
            raise source.error(f"'{name}' is NaN for item {item + 1}.")
        parts = {singular: array.ravel()}
        if array.size > items:
            parts = attribute_columns(source, array, singular)
        columns |= {singular: [*parts.values()][0]} if len(parts) == 1 else parts  # noqa: RUF015
    return Table.of(source, columns, range(1, items + 1)) if columns else None


def columns_of(
    table: Table, features: Names, attributes: Names, ignore: Names
) -> tuple[np.ndarray, Table | None]:
    """The features of a table, and its other columns. By default they are those with numbers."""
    source, kept = table.source, table.find(attributes)
    table = table.with_cells(table.cells.drop(columns=table.find(ignore)))
    lists = [name for name in table.names if isinstance(table.cells[name].iloc[0], tuple)]
    table = spread(table, lists, decode=False)
    names = table.find(features) or [
        name
        for name in table.names
        if name not in kept
        and (fold(name) not in LABELS[:-1] and is_number_like(table.cells[name]))
    ]
    if not names:
        raise source.error("no column holds numbers. Name the features with dataset.features.")
    inputs = np.empty((len(table.cells), len(names)), np.float32)
    for i, name in enumerate(names):
        numbers = pd.to_numeric(table.cells[name], errors="coerce").to_numpy(float)
        for row in table.cells.index[~np.isfinite(numbers)][:1]:
            value = brief(table.cells.at[row, name])
            raise source.error(f"'{name}' is '{value}', but must be a number like 1234.5.", row)
        if not features and len(numbers) > 7 and (np.diff(numbers) == 1).all():
            source.warn(f"'{name}' only counts the rows. Add {source.setting('ignore', name)}.")
        inputs[:, i] = numbers
    rest = table.cells.drop(columns=names)
    if rest.columns.empty and not features:
        source.warn("every column is a feature. If one is the label, name it: dataset.attributes.")
    return inputs, None if rest.columns.empty else table.with_cells(rest)


def beside(source: Source, path: Path, items: int, reading: Mapping[str, Any]) -> Table | None:
    """Labels in a file of their own, in the order of the vectors."""
    if path.suffix.lower() in SUFFIXES:
        arrays = open_arrays(source, path)
        named = {"labels" if name == "features" else name: load for name, load in arrays.items()}
        return table_of(source, named, items, "", ())
    table = read_table(source, path, **reading)
    if len(table.cells) != items:
        raise source.error(f"it has {len(table.cells):,} rows, but there are {items:,} vectors.")
    return table


def described(source: Source, table: Table | None, attributes: Names) -> Description:
    """By default every column is an attribute, but for `split` and those that name each row."""
    if table is None:
        if attributes:
            raise source.error("it has no labels for dataset.attributes. Add dataset.labels=FILE.")
        return Description(None, None, None)
    split = [name for name in table.names if fold(name) == "split"]
    usual = [n for n in table.names if n not in split and not table.cells[n].is_unique]
    usual += [name for name in table.names if fold(name) in LABELS and name not in usual]
    names = table.find(attributes) or sorted(usual, key=lambda name: fold(name) not in LABELS)
    for name in [name for name in table.names if name not in (*names, *split) and not attributes]:
        source.warn(f"'{name}' differs in every row, so it is neither a feature nor an attribute.")
    for name in names:
        for row in table.cells.index[table.cells[name] == ""][:1]:
            raise table.source.error(f"'{name}' is empty. Fill it in, or delete that item.", row)
    labels = read_meanings(table, names).reset_index(drop=True) if names else None
    sides = read_sides(table, split[0]) if split else None
    return Description(labels, sides, table.cells.drop(columns=names).reset_index(drop=True))
