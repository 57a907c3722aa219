"""Any table of categories and measurements, with a column of image paths or without."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator

from gamebias.dataset import Dataset
from gamebias.datasets.quantities import with_quantities
from gamebias.errors import GamebiasError
from gamebias.options import Positive
from gamebias.readers.attributes import read_meanings, read_sides, spread, unasked_attributes
from gamebias.readers.formats.delimited import Separator
from gamebias.readers.formats.detect import read_table
from gamebias.readers.levels import Levels
from gamebias.readers.pictures import Side, load_images
from gamebias.readers.quantities import measurements_in
from gamebias.readers.spelling import Spellings
from gamebias.readers.table import DecimalMark, Source, fold, needing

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
    separator: Separator | None = None,
    encoding: str = "utf-8",
    sheet: str | int | None = None,
    numeric: Columns | None = None,
    circular: dict[str | int, Positive] | None = None,
    decimal: DecimalMark | None = None,
    all_rows: bool = False,
    spellings: Spellings | None = None,
    levels: Levels | None = None,
) -> Dataset:
    """An item for each row.

    In the Methods:
        The items were the rows of the table {{ file_name(path) }}.
        % include "gamebias.datasets.quantities.with_quantities"
        % if images is not none
        An item's input was the picture named in the column {{ images }}, in RGB and resized to
        {{ size }} pixels square.
        % elif run.quantities
        An item's input had a one-hot vector for each category, and each measurement standardised by
        the training items, or else as a cosine and a sine if it lay on a circle.
        % else
        An item's input was a one-hot vector for each attribute, laid end to end.
        % endif
    """
    if images is None and (levels is not None or size != 32):
        raise GamebiasError(
            "dataset.size and dataset.levels have no effect without dataset.images."
        )
    words = [str(word) for word in (*columns, *([] if images is None else [images]))]
    needs = needing(words if columns else None, [str(word) for word in ignore])
    source = Source(str(path), "dataset.", needs=needs)
    found = read_table(
        source,
        path,
        header=header,
        separator=separator,
        encoding=encoding,
        sheet=None if sheet is None else str(sheet),
        decimal=decimal,
        all_rows=all_rows,
    )
    pictures = found.find([] if images is None else [images])
    left_out = found.ignoring(ignore) + pictures
    reserved = {fold(name): name for name in found.names if name not in left_out}
    split = reserved.get("split")
    if columns and split not in found.find(columns):
        split = None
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
    lines = None if numeric is None else whole.find(numeric)
    for name in {*(lines or ()), *periods} - set(attributes.names):
        raise source.error(f"'{name}' is numeric or circular, but is not an attribute.")
    chosen = attributes.names
    if not columns:
        attributes, chosen = unasked_attributes(attributes, chosen, lines, periods, None, "columns")
        names = [name for name in names if name in chosen or name not in attributes.names]
    if lines is None:
        lines = measurements_in(attributes, chosen, periods)
    meanings = read_meanings(attributes, chosen, [*lines, *periods], spellings)
    if len(meanings.drop_duplicates()) < 2:
        raise source.error("every row has the same meaning, so there is nothing to talk about.")
    inputs = None
    if pictures:
        inputs = load_images(source, path.parent, found.cells[pictures[0]], size, levels)
    others = found.cells.drop(columns=names).reset_index(drop=True)
    dataset = replace(with_quantities(meanings, lines, periods, inputs), others=others)
    return dataset.bringing(read_sides(found, split) if split else None)
