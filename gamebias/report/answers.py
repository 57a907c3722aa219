"""The verdicts in plain sentences, made from the numbers."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import pandas as pd

from gamebias.analysis.comparisons import obstacle
from gamebias.analysis.expressivity import order_obstacle
from gamebias.analysis.over_time import reversals
from gamebias.analysis.protocol_checks import unequal_updates
from gamebias.analysis.results import Analysis
from gamebias.analysis.selection import ConditionPair
from gamebias.analysis.statistics import POWER, ROUNDING
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.analysis.verdicts import unseen_share
from gamebias.report.flags import Flag, flags_of, in_brief, sentences
from gamebias.report.wording import interval, number, p_value, percent, places_for, too_few, unseen
from gamebias.words import count, listed

MAX_IN_FULL = 4  # the pairs of a 2 × 2 design


@dataclass(frozen=True)
class Finding:
    verdict: str
    evidence: str
    is_decided: bool = False
    is_comparable: bool = True  # where it is not, no number of seeds would decide

    def __str__(self) -> str:
        return f"{self.verdict} {self.evidence}"


UNTESTED = Finding("Compositionality has no verdict.", "It is not a primary measure.")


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
    # The findings on the primary measures, but for the transfers that `expressivity` sums up.
    by_measure: dict[str, Finding] = field(default_factory=dict)
    reversals: list[str] = field(default_factory=list)  # these are among the caveats too
    is_confounded: bool = False

    @property
    def findings(self) -> list[Finding]:
        return [*self.by_measure.values(), *[self.expressivity] * self.has_order]

    @property
    def cautions(self) -> list[str]:
        """All that the page and the terminal put beside this pair's verdicts."""
        return [*self.caveats, *sentences(self.flags)]

    @property
    def cautions_in_brief(self) -> str:
        """The same, for a list of many pairs."""
        return " ".join([*self.caveats, in_brief(self.flags)]).strip()

    def __str__(self) -> str:
        order = [self.expressivity] * self.has_order
        return "\n".join(
            map(str, [*self.by_measure.values(), *self.transfers, *order, *self.cautions])
        )


@lru_cache(maxsize=1)
def find_answers(study: Analysis) -> list[Answer]:
    tests = defaultdict(list)
    for row in study.comparisons[study.comparisons["family"] != "exploratory"].itertuples():
        tests[row.a, row.b].append(row)
    scores = {name: study.score_name(measure) for name, measure in study.measures.items()}
    turns, flags, answers = _reversals(study), flags_of(study), []
    has_order = study.has_transfers and set(study.targets) <= set(study.main_measures)
    for pair, order in zip(study.pairs, study.expressivity.itertuples(), strict=True):
        key, findings, transfers = (pair.a.name, pair.b.name), {}, []
        for row in tests[key]:
            measure = study.measures[str(row.measure)]
            evidence = _evidence(row, scores[measure.name] or measure.label, study.choices.level)
            finding = Finding(_verdict(row, measure), evidence, row.verdict != "inconclusive")
            if obstacle(pair, measure):
                verdict = f"On {measure.label}, {row.a} and {row.b} cannot be compared."
                finding = Finding(verdict, evidence, is_comparable=False)
            if measure.is_transfer and has_order:
                transfers.append(finding)
            else:
                findings[measure.name] = finding
        is_comparable = not order_obstacle(pair, list(study.measures.values()))
        expressivity = _expressivity(order, is_comparable=is_comparable)
        last = expressivity if has_order else next(reversed(findings.values()), UNTESTED)
        unseen = _unseen(tests[key], str(order.outcome), study.choices.level)
        answer = Answer(
            *key,
            has_reference=pair.has_reference,
            outcome=str(order.outcome),
            compositionality=findings.get(study.headline, UNTESTED),
            transfers=transfers,
            expressivity=expressivity,
            caveats=_caveats(pair) + turns[key] + unseen,
            flags=[*flags[pair.a], *flags[pair.b]],
            has_order=has_order,
            is_decided=last.is_decided,
            by_measure=findings if findings or has_order else {study.headline: UNTESTED},
            reversals=turns[key],
            is_confounded=len(pair.differs_in) > 1,
        )
        answers.append(answer)
    return answers


