"""The expressivity order as a diagram: one row for each language, one arc for each pair."""

from collections import Counter

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gamebias.analysis.results import Analysis
from gamebias.report.figures.style import GREY, INK, label, look, name_rows, panels, row_height

MAX_WITH_REFERENCES = 6
ARCS: dict[str, dict] = {
    "more": {"color": INK, "ls": "-", "lw": 1.3},
    "equivalent": {"color": "#BBBBBB", "ls": "-", "lw": 3},
    "incomparable": {"color": INK, "ls": "--", "lw": 1},
    "undecided": {"color": GREY, "ls": ":", "lw": 1},
}


def order(study: Analysis) -> Figure:
    # References have an arc to every language, which in a large study would hide all the others.
    is_small = len(study.drawn) <= MAX_WITH_REFERENCES
    own = [c for c in study.drawn if c.kind != "reference"]
    drawn = {c.name: c for c in (study.drawn if is_small else own)}
    arcs = [
        (b, a, "more") if outcome == "less" else (a, b, outcome)
        for a, b, outcome in study.expressivity[["a", "b", "outcome"]].to_numpy()
        if a in drawn and b in drawn
    ]
    # A language sits one level below the lowest that is more expressive than it.
    depth: Counter[str] = Counter()
    for _ in drawn:
        for a, b, outcome in arcs:
            if outcome == "more":
                depth[b] = max(depth[b], depth[a] + 1)
    rows = sorted(drawn, key=lambda name: depth[name])
    names = [label(name, 40) for name in rows]
    figure, (panel,) = panels(1, max(1.5, (row_height(names) + 0.14) * len(rows) + 0.3))
    turn = np.linspace(0, np.pi, 41)
    for a, b, outcome in arcs:
        start, end = rows.index(a), rows.index(b)
        x, y = abs(end - start) * np.sin(turn), start + (end - start) * (1 - np.cos(turn)) / 2
        panel.plot(x, y, zorder=1 + (outcome == "more"), **ARCS[outcome])
        if outcome == "more":
            arrow = {"arrowstyle": "-|>", "color": INK, "shrinkA": 0, "shrinkB": 0}
            panel.annotate("", (x[31], y[31]), (x[30], y[30]), arrowprops=arrow, size=14)
    for row, name in enumerate(rows):
        panel.plot(0, row, ms=9, zorder=3, clip_on=False, **look(study, drawn[name]))
    name_rows(panel, names)
    reach = max([2, *(abs(rows.index(a) - rows.index(b)) for a, b, _ in arcs)])
    panel.set(xticks=[], xlim=(-0.03 * reach, 1.05 * reach))
    panel.spines[:].set_visible(False)
    keys = [Line2D([], [], **style) for style in ARCS.values()]
    keys[0].set_marker(">")
    meanings = ["more expressive than", *list(ARCS)[1:]]
    figure.legend(keys, meanings, loc="outside right center", handlelength=3)
    return figure
