"""Vectors in any range, such as the embeddings of a pretrained model."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gamebias.dataset import Dataset
from gamebias.datasets.cache import MAPPED_BYTES, mapped
from gamebias.datasets.items import Distance, of_items, of_vectors
from gamebias.datasets.table import Columns, Separator
from gamebias.readers import vectors
from gamebias.readers.formats.detect import idle_on, read_with_idle, refuse_idle
from gamebias.readers.formats.named_arrays import SUFFIXES, Load, open_arrays, unpacked_size
from gamebias.readers.spelling import Spellings
from gamebias.readers.table import DecimalMark, Source
from gamebias.scaling import Rule

MAX_FEATURES = 100_000
MAX_BYTES = 20_000_000_000


def features(
    *,
    path: Path,
    labels: Path | None = None,
    features: Columns = (),
    attributes: Columns = (),
    ignore: Columns = (),
    scale: Rule = "each",
    distance: Distance = "cosine",
    header: bool | None = None,
    separator: Separator | None = None,
    encoding: str = "utf-8",
    sheet: str | int | None = None,
    decimal: DecimalMark | None = None,
    all_rows: bool = False,
    spellings: Spellings | None = None,
) -> Dataset:
    """`labels` is a second file with a row for each item, as beside a bare `.npy`.

    In the Methods:
        The items were the vectors in
        {{ file_name(path) }}{{ ", with the labels in " ~ file_name(labels) if labels else "" }}.
        An item's input was its vector, {{ phrase("gamebias.scaling.fit", rule=scale) }}.
    """
    source = Source(str(path), "dataset.", most_columns=MAX_FEATURES)
    if unpacked_size(path) > MAX_BYTES:
        raise source.error(f"it is over the limit of {MAX_BYTES / 1e9:g} GB. Use a part of it.")
    reading: dict[str, Any] = {"header": header, "separator": separator, "encoding": encoding}
    reading |= {"sheet": None if sheet is None else str(sheet), "decimal": decimal}
    reading["all_rows"] = all_rows
    if path.suffix.lower() in SUFFIXES:
        arrays = open_arrays(source, path)
        name = vectors.features_among(source, arrays, features)
        inputs = _shared(path, name, arrays[name], source)
        rest = vectors.table_of(source, arrays, len(inputs), name, ignore)
        idle = [idle_on(source, "arrays", **reading)]
    else:
        whole = read_with_idle(source, path, **reading)
        kept = () if labels else attributes
        inputs, rest = vectors.columns_of(whole, features, kept, ignore, labels is not None)
        idle = [dict(whole.idle)]
        reading["header"] = None  # the number of vectors says whether the labels have one
    if labels:
        if rest is not None:
            source.warn(f"dataset.labels takes the place of its {', '.join(rest.names)}.")
        rest, unused = vectors.beside(Source(str(labels), "dataset."), labels, len(inputs), reading)
        idle.append(dict(unused))
    refuse_idle(idle)
    found = vectors.described(source, rest, attributes, spellings)
    dataset = replace(of_items(source, inputs, found.labels, found.sides), others=found.others)
    return of_vectors(source, dataset, scale, distance)


def _shared(path: Path, name: str, load: Load, source: Source) -> np.ndarray:
    def make() -> np.ndarray:
        return vectors.as_features(source, name, load())

    is_mapped = (
        path.suffix.lower() == ".npy" and load().dtype == "=f4" and load().flags.c_contiguous
    )
    if is_mapped or unpacked_size(path) < MAPPED_BYTES:
        return make()
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(name.encode())
    return mapped(digest.hexdigest()[:32], make)
