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
from gamebias.files import atomic
from gamebias.readers.encoder import Encoder
from gamebias.readers.pictures import read_picture
from gamebias.readers.table import Source

BATCH = 16
SHARD = 256  # pictures in a file of the cache, which is the most that an interruption loses
MAPPED_ITEMS = 10_000


def embedded(source: Source, files: Sequence[Path], encoder: Encoder) -> tuple[np.ndarray, str]:
    """The vectors, and a hash of what they were made from, which no machine's rounding changes."""
    keys = [_key(source, file) for file in files]
    whole = hashlib.sha256("".join([encoder.key, *keys]).encode()).hexdigest()[:32]
    make = partial(_gathered, source, dict(zip(keys, files, strict=True)), keys, encoder)
    return (mapped(whole, make) if len(keys) >= MAPPED_ITEMS else make()), whole


def _key(source: Source, file: Path) -> str:
    try:
        return hashlib.sha256(file.read_bytes()).hexdigest()[:32]
    except OSError as error:
        raise source.error(f"cannot read the image {file}: {error.strerror}.") from error


def _gathered(
    source: Source, files: dict[str, Path], keys: list[str], encoder: Encoder
) -> np.ndarray:
    folder, known = cache_folder() / "embeddings" / encoder.key, dict[str, np.ndarray]()
    for path in sorted(folder.glob("*.npz")):
        with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(path) as shard:
            if files.keys() & set(names := shard["keys"].tolist()):
                known |= dict(zip(names, shard["vectors"], strict=True))
    new = [key for key in files if key not in known]
    for key in new:  # a damaged picture is named now, and not after an hour
        read_picture(source, files[key], 8)
    batches = [new[start : start + BATCH] for start in range(0, len(new), BATCH)]
    words, unsaved = f"Embedding {len(new):,} pictures", []
    for batch in track(batches, words, console=Console(stderr=True), disable=not new):
        vectors = encoder([read_picture(source, files[key]) for key in batch])
        known |= dict(zip(batch, vectors, strict=True))
        unsaved += batch
        if len(unsaved) >= SHARD or batch is batches[-1]:
            with atomic(folder / f"{unsaved[0]}-{len(unsaved)}.npz", durable=False) as file:
                np.savez(file, keys=unsaved, vectors=[known[key] for key in unsaved])
            unsaved = []
    return np.stack([known[key] for key in keys])
