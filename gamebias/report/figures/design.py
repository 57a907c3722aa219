"""Final values against a setting: sweeps and interactions."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from gamebias.analysis.effects import Factor
from gamebias.analysis.labels import setting_label
from gamebias.analysis.results import Analysis
from gamebias.analysis.statistics import one_sample
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.analysis.subject import Line
from gamebias.report.figures import scales
from gamebias.report.figures.seeds import (
    Keys,
    Seeds,
    centre_name,
    distant_floor,
    draw_seeds,
    scale,
    seeds_of,
)
from gamebias.report.figures.sheet import NARROW, WIDE, Sheet
from gamebias.report.figures.style import (
    CHANCE,
    COLOURS,
    ENTRY,
    GREY,
    MARKERS,
    PLOT,
    label,
    measure_label,
)

MAX_FACTOR_PAIRS, MAX_MEASURES, MAX_LINES = 3, 3, 8
CLOSEST = 1 / 16  # the share of the axis between two levels, below which all are spaced evenly


@dataclass(frozen=True)
class Series:
    """One line of a panel."""

    name: str
    style: dict[str, Any]
    seeds: dict[int, Seeds]  # by level


def along_a_setting(
    study: Analysis, along: Factor, lines: Sequence[Line], measures: Sequence[StudyMeasure]
) -> Sheet:
    """A panel for each measure, with every seed."""
    lines = lines[:MAX_LINES]
    sheet = Sheet(NARROW if len(measures) % 3 == 0 and len(along.levels) <= 3 else WIDE)
    names: Keys = {}
    marks: Keys = {}
    for measure in measures:
        series = []
        for number, line in enumerate(lines):
            found = {i: seeds_of(study, c, measure) for i, c in line.conditions.items()}
            seeds = {i: each for i, each in found.items() if each}
            name = line.name(lines) or ", ".join(f"{k}: {v}" for k, v in line.labelled.items())
            series.append(Series(name, _style(number), seeds))
        marks |= _add_panel(sheet, study, along, series, measure)
        names = _names(series)
    sheet.explain(names | marks)
    return sheet


def with_interactions(study: Analysis) -> list[StudyMeasure]:
    tested = set(study.effects["measure"][study.effects["kind"] == "interaction"])
    return [measure for measure in study.main_measures if measure.name in tested][:MAX_MEASURES]


def interactions(study: Analysis) -> Sheet:
    """Panels for each two settings of a grid. Each seed is averaged over the other settings."""
    factors, measures = study.grid.factors, with_interactions(study)
    sheet = Sheet(NARROW if len(measures) == 3 else WIDE)
    marks: Keys = {}
    for pair in list(combinations(range(len(factors)), 2))[:MAX_FACTOR_PAIRS]:
        across, along = sorted(pair, key=lambda i: len(factors[i].levels))
        for measure in measures:
            values = np.moveaxis(study.grid.values(measure)[0], [across + 1, along + 1], [0, 1])
            values = values.reshape(*values.shape[:3], -1).mean(3)  # (lines, levels, seeds)
            series = [
                Series(
                    level if factors[across].is_named else f"{factors[across].label}: {level}",
                    _style(i),
                    {j: _averaged(study, measure, seeds) for j, seeds in enumerate(values[i])},
                )
                for i, level in enumerate(factors[across].levels[:MAX_LINES])
            ]
            marks |= _add_panel(sheet, study, factors[along], series, measure)
            sheet.explain(_names(series, 26 if len(measures) == 3 else ENTRY), sheet.axes[-1])
    sheet.explain(marks)
    return sheet


def _averaged(study: Analysis, measure: StudyMeasure, values: np.ndarray) -> Seeds:
    bounds = np.array([scales.possible(c, measure, values) for c in study.grid.cells.values()])
    interval = one_sample(values.tolist()).interval(study.choices.level)
    low, high = np.clip(interval, bounds.min(), bounds.max())
    return Seeds(values, values.mean(), low, high)


def _style(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number], "marker": MARKERS[number]}


def _names(series: Sequence[Series], width: int = ENTRY) -> Keys:
    if len(series) == 1:
        return {}
    return {label(each.name, width): Line2D([], [], lw=1.4, **each.style) for each in series}


def _add_panel(
    sheet: Sheet, study: Analysis, along: Factor, series: Sequence[Series], measure: StudyMeasure
) -> Keys:
    letters = sheet.title_letters
    every = [seeds for each in series for seeds in each.seeds.values()]
    distant = distant_floor(every)
    panel = sheet.add_panel(PLOT, measure_label(study, measure, letters) + distant)
    places, spacing = _places(along)
    step = np.diff(places).min()
    width = min(0.6 * step, 0.11 * np.ptp(places) * len(series)) / len(series)  # of a line's strip
    keys: Keys = {}
    for i, each in enumerate(series):
        centres = places + (i - (len(series) - 1) / 2) * width
        keys |= _draw_series(panel, each, centres, width)
    key = Line2D([], [], color=GREY, marker="o", lw=0 if measure.is_censored else 1.4)
    keys[centre_name(study, measure)] = key
    if not distant:
        keys |= _draw_floors(panel, series, places)
    values = np.concatenate([[], *(seeds.values for seeds in every)])
    scale(panel, panel.yaxis, measure, values, ticks=5)
    _name_levels(panel, along, places, letters)
    edge = max(width * (len(series) + 1) / 2, 0.05 * np.ptp(places))
    name = setting_label(along.keys[0]) if along.numbers else along.label
    panel.set(xlabel=label(name + spacing, letters), xlim=(places[0] - edge, places[-1] + edge))
    return keys


def _draw_series(panel: Axes, series: Series, centres: np.ndarray, width: float) -> Keys:
    """The means are the panel's first line of this series, and its seeds lie behind them."""
    x, seeds = centres[list(series.seeds)], list(series.seeds.values())
    edged: dict[str, Any] = {"mec": "white", "mew": 0.6, "ms": 6.5, "lw": 1.4, "zorder": 3}
    panel.plot(x, [each.centre for each in seeds], **edged, **series.style)
    lows, highs = [each.low for each in seeds], [each.high for each in seeds]
    panel.vlines(x, lows, highs, series.style["color"], lw=1.6, zorder=2.5)
    keys: Keys = {}
    for centre, each in zip(x, seeds, strict=True):
        # Alternate seeds lie left and right of the interval, so that none hides behind it.
        count = len(each.values)
        offsets = np.linspace(0.18, 0.42, count) * (-1) ** np.arange(count) * (count > 1)
        keys |= draw_seeds(panel, each, centre + width * offsets, series.style, is_upright=True)
    return keys


