"""Interactions between settings, and differences over training time."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from gamebias.analysis.results import Analysis
from gamebias.analysis.statistics import one_sample
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.report.figures.style import GREY, INK, MARKERS, label, measure_label, panels
from gamebias.report.wording import percent

MAX_FACTOR_PAIRS, MAX_LINES = 3, 8
MAX_PAIRS = 4


def with_interactions(study: Analysis) -> list[StudyMeasure]:
    tested = set(study.effects["measure"][study.effects["kind"] == "interaction"])
    return [measure for measure in study.main_measures if measure.name in tested]


def interactions(study: Analysis) -> Figure:
    """A row of panels for each two settings. Lines that are not parallel show an interaction."""
    factors, measures = study.grid.factors, with_interactions(study)[:3]
    pairs = list(combinations(range(len(factors)), 2))[:MAX_FACTOR_PAIRS]
    figure, axes = panels(len(pairs) * len(measures), 2.7, columns=len(measures))
    for panel, (pair, measure) in zip(axes, product(pairs, measures), strict=True):
        hue, x = sorted(pair, key=lambda i: len(factors[i].levels))
        values = np.moveaxis(study.grid.values(measure)[0], [x + 1, hue + 1], [1, 2])
        values = values.reshape(*values.shape[:3], -1).mean(3)[:, :, :MAX_LINES]
        names = [[label(level, 14) for level in factors[i].levels] for i in (x, hue)]
        rows = [(names[0][i], names[1][j], v) for (_, i, j), v in np.ndenumerate(values)]
        lines = values.shape[2]
        sns.pointplot(
            pd.DataFrame(rows, columns=["x", "hue", "value"]),
            x="x",
            y="value",
            hue="hue",
            errorbar=lambda seeds: one_sample(list(seeds)).interval(study.choices.level),
            palette=sns.color_palette("dark:#999999", lines),
            markers=list(MARKERS[:lines]),
            dodge=0.1,
            linewidth=1.2,
            markersize=5,
            ax=panel,
        )
        title = label(factors[hue].name, 24)
        sns.move_legend(panel, "lower center", bbox_to_anchor=(0.5, 1), title=title)
        panel.set(xlabel=label(factors[x].name), ylabel=measure_label(study, measure))
    return figure


def over_time(study: Analysis, names: list[str]) -> Figure:
    table = study.over_time[study.over_time["measure"].isin(names)]
    drawn = list(dict.fromkeys(zip(table["a"], table["b"], strict=True)))[:MAX_PAIRS]
    curves = [(k, c) for k, c in table.groupby(["a", "b", "measure"], sort=False) if k[:2] in drawn]
    figure, axes = panels(len(curves), 2.1, columns=2, extra=0.3)
    for panel, ((a, b, name), curve) in zip(axes, curves, strict=True):
        panel.axhline(0, color=GREY, lw=0.8)
        panel.fill_between("epoch", "band_low", "band_high", data=curve, color="#CFDCE8", lw=0)
        panel.plot(
            "epoch", "difference", data=curve, color=INK, lw=1.2, marker="o" * (len(curve) < 12)
        )
        panel.set(title=label(f"{a} − {b}", 44), xlabel="epoch of training", xlim=(0, None))
        panel.set_ylabel(label(study.measures[name].label, 22))
        panel.locator_params(axis="x", integer=True, nbins=4)
    keys = [Line2D([], [], color=INK, lw=1.2), Patch(color="#CFDCE8")]
    words = ["mean difference", f"{percent(study.choices.level)} band for the whole curve"]
    figure.legend(keys, words, loc="outside lower center", ncols=2)
    return figure
