"""Finding the table in the rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from gamebias.readers.spelling import FRACTION, MISSING
from gamebias.readers.table import NUMBER, Source, Table, fold, told_apart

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
    source: Source,
    rows: list[Row],
    header: bool | None,
    key: str | None = None,
    all_rows: bool = False,
    items: int | None = None,
) -> Table:
    """`key` is a name in the header. `header=None` decides whether there is one: from the number
    of `items` where that is known, or else from the values."""
    if not rows:
        raise source.error("it has no rows of data.")
    rows = without_comments(rows)
    source.check_size(len(rows) - TOP)
    top = named_row(rows, key) if key and header is not False else None
    is_named = top is not None
    if top is None:
        top = _first_full(rows)
        if header is None:
            header = _is_header(source, rows[top:], items)
        elif header and top and all(_recurs(rows[top:]) or [False]):
            raise source.error("no row above this item names every column.", rows[top].number)
    if header is False:
        if top and sum(map(bool, rows[0].cells)) == 1 and len(rows[top].cells) > 2:
            raise source.error("this is a title, not an item. Delete it.", rows[0].number)
        width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
        names, body = [f"column_{i + 1}" for i in range(width)], rows
    else:
        names, body = rows[top].cells, rows[top + 1 :]
        _check_header_once(source, rows[top], body, is_named)
    _check_widths(source, names, body)
    if not all_rows:
        _check_items(source, body)

    def values(i: int) -> Iterator[str]:
        return (row.cells[i] if i < len(row.cells) else "" for row in body)

    names, faults = told_apart(source, names, rows[top].number)
    columns = {}
    for i, name in enumerate(names):
        if (not name or header is False) and not any(values(i)):
            continue
        if not name and i == 0 and len(set(values(i))) == len(body):
            continue  # pandas and R write row names as a first column with no name
        if not name:
            name = f"column_{i + 1}"
            faults[name] = source.error(
                f"column {i + 1} has values but no name. Name it, or add "
                f"{source.setting('ignore', name)}.",
                rows[top].number,
            )
            if name in names:
                raise faults[name]
        columns[name] = values(i)
    return replace(Table.of(source, columns, [row.number for row in body]), faults=faults)


def _first_full(rows: list[Row]) -> int:
    """Titles and notes above a table fill fewer cells than its header does."""
    filled = [sum(map(bool, row.cells[1:])) for row in rows[:TOP]]
    usual = Counter(filled[len(filled) // 2 :]).most_common(1)[0][0]
    return next(i for i, count in enumerate(filled) if count >= usual)


def _below(rows: Sequence[Row], i: int) -> list[str]:
    return [row.cells[i] for row in rows[1:] if i < len(row.cells) and row.cells[i]]


def _recurs(rows: Sequence[Row]) -> list[bool]:
    """For each column whose values repeat, whether the first row's value is one of them."""
    answers = []
    for i, first in enumerate(rows[0].cells):
        if first and not FRACTION.fullmatch(first):
            below = _below(rows, i)
            if first in below or len(set(below)) < 0.9 * len(below):
                answers.append(first in below)
    return answers


def _is_number(text: str) -> bool:
    return bool(NUMBER.fullmatch(text) or FRACTION.fullmatch(text))


def _heads_numbers(rows: Sequence[Row]) -> bool:
    """Whether the first row has a word above a column of numbers."""
    words = [i for i, first in enumerate(rows[0].cells) if not MISSING.fullmatch(first)]
    columns = (_below(rows[:TOP], i) for i in words if not _is_number(rows[0].cells[i]))
    return any(below and all(map(_is_number, below)) for below in columns)


def _is_header(source: Source, rows: list[Row], items: int | None) -> bool:
    first, recurs = rows[0].cells, _recurs(rows)
    has_numbers = any(map(_is_number, first))
    # An item in another letter case, as after a spreadsheet's autocorrection, is no header.
    folded = _recurs([Row(number, list(map(fold, cells))) for number, cells in rows[:TOP]])
    is_wordy = not has_numbers and not any(recurs) and not (folded and all(folded))
    if is_wordy and (recurs or len(rows) == 1 or _heads_numbers(rows)):
        return True
    has_fractions = [any(map(FRACTION.fullmatch, row.cells)) for row in rows[:2]]
    numbers = [cell for cell in first if NUMBER.fullmatch(cell)]
    counts_up = len(numbers) > 1 and numbers == list(map(str, range(len(numbers))))
    if counts_up and has_fractions == [False, True] and not any(recurs):  # as pandas names columns
        return True
    is_pandas = counts_up and len(first) == len(numbers) > 2
    if all(recurs) and (recurs or has_fractions[0]) and not is_pandas:
        return False
    if items in (len(rows), len(rows) - 1):
        return len(rows) != items
    raise source.error(
        f"this could be a header or an item. Add {source.setting('header', True)} "
        f"or {source.setting('header', False)}.",
        rows[0].number,
    )


def _check_header_once(source: Source, header: Row, body: list[Row], is_named: bool) -> None:
    """`is_named`: the header was known by a name in it, and not only by its place."""
    for row in body:
        if row.cells != header.cells or len(row.cells) == 1:
            continue
        if is_named:
            raise source.error("the header occurs again. Delete this row.", row.number)
        raise source.error(
            f"this is the same as row {header.number}, which was taken for the header. If the file "
            f"has none, add {source.setting('header', False)} and give columns by their positions.",
            row.number,
        )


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


def _check_items(source: Source, body: list[Row]) -> None:
    """People put units above their items, comments among them and totals below them."""
    if len(body) < 2 or len(body[0].cells) == 1:
        return

    def refuse(row: Row, what: str) -> None:
        raise source.error(
            f"this looks like {what}. Delete it, or add {source.setting('all_rows', True)} if it "
            "is an item.",
            row.number,
        )

    first, *_, last = body
    if not any(map(_is_number, first.cells)) and not any(recurs := _recurs(body)):
        is_apart = len(body) >= 8 and len(recurs) > 1
        if is_apart or (len(body) >= 4 and _heads_numbers(body)):
            refuse(first, "a row of units or names, as it shares no value with the others")
    for row in body:
        if row.cells[0].startswith("# "):
            refuse(row, "a comment")
    i = next(i for i, cell in enumerate(last.cells) if cell)
    is_total = fold(last.cells[i]).rstrip(":") in {"total", "totals", "grand total"}
    if is_total and all(row.cells[i : i + 1] != [last.cells[i]] for row in body[:-1]):
        refuse(last, "a row of totals")
