"""Columns of numbers: telling measurements from categories, and reading their decimal mark."""

import re
import unicodedata
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from gamebias.readers.spelling import MISSING, plain
from gamebias.readers.table import Table, brief

# Also with thousands, a currency, a unit, or the minus of an accountant.
_NUMBER_LIKE = re.compile(
    r"\(?[+−-]?[$€£]?(\d+[.,]?\d*|[.,]\d+|\d{1,3}([,.' ]\d{3})+([.,]\d+)?)([eE][+-]?\d+)?"
    r"( ?[%$€£]|[)-])?|[+−-]?\d*[.,]\d+ ?[^\W\d]{1,3}"
)
_WITH_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
FEW_VALUES, MANY_VALUES = 8, 20


def is_number_like(column: pd.Series) -> bool:
    """Most of it is, so a missing or mistyped value is a fault and not a category."""
    texts = (unicodedata.normalize("NFKC", str(value)) for value in column.iloc[:1000])
    filled = [text for text in texts if not MISSING.fullmatch(text)]
    return 2 * sum(bool(_NUMBER_LIKE.fullmatch(text)) for text in filled) > len(filled)


def measurements_in(table: Table, names: Sequence[str], circular: Collection[str]) -> list[str]:
    """The columns of numbers with fractions, unless they take only a few values again and again."""
    source = table.source
    columns = {name: table.cells[name].map(str) for name in names if name not in circular}
    values = {name: column.unique() for name, column in columns.items() if is_number_like(column)}
    found = [
        name
        for name, distinct in values.items()
        if any(re.search(r"[.,]\d*[1-9]", plain(text)) for text in distinct)
        and len(distinct) > min(FEW_VALUES, len(table.cells) / 2)
    ]
    whole = [name for name in values if name not in found and len(values[name]) > MANY_VALUES]
    if found and whole:
        raise source.error(
            f"'{brief(whole[0])}' has {len(values[whole[0]]):,} different whole numbers. Add "
            f"{source.setting('numeric', [*found, *whole])} if they are a quantity, or "
            f"{source.setting('numeric', found)} if they are categories."
        )
    return found


def with_numbers(table: Table, names: Sequence[str]) -> Table:
    """These columns must hold numbers, which come out as text with a decimal point.

    A comma is taken for the decimal mark only between semicolons, and where it cannot mark
    thousands. Elsewhere `3,4` may as well be a pair.
    """
    source = table.source
    columns = {name: table.cells[name].map(str) for name in names}
    mark = table.decimal
    if mark is None and table.separator == ";":
        commas = (
            text for column in columns.values() for text in filter(_WITH_COMMA.fullmatch, column)
        )
        if not all(map(_THOUSANDS.fullmatch, commas)):
            mark = "comma"
    for name, column in columns.items():
        # With a decimal comma, a point marks thousands, and is refused as a comma otherwise is.
        swapped = column.str.translate(str.maketrans(",.", ".,")) if mark == "comma" else column
        is_bad = ~np.isfinite(pd.to_numeric(swapped, errors="coerce").to_numpy(float))
        for row in column.index[is_bad][:1]:
            example = "1234,5" if mark == "comma" else "1234.5"
            fault = (
                f"'{name}' is '{brief(column[row])}', but must be a number written like {example}."
            )
            if mark is None and _WITH_COMMA.fullmatch(column[row]):
                fault += (
                    f" If that comma is a decimal mark, add {source.setting('decimal', 'comma')}."
                )
            raise source.error(fault, row)
        columns[name] = swapped.astype(object)
    cells = {name: columns.get(name, column) for name, column in table.cells.items()}
    return table.with_cells(pd.DataFrame(cells))
