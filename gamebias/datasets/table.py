"""Any table of categorical attributes, with a column of image paths or without."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator

from gamebias.dataset import Dataset
from gamebias.datasets.images import Side, load_images
from gamebias.readers.attributes import read_meanings, spread
from gamebias.readers.formats import read_table
from gamebias.readers.table import Source

# Names, or positions from 1. A single one needs no brackets.
Columns = Annotated[
    tuple[str | int, ...], BeforeValidator(lambda v: (v,) if isinstance(v, str | int) else v)
]


def table(
    *,
    path: Path,
    columns: Columns = (),
    ignore: Columns = (),
    header: bool | None = None,
    images: str | int | None = None,
    size: Side = 32,
    separator: Literal["comma", "semicolon", "tab", "pipe", "space"] | None = None,
    encoding: str = "utf-8",
    sheet: str | int | None = None,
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
    names = [name for name in found.find(columns) or found.names if name not in left_out]
    if not names:
        raise source.error("no column is left as an attribute. See dataset.columns and .ignore.")
    attributes = spread(found.with_cells(found.cells[names]), names)
    meanings = read_meanings(attributes, attributes.names)
    if len(meanings.drop_duplicates()) < 2:
        raise source.error("every row has the same meaning, so there is nothing to talk about.")
    inputs = load_images(source, path.parent, found.cells[pictures[0]], size) if pictures else None
    others = found.cells.drop(columns=names).reset_index(drop=True)
    return replace(Dataset.from_meanings(meanings, inputs), others=others)