def _reversals(study: Analysis) -> dict[tuple[Any, Any], list[str]]:
    found = defaultdict(list)
    for row in reversals(study.over_time).itertuples():
        (early, first), (late, second) = sorted([(row.a_ahead_at, row.a), (row.b_ahead_at, row.b)])
        found[row.a, row.b].append(
            f"The verdict on {study.measures[str(row.measure)].label} reverses with the length of "
            f"training: {first} is higher around epoch {early:,}, and {second} around {late:,}."
        )
    return found


def main_answers(study: Analysis) -> list[Answer]:
    """Pairs with a reference language only give the scale, unless there are no others."""
    answers = find_answers(study)
    return [answer for answer in answers if not answer.has_reference] or answers


def shown_in_full(study: Analysis) -> list[Answer]:
    """The main answers, or none if they are too many to read one by one."""
    answers = main_answers(study)
    return answers if len(answers) <= MAX_IN_FULL else []


def overview(study: Analysis) -> list[str]:
    """For a study with no pair to compare, or too many to read one by one."""
    own = [c.name for c in study.conditions if c.kind != "reference"]
    found = []
    for measure in study.main_measures:
        centre = "median" if measure.is_censored else "mean"
        rows = study.summary[study.summary["measure"] == measure.name].sort_values(centre)
        rows = rows[rows["condition"].isin(own)] if own else rows
        places = 1 if measure.is_censored else 3
        means = [
            f"{number(row[centre], places=places)} for {row['condition']} "
            f"({count(row['n'], row['unit'])})"
            for row in rows.to_dict("records")
        ]
        if means:
            span = f"runs from {means[0]} to {means[-1]}" if len(means) > 1 else f"is {means[0]}"
            found.append(f"{centre.title()} {measure.label} {span}.")
    if not study.pairs:
        return [*found, "There is no other condition to compare with, so there is no verdict."]
    tests = study.comparisons
    tests = tests[(tests["measure"] == study.headline) & (tests["family"] == "primary")]
    outcomes = study.expressivity["outcome"][[not pair.has_reference for pair in study.pairs]]
    for what, verdicts in (("compositionality", tests["verdict"]), ("expressivity", outcomes)):
        ahead = ("higher", "lower", "more", "less")
        tally = Counter("greater on one side" if v in ahead else v for v in verdicts)
        if tally and (what == "compositionality" or find_answers(study)[0].has_order):
            counts = listed([f"{words} in {n:,}" for words, n in tally.most_common()])
            found.append(f"Of {count(len(verdicts), 'pair')}, {what} is {counts}.")
    return found


def _sides(row: Any) -> tuple[str, str]:
    return (row.b, row.a) if row.verdict == "lower" else (row.a, row.b)


