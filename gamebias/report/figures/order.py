"""The expressivity order as a diagram: one row for each language, one arc for each pair."""

from collections import Counter

import numpy as np
from matplotlib.lines import Line2D

from gamebias.analysis.results import Analysis
from gamebias.report.figures.sheet import Sheet
from gamebias.report.figures.style import GREY, INK, NAME, label, look, name_rows, row_height

MAX_WITH_REFERENCES = 6
ARCS: dict[str, dict] = {
    "more": {"color": INK, "ls": "-", "lw": 1.3},
    "equivalent": {"color": "#BBBBBB", "ls": "-", "lw": 3},
    "incomparable": {"color": INK, "ls": "--", "lw": 1},
    "undecided": {"color": GREY, "ls": ":", "lw": 1},
}


def order(study: Analysis) -> Sheet:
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
    names = [label(name, NAME) for name in rows]
    sheet = Sheet()
    panel = sheet.add_panel(max(0.9, (row_height(names) + 0.1) * len(rows)))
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
    outcomes = {outcome for *_, outcome in arcs}
    keys = {name: Line2D([], [], **style) for name, style in ARCS.items() if name in outcomes}
    if "more" in keys:
        keys["more"].set_marker(">")
        keys = {"more expressive than": keys.pop("more"), **keys}
    sheet.explain(keys, panel)
    return sheet
