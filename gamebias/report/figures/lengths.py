"""Message length by the rank of a meaning's frequency, beside two codes."""

from functools import lru_cache

import numpy as np
from matplotlib.lines import Line2D

from gamebias.analysis.lengths import each_run_s_lengths, has_lengths_by_rank, lengths_by_rank
from gamebias.analysis.results import Analysis
from gamebias.analysis.specimens import Specimen
from gamebias.report.figures.curves import MAX_LINES
from gamebias.report.figures.seeds import Keys, log_ticks
from gamebias.report.figures.sheet import Sheet
from gamebias.report.figures.style import ENTRY, GREY, INK, PLOT, label, look

CODES = {"optimal code": "--", "random typing": ":"}
# Conditions share a panel if they share these, and so have the same two codes.
SHARED = (
    *("channel.vocab_size", "channel.length", "language.vocab_size", "language.length"),
    "train.frequencies",
)


@lru_cache(maxsize=1)
def with_lengths(study: Analysis) -> list[list[Specimen]]:
    """The specimens of each panel."""
    groups: dict[str, list[Specimen]] = {}
    for specimen in filter(has_lengths_by_rank, study.specimens):
        condition = specimen.condition
        shared = [condition.data, *(condition.settings.get(key) for key in SHARED)]
        groups.setdefault(repr(shared), []).append(specimen)
    return [g[i : i + MAX_LINES] for g in groups.values() for i in range(0, len(g), MAX_LINES)]


def length_by_rank(study: Analysis) -> Sheet:
    sheet = Sheet()
    add_lengths(sheet, study)
    return sheet


def add_lengths(sheet: Sheet, study: Analysis) -> None:
    for specimens in with_lengths(study):
        panel = sheet.add_panel(PLOT)
        keys: Keys = {}
        for specimen in specimens:
            runs, style = each_run_s_lengths(specimen.condition), look(study, specimen.condition)
            ranks, every = runs.index.to_numpy(), max(1, len(runs) // 5)
            panel.plot(ranks, runs.to_numpy(), color=style["color"], lw=0.5, alpha=0.25, zorder=1)
            (line,) = panel.plot(ranks, runs.mean(axis=1), lw=1.6, markevery=every, **style)
            keys[label(specimen.condition.name, ENTRY)] = line
        table = lengths_by_rank(specimens[0])
        for name, dashes in CODES.items():
            if name in table:
                (keys[name],) = panel.plot(table["rank"], table[name], dashes, color=INK, lw=1.3)
        keys["one run"] = Line2D([], [], color=GREY, lw=0.5)
        panel.set(xscale="log", xlabel="rank by frequency (1 is the commonest)")
        panel.set(ylabel="symbols in a message", ylim=(-0.2, None))
        panel.locator_params(axis="y", integer=True, nbins=5)
        log_ticks(panel.xaxis, np.asarray(table["rank"]))
        sheet.explain(keys, panel)
