"""A figure's PDF embeds the outlines of its glyphs, and no tables for laying them out."""

import io
import re
import zlib

from fontTools import subset, ttLib
from matplotlib.figure import Figure

from gamebias.report.figures import Chart


def test_a_pdf_has_its_glyphs_and_no_layout_tables():
    figure, options = Figure(figsize=(1, 1)), subset.Options
    figure.text(0, 0.5, "AVA")
    _, pdf = Chart("name", "section", lambda: figure, "caption").render()
    (stream,) = re.findall(rb"/Length1 .*?stream\n(.*?)\nendstream", pdf, re.DOTALL)
    font = ttLib.TTFont(io.BytesIO(zlib.decompress(stream)))
    assert {"A", "V"} <= set(font.getGlyphOrder()) and "GPOS" not in font
    assert subset.Options is options
