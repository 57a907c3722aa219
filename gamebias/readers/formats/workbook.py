"""Excel workbooks."""

import warnings
import zipfile
from contextlib import closing
from pathlib import Path
from typing import Any

from gamebias.errors import GamebiasError
from gamebias.options import suggest
from gamebias.readers.grid import TOP, Row, named_row
from gamebias.readers.table import MAX_BYTES, Source, cell


def read_sheet(source: Source, path: Path, sheet: str | None, key: str | None) -> list[Row]:
    """The sheet asked for, or else the only one with a column `key`, or with a table at all."""
    sheets = _sheets(source, path, sheet)
    names = (
        [name for name, rows in sheets.items() if key and named_row(rows, key) is not None]
        or [name for name, rows in sheets.items() if len(rows) > 1 and len(rows[0].cells) > 1]
        or [name for name, rows in sheets.items() if rows]
    )
    if len(names) > 1:
        raise source.error(
            f"several sheets hold a table: {', '.join(names)}. "
            f"Choose one, as in {source.setting('sheet', names[0])}."
        )
    return sheets[names[0]] if names else []


def _sheets(source: Source, path: Path, only: str | None) -> dict[str, list[Row]]:
    import openpyxl  # slow to import, and most files are text

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise source.error(f"it unpacks to over {MAX_BYTES // 10**6} MB. Save it as CSV.")
        with (
            warnings.catch_warnings(action="ignore"),  # about styles, which are not read
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            if only is not None and only not in book.sheetnames:
                raise source.error(f"there is no sheet '{only}'. {suggest(only, book.sheetnames)}")
            return {s.title: _rows(source, s) for s in book.worksheets if only in (None, s.title)}
    except GamebiasError:
        raise
    except Exception as error:  # a damaged workbook raises whatever its zip or XML parser does
        raise source.error(f"it is not a readable workbook ({error}). Save it again.") from error


def _rows(source: Source, sheet: Any) -> list[Row]:
    sheet.reset_dimensions()  # some writers state too small a size
    rows: list[Row] = []
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [str(cell(value)) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(number, cells))
            source.check_size(len(rows) - TOP)
    width = max((len(row.cells) for row in rows), default=0)
    if width * len(rows) > MAX_BYTES:
        raise source.error(f"a sheet spans over {MAX_BYTES:,} cells. Save the table as CSV.")
    return [Row(number, cells + [""] * (width - len(cells))) for number, cells in rows]
