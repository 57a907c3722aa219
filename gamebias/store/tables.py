"""A run's curves and languages as CSV, read back exactly or not at all.

People open these files in spreadsheets and save them again. So rows are taken in any order and
with any separator, and what they hold is then checked against a digest. Format 1 has no digests,
and there the checks are of a table's shape and spelling.
"""

import csv
import hashlib
import io
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from gamebias.dataset import Dataset
from gamebias.files import csv_text, unquote
from gamebias.language_columns import FREQUENCY, ITEM, added_column, item_column
from gamebias.store.language_text import frequency_text
from gamebias.store.older_formats.languages import is_in_original_order

Rows = Sequence[Mapping[str, float | str]]


def digest_of(text: str) -> str:
    """The same for any order of the rows."""
    header, *rows = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    return hashlib.sha256("\n".join([header, *sorted(rows)]).encode()).hexdigest()[:16]


def is_as_written(path: Path, digest: str | None) -> bool:
    """A quick test, which needs no parsing. A file that fails it may still be readable."""
    return digest is not None and digest_of(_text(path)) == digest


def curve_text(rows: Rows | pd.DataFrame) -> str:
    return csv_text(pd.DataFrame(rows), "%.9g")


def read_curve(path: Path, digest: str | None, texts: Sequence[str] = ()) -> pd.DataFrame:
    """In order of epoch. Like all that follows, raises ValueError with the cause of any damage."""
    # pandas reads several times as fast with one type for all columns.
    kinds = defaultdict(lambda: "float", dict.fromkeys(texts, "str")) if texts else float
    if is_as_written(path, digest):
        curve = pd.read_csv(path, dtype=kinds)
    else:
        names, rows = _cells(path, is_whole=digest is not None)
        cells = [[cell.replace(",", ".") or "nan" for cell in row] for row in rows]
        plain = "\n".join(map(",".join, cells))
        curve = pd.read_csv(io.StringIO(plain), names=names, dtype=kinds)
        if digest is None and _is_rounded(path, plain):
            raise ValueError("its numbers have been rounded, as by a spreadsheet")
        if digest is not None:
            _check_digest(curve_text(curve), digest)
    curve["epoch"] = curve["epoch"].astype(int)
    if curve["epoch"].is_monotonic_increasing:
        return curve
    return curve.sort_values("epoch", kind="stable", ignore_index=True)


def check_epochs(curve: pd.DataFrame, last: int, every: int | None) -> None:
    epochs = curve["epoch"].tolist()
    if epochs[-1] != last:
        raise ValueError(f"it ends at epoch {epochs[-1]}, not {last}")
    if every and epochs != [*range(every, last, every), last]:
        raise ValueError(f"it should have one row for every {every} epochs")


def read_language(path: Path, digest: str | None) -> pd.DataFrame:
    """Every cell as text. Rows that have an `item` come in its order."""
    table = _as_table(*_cells(path, is_whole=digest is not None))
    if "message" not in table:
        raise ValueError("it has no column called message")
    if not is_as_written(path, digest):
        if name := added_column(table, FREQUENCY):
            table[name] = [frequency_text(float(cell.replace(",", "."))) for cell in table[name]]
        _check_digest(csv_text(table), digest)
    if item := item_column(table):
        table = table.sort_values(item, key=lambda column: column.astype(int), ignore_index=True)
    return table


def plain_columns(path: Path, digest: str | None) -> dict[str, tuple[str, ...]] | None:
    """The columns of `read_language`, many times as fast. None if the file needs more care."""
    if not is_as_written(path, digest):
        return None
    names, rows = _cells(path, is_whole=True)
    columns = dict(zip(map(unquote, names), zip(*rows, strict=True), strict=True))
    for name in names[names.index("message") + 1 :]:
        if name.rstrip("_") == ITEM and columns[name] != tuple(map(str, range(len(rows)))):
            return None
    if "'" in _text(path):
        return {name: tuple(map(unquote, cells)) for name, cells in columns.items()}
    return columns


def read_text_table(path: Path, column: str) -> pd.DataFrame:
    """A table that has this column and no digest, with every cell as text."""
    return _as_table(*_cells(path, is_whole=False, known=[column]))


def check_language(table: pd.DataFrame, train: int, test: int, symbols: Sequence[str]) -> None:
    sides = table["split"].value_counts().to_dict() if "split" in table else {}
    if sides != {"train": train, "test": test}:
        raise ValueError(f"it should have {train:,} rows of train and {test:,} of test")
    if unknown := set(" ".join(table["message"].unique()).split()) - set(symbols):
        raise ValueError(f"'{min(unknown)}' is none of the run's symbols")


def in_order_of(dataset: Dataset, table: pd.DataFrame) -> pd.DataFrame:
    """The row of each of the dataset's items: by its `item`, or else by its meaning."""
    ours = pd.MultiIndex.from_frame(as_text(dataset.meanings))
    theirs = pd.MultiIndex.from_frame(table[list(ours.names)])
    if not item_column(table) and not is_in_original_order(table, ours, theirs):
        is_first = ~theirs.duplicated()
        if len(table.drop_duplicates()) > is_first.sum():
            raise ValueError("rows with one meaning differ, and have lost their order")
        rows = theirs[is_first].get_indexer(ours)
        table, theirs = table[is_first].iloc[rows], theirs[is_first][rows]
    if not ours.equals(theirs) or (table["split"] != dataset.sides).any():
        raise ValueError("its meanings or its split are not the dataset's")
    return table


def as_text(meanings: pd.DataFrame) -> pd.DataFrame:
    """Meanings as `read_language` gives them."""
    names, *rows = csv.reader(io.StringIO(csv_text(meanings), newline=""))
    return _as_table(names, rows)


def _is_rounded(path: Path, numbers: str) -> bool:
    """Our decimals never end in a zero, as those of a spreadsheet's fixed formats do. And a file
    that has been saved again must still hold some number with nearly all of its nine digits."""
    if re.search(r"\.\d+0([eE,]|$)", numbers, re.MULTILINE):
        return True
    is_saved_again = re.search(rb"\A\xef\xbb\xbf|[\r;\t]", path.read_bytes())
    return bool(is_saved_again and "." in numbers and not re.search(r"\.\d{7}", numbers))


def _text(path: Path) -> str:
    return path.read_bytes().decode("utf-8-sig")


def _as_table(names: list[str], rows: list[list[str]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=names).rename(columns=unquote).map(unquote)


def _cells(
    path: Path, is_whole: bool, known: Sequence[str] = ("epoch", "message")
) -> tuple[list[str], list[list[str]]]:
    """`is_whole` is true where a digest will show a cut. Otherwise only the last newline does."""
    text = _text(path)
    if not text.strip():
        raise ValueError("it is empty")
    if not is_whole and not text.endswith(("\n", "\r")):
        raise ValueError("it stops in the middle of a row")
    for separator in ",;\t":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
        if set(known) & set(names := next(reader)):
            rows = [row for row in reader if any(row)]
            if not rows or any(len(row) != len(names) for row in rows):
                raise ValueError(f"it should have rows of {len(names)} cells")
            return names, rows
    raise ValueError("its first row is not its header")


def _check_digest(text: str, digest: str | None) -> None:
    if digest is not None and digest_of(text) != digest:
        raise ValueError("its content is not what the run wrote")
