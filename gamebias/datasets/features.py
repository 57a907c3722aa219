"""Vectors in any range, such as the embeddings of a pretrained model."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from gamebias.dataset import Dataset
from gamebias.datasets.cache import MAPPED_BYTES, mapped
from gamebias.datasets.items import Distance, of_items, of_vectors
from gamebias.datasets.table import Columns, Separator
from gamebias.readers import vectors
from gamebias.readers.formats import read_table
from gamebias.readers.stores import SUFFIXES, Load, open_arrays, unpacked_size
from gamebias.readers.table import Source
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
) -> Dataset:
    """`labels` is a second file with a row for each item, as beside a bare `.npy`."""
    source = Source(str(path), "dataset.", most_columns=MAX_FEATURES)
    if unpacked_size(path) > MAX_BYTES:
        raise source.error(f"it is over the limit of {MAX_BYTES / 1e9:g} GB. Use a part of it.")
    reading = {"header": header, "separator": separator, "encoding": encoding}
    reading["sheet"] = None if sheet is None else str(sheet)
    if path.suffix.lower() in SUFFIXES:
        arrays = open_arrays(source, path)
        name = vectors.features_among(source, arrays, features)
        inputs = _shared(path, name, arrays[name], source)
        rest = vectors.table_of(source, arrays, len(inputs), name, ignore)
    else:
        whole = read_table(source, path, **reading)  # type: ignore[arg-type]
        inputs, rest = vectors.columns_of(whole, features, () if labels else attributes, ignore)
    if labels:
        if rest is not None:
            source.warn(f"dataset.labels takes the place of its {', '.join(rest.names)}.")
        rest = vectors.beside(Source(str(labels), "dataset."), labels, len(inputs), reading)
    found = vectors.described(source, rest, attributes)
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
