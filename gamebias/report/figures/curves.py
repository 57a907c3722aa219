"""Measures over epochs: the paper's Figures 2 and 3."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy import special

from gamebias.analysis import failures
from gamebias.analysis.conditions import Condition
from gamebias.analysis.labels import column_label, transfer_label
from gamebias.analysis.results import Analysis
from gamebias.analysis.statistics import mean
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.report.figures.style import GREY, INK, colour, label, look, measure_label, panels

MAX_POINTS = 100
MAX_LINES = 5  # in a panel; more bands than this hide each other


def band(curves: pd.DataFrame, level: float) -> pd.DataFrame:
    """The mean over units and its t interval, after averaging neighbouring evaluations."""
    bins = np.arange(len(curves)) // math.ceil(len(curves) / MAX_POINTS)
    epochs = curves.index.to_series().groupby(bins).mean()
    curves = curves.groupby(bins).mean()
    half = special.stdtrit(curves.count(axis=1) - 1, (1 + level) / 2) * curves.sem(axis=1)
    centre = curves.mean(axis=1)
    return pd.DataFrame(
        {"epoch": epochs, "mean": centre, "low": centre - half, "high": centre + half}
    )


def on_training_items(measure: StudyMeasure) -> StudyMeasure:
    label = (
        transfer_label("train_score", measure.game) if measure.key else column_label("train_score")
    )
    return replace(measure, label=label, column="train_score")


def with_curves(study: Analysis, measure: StudyMeasure) -> list[Condition]:
    return [
        c
        for c in study.drawn
        if (measure.key or c.kind == "trained") and failures.sample(c, measure)
    ]


def learning(study: Analysis, measure: StudyMeasure) -> Figure:
    """A panel holds a few conditions with scores of one kind, and the references."""
    kinds: dict[str, list[Condition]] = {}
    conditions = with_curves(study, measure)
    own = [c for c in conditions if c.kind != "reference"] or conditions
    references = [c for c in conditions if c not in own]
    for condition in own:
        is_of_game = measure.column == "test_score" or measure.is_through_noise
        scores = condition.scores(measure.key) if is_of_game else []
        kinds.setdefault(scores[0].name if scores else "", []).append(condition)
    groups = [
        (name, same[start : start + size] + references)
        for name, same in kinds.items()
        for size in [math.ceil(len(same) / math.ceil(len(same) / MAX_LINES))]
        for start in range(0, len(same), size)
    ]
    lines = max(sum(label(c.name).count("\n") + 1.4 for c in group) for _, group in groups)
    height = max(3.0 if len(groups) == 1 else 2.0, 0.14 * lines + 1)
    figure, axes = panels(len(groups), height, columns=1, sharex=True, sharey=len(kinds) == 1)
    for panel, (name, group) in zip(axes, groups, strict=True):
        keys = {label(c.name): _draw(panel, study, c, measure) for c in group}
        if not measure.key and (resets := _draw_resets(panel, group)):
            keys["a new generation"] = resets
        levels = _draw_levels(panel, study, group, measure) if name else {}
        panel.legend(
            [*keys.values(), *levels.values()],
            [*keys, *levels],
            loc="upper left",
            bbox_to_anchor=(1, 1),
        )
        is_own = name and not measure.key
        panel.set_ylabel(_own_label(name, measure) if is_own else measure_label(study, measure))
    axes[-1].set_xlabel("epoch of the fresh listener" if measure.key else "epoch")
    axes[-1].set_xlim(left=0)
    axes[-1].locator_params(axis="x", integer=True, nbins=6)
    return figure


def _own_label(score: str, measure: StudyMeasure) -> str:
    items = "training" if measure.column.startswith("train_") else "held-out"
    return label(
        f"{items} {score} through noise" if measure.is_through_noise else f"{items} {score}"
    )


def by_generation(study: Analysis, measures: Sequence[StudyMeasure]) -> Figure:
    conditions = [c for c in study.drawn if c.has_generations]
    figure, axes = panels(len(measures), 2.3, columns=2, extra=0.17 * len(conditions))
    keys = {}
    for panel, measure in zip(axes, measures, strict=True):
        for condition in conditions:
            if not (ends := condition.by_generation(measure)).empty:
                keys[label(condition.name, 80)] = _line(panel, study, condition, ends)
        panel.set(xlabel="generation", ylabel=measure_label(study, measure))
        panel.locator_params(axis="x", integer=True, nbins=6)
    figure.legend(keys.values(), keys, loc="outside lower center")
    return figure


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


def _draw(panel: Axes, study: Analysis, condition: Condition, measure: StudyMeasure) -> Line2D:
    return _line(panel, study, condition, failures.curves(condition, measure))


def _line(panel: Axes, study: Analysis, condition: Condition, curves: pd.DataFrame) -> Line2D:
    points = band(curves, study.choices.level)
    style = look(study, condition)
    panel.fill_between(
        points["epoch"], points["low"], points["high"], color=style["color"], alpha=0.18, lw=0
    )
    every = max(1, len(points) // 6)
    return panel.plot(points["epoch"], points["mean"], markevery=every, lw=1.4, **style)[0]


def _draw_levels(
    panel: Axes, study: Analysis, conditions: Sequence[Condition], measure: StudyMeasure
) -> dict[str, Line2D]:
    keys = {}
    for condition in conditions:
        if "train_score" in study.measures and _plays(condition, measure):
            trained = mean(list(failures.sample(condition, study.measures["train_score"]).values()))
            panel.axhline(trained, color=colour(study, condition), ls=":", lw=1.4)
            keys["own game, training items"] = Line2D([], [], color=INK, ls=":", lw=1.4)
    for level in {round(c.score_level(measure.key, "baseline"), 3) for c in conditions}:
        if not math.isnan(level):
            keys["no message"] = panel.axhline(level, color=GREY, ls="--", lw=1)
    return keys


def _plays(condition: Condition, measure: StudyMeasure) -> bool:
    """Whether the condition's own training score is on this measure's scale."""
    if measure.key is None:
        return True
    game = {k: v for k, v in condition.settings.items() if k.partition(".")[0] == "game"}
    return bool(game) and game.items() <= measure.settings.items()
