"""Final values in rows: by condition and by pair. And one measure against another."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from gamebias.analysis import failures
from gamebias.analysis.comparisons import obstacle, paired_units
from gamebias.analysis.conditions import Condition
from gamebias.analysis.results import Analysis
from gamebias.analysis.selection import ConditionPair
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.analysis.subject import subject
from gamebias.report.figures import scales
from gamebias.report.figures.seeds import (
    Keys,
    Seeds,
    centre_key,
    centre_name,
    distant_floor,
    draw_seeds,
    scale,
    seeds_of,
)
from gamebias.report.figures.sheet import NARROW, WIDE, Sheet
from gamebias.report.figures.style import (
    CHANCE,
    ENTRY,
    GREY,
    INK,
    NAME,
    PLOT,
    label,
    look,
    measure_label,
    name_rows,
    row_height,
)
from gamebias.report.wording import percent

MAX_PAIRS = 12
MAX_UNGROUPED = 6  # of more conditions, those that a claim compares stand side by side
SHORT_NAME = 12  # letters, which leave room for a plot in a narrow panel
MARGIN = "#E8E8E8"


def by_condition(study: Analysis, measures: Sequence[StudyMeasure]) -> Sheet:
    has_short_names = all(len(condition.name) <= SHORT_NAME for condition in study.drawn)
    sheet = Sheet(NARROW if has_short_names and len(measures) % 3 == 0 else WIDE)
    sheet.explain(add_rows(sheet, study, measures))
    return sheet


def add_rows(sheet: Sheet, study: Analysis, measures: Sequence[StudyMeasure]) -> Keys:
    """A panel for each measure, with a row of seeds for each condition."""
    conditions = _in_order(study)
    names = [label(condition.name, NAME) for condition in conditions]
    height = max(0.3, row_height(names), 1.0 / len(names)) * len(names)
    keys: Keys = {}
    for measure in measures:
        found = {y: seeds_of(study, condition, measure) for y, condition in enumerate(conditions)}
        rows = {y: seeds for y, seeds in found.items() if seeds}
        distant = distant_floor(list(rows.values()))
        title = measure_label(study, measure, sheet.title_letters) + distant
        panel = sheet.add_panel(height, title)
        for y, seeds in rows.items():
            keys |= _draw_row(panel, y, seeds, look(study, conditions[y]))
        _draw_centres(panel, rows)
        keys[centre_name(study, measure)] = centre_key(measure)
        if not distant:
            keys |= _draw_floors(panel, rows)
        values = np.concatenate([[], *(seeds.values for seeds in rows.values())])
        scale(panel, panel.xaxis, measure, values, ticks=4)
        name_rows(panel, names)
    return keys


def _in_order(study: Analysis) -> list[Condition]:
    """The claims' pairs, then the pairs that differ as those do, and then the rest."""
    if len(study.drawn) <= MAX_UNGROUPED:
        return study.drawn
    named = {condition.name: condition for condition in study.drawn}
    claimed = [(claim.a, claim.b) for claim in study.plan.claims]
    differences = {(pair.a.name, pair.b.name): pair.differs_in for pair in study.pairs}
    asked = {differences.get(pair) or differences.get(pair[::-1]) for pair in claimed}
    alike = [pair for pair, keys in differences.items() if keys in asked]
    names = [name for pair in (*claimed, *alike) for name in pair if name in named]
    return [named[name] for name in dict.fromkeys([*names, *named])]


def _draw_row(panel: Axes, y: int, seeds: Seeds, style: dict) -> Keys:
    places = y + np.linspace(-0.32, 0, len(seeds.values))
    return draw_seeds(panel, seeds, places, style, is_upright=False)


def _draw_centres(panel: Axes, rows: dict[int, Seeds]) -> None:
    """Each mean and its interval, below the seeds."""
    y = np.array(list(rows)) + 0.22
    panel.hlines(y, [s.low for s in rows.values()], [s.high for s in rows.values()], INK, lw=1.2)
    centres = [seeds.centre for seeds in rows.values()]
    panel.plot(centres, y, ls="", color=INK, marker="|", ms=7, mew=1.6)


