"""Signs that a condition's numbers may mislead: curves that have not settled, and idle agents."""

import math
from collections import defaultdict

import pandas as pd

from gamebias.analysis.conditions import Condition
from gamebias.analysis.finals import last_tenth
from gamebias.analysis.statistics import mean, one_sample
from gamebias.analysis.study_measures import StudyMeasure

ALPHA = 0.05  # these are not verdicts, so they have no correction


def drift(curves: pd.DataFrame, margin: float) -> float | None:
    """The last tenth's change from as many evaluations before it, if it is clear."""
    size = int(last_tenth(curves.index.to_numpy()).sum())
    change = curves.iloc[-size:].mean() - curves.iloc[-2 * size : -size].mean()
    return _if_clear(change, margin / 4, margin)


def fall(curves: pd.DataFrame, margin: float) -> float | None:
    """The last tenth's change from the smoothed curve's peak, if it is clear."""
    smooth = curves.rolling(max(1, len(curves) // 20)).mean()
    if (level := smooth.mean(axis=1).dropna()).empty:
        return None
    final = curves[last_tenth(curves.index.to_numpy())].mean()
    change = _if_clear(final - smooth.loc[level.idxmax()], margin, 2 * margin)
    return change if change and change < 0 else None


def _if_clear(changes: pd.Series, least: float, least_alone: float) -> float | None:
    estimate = one_sample(changes.dropna().tolist())
    size = abs(estimate.difference)
    is_clear = size > least_alone if math.isnan(estimate.p) else size > least and estimate.p < ALPHA
    return estimate.difference if is_clear else None


def doubtful_gain(condition: Condition, measure: StudyMeasure, margin: float) -> float | None:
    """The gain over ignoring the message, unless it is clear. By chance, half are above 0."""
    gain = one_sample(gains := _gains(condition, measure))
    is_doubtful = gains and (gain.difference <= margin or gain.p_above(0) >= ALPHA)
    return gain.difference if is_doubtful else None


def _gains(condition: Condition, measure: StudyMeasure) -> list[float]:
    """Each unit's score, less that of ignoring the message on the same items."""
    gains = defaultdict(list)
    for result in condition.finished:
        score = result.score(measure.key)
        if score and score.baseline is not None and not math.isnan(value := measure.of(result)):
            gains[condition.unit_of(result)].append(value - score.baseline)
    return [mean(each) for each in gains.values()]
