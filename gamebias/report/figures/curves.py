"""Measures over epochs and generations, and differences over training time."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from scipy import special

from gamebias.analysis import failures
from gamebias.analysis.conditions import Condition
from gamebias.analysis.labels import column_label, transfer_label
from gamebias.analysis.results import Analysis
from gamebias.analysis.statistics import mean
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.report.figures import scales
from gamebias.report.figures.points import claimed_first
from gamebias.report.figures.seeds import Keys, log_ticks
from gamebias.report.figures.sheet import Sheet
from gamebias.report.figures.style import (
    CHANCE,
    ENTRY,
    GREY,
    INK,
    PLOT,
    TITLE,
    colour,
    label,
    look,
    measure_label,
)
from gamebias.report.wording import percent

MAX_POINTS = 60
MAX_LINES = 5  # in a panel; more bands than this hide each other
# A pair is no condition, so its line has none of the conditions' first colours.
PAIRS: list[dict[str, Any]] = [
    {"color": INK, "ls": "-"},
    {"color": "#AA4499", "ls": "--"},
    {"color": "#44AA99", "ls": "-."},
    {"color": "#999933", "ls": (0, (1, 1))},
]
MAX_PAIRS = len(PAIRS)
DOTTED: dict[str, Any] = {"ls": ":", "lw": 1.4}


def band(
    curves: pd.DataFrame,
    level: float,
    within: tuple[float, float] = (-math.inf, math.inf),
    generations: int = 0,
) -> pd.DataFrame:
    """The mean over units and its t interval, after averaging neighbouring evaluations."""
    size = math.ceil(len(curves) / MAX_POINTS)
    each = len(curves) // generations if generations else 0
    if size > 1 and 1 < each <= 2 * size:
        # Steps that cut across such short generations would beat against them.
        size = each * math.ceil(size / each)
    bins = np.arange(len(curves)) // size
    epochs = curves.index.to_series().groupby(bins).mean()
    curves = curves.groupby(bins).mean()
    half = special.stdtrit(curves.count(axis=1) - 1, (1 + level) / 2) * curves.sem(axis=1)
    centre = curves.mean(axis=1)
    low, high = (np.clip(edge.to_numpy(), *within) for edge in (centre - half, centre + half))
    return pd.DataFrame({"epoch": epochs, "mean": centre, "low": low, "high": high})


def on_training_items(measure: StudyMeasure) -> StudyMeasure:
    if measure.key:
        words = transfer_label("train_score", measure.game)
    else:
        words = column_label("train_score")
    return replace(measure, label=words, column="train_score")


def with_curves(study: Analysis, measure: StudyMeasure) -> list[Condition]:
    """A language that was given never changes, so its measures have no curve."""
    trained = [c for c in study.drawn if measure.key or c.kind == "trained"]
    changing = [c for c in trained if not (c.is_taught and measure.is_of_language)]
    return [c for c in changing if failures.sample(c, measure)]


def learning(study: Analysis, measure: StudyMeasure) -> Sheet:
    """A panel holds a few conditions with scores of one kind, and the references."""
    kinds: dict[str, list[Condition]] = {}
    conditions = with_curves(study, measure)
    own = [c for c in conditions if c.kind != "reference"] or conditions
    references = [c for c in conditions if c not in own]
    for condition in own:
        scores = condition.scores(measure.key) if measure.is_score else []
        kinds.setdefault(scores[0].name if scores else "", []).append(condition)
    sheet = Sheet()
    for score, same in kinds.items():
        panels = [
            _add_learning(sheet, study, group + references, measure, score)
            for group in in_groups(same)
        ]
        limits = np.array([panel.get_ylim() for panel in panels])
        for panel in panels:
            panel.set_ylim(limits.min(), limits.max())
    return sheet


def in_groups(conditions: list[Condition]) -> list[list[Condition]]:
    """Of nearly equal sizes, each few enough for one panel."""
    size = math.ceil(len(conditions) / math.ceil(len(conditions) / MAX_LINES))
    return [conditions[start : start + size] for start in range(0, len(conditions), size)]


def _add_learning(
    sheet: Sheet,
    study: Analysis,
    conditions: Sequence[Condition],
    measure: StudyMeasure,
    score: str,
) -> Axes:
    panel = sheet.add_panel(PLOT)
    curves = {c: failures.curves(c, measure) for c in conditions}
    curves = {c: curve for c, curve in curves.items() if not curve.empty}
    epochs = np.concatenate([[], *(curve.index for curve in curves.values())])
    has_stops = any(measure.key in result.stopped for c in conditions for result in c.finished)
    is_log = has_stops and scales.wants_log(epochs)
    keys: Keys = {
        label(c.name, ENTRY): _line(panel, study, c, measure, curve, is_log=is_log)
        for c, curve in curves.items()
    }
    if not measure.key and (resets := _draw_resets(panel, conditions)):
        keys["a new generation"] = resets
    if score:
        keys |= _draw_levels(panel, study, conditions, measure)
    sheet.explain(keys, panel)
    if score and not measure.key:
        panel.set_ylabel(label(measure.label.replace("score", score)))
    else:
        panel.set_ylabel(measure_label(study, measure))
    panel.set_xlabel("epoch of the fresh listener" if measure.key else "epoch")
    panel.locator_params(axis="y", nbins=5)
    if is_log:
        panel.set_xscale("log")
        log_ticks(panel.xaxis, epochs)
    else:
        _count_from_zero(panel)
    return panel


def _count_from_zero(panel: Axes) -> None:
    panel.set_xlim(left=0)
    panel.locator_params(axis="x", integer=True, nbins=4, steps=[1, 2, 5, 10])
    panel.xaxis.set_major_formatter("{x:,.10g}")


def by_generation(study: Analysis, measures: Sequence[StudyMeasure]) -> Sheet:
    conditions = [c for c in study.drawn if c.has_generations]
    sheet = Sheet()
    keys: Keys = {}
    for measure in measures:
        panel = sheet.add_panel(PLOT - 0.3)
        for condition in conditions:
            if not (ends := condition.by_generation(measure)).empty:
                keys[label(condition.name, ENTRY)] = _line(panel, study, condition, measure, ends)
        panel.set(xlabel="generation", ylabel=measure_label(study, measure, 24))
        panel.locator_params(axis="x", integer=True, nbins=5)
        panel.locator_params(axis="y", nbins=4)
    sheet.explain(keys)
    return sheet


def _draw_resets(panel: Axes, conditions: Sequence[Condition]) -> Line2D | None:
    """Ticks along the bottom, at the epochs after which players may be replaced."""
    epochs = {
        epoch
        for condition in conditions
        for result in condition.finished[:1]
        if None in result.curves
        for epoch in result.curves[None]["epoch"][:-1][result.generation_ends[:-1]]
    }
    if not epochs:
        return None
    x, y, along = sorted(epochs), [0.02] * len(epochs), panel.get_xaxis_transform()
    return panel.plot(x, y, "|", transform=along, ms=7, mew=0.8, color=GREY)[0]


def _line(
    panel: Axes,
    study: Analysis,
    condition: Condition,
    measure: StudyMeasure,
    curves: pd.DataFrame,
    *,
    is_log: bool = False,
) -> Line2D:
    within = scales.possible(condition, measure, curves.to_numpy())
    if is_log and len(curves) > MAX_POINTS:  # averaging would lose the first epochs
        rows = np.geomspace(1, len(curves), MAX_POINTS).round().astype(int) - 1
        curves = curves.iloc[np.unique(rows)]
    points = band(curves, study.choices.level, within, len(condition.generation_ends))
    epochs, centre, low, high = points.to_numpy().T
    style = look(study, condition)
    panel.fill_between(epochs, low, high, color=style["color"], alpha=0.18, lw=0)
    return panel.plot(epochs, centre, markevery=max(1, len(points) // 5), lw=1.3, **style)[0]


def _draw_levels(
    panel: Axes, study: Analysis, conditions: Sequence[Condition], measure: StudyMeasure
) -> Keys:
    keys: Keys = {}
    for condition in conditions:
        is_drawn = measure.column != "train_score" and _plays(condition, measure)
        if is_drawn and "train_score" in study.measures:
            trained = mean(list(failures.sample(condition, study.measures["train_score"]).values()))
            panel.axhline(trained, color=colour(study, condition), **DOTTED)
            keys[_dotted_name(conditions, measure)] = Line2D([], [], color=INK, **DOTTED)
    for level in sorted({round(scales.no_message(c, measure), 3) for c in conditions}):
        if not math.isnan(level):
            keys["no message"] = panel.axhline(level, **CHANCE)
    return keys


def _dotted_name(conditions: Sequence[Condition], measure: StudyMeasure) -> str:
    words = f"final {column_label('train_score')}"
    if measure.key:
        words += " of the original pair"
    if any(result.is_noisy for condition in conditions for result in condition.finished):
        words += ", without noise"
    return label(words, ENTRY)


def _plays(condition: Condition, measure: StudyMeasure) -> bool:
    """Whether the condition's own training score is on this measure's scale."""
    if measure.key is None:
        return True
    game = {k: v for k, v in condition.settings.items() if k.partition(".")[0] == "game"}
    return bool(game) and game.items() <= measure.settings.items()


def followed_pairs(study: Analysis, names: Sequence[str]) -> list[tuple[str, str]]:
    table = study.over_time[study.over_time["measure"].isin(names)]
    return claimed_first(study, list(dict.fromkeys(zip(table["a"], table["b"], strict=True))))


def over_time(study: Analysis, names: Sequence[str]) -> Sheet:
    """A panel for each measure, with a line for each pair."""
    conditions = {condition.name: condition for condition in study.conditions}
    pairs = followed_pairs(study, names)[:MAX_PAIRS]
    curves = dict(list(study.over_time.groupby(["a", "b", "measure"], sort=False)))
    sheet = Sheet()
    keys: Keys = {}
    for measure in (study.measures[name] for name in names):
        drawn = {i: pair for i, pair in enumerate(pairs) if (*pair, measure.name) in curves}
        if not drawn:
            continue
        panel = sheet.add_panel(PLOT, label(measure.label, TITLE))
        panel.axhline(0, color=GREY, lw=0.8)
        for i, (a, b) in drawn.items():
            curve, style = curves[a, b, measure.name], PAIRS[i]
            reach = scales.possible_differences(conditions[a], conditions[b], measure)
            low, high = np.clip(curve[["band_low", "band_high"]].to_numpy(float).T, *reach)
            epochs, marker = curve["epoch"].to_numpy(float), "o" if len(curve) < 12 else ""
            panel.fill_between(epochs, low, high, color=style["color"], alpha=0.15, lw=0)
            (line,) = panel.plot(epochs, curve["difference"], lw=1.3, marker=marker, **style)
            keys[label(f"{a} − {b}", ENTRY + 4)] = line
        panel.set(xlabel="epoch of training", ylabel="difference")
        panel.locator_params(axis="y", nbins=5)
        _count_from_zero(panel)
    words = f"{percent(study.choices.level)} band for the whole curve"
    sheet.explain(keys | {words: Patch(color=INK, alpha=0.15, lw=0)})
    return sheet
