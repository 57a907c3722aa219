"""The transfer matrix: each language's score in each game, between no message and its ceiling."""

import math

import numpy as np

from gamebias.analysis import failures
from gamebias.analysis.results import Analysis
from gamebias.analysis.statistics import mean
from gamebias.report.figures.heat import shade, shade_keys
from gamebias.report.figures.sheet import Sheet
from gamebias.report.figures.style import NAME, label, name_rows, row_height
from gamebias.report.wording import number

COLUMNS = 2  # in a panel


def transfer_matrix(study: Analysis) -> Sheet:
    names, shares, cells = _rows(study)
    sheet = Sheet()
    for start in range(0, len(study.targets), COLUMNS):
        chosen = slice(start, start + COLUMNS)
        panel = sheet.add_panel(max(0.37, row_height(names)) * len(names))
        shade(panel, shares[:, chosen], [row[chosen] for row in cells])
        name_rows(panel, names)
        titles = [
            f"{label(target.game, 14)}\n{label(study.score_name(target).split(' among')[0], 14)}"
            for target in study.targets[chosen]
        ]
        panel.set_xticks(range(len(titles)), titles)
        panel.tick_params(labeltop=True, labelbottom=False)
    sheet.explain(shade_keys(["no message", "halfway", "ceiling"]))
    return sheet


def _rows(study: Analysis) -> tuple[list[str], np.ndarray, list[list[str]]]:
    """Their names, shades and texts. Each dataset ends with its own row for no message."""
    names, shares, cells = [], [], []
    for data in dict.fromkeys(condition.data for condition in study.drawn):
        conditions = [c for c in study.drawn if c.data == data]
        scores, floors, ceilings = np.array(
            [
                [
                    (
                        mean(list(failures.sample(c, target).values())),
                        c.score_level(target.key, "baseline"),
                        c.score_level(target.key, "ceiling"),
                    )
                    for target in study.targets
                ]
                for c in conditions
            ]
        ).transpose(2, 0, 1)
        low = np.fmin.reduce(np.where(np.isnan(floors), scores, floors))
        high = np.fmax.reduce(np.fmax(scores, ceilings))
        shares += [*((scores - low) / np.maximum(high - low, 1e-9)), np.zeros(len(low))]
        for row in zip(scores, ceilings, strict=True):
            cells.append([_score(*cell) for cell in zip(*row, strict=True)])
        cells.append([_span(column) for column in floors.T])
        names += [*(label(condition.name, NAME) for condition in conditions), "no message"]
    return names, np.array(shares), cells


def _score(score: float, ceiling: float) -> str:
    return number(score) + ("" if math.isnan(ceiling) else f"\n≤ {number(ceiling)}")


def _span(levels: np.ndarray) -> str:
    low, high = number(np.fmin.reduce(levels)), number(np.fmax.reduce(levels))
    return low if low == high else f"{low} to\n{high}"
