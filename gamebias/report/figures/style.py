"""What all figures share: type, colours, labels and panels."""

import math
import re
import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gamebias.analysis.conditions import Condition
from gamebias.analysis.results import Analysis
from gamebias.analysis.study_measures import StudyMeasure

WIDTH = 7.0  # inches
INK, GREY = "#222222", "#888888"
# Okabe and Ito's colours, then Tol's. Markers differ too, so that colour never works alone.
COLOURS = [
    *("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#332288", "#999933", "#882255", "#44AA99", "#AA4499", "#117733"),
]
REFERENCE_COLOURS = ["#000000", "#666666", "#AAAAAA"]
MARKERS = "os^Dv<>PXph*d8H"

RC: Any = {
    **dict.fromkeys(["font.size", "axes.labelsize", "axes.titlesize"], 9),
    **dict.fromkeys(
        ["xtick.labelsize", "ytick.labelsize", "legend.fontsize", "legend.title_fontsize"], 8
    ),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "figure.constrained_layout.wspace": 0.07,
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}


def colour(study: Analysis, condition: Condition) -> str:
    is_reference = condition.kind == "reference"
    peers = [c for c in study.drawn if (c.kind == "reference") == is_reference]
    palette = REFERENCE_COLOURS if is_reference else COLOURS
    return palette[peers.index(condition)] if condition in peers else GREY


def look(study: Analysis, condition: Condition) -> dict[str, Any]:
    marker = MARKERS[study.drawn.index(condition)] if condition in study.drawn else "."
    return {"color": colour(study, condition), "marker": marker}


def label(text: object, width: int = 28) -> str:
    """Wrapped, and with no dollar sign left to start mathtext."""
    words = [piece for word in str(text).split() for piece in _pieces(word, width)]
    return textwrap.fill(" ".join(words), width, break_on_hyphens=False).replace("$", r"\$")


def _pieces(word: str, width: int) -> list[str]:
    """A word that is longer than a line breaks after its punctuation, as in a_long_name."""
    pieces = [""]
    for part in re.split(r"(?<=[-_/=])", word):
        if pieces[-1] and len(pieces[-1] + part) > width:
            pieces.append("")
        pieces[-1] += part
    return pieces


def measure_label(study: Analysis, measure: StudyMeasure, width: int = 28) -> str:
    score = study.score_name(measure).removesuffix(" candidates")
    return label(measure.label, width) + (f"\n{label(score, width)}" if score else "")


def row_height(labels: Sequence[str]) -> float:
    return 0.14 + 0.14 * max(text.count("\n") + 1 for text in labels)


def panels(
    number: int, height: float, columns: int = 3, extra: float = 0, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """A grid of panels, each `height` inches high, in rows of nearly equal length."""
    rows = math.ceil(number / columns)
    figure = Figure(figsize=(WIDTH, rows * height + extra), layout="constrained")
    axes = list(figure.subplots(rows, math.ceil(number / rows), squeeze=False, **shared).flat)
    for unused in axes[number:]:
        unused.remove()
    return figure, axes[:number]


def name_rows(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
