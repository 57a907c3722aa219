"""Shapes drawn from known factors, so that images need no download."""

from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from gamebias.dataset import Dataset, check_size
from gamebias.errors import GamebiasError

# Whether a point is inside, for x to the right and y downwards, both from −1 to 1.
SHAPES = {
    "square": lambda x, y: np.maximum(abs(x), abs(y)) <= 0.9,
    "triangle": lambda x, y: (2 * abs(x) <= y + 1) & (y <= 1),
    "ring": lambda x, y: abs(np.hypot(x, y) - 0.75) <= 0.25,
    "cross": lambda x, y: (np.minimum(abs(x), abs(y)) <= 0.35) & (np.maximum(abs(x), abs(y)) <= 1),
    "diamond": lambda x, y: abs(x) + abs(y) <= 1,
    "hourglass": lambda x, y: (abs(x) <= abs(y)) & (abs(y) <= 1),
}
COLOURS = {
    "red": (255, 0, 0),
    "green": (0, 255, 0),
    "blue": (0, 0, 255),
    "yellow": (255, 255, 0),
    "magenta": (255, 0, 255),
    "cyan": (0, 255, 255),
    "white": (255, 255, 255),
    "orange": (255, 128, 0),
}
POSITIONS = {
    "top-left": (-1, -1),
    "bottom-right": (1, 1),
    "top-right": (1, -1),
    "bottom-left": (-1, 1),
    "centre": (0, 0),
    "top": (0, -1),
    "bottom": (0, 1),
    "left": (-1, 0),
    "right": (1, 0),
}
# As shares of half the image's side. The largest shape just fits at every position.
LARGEST, SMALLEST, SHIFT = 0.75, 0.45, 0.25
SAMPLES = 4  # a pixel is the mean of this many points each way


def sprites(
    *,
    shapes: Annotated[int, Field(strict=True, ge=1, le=len(SHAPES))] = 3,
    sizes: Annotated[int, Field(strict=True, ge=1, le=8)] = 3,
    positions: Annotated[int, Field(strict=True, ge=1, le=len(POSITIONS))] = 4,
    colours: Annotated[int, Field(strict=True, ge=1, le=len(COLOURS))] = 6,
    size: Literal[16, 32, 64, 128] = 32,
) -> Dataset:
    """Every combination of so many values of each factor, as RGB images `size` pixels square.

    In the Methods:
        The items were all combinations of {{ count(shapes, "shape") }}, {{ count(sizes, "size") }},
        {{ count(positions, "position") }} and {{ count(colours, "colour") }}.
        An item's input was an RGB picture of it, {{ size }} pixels square.
    """
    factors: dict[str, list] = {
        "shape": list(SHAPES)[:shapes],
        "size": list(range(1, sizes + 1)),
        "position": list(POSITIONS)[:positions],
        "colour": list(COLOURS)[:colours],
    }
    meanings = pd.MultiIndex.from_product(list(factors.values()), names=list(factors))
    if len(meanings) == 1:
        raise GamebiasError("dataset=sprites needs more than one value of some factor.")
    check_size(len(meanings), 3 * size * size, "dataset=sprites")
    radii = np.linspace(LARGEST, SMALLEST, sizes)[::-1]
    palette = np.array(list(COLOURS.values())[:colours])[:, :, None, None]
    images = [
        np.rint(palette * _coverage(shape, radius, position, size)).astype(np.uint8)
        for shape in factors["shape"]
        for radius in radii
        for position in factors["position"]
    ]
    return Dataset.from_meanings(meanings.to_frame(index=False), np.concatenate(images))


def _coverage(shape: str, radius: float, position: str, size: int) -> np.ndarray:
    """(size, size): the share of each pixel that the shape covers."""
    points = (np.arange(size * SAMPLES) + 0.5) / (size * SAMPLES) * 2 - 1
    x, y = ((points - SHIFT * offset) / radius for offset in POSITIONS[position])
    inside = SHAPES[shape](x[None, :], y[:, None])
    return inside.reshape(size, SAMPLES, size, SAMPLES).mean(axis=(1, 3))