def _verdict(row: Any, measure: StudyMeasure) -> str:
    if measure.is_transfer:
        return _transfer(row, str(measure.target))
    if measure.name in ("topsim", "topsim_spearman"):
        return _compositionality(row)
    a, b = _sides(row)
    if row.verdict == "inconclusive":
        return f"On {measure.label}, {a} against {b} is inconclusive."
    if row.verdict == "equivalent":
        return f"On {measure.label}, {a} and {b} are equal to within {row.margin:g}."
    if measure.is_censored:
        where = f", in the transfer to {measure.target}" if measure.key else ""
        return f"{b} is learned in fewer epochs than {a}{where}."
    return f"On {measure.label}, {a} is higher than {b}."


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
    """The numbers, always as a minus b."""
    note = f" {row.note[0].upper()}{row.note[1:]}." if row.note else ""
    if math.isnan(row.difference) and row.test != "ranks":
        return f"There is no {name} to compare.{note}"
    places = 1 if row.test == "ranks" else places_for(row.ci_low, row.ci_high)
    first, second = (number(mean, places=places) for mean in (row.mean_a, row.mean_b))
    text = f"{'Median' if row.test == 'ranks' else 'Mean'} {name} is {first} for {row.a} against "
    text += f"{second} for {row.b}, a difference of "
    text += number(row.difference, signed=True, places=places)
    if row.test == "none":
        return f"{text}.{note}"
    units = f"{row.n} paired {row.unit}s"
    if row.test != "paired":
        kind = "by ranks" if row.test == "ranks" else "unpaired"
        units = f"{row.n_a} against {row.n_b} {row.unit}s, {kind}"
    if not pd.isna(row.seeds_agree) and abs(row.difference) > ROUNDING:
        units += f", {row.seeds_agree} of which {'agrees' if row.seeds_agree == 1 else 'agree'}"
    if row.test != "ranks":
        units = f"{percent(level)} interval {interval(row.ci_low, row.ci_high)}; {units}"
    test, p = "Holm's", row.p_holm
    if row.verdict == "equivalent":
        test, p = "equivalence at Holm's", row.p_equivalent_holm
    test += " p < 0.001" if p < 0.001 else f" p = {p_value(p)}"
    text += f" ({units}; {test}).{note}"
    if not pd.isna(row.fewest_seeds):
        text += f" {too_few(row.fewest_seeds, row.unit)}"
    elif not pd.isna(row.seeds_needed):
        text += (
            f" A fresh study needs about {count(row.seeds_needed, row.unit)} a condition for the "
            f"t-test to detect a difference of {row.margin:g} with {percent(POWER)} power, or "
            f"{row.seeds_needed_holm:,} with this report's correction for multiple tests."
        )
    elif row.verdict == "inconclusive" and row.test != "ranks" and math.isnan(row.margin):
        text += " Give this measure a margin, and the report will say how many seeds it needs."
    return text


def _expressivity(order: Any, *, is_comparable: bool) -> Finding:
    a, b = (order.b, order.a) if order.outcome == "less" else (order.a, order.b)
    verdict = {
        "equivalent": f"{a} and {b} are equivalent in expressivity.",
        "incomparable": f"{a} and {b} are incomparable in expressivity.",
        "undecided": f"Expressivity is undecided between {a} and {b}.",
    }.get(order.outcome, f"{a} is more expressive than {b}.")
    evidence = f"Definition 4.1: {order.reason}."
    return Finding(verdict, evidence, order.outcome != "undecided", is_comparable)


def _unseen(rows: list[Any], outcome: str, level: float) -> list[str]:
    """For a pair with a verdict that rests on a test at the margin."""
    bounded = [row for row in rows if row.verdict == "equivalent"]
    if outcome in ("more", "less"):
        bounded += [
            row
            for row in rows
            if row.verdict == "inconclusive" and row.measure.startswith("transfer_")
        ]
    if not bounded:
        return []
    fewest = min(bounded, key=lambda row: row.n)
    return [unseen(fewest.n, fewest.unit, unseen_share(fewest.n, 1 - level))]


def _caveats(pair: ConditionPair) -> list[str]:
    caveats = []
    if len(pair.differs_in) > 1:
        caveats.append(
            f"Confounded: these conditions differ in {listed(pair.differs_in)}, "
            "so a difference cannot be put down to any one of them."
        )
    if unequal := unequal_updates(pair):
        caveats.append(f"Their players were not trained equally: {unequal}.")
    if pair.a.has_vector_messages != pair.b.has_vector_messages:
        caveats.append(
            "One sends vectors and the other symbols. Topsim takes the Euclidean distance for one "
            "and the edit distance for the other, which alone can make it differ."
        )
    if sum(c.settings.get("game") == "dialogue" for c in (pair.a, pair.b)) == 1:
        caveats.append(
            "A dialogue's message joins its replies to all tasks, so it is longer than a message "
            "of one turn. That alone can make the measures of the two languages differ."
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
