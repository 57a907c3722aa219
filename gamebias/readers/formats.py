"""Reading a file of any known format into a table."""

import re
import zipfile
from pathlib import Path

from gamebias.readers import delimited, egg
from gamebias.readers.grid import table_from_rows
from gamebias.readers.jsonlines import read_json
from gamebias.readers.stores import read_language_arrays, unpacked_size
from gamebias.readers.table import MAX_BYTES, Source, Table
from gamebias.readers.workbook import read_sheet

MAX_TORCH_BYTES = 4_000_000_000
UNREAD = {".xls", ".ods", ".numbers", ".parquet", ".npy", ".pkl", ".pickle", ".gz", ".zip"}


def read_table(
    source: Source,
    path: Path,
    *,
    header: bool | None = None,
    key: str | None = None,
    lines: bool = False,
    separator: str | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
) -> Table:
    """`key` is a name in the header. `lines` lets text that lacks it be one cell a line."""
    suffix = path.suffix.lower()
    asked: dict[str, str | bool | None] = {
        "header": False if header is False else None,
        "separator": separator,
        "encoding": None if encoding == "utf-8" else encoding,
        "sheet": sheet,
    }

    def obeying(kind: str, *keys: str) -> None:
        """This only warns, since the same settings may serve files of several kinds."""
        for name, value in asked.items():
            if value is not None and name not in keys:
                source.warn(f"{source.setting(name, value)} has no effect on {kind}.")

    try:
        if suffix in UNREAD:
            raise source.error(f"{suffix} files are not read. Save it as CSV, xlsx or JSON Lines.")
        is_torch = path.is_file() and _is_torch(path)
        if path.stat().st_size > (limit := MAX_TORCH_BYTES if is_torch else MAX_BYTES):
            raise source.error(f"it is over the limit of {limit // 10**6:,} MB. Use a part of it.")
        if suffix == ".npz":
            obeying("arrays")
            if unpacked_size(path) > MAX_BYTES:
                raise source.error(f"it is over the limit of {MAX_BYTES // 10**6} MB, unpacked.")
            return read_language_arrays(source, path, key or "message")
        if is_torch:
            obeying("an Interaction")
            return egg.read_interaction(source, path)
        if suffix in (".xlsx", ".xlsm"):
            obeying("a workbook", "header", "sheet")
            return table_from_rows(source, read_sheet(source, path, sheet, key), header, key)
        text = _text(source, path, encoding)
    except OSError as error:
        raise source.error(f"{error.strerror or error}.") from error
    source.check_size(text.count("\n") - delimited.TOP)
    if suffix in (".jsonl", ".ndjson", ".json") or re.match(r'\s*\{\s*"', text):
        obeying("JSON", "encoding")
        return read_json(source, text, suffix in (".jsonl", ".ndjson"), key or "message")
    if egg.is_objects_dump(text):
        obeying("an objects_game dump", "encoding")
        return egg.read_objects_dump(source, text)
    if egg.is_discrimination_input(text):
        obeying("a basic_games input", "header", "encoding")
        return egg.read_discrimination_input(source, text)

    obeying("a text file", "header", "separator", "encoding")
    is_plain = suffix not in (".csv", ".tsv")
    found = delimited.SEPARATORS[separator] if separator else None
    if not found and key and header is not False:
        found = delimited.separator_around(text, key)
    if not found and lines and (header is False or (is_plain and "\t" not in text)):
        found, header = delimited.WHOLE_LINE, False
    rows = delimited.read_rows(source, text, found or delimited.steadiest_separator(text, is_plain))
    return table_from_rows(source, rows, header, key)


def _is_torch(path: Path) -> bool:
    with path.open("rb") as file:
        if file.read(3) == b"\x80\x02\x8a":  # before torch 1.6
            return True
    try:
        with zipfile.ZipFile(path) as archive:
            return any(name.endswith("/data.pkl") for name in archive.namelist())
    except zipfile.BadZipFile:
        return False


def _text(source: Source, path: Path, encoding: str) -> str:
    try:
        return path.read_text(encoding).removeprefix("\ufeff")
    except LookupError:
        raise source.error(f"{source.setting('encoding', encoding)} is no encoding.") from None
    except UnicodeDecodeError as error:
        raise source.error(
            f"this is not {encoding} text. Save it as UTF-8, or name its encoding, as in "
            f"{source.setting('encoding', 'cp1252')} (Excel's CSV) or utf-16 (its Unicode text).",
            error.object.count(b"\n", 0, error.start) + 1,
        ) from None
    except UnicodeError as error:
        raise source.error(f"this is not {encoding} text ({error}).") from None
