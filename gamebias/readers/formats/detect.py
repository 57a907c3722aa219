"""Reading a file of any known format into a table."""

import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gamebias.errors import GamebiasError
from gamebias.readers.formats import delimited, egg, word2vec
from gamebias.readers.formats.jsonlines import read_json
from gamebias.readers.formats.named_arrays import read_language_arrays, unpacked_size
from gamebias.readers.formats.workbook import read_sheet
from gamebias.readers.grid import table_from_rows
from gamebias.readers.table import MAX_BYTES, DecimalMark, Source, Table

MAX_TORCH_BYTES = 4_000_000_000
UNREAD = {".xls", ".ods", ".numbers", ".parquet", ".npy", ".pkl", ".pickle", ".gz", ".zip"}


def read_table(source: Source, path: Path, **settings: Any) -> Table:
    """As `read_with_idle`, but a setting that has no effect on this file is refused."""
    table = read_with_idle(source, path, **settings)
    refuse_idle([table.idle])
    return table


def refuse_idle(files: Sequence[Mapping[str, GamebiasError]]) -> None:
    """The same settings may serve files of several kinds, but each must serve one of them."""
    for name, error in files[0].items():
        if all(name in idle for idle in files):
            raise error


def idle_on(source: Source, kind: str, **settings: Any) -> dict[str, GamebiasError]:
    """An error for each of these settings that is not at its default."""
    defaults = {"encoding": "utf-8", "all_rows": False}
    return {
        name: source.error(f"{source.setting(name, value)} has no effect on {kind}. Remove it.")
        for name, value in settings.items()
        if value != defaults.get(name)
    }


def read_with_idle(
    source: Source,
    path: Path,
    *,
    header: bool | None = None,
    separator: str | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    decimal: DecimalMark | None = None,
    all_rows: bool = False,
    key: str | None = None,
    has_names: bool = False,
    lines: bool = False,
    items: int | None = None,
) -> Table:
    """The keywords up to `all_rows` are the user's settings. The others are what the caller knows.

    `key` is a name in the header. `has_names` says that columns are asked for by their names.
    `lines` lets text that lacks `key` be one cell a line. `items` is the number of rows expected.
    """
    suffix = path.suffix.lower()
    asked = {"header": header, "separator": separator, "encoding": encoding, "sheet": sheet}
    asked |= {"decimal": decimal, "all_rows": all_rows}
    if header is None and has_names:
        header = True

    def read_as(table: Table, kind: str, *obeyed: str) -> Table:
        others = {name: value for name, value in asked.items() if name not in obeyed}
        return replace(table, idle=idle_on(source, kind, **others), decimal=decimal)

    try:
        if suffix in UNREAD:
            raise source.error(f"{suffix} files are not read. Save it as CSV, xlsx or JSON Lines.")
        is_torch = path.is_file() and _is_torch(path)
        if path.stat().st_size > (limit := MAX_TORCH_BYTES if is_torch else MAX_BYTES):
            raise source.error(f"it is over the limit of {limit // 10**6:,} MB. Use a part of it.")
        if suffix in (".npz", ".safetensors"):
            if unpacked_size(path) > MAX_BYTES:
                raise source.error(f"it is over the limit of {MAX_BYTES // 10**6} MB, unpacked.")
            return read_as(read_language_arrays(source, path, key or "message"), "arrays")
        if is_torch:
            return read_as(egg.read_interaction(source, path), "an Interaction")
        if suffix in (".xlsx", ".xlsm"):
            rows = read_sheet(source, path, sheet, key)
            table = table_from_rows(source, rows, header, key, all_rows, items)
            return read_as(table, "a workbook", "header", "sheet", "decimal", "all_rows")
        text = _text(source, path, encoding)
    except OSError as error:
        raise source.error(f"{error.strerror or error}.") from error
    source.check_size(text.count("\n") - delimited.TOP)
    if suffix in (".jsonl", ".ndjson", ".json") or re.match(r'\s*\{\s*"', text):
        table = read_json(source, text, suffix in (".jsonl", ".ndjson"), key or "message")
        return read_as(table, "JSON", "encoding", "decimal")
    if egg.is_objects_dump(text):
        return read_as(egg.read_objects_dump(source, text), "an objects_game dump", "encoding")
    if egg.is_discrimination_input(text):
        table = egg.read_discrimination_input(source, text)
        return read_as(table, "a basic_games input", "encoding")
    if not key and not separator and word2vec.is_word2vec(text, header):
        return read_as(word2vec.read_word2vec(source, text), "word2vec text", "header", "encoding")

    is_plain = suffix not in (".csv", ".tsv")
    found = delimited.SEPARATORS[separator] if separator else None
    if not found and key and header is not False:
        found = delimited.separator_around(text, key)
    if not found and lines and (header is False or (is_plain and "\t" not in text)):
        found, header = delimited.WHOLE_LINE, False
    found = found or delimited.steadiest_separator(text, is_plain)
    rows = delimited.read_rows(source, text, found)
    table = replace(table_from_rows(source, rows, header, key, all_rows, items), separator=found)
    return read_as(table, "a text file", *(name for name in asked if name != "sheet"))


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
