"""Arrays that are costly to make or large to hold, kept in the user's cache folder."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import platformdirs

from gamebias.files import atomic

MAPPED_BYTES = 50_000_000  # from this size on, workers share an array and do not each load it


def cache_folder() -> Path:
    return Path(os.environ.get("GAMEBIAS_CACHE") or platformdirs.user_cache_path("gamebias"))


def mapped(key: str, make: Callable[[], np.ndarray]) -> np.ndarray:
    """What `make` gives, mapped from a file that the first caller writes."""
    path = cache_folder() / "arrays" / f"{key}.npy"
    try:
        return np.load(path, mmap_mode="c")
    except (OSError, ValueError, EOFError):
        array = make()
    with atomic(path) as file:
        np.save(file, array)
    return np.load(path, mmap_mode="c")
