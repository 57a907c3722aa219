"""Finding the table in the rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from gamebias.readers.table import NUMBER, Source, Table, brief, fold

TOP = 200  # the header is looked for in this many rows


class Row(NamedTuple):
    number: int
    cells: list[str]


def named_row(rows: Sequence[Row], name: str) -> int | None:
    """The position of the first row that holds `name`."""
    return next((i for i, row in enumerate(rows[:TOP]) if fold(name) in map(fold, row.cells)), None)


def without_comments(rows: list[Row]) -> list[Row]:
    """A line that starts with # is a comment where it cannot be a row of the table."""
    widths = Counter(len(row.cells) for row in rows if not row.cells[0].startswith("#"))
    width = max(widths, key=widths.__getitem__, default=1)

    def is_comment(cells: list[str]) -> bool:
        filled = max(i for i, cell in enumerate(cells, 1) if cell)
        is_remark = re.match(r"#[#\s]", cells[0]) or (filled == 1 and cells[0].startswith("#"))
        return bool(is_remark) and filled != width

    return [row for row in rows if width == 1 or not is_comment(row.cells)]


def table_from_rows(
    source: Source, rows: list[Row], header: bool | None, key: str | None = None
) -> Table:
    """`key` is a name in the header. `header=None` decides from the values whether there is one."""
    if not rows:
        raise source.error("it has no rows of data.")
    rows = without_comments(rows)
    source.check_size(len(rows) - TOP, max(len(row.cells) for row in rows[:TOP]) - 1)
    top = named_row(rows, key) if key and header is not False else None
    if top is None:
        top = _first_full(rows)
        if header is None:
            header = _is_header(source, rows[top:])
        elif header and top and all(_recurs(rows[top:]) or [False]):
            raise source.error("no row above this item names every column.", rows[top].number)
    if header is False:
        if top and sum(map(bool, rows[0].cells)) == 1 and len(rows[top].cells) > 2:
            raise source.error("this is a title, not an item. Delete it.", rows[0].number)
        width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
        names, body = [f"column_{i + 1}" for i in range(width)], rows
    else:
        names, body = rows[top].cells, rows[top + 1 :]
        _check_header_once(source, rows[top], body)
    _check_widths(source, names, body)
    _check_ends(source, body)
    columns: dict[str, list[str]] = {}
    for i, name in enumerate(names):
        values = [row.cells[i] if i < len(row.cells) else "" for row in body]
        if name in columns:
            raise source.error(f"two columns are called '{brief(name)}'.", rows[top].number)
        # pandas and R write row names as a first column with no name.
        is_index = i == 0 and len(set(values)) == len(values)
        if not name and any(values) and not is_index:
            raise source.error(f"column {i + 1} has values but no name.", rows[top].number)
        if name and (header is not False or any(values)):
            columns[name] = values
    return Table.of(source, columns, [row.number for row in body])


def _first_full(rows: list[Row]) -> int:
    """Titles and notes above a table fill fewer cells than its header does."""
    filled = [sum(map(bool, row.cells[1:])) for row in rows[:TOP]]
    usual = Counter(filled[len(filled) // 2 :]).most_common(1)[0][0]
    return next(i for i, count in enumerate(filled) if count >= usual)


def _recurs(rows: Sequence[Row]) -> list[bool]:
    """For each column whose values repeat, whether the first row's value is one of them."""
    answers = []
    for i, first in enumerate(rows[0].cells):
        below = [row.cells[i] for row in rows[1:] if i < len(row.cells) and row.cells[i]]
        if first and (first in below or len(set(below)) < 0.9 * len(below)):
            answers.append(first in below)
    return answers


def _is_header(source: Source, rows: list[Row]) -> bool:
    first, recurs = rows[0].cells, _recurs(rows)
    numbers = [bool(NUMBER.fullmatch(cell)) for cell in first if cell]
    # An item in another letter case, as after a spreadsheet's autocorrection, is no header.
    folded = _recurs([Row(number, list(map(fold, cells))) for number, cells in rows[:TOP]])
    if not any(recurs) and not any(numbers) and not (folded and all(folded)):
        if not recurs and len(rows) > 1:
            source.warn(
                "this is read as the header, but no column repeats a value to confirm it. Add "
                f"{source.setting('header', True)}, or {source.setting('header', False)} if it "
                "is an item.",
                rows[0].number,
            )
        return True
    counts_up = len(first) > 2 and first == list(map(str, range(len(first))))  # as pandas names
    if recurs and all(recurs) and not counts_up:
        return False
    raise source.error(
        f"this could be a header or an item. Add {source.setting('header', True)} "
        f"or {source.setting('header', False)}.",
        rows[0].number,
    )


def _check_header_once(source: Source, header: Row, body: list[Row]) -> None:
    for row in body:
        if row.cells == header.cells and len(row.cells) > 1:
            raise source.error("the header occurs again. Delete this row.", row.number)


def _check_widths(source: Source, names: list[str], body: list[Row]) -> None:
    width = max(i for i, name in enumerate(names, 1) if name)
    for number, cells in body:
        if len(cells) < width or any(cells[len(names) :]):
            advice = "Quote any value that holds the separator."
            raise source.error(
                f"the table has {width} columns, but this row has {len(cells)}. "
                + (advice if len(cells) > width else "Complete it, or delete it."),
                number,
            )


def _check_ends(source: Source, body: list[Row]) -> None:
    """People put units above their items and totals below them."""
    if len(body) < 2 or len(body[0].cells) == 1:
        return
    if len(body) >= 8 and len(recurs := _recurs(body)) > 1 and not any(recurs):
        source.warn(
            "this is read as an item, but shares no value with the others. "
            "If it holds names or units, delete it.",
            body[0].number,
        )
    for row in [row for row in body if row.cells[0].startswith("# ")][:1]:
        source.warn("this is read as an item. If it is a comment, delete it.", row.number)
    *others, last = body
    i = next(i for i, cell in enumerate(last.cells) if cell)
    is_total = fold(last.cells[i]).rstrip(":") in {"total", "totals", "grand total"}
    if is_total and all(row.cells[i : i + 1] != [last.cells[i]] for row in others):
        raise source.error("this is a row of totals, not an item. Delete it.", last.number)
