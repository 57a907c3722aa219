"""How every heat map is drawn."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from gamebias.report.figures.seeds import Keys
from gamebias.report.figures.style import INK

STEPS = 10
EDGE = "#BBBBBB"
SHADES = ListedColormap(["white", *colormaps["Blues"](np.linspace(0.12, 1, STEPS))])
PIXELS = 4  # a side of a cell, since some PDF viewers blur the edges of an image's pixels


def shade(panel: Axes, shares: np.ndarray, cells: Sequence[Sequence[str]] | None = None) -> None:
    """Shade each cell by its share, from 0 to 1. Cell (i, j) is centred on x = j and y = i."""
    rows, columns = shares.shape
    x, y = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    steps = np.nan_to_num(np.clip(shares, 0, 1) * STEPS).round().astype(int)
    pixels = SHADES(steps, bytes=True).repeat(PIXELS, axis=0).repeat(PIXELS, axis=1)
    panel.imshow(pixels, extent=(x[0], x[-1], y[-1], y[0]), aspect="auto", interpolation="none")
    if cells is not None:
        panel.vlines(x[1:-1], y[0], y[-1], "white", lw=1)
        panel.hlines(y[1:-1], x[0], x[-1], "white", lw=1)
    for i, row in enumerate(cells or ()):
        for j, text in enumerate(row):
            ink = "white" if shares[i, j] > 0.55 else INK
            panel.text(j, i, text, ha="center", va="center", size=8, color=ink, in_layout=False)
    panel.set(xlim=(x[0], x[-1]), ylim=(y[-1], y[0]))
    panel.spines[:].set(visible=True, color=EDGE, lw=0.5)
    panel.tick_params(length=0)


def shade_keys(names: Sequence[str]) -> Keys:
    """A legend of shades that are evenly spaced from the lowest to the highest."""
    steps = np.linspace(0, STEPS, len(names)).round().astype(int)
    return {
        name: Patch(facecolor=SHADES(step), edgecolor=EDGE, lw=0.5)
        for name, step in zip(names, steps, strict=True)
    }
