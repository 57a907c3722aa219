"""A subset of dSprites (Matthey et al. 2017), streamed from the official .npz."""

import math
import zipfile
import zlib
from itertools import combinations
from pathlib import Path
from typing import IO, Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from gamebias.dataset import Dataset, check_size
from gamebias.errors import GamebiasError
from gamebias.options import Count, Natural

# How many values to take, evenly spread, or which ones, numbered from 0.
Values = Count | Annotated[tuple[Natural, ...], Field(min_length=1)]

FACTORS = (
    "shape",
    "scale",
    "orientation",
    "x",
    "y",
)  # the file's first factor, colour, is constant
SIDE = 64
CHUNK = 1024
# The file's shapes in order, and the turn in degrees after which each looks the same again.
PERIODS = {"square": 90, "ellipse": 180, "heart": 360}
ALIKE = 5  # degrees: about half of the 360 / 39 between neighbouring orientations
PAIRS_NAMED = 4


def dsprites(
    *,
    path: Path,
    shape: Values = 3,
    scale: Values = 3,
    orientation: Values = 1,
    x: Values = 5,
    y: Values = 5,
    size: Literal[8, 16, 32, 64] = 32,
    look_alikes: bool = False,
) -> Dataset:
    """The meanings are the file's numbers for the factors of which several values are taken.

    In the Methods:
        The items were pictures from dSprites (Matthey et al., 2017), in {{ file_name(path) }}, at
        {{ size }} pixels square.
        % set factors = {"shape": shape, "scale": scale, "orientation": orientation, "x": x, "y": y}
        The pictures had all combinations of
        % for name, taken in factors.items()
        % if taken is iterable
        the values {{ taken }}
        % else
        {{ count(taken, "value") }}
        % endif
        {{ "of " ~ name ~ ("." if loop.last else " and" if loop.revindex == 2 else ",") }}
        % endfor
    """
    wanted = dict(zip(FACTORS, (shape, scale, orientation, x, y), strict=True))
    try:
        with zipfile.ZipFile(path) as archive:
            with archive.open("latents_classes.npy") as file:
                classes = np.lib.format.read_array(file)
            if classes.ndim != 2 or classes.shape[1] != 1 + len(FACTORS):
                raise ValueError(f"latents_classes has shape {classes.shape}")
            factors = pd.DataFrame(classes[:, 1:], columns=list(FACTORS))
            chosen = factors.isin({f: _values(f, wanted[f], factors[f].max() + 1) for f in FACTORS})
            keep = chosen.all(axis=1).to_numpy()
            if keep.sum() < 2:
                raise GamebiasError("dataset=dsprites needs more than one value of some factor.")
            check_size(int(keep.sum()), size * size, f"This part of {path} at dataset.size={size}")
            if not look_alikes:
                _check_orientations(factors[keep], factors["orientation"].max() + 1)
            with archive.open("imgs.npy") as file:
                images = _stream(file, keep, size)
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise GamebiasError(
            f"{path} is not a whole dSprites .npz ({error}). "
            "It is at github.com/google-deepmind/dsprites-dataset."
        ) from error
    meanings = factors[keep]
    return Dataset.from_meanings(meanings.loc[:, meanings.nunique() > 1], images)


def _values(factor: str, wanted: int | tuple[int, ...], available: int) -> list[int]:
    if (wanted if isinstance(wanted, int) else max(wanted) + 1) > available:
        given = wanted if isinstance(wanted, int) else list(wanted)
        raise GamebiasError(
            f"dataset.{factor}={given}, but the file has {available} values of it, "
            f"numbered 0 to {available - 1}."
        )
    if not isinstance(wanted, int):
        return list(wanted)
    if factor == "orientation":
        # A square looks the same after a quarter turn, so stay within one while there is room.
        return _spread(0, max(available // 4, wanted) - 1, wanted)
    return _spread(0, available - 1, wanted) if wanted > 1 else [available // 2]


def _check_orientations(meanings: pd.DataFrame, available: int) -> None:
    """The file's orientations run from 0° to 360° inclusive, so some are one image or nearly.

    Choosing other values instead would change the items, and so the ids, of stored studies.
    """
    shape, period = list(PERIODS.items())[min(meanings["shape"].min(), len(PERIODS) - 1)]
    values, step = sorted(set(meanings["orientation"])), 360 / max(available - 1, 1)
    pairs = combinations(values, 2)
    apart = {(a, b): abs(math.remainder((b - a) * step, period)) for a, b in pairs}
    alike = sorted((pair for pair in apart if apart[pair] < ALIKE), key=apart.__getitem__)
    if not alike:
        return
    named = ", ".join(f"{a} and {b} ({apart[a, b]:.1f}° apart)" for a, b in alike[:PAIRS_NAMED])
    more = f" and {len(alike) - PAIRS_NAMED} more pairs" if len(alike) > PAIRS_NAMED else ""
    count = min(len(values), max(int(period / step), 1))
    better = ",".join(str(int(i * period / step / count + 1e-9)) for i in range(count))
    raise GamebiasError(
        f"In dSprites, the {shape} looks the same or nearly so at orientations {named}{more}. "
        f"Use 'dataset.orientation=[{better}]', which has no such pair, or add "
        "dataset.look_alikes=true to keep them."
    )


def _spread(first: int, last: int, count: int) -> list[int]:
    return np.linspace(first, last, count).round().astype(int).tolist()


def _stream(file: IO[bytes], keep: np.ndarray, size: int) -> np.ndarray:
    """(kept, 1, size, size). The whole array is 3 GB, so only a chunk of it is ever held."""
    np.lib.format.read_magic(file)
    layout = np.lib.format.read_array_header_1_0(file)
    if layout != ((len(keep), SIDE, SIDE), False, np.uint8):
        raise ValueError(f"imgs is {layout[2]} of shape {layout[0]}")
    images = np.empty((keep.sum(), 1, size, size), dtype=np.uint8)
    done, step = 0, SIDE // size
    for start in range(0, np.flatnonzero(keep)[-1] + 1, CHUNK):
        mask = keep[start : start + CHUNK]
        chunk = np.frombuffer(file.read(len(mask) * SIDE * SIDE), np.uint8)
        kept = chunk.reshape(len(mask), size, step, size, step)[mask] > 0
        images[done : done + len(kept), 0] = np.rint(255 * kept.mean(axis=(2, 4)))
        done += len(kept)
    return images
