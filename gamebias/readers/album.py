"""Finding the pictures in a folder, and what its subfolders or its table say of each."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gamebias.readers.class_folders import read_layout, usual_level
from gamebias.readers.formats.detect import idle_on, read_table, refuse_idle
from gamebias.readers.spelling import Spellings
from gamebias.readers.table import Source, Table, brief, fold
from gamebias.readers.vectors import Description, described

PICTURES = {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".avif", ".bmp", ".gif"}
PICTURES |= {".tif", ".tiff", ".jp2", ".pbm", ".pgm", ".ppm", ".pnm"}
UNREAD = {".heic", ".heif", ".jxl", ".svg", ".exr", ".dcm", ".dng", ".cr2", ".cr3", ".nef", ".arw"}
TABLES = {".csv", ".tsv", ".xlsx", ".jsonl"}


class TableChoices(NamedTuple):
    """The options about the table that describes the pictures."""

    path: Path | None
    column: str | int | None  # of the pictures' names
    attributes: Sequence[str | int]
    spellings: Spellings | None
    reading: Mapping[str, Any]  # the settings of `read_table`


def read_album(
    source: Source, folder: Path, class_level: int | None, choices: TableChoices
) -> tuple[list[Path], Description]:
    """The pictures, and their attributes and split as far as they have any."""
    table, column, attributes, spellings, reading = choices
    if not folder.is_dir():
        raise source.error("this is a file. Give the folder that holds the pictures.")
    if table is not None and class_level is not None:
        raise source.error("dataset.class_level has no effect with dataset.table. Leave one out.")
    found = sorted(_files(folder), key=lambda name: (fold(str(name)), name))
    if not (pictures := _pictures(found)):
        raise source.error("it holds no pictures, such as PNG or JPEG files.")
    source.check_size(len(pictures))
    if table is None and class_level is None:
        table = _own_table(source, folder, found, pictures)
    if table is not None:
        rows = read_table(Source(str(table), source.prefix), table, **reading)
        pictures, rows = _by_table(source, pictures, rows, column)
        description = described(source, rows, attributes, spellings)
    elif column is not None or spellings:
        option = "spellings" if spellings else "images"
        raise source.error(f"dataset.{option} is about a table's columns. Add dataset.table=FILE.")
    else:
        refuse_idle([idle_on(source, "pictures without a table", **reading)])
        pictures, description = _by_folders(source, pictures, attributes, class_level)
    if unread := [name for name in pictures if name.suffix.lower() in UNREAD]:
        raise source.error(
            f"{_some(unread)} of a kind that is not read. Save as PNG or JPEG, or move away."
        )
    return [folder / name for name in pictures], description


def _pictures(found: Sequence[PurePosixPath]) -> list[PurePosixPath]:
    """Also those that cannot be read, unless one that can has the same name, as a camera's JPEG."""
    readable = {name.with_suffix("") for name in found if name.suffix.lower() in PICTURES}
    return [
        name
        for name in found
        if name.suffix.lower() in PICTURES
        or (name.suffix.lower() in UNREAD and name.with_suffix("") not in readable)
    ]


def _own_table(
    source: Source, folder: Path, found: Sequence[PurePosixPath], pictures: Sequence[PurePosixPath]
) -> Path | None:
    tables = [name for name in found if len(name.parts) == 1 and name.suffix.lower() in TABLES]
    if not tables:
        return None
    if len({name.parts[0] for name in pictures if len(name.parts) > 1}) > 1:
        level = usual_level([name.parts[:-1] for name in pictures])
        raise source.error(
            f"it has both subfolders and a table. Add dataset.table={folder / tables[0]} to go by "
            f"the table, or dataset.class_level={level} to go by the folders."
        )
    if len(tables) > 1:
        raise source.error("it has several tables. Name that of the attributes: dataset.table.")
    return folder / tables[0]


def _files(folder: Path, above: tuple[Path, ...] = ()) -> list[PurePosixPath]:
    """Without what an operating system or an editor leaves behind. Links are followed."""
    found = []
    for entry in () if folder.resolve() in above else folder.iterdir():
        if not entry.name.startswith((".", "__MACOSX", "~$", "@eaDir")):
            inside = _files(entry, (*above, folder.resolve())) if entry.is_dir() else [""]
            found += [PurePosixPath(entry.name, name) for name in inside]
    return found


def _by_folders(
    source: Source,
    pictures: list[PurePosixPath],
    attributes: Sequence[str | int],
    class_level: int | None,
) -> tuple[list[PurePosixPath], Description]:
    labels, sides = read_layout(source, [name.parts[:-1] for name in pictures], class_level)
    for name in attributes:
        if labels is None or fold(str(name)) != "label":
            raise source.error(f"its folders give no attribute '{name}'. Add dataset.table=FILE.")
    if labels is None and sides is None:
        return pictures, Description(None, None, None)
    given = {key: values for key, values in (("label", labels), ("split", sides)) if values}
    table = pd.DataFrame(given, pictures).dropna()
    kept = set(table.index)
    _left_out(source, [name for name in pictures if name not in kept], "being in no class's folder")
    pictures, table = list(table.index), table.reset_index(drop=True)
    own_sides = np.array(table["split"], object) if sides else None
    others = table.drop(columns="label", errors="ignore")
    return pictures, Description(table[["label"]] if labels else None, own_sides, others)


def _by_table(
    source: Source, pictures: list[PurePosixPath], table: Table, column: str | int | None
) -> tuple[list[PurePosixPath], Table]:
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
    for other in (c for c in named if column is None and named[c] == named[chosen]):
        if list(map(matches, table.cells[other])) != list(map(matches, table.cells[chosen])):
            raise table.source.error(
                f"both '{chosen}' and '{other}' could name the pictures. Choose: dataset.images."
            )
    rows: dict[PurePosixPath, Any] = {}
    for row, value in table.cells[chosen].items():
        if len(found := matches(value)) != 1:
            count = f"{len(found)} pictures" if found else "no picture"
            raise table.source.error(f"'{brief(value)}' fits {count} in {source.name}.", row)
        if (first := rows.setdefault(min(found), row)) != row:
            raise table.source.error(f"'{brief(value)}' is in row {first} already.", row)
    if matches(chosen) - rows.keys():
        raise table.source.error(
            f"its header names the picture '{brief(chosen)}'. If it has none, add "
            "dataset.header=false. Otherwise rename that column."
        )
    _left_out(source, [name for name in pictures if name not in rows], "having no row in the table")
    kept = [name for name in pictures if name in rows]
    cells: pd.DataFrame = table.cells.loc[[rows[name] for name in kept]].drop(columns=chosen)
    return kept, table.with_cells(cells)


def _left_out(source: Source, names: Sequence[PurePosixPath], why: str) -> None:
    if names:
        source.warn(f"{_some(names)} left out, {why}.")


def _some(names: Sequence[PurePosixPath]) -> str:
    return f"'{names[0]}' and {len(names) - 1:,} more are" if names[1:] else f"'{names[0]}' is"