def _draw_floors(panel: Axes, series: Sequence[Series], places: np.ndarray) -> Keys:
    """One line for all series, unless their levels differ visibly."""
    floors = np.full((len(series), len(places)), np.nan)
    name, values = "", []
    for row, each in zip(floors, series, strict=True):
        for level, seeds in each.seeds.items():
            values += list(seeds.values)
            if np.isfinite(seeds.floor[1]):
                name, row[level] = seeds.floor
    if not name:
        return {}
    lowest, highest = np.fmin.reduce(floors), np.fmax.reduce(floors)
    span = np.ptp([*values, *floors[np.isfinite(floors)]])
    lines = [((lowest + highest) / 2, GREY)]
    if np.nanmax(highest - lowest) > 0.02 * span:
        lines = [(row, each.style["color"]) for row, each in zip(floors, series, strict=True)]
    for row, colour in lines:
        known = np.isfinite(row)
        marker = "_" if known.sum() == 1 else ""
        style: dict[str, Any] = CHANCE | {"color": colour}
        panel.plot(places[known], row[known], marker=marker, ms=12, **style)
    return {name: Line2D([], [], **CHANCE)}


def _places(along: Factor) -> tuple[np.ndarray, str]:
    """Where the levels lie along the axis, and what its label must say about that."""
    even = np.arange(len(along.levels), dtype=float)
    if along.numbers is None:
        return even, ""
    numbers = np.array(along.numbers, dtype=float)
    places, spacing = numbers, ""
    if len(numbers) > 2 and scales.wants_log(numbers):
        places, spacing = np.log(numbers), " (log scale)"
    if np.diff(places).min() < min(CLOSEST, 0.5 / len(places)) * np.ptp(places):
        return even, " (not to scale)"
    return places, spacing


def _name_levels(panel: Axes, along: Factor, places: np.ndarray, letters: int) -> None:
    """Names wrap. Numbers that would run together are left out."""
    if along.numbers is None:
        width = max(4, int(0.8 * letters / len(places)))
        panel.set_xticks(places, [label(level, width) for level in along.levels])
        return
    letter, kept = np.ptp(places) / (0.8 * letters), [0]
    for i, place in enumerate(places):
        needed = (len(along.levels[i]) + len(along.levels[kept[-1]])) / 2 + 0.5
        if place - places[kept[-1]] >= needed * letter:
            kept.append(i)
    panel.set_xticks(places[kept], [along.levels[i] for i in kept])
