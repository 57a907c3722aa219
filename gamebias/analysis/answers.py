"""The verdicts in plain sentences, made from the numbers."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from gamebias.analysis.flags import Flag, in_brief, sentences
from gamebias.analysis.selection import Pair
from gamebias.analysis.statistics import POWER
from gamebias.analysis.verdicts import unseen_share
from gamebias.analysis.wording import (
    count,
    interval,
    listed,
    number,
    p_value,
    percent,
    places_for,
    unseen,
)

if TYPE_CHECKING:
    from gamebias.analysis.study import Study

MAX_IN_FULL = 4  # the pairs of a 2 × 2 design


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
    flags: list[Flag] = field(default_factory=list)  # of its two conditions
    has_order: bool = True  # false in a study without transfers
    is_decided: bool = False  # whether the last of its findings is

    @property
    def findings(self) -> list[Finding]:
        return [self.compositionality, *[self.expressivity] * self.has_order]

    @property
    def cautions(self) -> list[str]:
        """All that the page and the terminal put beside this pair's verdicts."""
        return [*self.caveats, *sentences(self.flags)]

    @property
    def cautions_in_brief(self) -> str:
        """The same, for a list of many pairs."""
        return " ".join([*self.caveats, in_brief(self.flags)]).strip()

    def __str__(self) -> str:
        first, *order = self.findings
        return "\n".join(map(str, [first, *self.transfers, *order, *self.cautions]))


def find_answers(study: "Study") -> list[Answer]:
    tests = defaultdict(list)
    for row in study.comparisons[study.comparisons["family"] != "exploratory"].itertuples():
        tests[row.a, row.b].append(row)
    scores = {name: study.score_name(measure) for name, measure in study.measures.items()}
    answers = []
    for pair, order in zip(study.pairs, study.expressivity.itertuples(), strict=True):
        findings, rows = [], tests[pair.a.name, pair.b.name]
        for row in rows:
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
            caveats=_caveats(pair) + _unseen(rows, str(order.outcome), study.choices.level),
            flags=[*study.flags[pair.a], *study.flags[pair.b]],
            has_order=study.has_transfers,
            is_decided=(
                order.outcome != "undecided"
                if study.has_transfers
                else rows[0].verdict != "inconclusive"
            ),
        )
        answers.append(answer)
    return answers


def main_answers(study: "Study") -> list[Answer]:
    """Pairs with a reference language only give the scale, unless there are no others."""
    return [answer for answer in study.answers if not answer.has_reference] or study.answers


def shown_in_full(study: "Study") -> list[Answer]:
    """The main answers, or none if they are too many to read one by one."""
    answers = main_answers(study)
    return answers if len(answers) <= MAX_IN_FULL else []


def overview(study: "Study") -> list[str]:
    """For a study with no pair to compare, or too many to read one by one."""
    own = [c.name for c in study.conditions if c.kind != "reference"]
    found = []
    for measure in study.main_measures:
        rows = study.summary[study.summary["measure"] == measure.name].sort_values("mean")
        rows = rows[rows["condition"].isin(own)] if own else rows
        means = [
            f"{number(row['mean'])} for {row['condition']} ({count(row['n'], row['unit'])})"
            for row in rows.to_dict("records")
        ]
        rules = {c.repeats for c in study.conditions if c.name in set(rows["condition"])}
        if means and not (measure.is_of_language and rules >= {"once", "keep"}):
            span = f"runs from {means[0]} to {means[-1]}" if len(means) > 1 else f"is {means[0]}"
            found.append(f"Mean {measure.label} {span}.")
    if not study.pairs:
        return [*found, "There is no other condition to compare with, so there is no verdict."]
    tests = study.comparisons
    tests = tests[(tests["measure"] == study.headline) & (tests["family"] == "primary")]
    outcomes = study.expressivity["outcome"][[not pair.has_reference for pair in study.pairs]]
    for what, verdicts in (("compositionality", tests["verdict"]), ("expressivity", outcomes)):
        ahead = ("higher", "lower", "more", "less")
        tally = Counter("greater on one side" if v in ahead else v for v in verdicts)
        if tally and (what == "compositionality" or study.has_transfers):
            counts = listed([f"{words} in {n:,}" for words, n in tally.most_common()])
            found.append(f"Of {count(len(verdicts), 'pair')}, {what} is {counts}.")
    return found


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
        test, p = "equivalence at Holm's", row.p_equivalent_holm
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


def _unseen(rows: list[Any], outcome: str, level: float) -> list[str]:
    """For a pair with a verdict that rests on a test at the margin."""
    bounded = [row for row in rows if row.verdict == "equivalent"]
    if outcome in ("more", "less"):
        bounded += [row for row in rows[1:] if row.verdict == "inconclusive"]
    if not bounded:
        return []
    fewest = min(bounded, key=lambda row: row.n)
    return [unseen(fewest.n, fewest.unit, unseen_share(fewest.n, 1 - level))]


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
