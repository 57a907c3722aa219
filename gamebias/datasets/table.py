"""Any table of categories and measurements, with a column of image paths or without."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator

from gamebias.dataset import Dataset
from gamebias.datasets.quantities import with_quantities
from gamebias.options import Positive
from gamebias.readers.attributes import measurements_in, read_meanings, read_sides, spread
from gamebias.readers.formats import read_table
from gamebias.readers.pictures import Side, load_images
from gamebias.readers.table import Source, fold

# Names, or positions from 1. A single one needs no brackets.
Columns = Annotated[
    tuple[str | int, ...], BeforeValidator(lambda v: (v,) if isinstance(v, str | int) else v)
]
Separator = Literal["comma", "semicolon", "tab", "pipe", "space"]


def table(
    *,
    path: Path,
    columns: Columns = (),
    ignore: Columns = (),
    header: bool | None = None,
    images: str | int | None = None,
    size: Side = 32,
    separator: Separator | None = None,
    encoding: str = "utf-8",
    sheet: str | int | None = None,
    numeric: Columns | None = None,
    circular: dict[str | int, Positive] | None = None,
) -> Dataset:
    source = Source(str(path), "dataset.")
    found = read_table(
        source,
        path,
        header=header,
        separator=separator,
        encoding=encoding,
        sheet=None if sheet is None else str(sheet),
    )
    pictures = found.find([] if images is None else [images])
    left_out = found.find(ignore) + pictures
    reserved = {fold(name): name for name in found.names if name not in left_out}
    split = reserved.get("split") if not columns else None
    left_out += filter(None, [split])
    if not columns and (message := reserved.get("message")):
        source.warn(f"'{message}' is left out, since the agents make their own messages.")
        left_out.append(message)
    names = [name for name in found.find(columns) or found.names if name not in left_out]
    if not names:
        raise source.error("no column is left as an attribute. See dataset.columns and .ignore.")
    attributes = spread(found.with_cells(found.cells[names]), names)
    whole = spread(found, names)  # a position counts all of the file's columns
    periods = {name: p for word, p in (circular or {}).items() for name in whole.find([word])}
    lines = whole.find(numeric) if numeric is not None else measurements_in(attributes, periods)
    for name in {*lines, *periods} - set(attributes.names):
        raise source.error(f"'{name}' is numeric or circular, but is not an attribute.")
    meanings = read_meanings(attributes, attributes.names, [*lines, *periods])
    if len(meanings.drop_duplicates()) < 2:
        raise source.error("every row has the same meaning, so there is nothing to talk about.")
    inputs = load_images(source, path.parent, found.cells[pictures[0]], size) if pictures else None
    others = found.cells.drop(columns=names).reset_index(drop=True)
    dataset = replace(with_quantities(meanings, lines, periods, inputs), others=others)
    return dataset.bringing(read_sides(found, split) if split else None)
