"""The verdicts in plain sentences, made from the numbers."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from gamebias.analysis.selection import Pair
from gamebias.analysis.statistics import POWER
from gamebias.analysis.wording import count, interval, listed, number, p_value, percent, places_for

if TYPE_CHECKING:
    from gamebias.analysis.study import Study


@dataclass(frozen=True)
class Finding:
    verdict: str
    evidence: str

    def __str__(self) -> str:
        return f"{self.verdict} {self.evidence}"


@dataclass(frozen=True)
class Answer:
    a: str
    b: str
    has_reference: bool
    outcome: str  # of Definition 4.1
    compositionality: Finding
    transfers: list[Finding]
    expressivity: Finding
    caveats: list[str]  # belong beside every verdict on this pair

    def __str__(self) -> str:
        parts = [self.compositionality, *self.transfers, self.expressivity, *self.caveats]
        return "\n".join(map(str, parts))


def find_answers(study: "Study") -> list[Answer]:
    tests = defaultdict(list)
    for row in study.comparisons[study.comparisons["family"] != "exploratory"].itertuples():
        tests[row.a, row.b].append(row)
    scores = {name: study.score_name(measure) for name, measure in study.measures.items()}
    answers = []
    for pair, order in zip(study.pairs, study.expressivity.itertuples(), strict=True):
        findings = []
        for row in tests[pair.a.name, pair.b.name]:
            measure = study.measures[str(row.measure)]
            name = scores[measure.name] or measure.label
            verdict = _transfer(row, measure.target) if measure.target else _compositionality(row)
            findings.append(Finding(verdict, _evidence(row, name, study.choices.level)))
        answer = Answer(
            a=pair.a.name,
            b=pair.b.name,
            has_reference=pair.has_reference,
            outcome=str(order.outcome),
            compositionality=findings[0],
            transfers=findings[1:],
            expressivity=_expressivity(order),
            caveats=_caveats(pair),
        )
        answers.append(answer)
    return answers


def overview(study: "Study") -> list[str]:
    """For a study with no pair to compare, or too many to read one by one."""
    own = [c.name for c in study.conditions if c.kind != "reference"]
    sentences = []
    for measure in study.main_measures:
        rows = study.summary[study.summary["measure"] == measure.name].sort_values("mean")
        rows = rows[rows["condition"].isin(own)] if own else rows
        means = [
            f"{number(row['mean'])} for {row['condition']} ({count(row['n'], row['unit'])})"
            for row in rows.to_dict("records")
        ]
        if means:
            span = f"runs from {means[0]} to {means[-1]}" if len(means) > 1 else f"is {means[0]}"
            sentences.append(f"Mean {measure.label} {span}.")
    if not study.pairs:
        return [*sentences, "There is no other condition to compare with, so there is no verdict."]
    tests = study.comparisons
    tests = tests[(tests["measure"] == study.headline) & (tests["family"] == "primary")]
    outcomes = study.expressivity["outcome"][[not pair.has_reference for pair in study.pairs]]
    for what, verdicts in (("compositionality", tests["verdict"]), ("expressivity", outcomes)):
        ahead = ("higher", "lower", "more", "less")
        tally = Counter("greater on one side" if v in ahead else v for v in verdicts)
        if tally:
            counts = listed([f"{words} in {n:,}" for words, n in tally.most_common()])
            sentences.append(f"Of {count(len(verdicts), 'pair')}, {what} is {counts}.")
    return sentences


def _sides(row: Any) -> tuple[str, str]:
    return (row.b, row.a) if row.verdict == "lower" else (row.a, row.b)


def _compositionality(row: Any) -> str:
    a, b = _sides(row)
    if row.verdict == "inconclusive":
        return f"Compositionality is inconclusive between {a} and {b}."
    if row.verdict == "equivalent":
        return f"{a} and {b} are equally compositional, to within {row.margin:g}."
    return f"{a} is more compositional than {b}."


def _transfer(row: Any, target: str) -> str:
    a, b = _sides(row)
    if row.verdict == "inconclusive":
        return f"Transfer to the {target} game is inconclusive between {a} and {b}."
    if row.verdict == "equivalent":
        return f"{a} and {b} transfer equally well to the {target} game, to within {row.margin:g}."
    return f"{a} transfers better to the {target} game than {b} does."


def _evidence(row: Any, name: str, level: float) -> str:
    """The numbers, in the order in which the verdict names the two sides."""
    note = f" {row.note[0].upper()}{row.note[1:]}." if row.note else ""
    if math.isnan(row.difference):
        return f"There is no {name} to compare.{note}"
    sign = -1 if row.verdict == "lower" else 1
    means, sizes = (row.mean_a, row.mean_b)[::sign], (row.n_a, row.n_b)[::sign]
    low, high = (sign * row.ci_low, sign * row.ci_high)[::sign]
    places = places_for(low, high)
    first, second = (number(mean, places=places) for mean in means)
    difference = number(sign * row.difference, signed=True, places=places)
    text = f"Mean {name} is {first} against {second}, a difference of {difference}"
    if row.test == "none":
        return f"{text}.{note}"
    units = f"{row.n} paired {row.unit}s"
    if row.test == "welch":
        units = f"{sizes[0]} against {sizes[1]} {row.unit}s, Welch's test"
    test, p = "Holm's", row.p_holm
    if row.verdict == "equivalent":
        test, p = "equivalence", row.p_equivalent
    test += " p < 0.001" if p < 0.001 else f" p = {p_value(p)}"
    text += f" ({percent(level)} interval {interval(low, high)}; {units}; {test}).{note}"
    if not pd.isna(row.seeds_needed):
        text += (
            f" A fresh study needs about {count(row.seeds_needed, row.unit)} a condition to detect "
            f"a difference of {row.margin:g} with {percent(POWER)} power, or "
            f"{row.seeds_needed_holm:,} with this report's correction for multiple tests."
        )
    return text


def _expressivity(order: Any) -> Finding:
    a, b = (order.b, order.a) if order.outcome == "less" else (order.a, order.b)
    verdict = {
        "equivalent": f"{a} and {b} are equivalent in expressivity.",
        "incomparable": f"{a} and {b} are incomparable in expressivity.",
        "undecided": f"Expressivity is undecided between {a} and {b}.",
    }.get(order.outcome, f"{a} is more expressive than {b}.")
    return Finding(verdict, f"Definition 4.1: {order.reason}.")


def _caveats(pair: Pair) -> list[str]:
    caveats = []
    if len(pair.differs_in) > 1:
        caveats.append(
            f"Confounded: these conditions differ in {listed(pair.differs_in)}, "
            "so a difference cannot be put down to any one of them."
        )
    imported = [c for c in (pair.a, pair.b) if c.kind == "imported"]
    if single := [c.name for c in imported if c.unit == "seed"]:
        caveats.append(
            f"With one language in {listed(single)}, the seeds vary only the listener and the "
            "split. The verdicts hold for these languages, not for the methods that made them."
        )
    if groups := [c.name for c in imported if c.unit == "language"]:
        caveats.append(
            f"In {listed(groups)} the unit of the test is the language, "
            "with its listener seeds averaged."
        )
    return caveats
