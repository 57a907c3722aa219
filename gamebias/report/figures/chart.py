"""One of the report's figures, and its files."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.transforms import Bbox
from PIL import Image

from gamebias.report.figures.fonts import USUAL, trimmed_font
from gamebias.report.figures.sheet import Sheet
from gamebias.report.figures.style import RC

DPI = 200
COLOURS = 64  # in the PNG of a plot
NEARLY_WHITE = 250


@dataclass(frozen=True)
class Tile:
    """A part of a figure, as an image for the page."""

    source: str  # a data URL
    width: int
    height: int
    description: str


@dataclass(frozen=True)
class Rendered:
    png: bytes = b""
    pdf: bytes = b""
    panels: list[Tile] = field(default_factory=list)
    key: Tile | None = None  # the legend that the panels share


@dataclass(frozen=True)
class Chart:
    name: str
    section: str | None  # of the page. None makes only its files, since it would repeat another.
    draw: Callable[[], Sheet]
    caption: str
    fonts: Sequence[str] = (USUAL,)
    has_pictures: bool = False  # whose colours must stay as they are

    def figure(self) -> Sheet:
        with _styled(self.fonts):
            sheet = self.draw()
            sheet.arrange()
        return sheet

    def render(self) -> Rendered:
        """The same figure always gives the same bytes."""
        png, pdf = io.BytesIO(), io.BytesIO()
        with _styled([trimmed_font(), *self.fonts]):
            sheet = self.draw()
            sheet.set_dpi(DPI)
            sheet.arrange()
            pixels, size = FigureCanvasAgg(sheet).print_to_buffer()
            sheet.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        full = Image.frombytes("RGBA", size, pixels).convert("RGB")
        reduced = _with_palette(full, 256 if self.has_pictures else COLOURS)
        reduced.save(png, "png", dpi=(DPI, DPI))
        if self.section is None:
            return Rendered(png.getvalue(), pdf.getvalue())
        image = full if self.has_pictures else reduced
        panels = [
            self._tile(image, box, panel.get_title() or panel.get_ylabel() or panel.get_xlabel())
            for panel, box in zip(sheet.axes, sheet.panel_boxes, strict=True)
        ]
        key = None
        if sheet.key_box:
            entries = "; ".join(text.get_text() for text in sheet.legends[0].get_texts())
            key = self._tile(image, sheet.key_box, f"Legend: {entries}")
        return Rendered(png.getvalue(), pdf.getvalue(), panels, key)

    def _tile(self, image: Image.Image, box: Bbox, description: str) -> Tile:
        left, bottom, right, top = (round(DPI * inches) for inches in box.extents)
        top, bottom = max(0, image.height - top), min(image.height, image.height - bottom)
        part, file = image.crop((left, top, min(right, image.width), bottom)), io.BytesIO()
        if self.has_pictures:
            part.save(file, "webp", quality=80, method=3)
        else:
            part.save(file, "webp", lossless=True, quality=50, method=3)
        source = f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}"
        words = " ".join(description.replace(r"\$", "$").split()) or self.name.replace("_", " ")
        return Tile(source, part.width, part.height, words)


@contextmanager
def _styled(fonts: Sequence[str]) -> Iterator[None]:
    with matplotlib.rc_context(RC | {"font.family": list(fonts)}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the report says so once
        yield


def _with_palette(image: Image.Image, colours: int) -> Image.Image:
    """The quantiser averages white with the palest edges, so white is put back."""
    reduced = image.quantize(colours, method=Image.Quantize.FASTOCTREE)
    palette = np.array(reduced.getpalette(), np.uint8).reshape(-1, 3)
    palette[palette.min(axis=1) >= NEARLY_WHITE] = 255
    reduced.putpalette(palette.tobytes())
    return reduced
