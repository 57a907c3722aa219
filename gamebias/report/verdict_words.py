"""How a verdict on a measure reads, and the numbers behind it. A row is one of comparisons.csv."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from gamebias.analysis.comparisons import OF_MEDIANS
from gamebias.analysis.power import MOST_SEEDS
from gamebias.analysis.results import Analysis
from gamebias.analysis.statistics import POWER, ROUNDING
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.report.wording import (
    capitalised,
    interval,
    number,
    p_value,
    percent,
    places_for,
    too_few,
)
from gamebias.words import count, listed

Row = Mapping[Any, Any]
DIRECTIONS = ("higher", "lower")


class Phrases(NamedTuple):
    """What is said of a condition that is higher or lower, and of two that are equivalent."""

    higher: str
    lower: str
    equivalent: str
    usual: str = "higher"  # the side that a sentence names first

    def of(self, verdict: str, *, is_plural: bool = False) -> str:
        verb, _, rest = getattr(self, verdict).partition(" ")
        if is_plural:
            verb = "are" if verb == "is" else verb.removesuffix("s")
        return f"{verb} {rest}"


EXPRESSIVITY = Phrases("is more expressive", "is less expressive", "are equally expressive")


def phrases(measure: StudyMeasure) -> Phrases:
    name, _, options = measure.game.partition(" ")
    game = f"the {name} game {options}".strip()
    if measure.is_transfer:
        to = f"to {game}"
        return Phrases(
            f"transfers better {to}", f"transfers worse {to}", f"transfer equally well {to}"
        )
    if measure.is_censored and measure.key:
        of = f"in {game}"
        return Phrases(
            f"is learned more slowly {of}",
            f"is learned faster {of}",
            f"are learned equally fast {of}",
            usual="lower",
        )
    if measure.is_censored:
        return Phrases("learns more slowly", "learns faster", "learn equally fast", usual="lower")
    if measure.name in ("topsim", "topsim_spearman"):
        return Phrases(
            "is more compositional", "is less compositional", "are equally compositional"
        )
    if measure.column == "ease_of_teaching" and measure.key:
        of = f" in {game}" if measure.game in measure.label else ""
        return Phrases(
            f"is easier to teach{of}", f"is harder to teach{of}", f"are equally easy to teach{of}"
        )
    on = f"on {measure.label}"
    return Phrases(f"is higher {on}", f"is lower {on}", f"are equal {on}")


def claimed(words: Phrases, a: str, b: str, verdict: str) -> str:
    """That a is higher than b, lower, or equivalent, without a full stop."""
    if verdict == "equivalent":
        return f"{a} and {b} {words.equivalent}"
    return f"{a} {words.of(verdict)} than {b}"


def statement(measure: StudyMeasure, row: Row) -> str:
    """The row's verdict as a sentence, which names the side that is ahead first."""
    words, a, b = phrases(measure), row["a"], row["b"]
    if row["verdict"] == "inconclusive":
        return f"On {measure.label}, {a} against {b} is inconclusive."
    if row["verdict"] == "equivalent":
        return f"{claimed(words, a, b, 'equivalent')}, to within {row['margin']:g}."
    first, second = (a, b) if row["verdict"] == words.usual else (b, a)
    return f"{claimed(words, first, second, words.usual)}."


def values(measure: StudyMeasure, centres: Sequence[float]) -> list[str]:
    """Means or medians of one measure, to as many places as tell the extremes apart."""
    if measure.is_censored:
        return ["never" if math.isinf(centre) else f"{centre:,g}" for centre in centres]
    span = max(centres) - min(centres)
    places = 1 if span >= 1 and max(map(abs, centres)) >= 10 else max(3, places_for(span))
    return [number(centre, places=places) for centre in centres]


def sizes(measure: StudyMeasure, first: Sequence[float], second: Sequence[float]) -> str:
    """Such as "0.918 and 0.902 against 0.402"."""
    texts = values(measure, [*first, *second])
    return f"{listed(texts[: len(first)])} against {listed(texts[len(first) :])}"


def centre_of(measure: StudyMeasure, name: str = "") -> str:
    """Such as "mean topsim". `name` takes the place of the label."""
    centre, name = "median" if measure.is_censored else "mean", name or measure.label
    return name if name.startswith("mean ") else f"{centre} {name}"


def evidence(study: Analysis, row: Row) -> str:
    """The numbers, always as a minus b."""
    measure = study.measures[row["measure"]]
    name = study.score_name(measure) or measure.label
    notes = "; ".join(note for note in row["note"].split("; ") if note != OF_MEDIANS)
    note = f" {capitalised(notes)}." if notes else ""
    if math.isnan(row["difference"]) and row["test"] != "ranks":
        return f"There is no {name} to compare.{note}"
    places = 1 if row["test"] == "ranks" else places_for(row["ci_low"], row["ci_high"])
    first, second = (number(row[mean], places=places) for mean in ("mean_a", "mean_b"))
    text = f"{capitalised(centre_of(measure, name))} is {first} for {row['a']} against "
    text += f"{second} for {row['b']}"
    if math.isfinite(row["difference"]):
        text += f", a difference of {number(row['difference'], signed=True, places=places)}"
    if row["test"] == "none":
        return f"{text}.{note}"
    return f"{text} ({_test(row, study.choices.level)}).{note}"


def _test(row: Row, level: float) -> str:
    units = f"{row['n']} paired {row['unit']}s"
    if row["test"] != "paired":
        kind = "by ranks" if row["test"] == "ranks" else "unpaired"
        units = f"{row['n_a']} against {row['n_b']} {row['unit']}s, {kind}"
    if not pd.isna(agree := row["seeds_agree"]) and abs(row["difference"]) > ROUNDING:
        units += f", {agree} of which {'agrees' if agree == 1 else 'agree'}"
    if row["test"] != "ranks":
        units = f"{percent(level)} interval {interval(row['ci_low'], row['ci_high'])}; {units}"
    test, p = "Holm's", row["p_holm"]
    if row["verdict"] == "equivalent":
        test, p = "equivalence at Holm's", row["p_equivalent_holm"]
    return f"{units}; {test} " + ("p < 0.001" if p < 0.001 else f"p = {p_value(p)}")


def to_decide(row: Row, seeds: int | None) -> str:
    """What it would take to decide an open test. Without `seeds`, no number in reach would."""
    if row["test"] == "none":
        return ""
    unit, found = row["unit"], []
    if not pd.isna(row["fewest_seeds"]):
        found.append(too_few(row["fewest_seeds"], unit))
    if seeds is None or pd.isna(seeds):
        found.append(
            f"If the {unit}s are like those seen, even {count(MOST_SEEDS, unit)} a condition "
            "would probably not decide this."
        )
    elif pd.isna(row["fewest_seeds"]) or seeds > row["fewest_seeds"]:
        found.append(
            f"A fresh study of about {count(seeds, unit)} a condition would decide this, with a "
            f"chance of {percent(POWER)} if the {unit}s are like those seen."
        )
    if math.isnan(row["margin"]) and row["test"] != "ranks":
        found.append("Give this measure a margin, so that two conditions can be found equal on it.")
    return " ".join(found)
