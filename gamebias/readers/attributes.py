"""From a table's columns to meanings."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from gamebias.readers.arrays import attribute_columns, from_one_hot
from gamebias.readers.spelling import as_list, plain
from gamebias.readers.table import NUMBER, Source, Table, brief, fold

_VECTOR = re.compile(r"\d+( \d+)+|\d+(,\d+){2,}")
# As R, pandas, Python, SQL, spreadsheets and the UCI archive write it. `none` is often a value.
_MISSING = re.compile(r"(?i:na|#?n/a|<na>|nan|null|missing)|None|\?")
_NUMBER_LIKE = re.compile(
    rf"{NUMBER.pattern}%?|[+-]?(\d*,\d+|\d{{1,3}}([,.' ]\d{{3}})+([.,]\d+)?)%?|[$€£][\d.,]+"
)
SIDES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["test", "testing", "held_out"], "test"),
    **dict.fromkeys(["val", "valid", "validation", "dev"], "validation"),
}
FEW_VALUES, MANY_VALUES = 8, 20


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


def read_meanings(
    table: Table, names: Sequence[str], graded: Collection[str] | None = None
) -> pd.DataFrame:
    """These columns as text, with a warning for whatever is unlikely to be meant.

    `graded` columns must hold numbers. It is None where the user cannot ask for any.
    """
    source, columns = table.source, {}
    for name in names:
        column = table.cells[name].map(str)
        column = column.map({value: plain(value) for value in column.unique()})
        firsts = column.drop_duplicates()
        if graded and name in graded:
            _check_numbers(source, name, firsts)
        else:
            _check_categories(source, name, firsts)
            if len(names) > 1 and len(column) >= 8 and len(firsts) > 0.9 * len(column):
                advice = f"Leave it out with {source.setting('ignore', name)}"
                if graded is not None and all(map(NUMBER.fullmatch, firsts)):
                    advice += f", or add {source.setting('numeric', name)} if it is a quantity"
                source.warn(
                    f"'{name}' has {len(firsts):,} values in {len(column):,} rows, so as a "
                    f"category it only names them. {advice}."
                )
        columns[name] = column
    meanings = pd.DataFrame(columns, table.cells.index)
    if len(names) > 2 and meanings.isin(["0", "1"]).all(axis=None):
        decoded = from_one_hot(meanings.to_numpy().astype(int))
        if decoded is not None and decoded.any():
            source.warn(
                "the columns look one-hot, but each is read as an attribute. "
                f"For {decoded.shape[1]} attributes, give each one column."
            )
    return meanings


def is_number_like(column: pd.Series) -> bool:
    """Most of it is, so a missing or mistyped value is a fault and not a category."""
    filled = [str(v) for v in column.iloc[:1000] if v and not _MISSING.fullmatch(str(v))]
    return 2 * sum(bool(_NUMBER_LIKE.fullmatch(value)) for value in filled) > len(filled)


def measurements_in(table: Table, taken: Collection[str]) -> list[str]:
    """The columns of numbers with fractions, unless they take only a few values again and again."""
    columns = {n: table.cells[n].map(str) for n in table.names if n not in taken}
    values = {name: column.unique() for name, column in columns.items() if is_number_like(column)}
    found = [
        name
        for name, distinct in values.items()
        if any(re.search(r"[.,]\d*[1-9]|\de-", value) for value in distinct)
        and len(distinct) > min(FEW_VALUES, len(table.cells) / 2)
    ]
    for name in (n for n in values if found and n not in found and len(values[n]) > MANY_VALUES):
        table.source.warn(
            f"'{name}' holds whole numbers, which are read as categories. If it is a quantity, "
            f"add 'dataset.numeric=[{','.join([*found, name])}]'."
        )
    return found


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


def _check_numbers(source: Source, name: str, values: pd.Series) -> None:
    for row, value in values.items():
        if not NUMBER.fullmatch(value) or not np.isfinite(float(value)):
            raise source.error(
                f"'{name}' is '{brief(value)}', but must be a number written like 1234.5.", row
            )


def _check_categories(source: Source, name: str, values: pd.Series) -> None:
    missing = values[[bool(_MISSING.fullmatch(value)) for value in values]]
    if len(missing):
        source.warn(
            f"'{name}' has {' and '.join(map(repr, missing))}. Each spelling of a missing value is "
            "read as a value of its own. If these are missing, fill them in or delete their rows.",
            missing.index[0],
        )
    seen: dict[str, str] = {}
    alike = []
    for row, value in values.items():
        if not value:
            source.warn(f"'{name}' is empty. A missing value is read as a value of its own.", row)
        if (other := seen.setdefault(plain(fold(value).rstrip(".")), value)) != value:
            alike.append((row, value, other))
    for row, value, other in alike[:1]:
        source.warn(
            f"'{name}' has both '{brief(value)}' and '{brief(other)}', which are read as "
            "different values. If they are one, spell them alike.",
            row,
        )
