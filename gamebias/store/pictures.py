"""Which picture each item is: its file's name, and for some items a thumbnail."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

from gamebias.files import atomic, csv_text, write_text
from gamebias.language_columns import ITEM, free_name
from gamebias.store.damage import reading
from gamebias.store.tables import read_text_table

PICTURES, THUMBNAILS = "pictures.csv", "thumbnails.jpg"
SIDE = 32  # pixels. A multiple of JPEG's blocks, so that no thumbnail bleeds into the next.
ACROSS = 25
COLUMNS = (ITEM, "file", "thumbnail")


class Picture(NamedTuple):
    meaning: tuple[str, ...]
    file: str  # empty for a picture that was drawn, or came in an array
    thumbnail: int | None  # its place in the sheet, from 0, row by row


class Pictures(NamedTuple):
    by_item: dict[int, Picture]
    sheet: bytes  # a JPEG


def write_pictures(
    folder: Path, meanings: pd.DataFrame, names: Sequence[str], thumbnails: dict[int, np.ndarray]
) -> None:
    """`thumbnails` are (SIDE, SIDE, 3), by item. Without `names`, only their items are listed."""
    sheet = Image.new("RGB", (ACROSS * SIDE, -(-len(thumbnails) // ACROSS) * SIDE), "white")
    for place, pixels in enumerate(thumbnails.values()):
        sheet.paste(Image.fromarray(pixels), (place % ACROSS * SIDE, place // ACROSS * SIDE))
    with atomic(folder / THUMBNAILS) as file:
        sheet.save(file, format="jpeg", quality=75, subsampling=0, optimize=True)
    items = list(range(len(meanings)) if names else thumbnails)
    places = {item: str(place) for place, item in enumerate(thumbnails)}
    table = meanings.iloc[items].copy()
    cells = (items, list(names) or "", [places.get(item, "") for item in items])
    for name, column in zip(COLUMNS, cells, strict=True):
        table[free_name(name, table)] = column
    write_text(folder / PICTURES, csv_text(table))


def read_pictures(folder: Path) -> Pictures | None:
    """None if the run stored none."""
    if not (folder / PICTURES).is_file():
        return None
    with reading(folder / PICTURES):
        rows = read_text_table(folder / PICTURES, COLUMNS[-1]).to_numpy().tolist()
        by_item = {
            int(item): Picture(tuple(meaning), file, int(place) if place else None)
            for *meaning, item, file, place in rows
        }
    with reading(folder / THUMBNAILS):
        with Image.open(folder / THUMBNAILS, formats=["jpeg"]) as image:
            image.load()
        return Pictures(by_item, (folder / THUMBNAILS).read_bytes())
