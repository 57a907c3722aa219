"""CSV, TSV, values between spaces, and one message a line."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Literal

from gamebias.readers.grid import TOP, Row, named_row, without_comments
from gamebias.readers.table import Source, cell

Separator = Literal["comma", "semicolon", "tab", "pipe", "space"]
SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
WHOLE_LINE = "\x1f"  # a separator that no table holds


def read_rows(source: Source, text: str, separator: str) -> list[Row]:
    """Every row that is not blank."""
    rows: list[Row] = []
    try:
        rows.extend(_rows(text, separator, strict=True))
    except csv.Error as error:
        raise source.error(
            f"a quoted value here is broken or too long ({error}).",
            rows[-1].number + 1 if rows else 1,
        ) from None
    for number, cells in rows:
        # Two stray quotes join the rows between them, and the result may look like a whole row.
        if any("\n" in cell and cell.count(separator) >= len(cells) - 1 > 0 for cell in cells):
            raise source.error(
                'a quote (") opens a value here, which runs on through the next rows. If it is a '
                'symbol, double it and quote its whole value, as in """iko".',
                number,
            )
    return rows


def separator_around(text: str, name: str) -> str | None:
    """The separator under which the header has a column called `name`."""
    widths: dict[str, int] = {}
    for separator in (WHOLE_LINE, *SEPARATORS.values()):
        rows = _top(text, separator)
        if (at := named_row(rows, name)) is not None and not (separator == " " and widths):
            widths[separator] = len(rows[at].cells)
    return max(widths, key=widths.__getitem__, default=None)


def steadiest_separator(text: str, spaces: bool) -> str:
    """The separator that cuts most rows into the same number of cells."""
    votes: dict[str, int] = {}
    for separator in SEPARATORS.values():
        rows = _top(text, separator)
        widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
        if 2 * widths.total() > len(rows) and (separator != " " or (spaces and not votes)):
            votes[separator] = max(widths.values())
    return max(votes, key=votes.__getitem__, default=WHOLE_LINE)


def _top(text: str, separator: str) -> list[Row]:
    try:
        rows = list(islice(_rows(text[:1_000_000], separator, strict=False), TOP))
    except csv.Error:
        return []
    return without_comments(rows)


def _rows(text: str, separator: str, strict: bool) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
    for number, values in enumerate(reader, 1):
        if any(cells := [str(cell(value)) for value in values]):
            yield Row(number, cells[:-1] if separator == " " and not cells[-1] else cells)
