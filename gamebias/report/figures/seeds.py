"""One condition's final values of one measure, and how every figure draws them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from gamebias.analysis import failures
from gamebias.analysis.conditions import Condition
from gamebias.analysis.results import Analysis
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.report.figures import scales
from gamebias.report.figures.style import GREY, INK
from gamebias.report.wording import number, percent

Keys = dict[str, Artist]
SLIVER = 0.2  # of an axis


@dataclass(frozen=True)
class Seeds:
    values: np.ndarray
    centre: float  # the mean, or the median of a censored measure, which may be infinite
    low: float = math.nan
    high: float = math.nan
    censored: np.ndarray | bool = False  # which values are only lower bounds
    failed: np.ndarray | bool = False
    floor: tuple[str, float] = ("", math.nan)
    unit: str = "seed"


def seeds_of(study: Analysis, condition: Condition, measure: StudyMeasure) -> Seeds | None:
    if not (sample := failures.sample(condition, measure)):
        return None
    values, row = np.array(list(sample.values())), _summary(study)[condition.name, measure.name]
    if measure.is_censored:
        never = failures.censored(condition, measure)
        censored = np.array([unit in never for unit in sample])
        return Seeds(values, row["median"], censored=censored, unit=condition.unit)
    units = {condition.unit_of(r) for r in failures.ended(condition) if failures.failure(r)}
    low, high = np.clip(
        [row["ci_low"], row["ci_high"]], *scales.possible(condition, measure, values)
    )
    failed = np.array([unit in units for unit in sample])
    floor = scales.floor(study, condition, measure)
    return Seeds(values, row["mean"], low, high, failed=failed, floor=floor, unit=condition.unit)


@lru_cache(maxsize=1)
def _summary(study: Analysis) -> dict[tuple[str, str], dict]:
    return {(row["condition"], row["measure"]): row for row in study.summary.to_dict("records")}


def draw_seeds(
    panel: Axes, seeds: Seeds, places: np.ndarray, style: dict[str, Any], *, is_upright: bool
) -> Keys:
    """Each value at its place along the other axis. Return the legend's entries."""
    censored = np.broadcast_to(seeds.censored, seeds.values.shape)
    failed = np.broadcast_to(seeds.failed, seeds.values.shape)
    beyond = {"marker": "^" if is_upright else ">", "mfc": "none", "mew": 0.9, "ms": 6}
    kinds: list[tuple[str, np.ndarray, dict[str, Any]]] = [
        (f"one {seeds.unit}", ~censored & ~failed, {"marker": "o", "mew": 0, "ms": 3.8}),
        ("had not learned by then", censored, beyond),
        ("a failed run", failed, {"marker": "x", "mew": 1}),
    ]
    keys: Keys = {}
    for name, chosen, mark in kinds:
        if chosen.any():
            points = (places[chosen], seeds.values[chosen])
            x, y = points if is_upright else points[::-1]
            panel.plot(x, y, ls="", alpha=0.6, color=style["color"], **mark)
            keys[name] = Line2D([], [], ls="", color=GREY, **mark)
    return keys


def distant_floor(every: Sequence[Seeds]) -> str:
    """A scale starts from chance, unless that would squeeze all seeds into a sliver of it.

    Then this is the line of the panel's title that gives the level in place of a mark.
    """
    floors = [seeds.floor for seeds in every if np.isfinite(seeds.floor[1])]
    levels = {number(level, places=2) for _, level in floors}
    if len(levels) != 1:
        return ""
    values, (name, level) = np.concatenate([seeds.values for seeds in every]), floors[0]
    is_sliver = 0 < np.ptp(values) < SLIVER * np.ptp([*values, level])
    return f"\n({name}: {levels.pop()})" if is_sliver and len(every) > 1 else ""


def centre_name(study: Analysis, measure: StudyMeasure) -> str:
    return "median" if measure.is_censored else f"mean, {percent(study.choices.level)} interval"


def centre_key(measure: StudyMeasure) -> Line2D:
    return Line2D(
        [], [], color=INK, marker="|", ms=7, mew=1.6, lw=0 if measure.is_censored else 1.2
    )


def scale(panel: Axes, axis: Axis, measure: StudyMeasure, values: np.ndarray, ticks: int) -> None:
    """Epochs get a log axis if they are far apart, and a share's axis starts from 0."""
    name = "x" if axis is panel.xaxis else "y"
    if measure.is_censored and scales.wants_log(values):
        panel.set(**{f"{name}scale": "log"})
        log_ticks(axis, values)
        return
    axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
    if scales.is_share(measure):
        panel.update_datalim([(0, 0)], updatex=name == "x", updatey=name == "y")


def log_ticks(axis: Axis, values: np.ndarray) -> None:
    """Plain numbers in place of powers of ten."""
    is_short = values.max() < 200 * values.min()
    axis.set_major_locator(LogLocator(subs=(1, 3) if is_short else (1,), numticks=6))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter("{x:,.10g}")
