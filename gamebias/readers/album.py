"""Finding the pictures in a folder, and what its subfolders or its table say of each."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from gamebias.readers.attributes import SIDES
from gamebias.readers.formats import read_table
from gamebias.readers.table import Source, Table, brief, fold

PICTURES = {".png", ".jpg", ".jpeg", ".jfif", ".webp", ".bmp", ".gif", ".tif", ".tiff"}
UNREAD = {".heic", ".heif", ".avif", ".svg", ".dng", ".cr2", ".nef"}
TABLES = {".csv", ".tsv", ".xlsx", ".jsonl"}


def read_album(
    source: Source,
    folder: Path,
    table: Path | None,
    column: str | int | None,
    reading: Mapping[str, Any],
) -> tuple[list[Path], Table | None]:
    """The pictures, and a row for each of them where they have attributes or a split."""
    if not folder.is_dir():
        raise source.error("this is a file. Give the folder that holds the pictures.")
    found = sorted(_files(folder), key=lambda name: (fold(str(name)), name))
    pictures = [name for name in found if name.suffix.lower() in PICTURES]
    _left_out(source, [n for n in found if n.suffix.lower() in UNREAD], "as that kind is not read")
    if not pictures:
        raise source.error("it holds no pictures, such as PNG or JPEG files.")
    source.check_size(len(pictures))
    has_classes = len({name.parts[0] for name in pictures if len(name.parts) > 1}) > 1
    tables = [name for name in found if len(name.parts) == 1 and name.suffix.lower() in TABLES]
    if table is None and tables and not has_classes:
        if len(tables) > 1:
            raise source.error("it has several tables. Name that of the attributes: dataset.table.")
        table = folder / tables[0]
    if table is not None:
        rows = read_table(Source(str(table), source.prefix), table, **reading)
        pictures, described = _by_table(source, pictures, rows, column)
    elif column is not None:
        raise source.error("dataset.images names a table's column. Add dataset.table=FILE.")
    else:
        pictures, described = _by_folders(source, pictures) if has_classes else (pictures, None)
    return [folder / name for name in pictures], described


def _files(folder: Path, above: tuple[Path, ...] = ()) -> list[PurePosixPath]:
    """Without what an operating system or an editor leaves behind. Links are followed."""
    found = []
    for entry in () if folder.resolve() in above else folder.iterdir():
        if not entry.name.startswith((".", "__MACOSX", "~$", "@eaDir")):
            inside = _files(entry, (*above, folder.resolve())) if entry.is_dir() else [""]
            found += [PurePosixPath(entry.name, name) for name in inside]
    return found


def _by_folders(
    source: Source, pictures: list[PurePosixPath]
) -> tuple[list[PurePosixPath], Table | None]:
    """`class/picture`, or `train/class/picture`, or `train/picture`."""
    has_split = all(fold(name.parts[0]) in SIDES for name in pictures if len(name.parts) > 1)
    depth = min(1 + has_split, max(len(name.parts) for name in pictures) - 1)
    _left_out(source, [n for n in pictures if len(n.parts) <= depth], "being in no class's folder")
    kept = [name for name in pictures if len(name.parts) > depth]
    names = ["split", "label"] if has_split else ["label"]
    columns = {names[i]: [name.parts[i] for name in kept] for i in range(depth)}
    return kept, Table.of(source, columns, range(1, len(kept) + 1))


def _by_table(
    source: Source, pictures: list[PurePosixPath], table: Table, column: str | int | None
) -> tuple[list[PurePosixPath], Table | None]:
    """A row names its picture by its path or its name, in any case, with or without the suffix."""
    known = defaultdict(set)
    for name in pictures:
        for word in (name, name.name, name.with_suffix(""), name.stem):
            known[fold(str(word))].add(name)

    def matches(value: object) -> set[PurePosixPath]:
        path = PurePosixPath(str(value).replace("\\", "/"))
        found = known.get(fold(str(path))) or known.get(fold(path.name), set())
        return found & {path} or found

    named = {c: len(set().union(*map(matches, table.cells[c]))) for c in table.names}
    chosen = max(named, key=named.__getitem__) if column is None else table.find([column])[0]
    if not named[chosen]:
        raise table.source.error(f"no column names the pictures in {source.name}.")
    rows: dict[PurePosixPath, Any] = {}
    for row, value in table.cells[chosen].items():
        if len(found := matches(value)) != 1:
            count = f"{len(found)} pictures" if found else "no picture"
            raise table.source.error(f"'{brief(value)}' fits {count} in {source.name}.", row)
        if (first := rows.setdefault(min(found), row)) != row:
            raise table.source.error(f"'{brief(value)}' is in row {first} already.", row)
    _left_out(source, [name for name in pictures if name not in rows], "having no row in the table")
    kept = [name for name in pictures if name in rows]
    cells: pd.DataFrame = table.cells.loc[[rows[name] for name in kept]].drop(columns=chosen)
    return kept, table.with_cells(cells)


def _left_out(source: Source, names: Sequence[PurePosixPath], why: str) -> None:
    if names:
        more = f" and {len(names) - 1:,} more are" if len(names) > 1 else " is"
        source.warn(f"'{names[0]}'{more} left out, {why}.")
