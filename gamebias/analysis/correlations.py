"""correlations.csv: whether a measure of the language predicts a score, within conditions.

Over all runs at once, a correlation would only repeat the difference between the conditions.
"""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from gamebias.analysis import spearman
from gamebias.analysis.conditions import Condition
from gamebias.analysis.failures import last, ranked
from gamebias.analysis.statistics import ROUNDING, Estimate
from gamebias.analysis.study_measures import StudyMeasure

FEWEST = 5
ALL = "(within all conditions)"
COLUMNS = ["x", "y", "condition", "n", "r", "ci_low", "ci_high", "p", "conditions"]
COLUMNS += spearman.COLUMNS


def correlations(
    conditions: Sequence[Condition],
    xs: Sequence[StudyMeasure],
    ys: Sequence[StudyMeasure],
    level: float,
) -> pd.DataFrame:
    rows = []
    for x, y in product(xs, ys):
        tables = {c.name: _points(c, x, y) for c in conditions if c.kind != "reference"}
        tables = {name: table for name, table in tables.items() if _varies(table)}
        found = {}
        if len(every := list(tables.values())) > 1:
            found[ALL] = pooled(every, level) | spearman.pooled(every, level)
        for name, table in tables.items():
            found[name] = single(table, level) | spearman.single(table, level)
        rows += [{"x": x.name, "y": y.name, "condition": c} | row for c, row in found.items()]
    return pd.DataFrame(rows, columns=COLUMNS)


def single(points: pd.DataFrame, level: float) -> dict[str, Any]:
    """Pearson's r of the columns x and y, with its t-test and Fisher's interval."""
    n, z = len(points), _z(points.to_numpy())
    half = special.ndtri((1 + level) / 2) / math.sqrt(n - 3)
    p = 2 * special.stdtr(n - 2, -abs(math.sinh(z)) * math.sqrt(n - 2))
    return _row(n, z, z - half, z + half, p) | {"conditions": 1}


def pooled(tables: Sequence[pd.DataFrame], level: float) -> dict[str, Any]:
    """The mean of the conditions' Fisher z. Runs of one seed share their split and their first
    weights, so the error comes from a jackknife over seeds, which is each table's index."""
    seeds = sorted({seed for table in tables for seed in table.index})
    arrays = [(table.index.to_numpy(), table.to_numpy()) for table in tables]
    weights = [len(table) - 3 for table in tables]

    def without(seed: Any) -> float:
        return float(np.average([_z(xy[own != seed]) for own, xy in arrays], weights=weights))

    n, z = len(seeds), without(None)
    estimate = Estimate(z, math.sqrt((n - 1) * np.var([without(seed) for seed in seeds])), n - 1)
    return _row(n, z, *estimate.interval(level), estimate.p) | {"conditions": len(tables)}


def _row(n: int, z: float, low: float, high: float, p: float) -> dict[str, Any]:
    return {"n": n, "r": math.tanh(z), "ci_low": math.tanh(low), "ci_high": math.tanh(high), "p": p}


def _z(points: np.ndarray) -> float:
    x, y = (points - points.mean(0)).T
    r = x @ y / (math.sqrt((x @ x) * (y @ y)) or math.inf)
    return math.atanh(min(max(r, ROUNDING - 1), 1 - ROUNDING))


def _points(condition: Condition, x: StudyMeasure, y: StudyMeasure) -> pd.DataFrame:
    """A diverged run has no values of its own, and so no point."""
    a, b = ranked(condition, x), ranked(condition, y)
    sound = [unit for unit in a if unit in b and a[unit] != last(x) and b[unit] != last(y)]
    points = {str(unit[0]): (a[unit], b[unit]) for unit in sound}
    return pd.DataFrame.from_dict(points, "index", float, ["x", "y"])


def _varies(points: pd.DataFrame) -> bool:
    return len(points) >= FEWEST and bool((np.ptp(points.to_numpy(), axis=0) > ROUNDING).all())
