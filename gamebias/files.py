"""Writing files so that they are whole or absent, and stay in the folder that they are meant for.

A study may come from someone else, so no link inside it is trusted. A link at or above the folder
that the user named is the user's own, and is followed.
"""

import csv
import os
import re
import shutil
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

import pandas as pd

from gamebias.errors import GamebiasError

REPLACE_PAUSES = [0.01 * 2**n for n in range(9)]  # about five seconds in all

# A spreadsheet runs a cell that starts like this, unless it is a plain number.
_FORMULA = re.compile(r"'*(?![+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)[=+\-@\t\r]")


def check_inside(folder: Path, root: Path) -> None:
    """Refuse a folder that is reached from `root` through a link, or through `..`."""
    above = root
    for name in folder.relative_to(root).parts:
        step = above / name
        if _real(step) != _real(above) / name:
            raise _leads_away(step, root)
        above = step


def check_contents(folder: Path, root: Path, unused: Collection[str] = ()) -> None:
    """Refuse a folder in which another library could write through a link to somewhere else.

    `unused` has the patterns of links that nothing opens.
    """
    check_inside(folder, root)
    real = _real(folder)
    for parent, folders, files in os.walk(folder):
        # Windows' junctions are folders that `islink` does not know.
        for name in [*folders, *(name for name in files if os.path.islink(Path(parent, name)))]:
            path = Path(parent, name)
            if not _real(path).is_relative_to(real) and not any(map(path.match, unused)):
                raise _leads_away(path, root)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises where links form a circle.


def _leads_away(path: Path, root: Path) -> GamebiasError:
    return GamebiasError(
        f"{path} leads to {_real(path)}, and gamebias writes through no link inside {root}. "
        "Remove the link, or put a copy in its place."
    )


def remove(path: Path, *, within: Path) -> None:
    """Delete a file of the folder `within`, if it can be deleted."""
    check_inside(path.parent, within)
    with suppress(OSError):
        path.unlink()


def unshare(path: Path) -> None:
    """Replace a hard link by a copy, so that appending to it changes no other file."""
    if path.is_file() and path.stat().st_nlink > 1:
        with atomic(path) as copy, path.open("rb") as shared:
            shutil.copyfileobj(shared, copy)


@contextmanager
def atomic(path: Path, *, durable: bool = True, within: Path | None = None) -> Iterator[IO[bytes]]:
    """Open a file that replaces `path` only once it is complete. A link there is not followed.

    `durable` also waits for the disk, so that the file survives a power cut. `within` is the folder
    that the user named, where `path` is in one of its subfolders.
    """
    check_inside(path.parent, within or path.parent)
    draft = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.unlink(missing_ok=True)
        with draft.open("xb") as file:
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


def write_text(path: Path, text: str, *, durable: bool = True, within: Path | None = None) -> None:
    with atomic(path, durable=durable, within=within) as file:
        file.write(text.encode())


def csv_text(table: pd.DataFrame, float_format: str | None = None) -> str:
    """CSV in which a cell that a spreadsheet would run as a formula starts with an apostrophe."""
    safe = table.rename(columns=_quote)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(_quote)
    write = partial(safe.to_csv, index=False, lineterminator="\n", float_format=float_format)
    # Minimal quoting leaves a carriage return bare, where it would start a new row.
    return write(quoting=csv.QUOTE_ALL) if "\r" in (text := write()) else text


def read_text_csv(path: Path) -> pd.DataFrame:
    """Read a file that holds `csv_text`, with every cell as text."""
    table = pd.read_csv(path, dtype=str, keep_default_na=False, skip_blank_lines=False)
    return table.rename(columns=unquote).map(unquote)


def _quote(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unquote(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
