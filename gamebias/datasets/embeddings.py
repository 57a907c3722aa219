"""Each picture is embedded once. The cache knows it by its bytes, and the model by its files."""

import hashlib
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track

from gamebias.datasets.cache import cache_folder, mapped
from gamebias.files import atomic, write_text
from gamebias.readers.encoder import Encoder
from gamebias.readers.levels import SIXTEEN_BITS, Extent, Levels, shared_levels
from gamebias.readers.pictures import extents_of, read_picture
from gamebias.readers.table import Source

BATCH = 16
SHARD = 256  # pictures in a file of the cache, which is the most that an interruption loses
MAPPED_ITEMS = 10_000


def embedded(
    source: Source, files: Sequence[Path], encoder: Encoder, levels: Levels | None = None
) -> tuple[np.ndarray, str]:
    """The vectors, and a hash of what they were made from, which no machine's rounding changes."""
    if not (checked := _folder(encoder) / "checked").exists():
        encoder.check()  # before any vector of it is served, also of those in the cache
        write_text(checked, "")
    extents = extents_of(source, files)
    levels = shared_levels(source, list(extents.values()), levels)
    keys = [_key(source, file, extents.get(file), levels) for file in files]
    whole = hashlib.sha256("".join([encoder.key, *keys]).encode()).hexdigest()[:32]
    make = partial(_gathered, source, dict(zip(keys, files, strict=True)), keys, encoder, levels)
    return (mapped(whole, make) if len(keys) >= MAPPED_ITEMS else make()), whole


def _folder(encoder: Encoder) -> Path:
    return cache_folder() / "embeddings" / encoder.key


def _key(source: Source, file: Path, extent: Extent | None, levels: Levels) -> str:
    """A picture counts by its bytes, and by its scale where that is not plainly 8 or 16 bits."""
    try:
        digest = hashlib.sha256(file.read_bytes())
    except OSError as error:
        raise source.error(f"cannot read the image {file}: {error.strerror}.") from error
    if extent and not (levels == SIXTEEN_BITS and extent.has_sixteen_bits):
        digest.update(repr([float(level) for level in levels]).encode())
    return digest.hexdigest()[:32]


def _gathered(
    source: Source, files: dict[str, Path], keys: list[str], encoder: Encoder, levels: Levels
) -> np.ndarray:
    folder, known = _folder(encoder), dict[str, np.ndarray]()
    for path in sorted(folder.glob("*.npz")):
        with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(path) as shard:
            if files.keys() & set(names := shard["keys"].tolist()):
                known |= dict(zip(names, shard["vectors"], strict=True))
    new = [key for key in files if key not in known]
    for key in new:  # a damaged picture is named now, and not after an hour
        read_picture(source, files[key], levels, 8)
    batches = [new[start : start + BATCH] for start in range(0, len(new), BATCH)]
    words, unsaved = f"Embedding {len(new):,} pictures", []
    for batch in track(batches, words, console=Console(stderr=True), disable=not new):
        vectors = encoder([read_picture(source, files[key], levels) for key in batch])
        known |= dict(zip(batch, vectors, strict=True))
        unsaved += batch
        if len(unsaved) >= SHARD or batch is batches[-1]:
            with atomic(folder / f"{unsaved[0]}-{len(unsaved)}.npz", durable=False) as file:
                np.savez(file, keys=unsaved, vectors=[known[key] for key in unsaved])
            unsaved = []
    return np.stack([known[key] for key in keys])
