"""Final values: every seed as a point, differences, and measures against each other."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gamebias.analysis import failures
from gamebias.analysis.comparisons import obstacle, paired_units
from gamebias.analysis.conditions import Condition, shown
from gamebias.analysis.results import Analysis
from gamebias.analysis.selection import ConditionPair
from gamebias.analysis.statistics import one_sample
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.report.figures.style import (
    GREY,
    INK,
    colour,
    label,
    look,
    measure_label,
    name_rows,
    panels,
    row_height,
)
from gamebias.report.wording import percent

MAX_PAIRS = 30
DOT, BAR = {"color": GREY, "marker": "o", "ls": ""}, {"color": INK, "marker": "|", "ms": 7}
DASHES = ["-", "--", ":", "-."]
MAX_SERIES = 2 * len(DASHES)  # in two shades


def seeds(study: Analysis) -> Figure:
    names = [label(condition.name) for condition in study.drawn]
    means = study.summary.set_index(["condition", "measure"])
    height = (row_height(names) + 0.08) * len(names) + 0.8
    figure, axes = panels(len(study.main_measures), height, extra=0.3, sharey=True)
    for panel, measure in zip(axes, study.main_measures, strict=True):
        for y, condition in enumerate(study.drawn):
            if values := list(failures.sample(condition, measure).values()):
                row = means.loc[condition.name, measure.name]
                estimate = row["mean"], row["ci_low"], row["ci_high"]
                if measure.is_censored:
                    estimate = row["median"], math.nan, math.nan
                _row(panel, y, values, *estimate, look(study, condition))
        name_rows(panel, names)
        panel.set_xlabel(measure_label(study, measure, 24))
        panel.locator_params(axis="x", nbins=3)
    centre = f"mean and {percent(study.choices.level)} interval"
    centre += ", or median epochs" * any(measure.is_censored for measure in study.main_measures)
    _explain(figure, {"one seed": DOT, centre: BAR})
    return figure


def with_means(study: Analysis) -> list[StudyMeasure]:
    return [measure for measure in study.main_measures if not measure.is_censored]


def _explain(figure: Figure, keys: dict[str, dict[str, Any]]) -> None:
    lines = [Line2D([], [], **style) for style in keys.values()]
    figure.legend(lines, keys, loc="outside lower center", ncols=len(keys))


def drawn_pairs(study: Analysis) -> list[ConditionPair]:
    pairs = [p for p in study.pairs if p.a in study.drawn and p.b in study.drawn]
    pairs = [p for p in pairs if not all(obstacle(p, m) for m in with_means(study))] or pairs
    return ([pair for pair in pairs if not pair.has_reference] or pairs)[:MAX_PAIRS]


def differences(study: Analysis) -> Figure:
    pairs = drawn_pairs(study)
    names = [f"{label(pair.a.name, 36)}\n− {label(pair.b.name, 36)}" for pair in pairs]
    tests = study.comparisons[study.comparisons["a"].isin([pair.a.name for pair in pairs])]
    rows = {(row["a"], row["b"], row["measure"]): row for row in tests.to_dict("records")}
    height = max(1.4, row_height(names) * len(names) + 0.8)
    figure, axes = panels(len(with_means(study)), height, extra=0.3, sharey=True)
    for panel, measure in zip(axes, with_means(study), strict=True):
        for y, pair in enumerate(pairs):
            row = rows.get((pair.a.name, pair.b.name, measure.name))
            if row and not obstacle(pair, measure):
                a, b = failures.sample(pair.a, measure), failures.sample(pair.b, measure)
                values = [a[unit] - b[unit] for unit in paired_units(a, b)]
                panel.barh(y, 2 * row["margin"], 1, -row["margin"], color="#E8E8E8", lw=0)
                estimate = row["difference"], row["ci_low"], row["ci_high"]
                _row(panel, y, values, *estimate, look(study, pair.a))
        panel.axvline(0, color=GREY, lw=0.8, zorder=1)
        panel.use_sticky_edges = False
        name_rows(panel, names)
        panel.set_xlabel(measure_label(study, measure, 16 if len(pairs) > 1 else 24))
        panel.locator_params(axis="x", nbins=3)
    level = percent(study.choices.level)
    margin = {"color": "#E8E8E8", "lw": 8}
    _explain(figure, {"one seed": DOT, f"difference and {level} interval": BAR, "margin": margin})
    return figure


def swept_keys(study: Analysis) -> list[str]:
    return [key for key in study.varying if series(study, key)]


def series(study: Analysis, key: str) -> list[list[Condition]]:
    """Conditions that differ only in the number `key`, in its order."""
    groups = defaultdict(list)
    for condition in study.conditions:
        if type(condition.settings.get(key)) in (int, float):
            rest = [(k, v) for k, v in condition.settings.items() if k != key]
            groups[repr(rest)].append(condition)
    return [sorted(g, key=lambda c: c.settings[key]) for g in groups.values() if len(g) > 1]


def sweep(study: Analysis, key: str) -> Figure:
    lines = series(study, key)[:MAX_SERIES]
    measures = with_means(study)
    measures += [m for m in study.measures.values() if m.name == "distinct_messages"]
    others = [k for k in study.varying if len({str(s[0].settings.get(k)) for s in lines}) > 1]
    figure, axes = panels(len(measures), 2.2, extra=0.3 + 0.15 * len(lines) * (len(lines) > 1))
    ticks = sorted({condition.settings[key] for line in lines for condition in line})
    keys = {}
    for panel, measure in zip(axes, measures, strict=True):
        for i, line in enumerate(lines):
            estimates = [one_sample(list(failures.sample(c, measure).values())) for c in line]
            x, y = [c.settings[key] for c in line], [e.difference for e in estimates]
            dash, shade = DASHES[i % len(DASHES)], (INK, "#AAAAAA")[i // len(DASHES)]
            rest = [k for k in others if k != key and k in line[0].settings]
            name = ", ".join(f"{k}={shown(k, line[0].settings[k])}" for k in rest)
            keys[label(name, 90)] = panel.plot(x, y, color=shade, ls=dash, lw=0.9)[0]
            low, high = np.array([e.interval(study.choices.level) for e in estimates]).T
            panel.vlines(x, low, high, colors=[colour(study, c) for c in line], lw=1.2)
            for condition, *point in zip(line, x, y, strict=True):
                panel.plot(*point, **look(study, condition))
        if ticks[0] > 0 and ticks[-1] / ticks[0] >= 8:
            panel.set_xscale("log")
            panel.minorticks_off()
        marks = _spaced(ticks, is_log=panel.get_xscale() == "log")
        panel.set_xticks(marks, [f"{mark:g}" for mark in marks])
        panel.set(xlabel=label(key), ylabel=measure_label(study, measure))
    keys = keys if len(lines) > 1 else {}
    keys[f"mean and {percent(study.choices.level)} interval"] = Line2D(
        [], [], color=GREY, marker="o"
    )
    figure.legend(keys.values(), keys, loc="outside lower center")
    return figure


def against_topsim(study: Analysis) -> Figure:
    headline = study.measures[study.headline]
    conditions = [c for c in study.drawn if failures.sample(c, headline)]
    names = [label(condition.name, 32) for condition in conditions]
    across = 3 if all(len(condition.name) <= 24 for condition in conditions) else 2
    legend = 0.7 * row_height(names) * math.ceil(len(names) / across)
    figure, axes = panels(len(study.targets), 2.6, columns=2, extra=legend)
    for panel, target in zip(axes, study.targets, strict=True):
        for condition in conditions:
            x, y = failures.sample(condition, headline), failures.sample(condition, target)
            points = np.array([(x[unit], y[unit]) for unit in x if unit in y]).reshape(-1, 2)
            panel.plot(*points.T, ls="", alpha=0.8, mew=0, ms=5, **look(study, condition))
        panel.set(xlabel=headline.label, ylabel=measure_label(study, target))
        panel.locator_params(axis="x", nbins=5)
    keys = [Line2D([], [], ls="", **look(study, condition)) for condition in conditions]
    figure.legend(keys, names, loc="outside lower center", ncols=across, columnspacing=0.8)
    return figure


def _row(
    panel: Axes, y: int, values: list[float], centre: float, low: float, high: float, style: Any
) -> None:
    """Points in seed order, above their mean and its interval."""
    offsets = np.linspace(-0.3, 0, len(values))
    panel.plot(values, y + offsets, ls="", alpha=0.7, mew=0, **style)
    panel.plot([low, high], [y + 0.2] * 2, color=INK, lw=1.2)
    panel.plot(centre, y + 0.2, color=INK, marker="|", ms=7, mew=1.6)


def _spaced(ticks: list[float], *, is_log: bool) -> list[float]:
    """The swept values that are far enough apart to be labelled."""
    places = np.log(ticks) if is_log else np.array(ticks)
    kept = [0]
    for i, place in enumerate(places):
        if place - places[kept[-1]] >= (places[-1] - places[0]) / 4:
            kept.append(i)
    return [ticks[i] for i in kept]
