"""Writing files so that they are whole or absent, and so that text in a CSV stays text."""

import csv
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

import pandas as pd

from gamebias.errors import GamebiasError

REPLACE_PAUSES = [0.01 * 2**n for n in range(9)]  # about five seconds in all

# A spreadsheet runs a cell that starts like this, unless it is a plain number.
_FORMULA = re.compile(r"'*(?![+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)[=+\-@\t\r]")


@contextmanager
def atomic(path: Path, *, durable: bool = True) -> Iterator[IO[bytes]]:
    """Open a file that replaces `path` only once it is complete.

    `durable` also waits for the disk, so that the file survives a power cut.
    """
    draft = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        _replace(draft, path)
    except OSError as error:
        raise GamebiasError(
            f"Could not write {path}: {error.strerror or error}. "
            "Nothing was overwritten. Mend that, then repeat the command."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _replace(draft: Path, path: Path) -> None:
    """Windows refuses while any program has the file open, as `status` or a virus scanner does
    for a moment, and a spreadsheet does until it is closed."""
    if sys.platform != "win32":
        return os.replace(draft, path)
    for pause in REPLACE_PAUSES:
        with suppress(PermissionError):
            return os.replace(draft, path)
        time.sleep(pause)
    raise PermissionError("it is open in another program, or read-only")


def write_text(path: Path, text: str, *, durable: bool = True) -> None:
    with atomic(path, durable=durable) as file:
        file.write(text.encode())


def csv_text(table: pd.DataFrame, float_format: str | None = None) -> str:
    """CSV in which a cell that a spreadsheet would run as a formula starts with an apostrophe."""
    safe = table.rename(columns=_quote)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(_quote)
    write = partial(safe.to_csv, index=False, lineterminator="\n", float_format=float_format)
    # Minimal quoting leaves a carriage return bare, where it would start a new row.
    return write(quoting=csv.QUOTE_ALL) if "\r" in (text := write()) else text


def write_csv(path: Path, table: pd.DataFrame, float_format: str | None = None) -> None:
    write_text(path, csv_text(table, float_format))


def read_text_csv(path: Path) -> pd.DataFrame:
    """Undo `write_csv`, with every cell as text."""
    table = pd.read_csv(path, dtype=str, keep_default_na=False, skip_blank_lines=False)
    return table.rename(columns=unquote).map(unquote)


def _quote(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unquote(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