def _draw_floors(panel: Axes, rows: dict[int, Seeds]) -> Keys:
    floors = {y: seeds.floor for y, seeds in rows.items() if np.isfinite(seeds.floor[1])}
    if not floors:
        return {}
    y, levels = np.array(list(floors)), [level for _, level in floors.values()]
    panel.vlines(levels, y - 0.5, y + 0.5, zorder=1, **CHANCE)
    return {name: Line2D([], [], **CHANCE) for name, _ in floors.values()}


def with_means(study: Analysis) -> list[StudyMeasure]:
    return [measure for measure in subject(study).measures if not measure.is_censored]


def claimed_first(study: Analysis, pairs: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    claimed = [{claim.a, claim.b} for claim in study.plan.claims]
    return sorted(pairs, key=lambda pair: set(pair) not in claimed)


def drawable_pairs(study: Analysis) -> list[ConditionPair]:
    pairs = [p for p in study.pairs if p.a in study.drawn and p.b in study.drawn]
    pairs = [p for p in pairs if not all(obstacle(p, m) for m in with_means(study))] or pairs
    pairs = [pair for pair in pairs if not pair.has_reference] or pairs
    named = {(pair.a.name, pair.b.name): pair for pair in pairs}
    return [named[names] for names in claimed_first(study, list(named))]


def differences(study: Analysis) -> Sheet:
    pairs = drawable_pairs(study)[:MAX_PAIRS]
    names = [f"{label(pair.a.name, NAME + 2)}\n− {label(pair.b.name, NAME + 2)}" for pair in pairs]
    tests = study.comparisons[study.comparisons["a"].isin([pair.a.name for pair in pairs])]
    tested = {(row["a"], row["b"], row["measure"]): row for row in tests.to_dict("records")}
    sheet = Sheet()
    keys: Keys = {}
    for measure in with_means(study):
        title = measure_label(study, measure, sheet.title_letters)
        panel = sheet.add_panel(max(0.6, row_height(names) * len(names)), title)
        rows, margins = {}, {}
        for y, pair in enumerate(pairs):
            row = tested.get((pair.a.name, pair.b.name, measure.name))
            if row and not obstacle(pair, measure):
                rows[y], margins[y] = _differences(pair, measure, row), row["margin"]
                keys |= _draw_row(panel, y, rows[y], look(study, pair.a))
        if rows:
            _draw_centres(panel, rows)
            keys[f"mean, {percent(study.choices.level)} interval"] = centre_key(measure)
        if margins := {y: margin for y, margin in margins.items() if np.isfinite(margin)}:
            half = np.array(list(margins.values()))
            panel.barh(list(margins), 2 * half, 1, -half, color=MARGIN, lw=0)
            keys["margin"] = Patch(color=MARGIN)
        panel.axvline(0, color=GREY, lw=0.8, zorder=1)
        panel.use_sticky_edges = False
        panel.locator_params(axis="x", nbins=3)
        panel.set_xlabel("difference")
        name_rows(panel, names)
    sheet.explain(keys)
    return sheet


def _differences(pair: ConditionPair, measure: StudyMeasure, row: dict) -> Seeds:
    a, b = failures.sample(pair.a, measure), failures.sample(pair.b, measure)
    values = np.array([a[unit] - b[unit] for unit in paired_units(a, b)])
    reach = scales.possible_differences(pair.a, pair.b, measure)
    low, high = np.clip([row["ci_low"], row["ci_high"]], *reach)
    return Seeds(values, row["difference"], low, high, unit=pair.a.unit)


def against_topsim(study: Analysis) -> Sheet:
    headline = study.measures[study.headline]
    conditions = [c for c in study.drawn if failures.sample(c, headline)]
    sheet = Sheet()
    for target in study.targets:
        panel = sheet.add_panel(PLOT)
        for condition in conditions:
            x, y = failures.sample(condition, headline), failures.sample(condition, target)
            points = np.array([(x[unit], y[unit]) for unit in x if unit in y]).reshape(-1, 2)
            panel.plot(*points.T, ls="", alpha=0.8, mew=0, ms=5, **look(study, condition))
        panel.set(xlabel=label(headline.label), ylabel=measure_label(study, target))
        panel.locator_params(nbins=4)
    keys = {label(c.name, ENTRY): Line2D([], [], ls="", **look(study, c)) for c in conditions}
    sheet.explain(keys)
    return sheet
