"""What people, spreadsheets and broken copies do to a file."""

import csv
import io
import re


def cut(data, rng):
    return data[: rng.integers(1, len(data) - 1)]


def cut_in_the_last_number(data, rng):
    return data[:-3]


def cut_after_a_row(data, rng):
    lines = data.splitlines(keepends=True)
    return b"".join(lines[: rng.integers(1, len(lines))])


def emptied(data, rng):
    return b""


def deleted(data, rng):
    return None


def shuffled(data, rng):
    header, *rows = data.splitlines(keepends=True)
    return b"".join([header, *(rows[i] for i in rng.permutation(len(rows)))])


def a_row_deleted(data, rng):
    lines = data.splitlines(keepends=True)
    del lines[rng.integers(1, len(lines))]
    return b"".join(lines)


def _saved(data, change, **dialect):
    text = io.StringIO()
    rows = csv.reader(io.StringIO(data.decode()))
    csv.writer(text, **dialect).writerows([list(map(change, row)) for row in rows])
    return text.getvalue().encode("utf-8-sig")


def saved_with_semicolons(data, rng):
    return _saved(data, lambda cell: re.sub(r"^(-?\d+)\.", r"\1,", cell), delimiter=";")


def saved_with_two_decimals(data, rng):
    return _saved(data, lambda c: f"{float(c):.2f}" if re.fullmatch(r"-?\d+\.\d+", c) else c)


def saved_with_dates(data, rng):
    return _saved(data, lambda cell: re.sub(r"^(\d) (\d) (\d)$", r"0\1/0\2/200\3", cell))


def sorted_by_message(data, rng):
    header, *rows = data.splitlines(keepends=True)
    at = header.strip().split(b",").index(b"message")
    return b"".join([header, *sorted(rows, key=lambda row: row.split(b",")[at])])


OF_ANY_FILE = [cut, cut_in_the_last_number, emptied, deleted]
OF_TEXT = [cut_after_a_row, shuffled]
OF_TABLES = [a_row_deleted, saved_with_semicolons, saved_with_two_decimals, saved_with_dates]


def possible(path):
    return OF_ANY_FILE + OF_TEXT * (path.suffix != ".npz") + OF_TABLES * (path.suffix == ".csv")


def apply(damage, path, rng=None):
    data = damage(path.read_bytes(), rng)
    path.unlink() if data is None else path.write_bytes(data)
