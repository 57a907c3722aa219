"""What a measure's scale is like: the values that it can take, and its level by chance."""

import math

import numpy as np

from gamebias.analysis import failures
from gamebias.analysis.conditions import Condition
from gamebias.analysis.results import Analysis
from gamebias.analysis.statistics import mean
from gamebias.analysis.study_measures import StudyMeasure

SHARES = (
    *("posdis", "bosdis", "synchronisation", "purity", "purity_chance", "acquired"),
    *("dictionary_accuracy", "dictionary_obeyed", "context_independence", "abbreviation_p"),
)
SHARES_OF_A_SPLIT = ("_exact_match", "_attribute_accuracy")
CORRELATIONS = ("topsim", "harris_topsim", "abbreviation")
ENTROPIES = ("message_entropy", "weighted_entropy", "mutual_information", "class_information")
LENGTHS = ("mean_length", "weighted_length")
OTHER_AMOUNTS = (
    *("acquisition_speed", "tre", "conflict_count", "positive_listening"),
    *("harris_boundaries", "harris_words"),
)
SCORES = {"accuracy": (0, 1), "1−MSE": (-math.inf, 1), "variance explained": (-math.inf, 1)}
ROUNDING = 1e-6


def possible(
    condition: Condition, measure: StudyMeasure, seen: np.ndarray | None = None
) -> tuple[float, float]:
    """The lowest and the highest value that the measure can take, as far as that is known.

    A user's own game may call any score an accuracy, so a bound that a value in `seen` passes is
    no bound.
    """
    low, high = _declared(condition, measure)
    if seen is not None:
        low = -math.inf if (seen < low - ROUNDING).any() else low
        high = math.inf if (seen > high + ROUNDING).any() else high
    return low, high


def possible_differences(a: Condition, b: Condition, measure: StudyMeasure) -> tuple[float, float]:
    """The same for a's value less b's."""
    (a_low, a_high), (b_low, b_high) = (
        possible(side, measure, side.curves(measure).to_numpy()) for side in (a, b)
    )
    return a_low - b_high, a_high - b_low


def _declared(condition: Condition, measure: StudyMeasure) -> tuple[float, float]:
    column = measure.column
    data = [result.record.data for result in condition.results]
    items = max(each.train + each.test + each.validation for each in data)
    if measure.is_score:
        scores = condition.scores(measure.key)
        return SCORES.get(scores[0].name if scores else "", (-math.inf, math.inf))
    if is_share(measure):
        return 0, 1
    if column.startswith(CORRELATIONS):
        return -1, 1
    if column == "distinct_messages":
        return 1, items
    if column in ENTROPIES:
        return 0, math.log2(items)
    if column in LENGTHS:
        return 0, condition.settings.get("channel.length") or math.inf
    return 0 if column in OTHER_AMOUNTS else -math.inf, math.inf


def is_share(measure: StudyMeasure) -> bool:
    return measure.column in SHARES or measure.column.endswith(SHARES_OF_A_SPLIT)


def no_message(condition: Condition, measure: StudyMeasure) -> float:
    """The score of a listener that ignores the message. NaN where that is not known."""
    if not measure.is_score:
        return math.nan
    if measure.column == "weighted_score":
        return condition.score_level(measure.key, "weighted_baseline")
    is_of_training = measure.column.startswith("train_") or measure.column == "ease_of_teaching"
    levels = []
    for score in condition.scores(measure.key):
        own = score.train_baseline if is_of_training else score.baseline
        # Older runs stored this level only for their held-out items.
        known = (own, score.baseline, score.train_baseline)
        level = next((level for level in known if level is not None), None)
        if level is not None:
            levels.append(level)
        elif score.candidates:
            levels.append(1 / score.candidates)
    return mean(levels)


def floor(study: Analysis, condition: Condition, measure: StudyMeasure) -> tuple[str, float]:
    """The name and the value of the level that the measure has without communication."""
    levels = {f"{measure.name}_chance": "chance", f"untrained_{measure.name}": "untrained sender"}
    for name, words in levels.items():
        if name in study.measures:
            values = failures.sample(condition, study.measures[name]).values()
            return words, mean(list(values))
    return "no message", no_message(condition, measure)


def wants_log(values: np.ndarray) -> bool:
    return bool(values.size and values.min() > 0 and values.max() >= 8 * values.min())
