"""Telling a file's features from what describes its items: labels, attributes and a split."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gamebias.errors import GamebiasError
from gamebias.options import suggest
from gamebias.readers.arrays import attribute_columns
from gamebias.readers.attributes import informative, read_meanings, read_sides, spread
from gamebias.readers.formats.detect import idle_on, read_with_idle
from gamebias.readers.formats.named_arrays import SUFFIXES, Load, open_arrays
from gamebias.readers.ids import ENOUGH_ROWS, counts_rows, is_id_name, names_rows
from gamebias.readers.quantities import is_number_like, with_numbers
from gamebias.readers.spelling import Spellings
from gamebias.readers.table import Source, Table, brief, fold

LABELS = ("label", "labels", "class", "target", "y")  # such a column is the first attribute
_LABEL_NUMBER = re.compile(r"(label|class|target|category)[\W_]?(id|idx|index|no|nr)")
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
    table: Table, features: Names, attributes: Names, ignore: Names, has_labels: bool
) -> tuple[np.ndarray, Table | None]:
    """The features of a table, and its other columns. `has_labels`: another file holds those."""
    kept = table.find(attributes)
    table = table.with_cells(table.cells.drop(columns=table.find(ignore)))
    lists = [name for name in table.names if isinstance(table.cells[name].iloc[0], tuple)]
    table = spread(table, lists, decode=False)
    takes_all = list(features) == ["all"] and "all" not in table.names
    if features and not takes_all:
        names = table.find(features)
    else:
        names = [
            name
            for name in table.names
            if name not in (*kept, *table.extras)
            and fold(name) not in LABELS[:-1]
            and is_number_like(table.cells[name])
        ]
    if not names:
        raise table.source.error(
            "no column holds numbers. Name the features with dataset.features."
        )
    table.check(names)
    cells = with_numbers(table, names).cells
    numbers = {name: pd.to_numeric(cells[name]).to_numpy(float) for name in names}
    if not features:
        names = _surely_features(table, numbers, has_labels or bool(kept))
    with np.errstate(over="ignore"):  # what is too large is then refused by its row
        inputs = np.stack([numbers[name] for name in names], axis=1, dtype=np.float32)
    rest = table.cells.drop(columns=names)
    return inputs, None if rest.columns.empty else table.with_cells(rest)


def _surely_features(
    table: Table, numbers: Mapping[str, np.ndarray], has_labels: bool
) -> list[str]:
    """Without the ids and the label. Other whole numbers may be either, and are asked about."""
    source, cells = table.source, table.cells
    whole = [name for name, values in numbers.items() if not (values % 1).any()]
    is_point = any(fold(name) == "x" for name in numbers)
    labels = [name for name in whole if _is_label(name) and not (is_point and fold(name) == "y")]
    labelled = any(_is_label(name) for name in table.names if name not in numbers)
    labels = labels if len(labels) == 1 and not labelled else []
    unique = [name for name in whole if names_rows(cells[name]) or cells[name].is_unique]
    ids = [
        name
        for name in unique
        if is_id_name(name) or (len(cells) >= ENOUGH_ROWS and counts_rows(cells[name]))
    ]
    names = [name for name in numbers if name not in (*labels, *ids)]
    doubtful = [name for name in whole if name in names and np.ptp(numbers[name])]
    others = [name for name in table.names if name not in numbers and fold(name) != "split"]
    has_labels |= bool(labels) or any(not cells[name].is_unique for name in others)
    if has_labels and 2 * len(doubtful) > len(names):  # counts or pixels
        is_long = len(cells) >= ENOUGH_ROWS
        doubtful = [
            n for n in doubtful if is_id_name(n) or _is_label(n) or (is_long and n in unique)
        ]
    doubtful += [name for name in names if fold(name) == "y" and not is_point]
    for name in doubtful or ([] if names else ids):
        raise source.error(
            f"'{brief(name)}' could be a feature, a label or an id. Add dataset.features=all if "
            f"every column of numbers is a feature, {source.setting('attributes', name)} if it is "
            f"a label, or {source.setting('ignore', name)}."
        )
    return names


def _is_label(name: str) -> bool:
    return fold(name) in LABELS or bool(_LABEL_NUMBER.fullmatch(fold(name)))


def beside(
    source: Source, path: Path, items: int, reading: Mapping[str, Any]
) -> tuple[Table | None, Mapping[str, GamebiasError]]:
    """Labels in a file of their own, in the order of the vectors, and the settings left idle."""
    if path.suffix.lower() in SUFFIXES:
        arrays = open_arrays(source, path)
        named = {"labels" if name == "features" else name: load for name, load in arrays.items()}
        return table_of(source, named, items, "", ()), idle_on(source, "arrays", **reading)
    table = read_with_idle(source, path, items=items, **reading)
    if len(table.cells) != items:
        raise source.error(f"it has {len(table.cells):,} rows, but there are {items:,} vectors.")
    return table, table.idle


def described(
    source: Source, table: Table | None, attributes: Names, spellings: Spellings | None = None
) -> Description:
    """By default every column is an attribute, but for `split` and those that name each row."""
    if table is None:
        if attributes:
            raise source.error("it has no labels for dataset.attributes. Add dataset.labels=FILE.")
        return Description(None, None, None)
    split = [name for name in table.names if fold(name) == "split"]
    names = table.find(attributes)
    if not names:
        others = [name for name in table.names if name not in split]
        table.check(others)
        ids = [
            name
            for name in others
            if fold(name) not in LABELS
            and (table.cells[name].is_unique or names_rows(table.cells[name]))
        ]
        for name in ids:
            source.warn(
                f"'{name}' only names the items, so it is neither a feature nor an attribute."
            )
        names = informative(table, [name for name in others if name not in ids], "attributes")
        names.sort(key=lambda name: (fold(name) not in LABELS, not _is_label(name)))
    for name in names:
        for row in table.cells.index[table.cells[name] == ""][:1]:
            raise table.source.error(f"'{name}' is empty. Fill it in, or delete that item.", row)
    labels = read_meanings(table, names, (), spellings).reset_index(drop=True) if names else None
    sides = read_sides(table, split[0]) if split else None
    return Description(labels, sides, table.cells.drop(columns=names).reset_index(drop=True))
