"""A folder of pictures, seen as pixels or through a pretrained model."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from gamebias.dataset import Dataset
from gamebias.datasets.embeddings import embedded
from gamebias.datasets.items import Distance, of_items, of_vectors
from gamebias.datasets.table import Columns, Separator
from gamebias.errors import GamebiasError
from gamebias.options import Folder, Natural
from gamebias.readers.album import TableChoices, read_album
from gamebias.readers.encoder import Encoder
from gamebias.readers.levels import Levels
from gamebias.readers.pictures import Side, squares
from gamebias.readers.spelling import Spellings
from gamebias.readers.table import Source
from gamebias.scaling import Rule


def images(
    *,
    path: Folder,
    table: Path | None = None,
    images: str | int | None = None,
    attributes: Columns = (),
    encoder: str | None = None,
    size: Side | None = None,
    scale: Rule | None = None,
    distance: Distance | None = None,
    header: bool | None = None,
    separator: Separator | None = None,
    encoding: str = "utf-8",
    sheet: str | int | None = None,
    class_level: Natural | None = None,
    levels: Levels | None = None,
    all_rows: bool = False,
    spellings: Spellings | None = None,
) -> Dataset:
    """`size` (32) is for pixels. `scale` (each) and `distance` (cosine) are for an `encoder`.

    In the Methods:
        The items were the pictures in {{ file_name(path) }}.
        % if table
        The pictures were listed in {{ "the column " ~ images ~ " of" if images else "" }} the table
        {{ file_name(table) }}.
        % endif
        % if encoder
        An item's input was its embedding by the pretrained model {{ encoder }},
        {{ phrase("gamebias.scaling.fit", rule=scale or "each") }}.
        % else
        An item's input was its picture in RGB, resized to {{ size or 32 }} pixels square.
        % endif
    """
    if encoder and size:
        raise GamebiasError("dataset.size has no effect with dataset.encoder, which has its own.")
    if not encoder and (scale or distance not in (None, "attributes")):
        raise GamebiasError("dataset.scale and dataset.distance need dataset.encoder.")
    source = Source(str(path), "dataset.")
    reading: dict[str, Any] = {"header": header, "separator": separator, "encoding": encoding}
    reading |= {"sheet": None if sheet is None else str(sheet), "all_rows": all_rows}
    choices = TableChoices(table, images, attributes, spellings, reading)
    files, found = read_album(source, path, class_level, choices)
    labels, sides, others = found
    names = [file.relative_to(path).as_posix() for file in files]
    if encoder is None:
        dataset = of_items(source, squares(source, files, size or 32, levels=levels), labels, sides)
        return replace(dataset, others=others, picture_names=names)
    vectors, origin = embedded(source, files, Encoder(encoder), levels)
    dataset = of_items(source, vectors, labels, sides)
    dataset = of_vectors(source, dataset, scale or "each", distance or "cosine")
    told = f"{origin}{dataset.meanings.to_csv(lineterminator=' ')}"
    fingerprint = hashlib.sha256(told.encode()).hexdigest()[:16]
    dataset = replace(dataset, fingerprint=fingerprint, content=fingerprint).bringing(sides)
    return replace(dataset, others=others, files=files, picture_names=names)
