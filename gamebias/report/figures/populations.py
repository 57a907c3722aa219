"""Populations: each sender's score with each listener, and which senders agree."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gamebias.analysis.conditions import Condition
from gamebias.analysis.dialects import agreement_tables
from gamebias.analysis.results import Analysis
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.report.figures import scales
from gamebias.report.figures.heat import shade, shade_keys
from gamebias.report.figures.sheet import Sheet
from gamebias.report.figures.style import TITLE, label
from gamebias.report.wording import number
from gamebias.words import listed

MAX_WRITTEN = 7  # players a side whose scores are written in their cells
MAX_NAMED = 16


def cross_play_tables(study: Analysis) -> dict[Condition, pd.DataFrame]:
    """Senders by listeners, of the mean score over the seeds."""
    found = {}
    for condition in study.drawn:
        tables = [r.cross_play for r in condition.finished if r.cross_play is not None]
        if tables:
            column = _score(condition).column
            found[condition] = pd.concat(tables).pivot_table(column, "sender", "listener")
    return found


def _score(condition: Condition) -> StudyMeasure:
    column = "test_score" if condition.has_test_split else "train_score"
    return StudyMeasure(column, column, column)


def member_sentences(study: Analysis) -> Iterator[str]:
    """Which agent made which player, for each condition whose players differ."""
    for condition in study.drawn:
        table = next((r.cross_play for r in condition.finished if r.cross_play is not None), None)
        if table is None or "sender_agent" not in table:
            continue
        clauses = []
        for role in ("sender", "listener"):
            numbers = table.groupby(f"{role}_agent", sort=False)[role].unique()
            each = [f"{agent} ({', '.join(map(str, own))})" for agent, own in numbers.items()]
            clauses.append(f"the {role}s are {listed(each)}")
        yield f"In {condition.name}, {'; '.join(clauses)}."


def cross_play(study: Analysis) -> Sheet:
    """Each panel is shaded from its game's score with no message to its best possible score."""
    sheet = Sheet()
    for condition, table in cross_play_tables(study).items():
        scores = table.to_numpy()
        low, name = scales.no_message(condition, _score(condition)), " (no message)"
        if math.isnan(low):
            low, name = min(0, np.nanmin(scores)), ""
        high = scales.possible(condition, _score(condition), scores)[1]
        high = high if math.isfinite(high) else np.nanmax(scores)
        cells = None
        if max(table.shape) <= MAX_WRITTEN:
            cells = [[number(score, places=2) for score in row] for row in scores]
        panel = sheet.add_panel(min(2.6, 0.45 * len(table)), label(condition.name, TITLE))
        shade(panel, (scores - low) / max(high - low, 1e-9), cells)
        _name_players(panel, table)
        panel.set(xlabel="listener", ylabel="sender")
        ends = [number(low, places=2) + name, number(high, places=2)]
        sheet.explain(shade_keys(ends), panel)
    return sheet


def dialects(study: Analysis) -> Sheet:
    sheet = Sheet()
    for title, table in agreement_tables(study).items():
        # Every sender needs its row's name, since the rows are not in the order of their numbers.
        panel = sheet.add_panel(max(2.0, 0.125 * len(table)), label(title, TITLE))
        shade(panel, table.to_numpy())
        _name_players(panel, table)
        panel.set_yticks(range(len(table)), list(map(str, table.index)))
        panel.set(xlabel="sender", ylabel="sender")
        if len(table) > MAX_NAMED:
            panel.set(xticks=[], xlabel="the same senders, in the same order")
    sheet.explain(shade_keys(["agreement 0", "0.5", "1"]))
    return sheet


def _name_players(panel: Axes, table: pd.DataFrame) -> None:
    for axis, numbers in ((panel.xaxis, table.columns), (panel.yaxis, table.index)):
        step = math.ceil(len(numbers) / (MAX_NAMED if len(numbers) <= 100 else 10))
        axis.set_ticks(range(0, len(numbers), step), list(map(str, numbers[::step])))
