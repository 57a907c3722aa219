"""What all figures share: type, colours and labels."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from gamebias.analysis.conditions import Condition
from gamebias.analysis.results import Analysis
from gamebias.analysis.study_measures import StudyMeasure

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
    "axes.titley": 1.0,
    "legend.borderaxespad": 0,
    "legend.borderpad": 0.1,
    "legend.columnspacing": 1.0,
    "legend.frameon": False,
    "legend.handlelength": 1.8,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.3,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.hinting": "no_hinting",  # so that text has one width in the PNG and in the PDF
}
NAME, ENTRY, TITLE = 21, 42, 44  # letters in a line: of a row's name, a legend and a wide title
PLOT = 1.9  # inches, the usual height of a plot
UPRIGHT = 26  # letters along that height
CHANCE: dict[str, Any] = {"color": GREY, "ls": "--", "lw": 1}


def colour(study: Analysis, condition: Condition) -> str:
    is_reference = condition.kind == "reference"
    peers = [c for c in study.drawn if (c.kind == "reference") == is_reference]
    palette = REFERENCE_COLOURS if is_reference else COLOURS
    return palette[peers.index(condition)] if condition in peers else GREY


def look(study: Analysis, condition: Condition) -> dict[str, Any]:
    marker = MARKERS[study.drawn.index(condition)] if condition in study.drawn else "."
    return {"color": colour(study, condition), "marker": marker}


def label(text: object, width: int = UPRIGHT) -> str:
    """Wrapped, and with no dollar sign left to start mathtext."""
    wide = sum(unicodedata.east_asian_width(letter) == "W" for letter in str(text))
    if wide:
        width = max(1, width * len(str(text)) // (len(str(text)) + wide))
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


def measure_label(study: Analysis, measure: StudyMeasure, width: int = UPRIGHT) -> str:
    score = study.score_name(measure).removesuffix(" candidates")
    if "candidates" in measure.label:
        score = score.partition(" among ")[0]
    return label(measure.label, width) + (f"\n{label(score, width)}" if score else "")


def row_height(labels: Sequence[str]) -> float:
    return 0.1 + 0.135 * max(text.count("\n") + 1 for text in labels)


def name_rows(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def shortened(text: str, most: int) -> str:
    return label(text if len(text) <= most else f"{text[: most - 1]}…", 2 * most)
