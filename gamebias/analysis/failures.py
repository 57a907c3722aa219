"""Failure as an outcome: which runs failed, and the values that they take in a comparison."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from scipy import special

from gamebias.analysis.conditions import Condition, Sample
from gamebias.analysis.run_result import Result
from gamebias.analysis.statistics import mean, one_sample
from gamebias.analysis.study_measures import StudyMeasure

DIVERGED, ONE_MESSAGE, NO_GAIN = KINDS = ("diverged", "one message", "no better than no message")
DIVERGENCE = "Training diverged"  # how the error of such a run begins, in every format
BEYOND = 1e9  # every real value. It is finite, so that two diverged runs differ by zero.
ALPHA = 0.05
COLUMNS = ["condition", "n", "failed", "share", "ci_low", "ci_high", *KINDS]


def failure(result: Result) -> str | None:
    """Why a run has failed, if it has."""
    if has_diverged(result):
        return DIVERGED
    if result.has_collapsed and "game" in result.settings:  # one that is only transferred has not
        return ONE_MESSAGE
    return NO_GAIN if _is_idle(result, None) else None


def has_diverged(result: Result, key: str | None = None) -> bool:
    """Whether the training did, or else that transfer. A run ends at the first stage that does."""
    record = result.record
    if record.status != "failed" or DIVERGENCE not in (record.error or "") or result.longer:
        return False
    if record.training is None:
        return True
    unfinished = (name for name, transfer in record.transfers.items() if transfer.score is None)
    return key is not None and key == next(unfinished, None)


def ended(condition: Condition) -> list[Result]:
    """The runs that have an outcome: those that have finished training, or diverged in it."""
    return [result for result in condition.results if result.is_trained or has_diverged(result)]


def size(condition: Condition) -> int:
    """Its number of seeds, or of imported languages."""
    return len(set(map(condition.unit_of, ended(condition))))


def sample(condition: Condition, measure: StudyMeasure) -> Sample:
    """One number for each unit, the failed ones included.

    A language of one message has no structure, so its topsim is 0. A run that failed without a
    value takes the worst in its condition, or that of no communication if that is worse.
    """
    values = defaultdict(list)
    for result, value in _values(condition, measure).items():
        values[condition.unit_of(result)].append(value)
    return {unit: mean(each) for unit, each in values.items()}


def last(measure: StudyMeasure) -> float:
    """The value that ranks behind every real one."""
    return BEYOND if measure.is_better_low else -BEYOND


def ranked(condition: Condition, measure: StudyMeasure) -> Sample:
    """The same for a rank test, in which a unit whose runs all diverged comes last."""
    others = (r for r in _values(condition, measure) if not has_diverged(r, measure.key))
    units = set(map(condition.unit_of, others))
    values = sample(condition, measure)
    return {unit: value if unit in units else last(measure) for unit, value in values.items()}


def censored(condition: Condition, measure: StudyMeasure) -> set[tuple[Any, ...]]:
    """The units that never reached the threshold, whether they gave up or diverged."""
    values = ranked(condition, measure)
    diverged = (unit for unit, value in values.items() if value == last(measure))
    return {*condition.censored(measure), *diverged}


def curves(condition: Condition, measure: StudyMeasure) -> pd.DataFrame:
    """Epochs by units, in which a failed run has the values that `sample` gives it."""
    table = condition.curves(measure)
    if table.empty:
        return table
    if measure.is_of_structure:
        messages = condition.curves(replace(measure, column="distinct_messages"))
        table = table.mask(messages.reindex_like(table) == 1, 0)
    lacking = {u: value for u, value in sample(condition, measure).items() if u not in table}
    if measure.is_better_low:
        added = [table.max(axis=1).clip(lower=value) for value in lacking.values()]
    else:
        added = [table.min(axis=1).clip(upper=value) for value in lacking.values()]
    units = pd.Index([*table.columns, *lacking], tupleize_cols=False)
    return pd.concat([table, *added], axis=1, ignore_index=True).set_axis(units, axis=1)


def learned_nothing(condition: Condition, key: str | None = None) -> bool:
    """Whether its agents did, or else the fresh listeners of that transfer.

    That is so if half of the runs failed, or if together they are not clearly better on their
    training items than with no message.
    """
    runs = ended(condition)
    if runs and 2 * sum(failure(result) is not None for result in runs) >= len(runs):
        return True
    for stage in dict.fromkeys([None, key]):
        scored = [result for result in runs if not math.isnan(_gain(result, stage))]
        gain = one_sample([_gain(result, stage) for result in scored])
        is_mostly_idle = 2 * sum(_is_idle(result, stage) for result in scored) >= len(scored)
        if scored and (is_mostly_idle or gain.p_above(0) >= ALPHA):
            return True
    return False


def failure_counts(conditions: Sequence[Condition], level: float) -> pd.DataFrame:
    """Each trained condition's failures, with Clopper and Pearson's exact interval of the share."""
    rows: list[list[Any]] = []
    for condition in conditions:
        if condition.kind == "trained" and (runs := ended(condition)):
            kinds = Counter(filter(None, map(failure, runs)))
            n, k, tail = len(runs), kinds.total(), (1 - level) / 2
            low = special.betaincinv(k, n - k + 1, tail) if k else 0.0
            high = special.betaincinv(k + 1, n - k, 1 - tail) if k < n else 1.0
            rows.append([condition.name, n, k, k / n, low, high, *(kinds[kind] for kind in KINDS)])
    return pd.DataFrame(rows, columns=COLUMNS)


def _values(condition: Condition, measure: StudyMeasure) -> dict[Result, float]:
    runs = {r: measure.of(r) for r in condition.finished if measure.key in r.finals}
    values = {result: value for result, value in runs.items() if not math.isnan(value)}
    undefined = [r for r in runs if r not in values and measure.column in r.finals[measure.key]]
    if measure.is_of_structure and (values or all(r.has_collapsed for r in undefined)):
        # Where other runs have a value, the messages are at fault: all are equally far apart.
        values |= {r: 0.0 for r in undefined if r.has_collapsed or not r.is_recounted}
    if not values:
        return values
    failed = [result for result in undefined if result not in values and failure(result)]
    if not (condition.is_taught and measure.is_of_language):  # a fixed language cannot diverge
        failed += [result for result in condition.results if has_diverged(result, measure.key)]
    if failed:
        values |= dict.fromkeys(failed, _worst(condition, measure, list(values.values())))
    return {result: values[result] for result in condition.results if result in values}


def _worst(condition: Condition, measure: StudyMeasure, values: Sequence[float]) -> float:
    if measure.is_better_low:
        return max(values)
    if measure.is_of_structure:
        return min(0, *values)
    level = condition.score_level(measure.key, "baseline")
    if measure.column == "weighted_score":
        level = condition.score_level(None, "weighted_baseline")
    if measure.is_score and not math.isnan(level):
        return min(level, *values)
    return min(values)


def _gain(result: Result, key: str | None) -> float:
    """The score on the training items, less that of a listener that ignores the message.

    Items count by their frequencies, where the training drew them so.
    """
    if not (score := result.score(key)):
        return math.nan
    if key is None and score.weighted_baseline is not None:
        return result.finals[key].get("weighted_score", math.nan) - score.weighted_baseline
    # Older runs stored this level only for their held-out items.
    levels = (score.train_baseline, score.baseline, score.candidates and 1 / score.candidates)
    level = next((level for level in levels if level is not None), math.nan)
    gain = result.finals[key].get("train_score", math.nan) - level
    is_weighted = key is None and result.settings.get("train.frequencies", "uniform") != "uniform"
    # An older run has no weighted score, and may have learned its common items only.
    return math.nan if is_weighted and gain <= score.margin else gain


def _is_idle(result: Result, key: str | None) -> bool:
    return (score := result.score(key)) is not None and _gain(result, key) <= score.margin
