"""A figure made of panels that each fit a phone, and can be read without the others.

In a file the panels stand in rows as wide as a printed page. The report's page shows each as its
own image, so that they stack on a narrow screen.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from gamebias.report.figures.style import TITLE

# In inches. A wide panel is also one column of a two-column paper.
PAGE, WIDE, NARROW = 7.0, 3.4, 2.3
PAD, GAP = 0.05, 0.14
LETTER, HANDLE = 0.063, 0.36  # the room that a legend's entry takes
LEAST_PLOT = 0.6
PLAIN = WIDE - PAD - GAP / 2  # the width of a wide plot that has no labels beside it


@dataclass(frozen=True)
class Margins:
    """The inches that a panel's labels take around its plot."""

    left: float
    right: float
    top: float
    bottom: float


class Sheet(Figure):
    """Add panels, draw in them, and then call `arrange`."""

    def __init__(self, panel_width: float = WIDE) -> None:
        super().__init__(figsize=(panel_width, 1))
        self.set_layout_engine("none")
        self.panel_width = panel_width
        self.title_letters = round(TITLE * panel_width / WIDE)  # that fit in a line
        self.panel_boxes: list[Bbox] = []  # in inches, once it is arranged
        self.key_box: Bbox | None = None  # of the legend that all panels share

    def add_panel(self, height: float, title: str = "") -> Axes:
        """`height` is that of the plot in inches. Its labels get the room that they need."""
        panel = self.add_axes((0.25, 0, 0.7, height))
        panel.set_title(title)
        return panel

    def explain(self, keys: Mapping[str, Artist], panel: Axes | None = None) -> None:
        """Put a legend under one panel, or above them all."""
        if not keys:
            return
        columns = _legend_columns(list(keys), self.panel_width if panel else WIDE)
        (panel or self).legend(list(keys.values()), list(keys), ncols=columns, loc="upper center")

    def arrange(self) -> None:
        """Measure every panel once, give the figure its size, and put all in place."""
        renderer = FigureCanvasAgg(self).get_renderer()
        margins = [self._margins(panel, renderer) for panel in self.axes]
        left = PAD + max(margin.left for margin in margins)
        right = GAP / 2 + max(margin.right for margin in margins)
        plot_width = max(LEAST_PLOT, self.panel_width - left - right)
        columns = self._columns()
        width = max(columns * self.panel_width, WIDE if self.legends else 0)
        start = (width - columns * self.panel_width) / 2

        # Until the height is known, places are in inches below the top edge.
        plots, boxes, legends, y = [], [], [], 0.0
        for legend in self.legends:
            legends.append((legend, width / 2, -PAD))
            y = -3 * PAD - self._fit_legend(legend, WIDE, renderer)
            boxes.append(Bbox.from_extents((width - WIDE) / 2, y, (width + WIDE) / 2, 0))
        for first in range(0, len(margins), columns):
            row = list(zip(self.axes, margins, strict=True))[first : first + columns]
            plot_top = y - PAD - max(margin.top for _, margin in row)
            for column, (panel, margin) in enumerate(row):
                x, height = start + column * self.panel_width, panel.get_position().height
                plots.append(Bbox.from_bounds(x + left, plot_top - height, plot_width, height))
                bottom = plot_top - height - margin.bottom - PAD
                if own := panel.get_legend():
                    legends.append((own, x + self.panel_width / 2, bottom))
                    bottom -= self._fit_legend(own, self.panel_width, renderer) + PAD
                boxes.append(Bbox.from_extents(x, bottom, x + self.panel_width, y))
                for text in (panel.title, panel.xaxis.label):
                    self._fit_text(text, left, plot_width, renderer)
            y = min(box.y0 for box in boxes) - GAP

        height = -y - GAP
        self.set_size_inches(width, height)
        to_figure = self.dpi_scale_trans + self.transFigure.inverted()
        for panel, plot in zip(self.axes, plots, strict=True):
            panel.set_position(plot.translated(0, height).transformed(to_figure))
            panel.set_in_layout(True)  # set_position takes it out, which would crop a tight box
        for legend, x, top in legends:
            legend.set_bbox_to_anchor((x / width, 1 + top / height), self.transFigure)
        self.panel_boxes = [box.translated(0, height) for box in boxes]
        self.key_box = self.panel_boxes.pop(0) if self.legends else None

    def _columns(self) -> int:
        """As many as fit the page, in rows of nearly equal length."""
        rows = math.ceil(len(self.axes) / int(PAGE / self.panel_width))
        return math.ceil(len(self.axes) / rows)

    def _margins(self, panel: Axes, renderer: RendererBase) -> Margins:
        """They leave out the widths of the title and of the x label, and the legend."""
        texts = [text for text in panel.texts if text.get_in_layout()]
        options: dict[str, Any] = {"bbox_extra_artists": texts, "for_layout_only": True}
        outer, plot = panel.get_tightbbox(renderer, **options), panel.bbox
        assert outer is not None
        sides = (plot.x0 - outer.x0, outer.x1 - plot.x1, outer.y1 - plot.y1, plot.y0 - outer.y0)
        return Margins(*(max(0, side) / self.dpi for side in sides))

    def _fit_text(self, text: Text, left: float, plot_width: float, renderer: RendererBase) -> None:
        """Centre it on the plot, as far as it then stays inside its panel."""
        if not text.get_text():
            return
        room = self.panel_width - 2 * PAD
        width = text.get_window_extent(renderer).width / self.dpi
        if width > room:
            text.set_fontsize(float(text.get_fontsize()) * room / width)
        half = min(width, room) / 2
        centre = min(max(left + plot_width / 2, PAD + half), self.panel_width - PAD - half)
        text.set_x((centre - left) / plot_width)

    def _fit_legend(self, legend: Legend, room: float, renderer: RendererBase) -> float:
        """Return its height. Its type shrinks if unusually wide letters overflow the room."""
        box = legend.get_window_extent(renderer)
        if (share := (room - PAD) * self.dpi / box.width) < 1:
            for text in legend.get_texts():
                text.set_fontsize(float(text.get_fontsize()) * share**1.5)
        return box.height / self.dpi


def _legend_columns(entries: list[str], room: float) -> int:
    """The fewest columns that give the fewest rows within the room."""
    letters = np.array([max(map(len, entry.split("\n"))) for entry in entries])
    for rows in range(1, len(entries)):
        columns = np.array_split(letters, math.ceil(len(entries) / rows))
        if sum(HANDLE + LETTER * column.max() for column in columns) <= room:
            return len(columns)
    return 1
