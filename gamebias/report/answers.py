"""Each pair's verdicts in sentences, with their evidence and their cautions."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from gamebias.analysis.comparisons import obstacle
from gamebias.analysis.expressivity import order_obstacle
from gamebias.analysis.results import Analysis
from gamebias.analysis.selection import ConditionPair
from gamebias.report.flags import Flag, in_brief, sentences
from gamebias.report.pair_flags import flags_on
from gamebias.report.time_words import courses
from gamebias.report.verdict_words import Row, evidence, statement, to_decide
from gamebias.words import listed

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
    has_order: bool  # whether every transfer is primary, so that `expressivity` sums them up
    by_measure: dict[str, Finding]  # the other primary measures
    over_time: list[str]  # from which epoch on each verdict holds
    flags: list[Flag]

    @property
    def findings(self) -> list[Finding]:
        return [*self.by_measure.values(), *([self.expressivity] if self.has_order else [])]

    @property
    def cautions(self) -> list[str]:
        """All that the page and the terminal put beside this pair's verdicts."""
        return sentences(self.flags)

    @property
    def cautions_in_brief(self) -> str:
        """The same, for a list of many pairs."""
        return in_brief(self.flags)

    def __str__(self) -> str:
        order = [self.expressivity] if self.has_order else []
        lines = [*self.by_measure.values(), *self.transfers, *order]
        return "\n".join(map(str, [*lines, *self.over_time, *self.cautions]))


@lru_cache(maxsize=1)
def find_answers(study: Analysis) -> list[Answer]:
    tests, corrected = (
        defaultdict(list),
        study.comparisons["family"].isin(["primary", "references"]),
    )
    for row in study.comparisons[corrected].to_dict("records"):
        tests[row["a"], row["b"]].append(row)
    return [
        _answer(study, pair, tests[pair.a.name, pair.b.name], order)
        for pair, order in zip(study.pairs, study.expressivity.itertuples(), strict=True)
    ]


def main_answers(study: Analysis) -> list[Answer]:
    """Pairs with a reference language only give the scale, unless there are no others."""
    answers = find_answers(study)
    return [answer for answer in answers if not answer.has_reference] or answers


def shown_in_full(study: Analysis) -> list[Answer]:
    """The main answers, or none if they are too many to read one by one."""
    answers = main_answers(study)
    return answers if len(answers) <= MAX_IN_FULL else []


def _answer(study: Analysis, pair: ConditionPair, rows: list[dict], order: Any) -> Answer:
    has_order = study.has_transfers and set(study.targets) <= set(study.main_measures)
    findings, transfers = {}, []
    for row in rows:
        if has_order and study.measures[row["measure"]].is_transfer:
            transfers.append(_finding(study, pair, row))
        else:
            findings[row["measure"]] = _finding(study, pair, row)
    is_comparable = not order_obstacle(pair, list(study.measures.values()))
    followed = courses(study).get(frozenset([pair.a.name, pair.b.name]), {}).values()
    return Answer(
        pair.a.name,
        pair.b.name,
        has_reference=pair.has_reference,
        outcome=order.outcome,
        compositionality=findings.get(study.headline, UNTESTED),
        transfers=transfers,
        expressivity=_expressivity(order, is_comparable=is_comparable),
        has_order=has_order,
        by_measure=findings if findings or has_order else {study.headline: UNTESTED},
        over_time=[course.sentence for course in followed if course.is_primary],
        flags=flags_on(study, pair, [row for row in rows if _is_bounded(row, order.outcome)]),
    )


def _finding(study: Analysis, pair: ConditionPair, row: Row) -> Finding:
    measure, numbers = study.measures[row["measure"]], evidence(study, row)
    if obstacle(pair, measure):
        verdict = f"On {measure.label}, {row['a']} and {row['b']} cannot be compared."
        return Finding(verdict, numbers, is_comparable=False)
    if groups := [c.name for c in (pair.a, pair.b) if c.unit == "language"]:
        numbers += f" In {listed(groups)}, each language counts once, with its seeds averaged."
    if row["verdict"] == "inconclusive":
        numbers = f"{numbers} {to_decide(row, row['seeds_to_decide'])}".strip()
    return Finding(statement(measure, row), numbers, row["verdict"] != "inconclusive")


def _is_bounded(row: Row, outcome: str) -> bool:
    """Whether a verdict rests on this row's test at the margin."""
    is_no_worse = row["verdict"] == "inconclusive" and row["measure"].startswith("transfer_")
    return row["verdict"] == "equivalent" or (is_no_worse and outcome in ("more", "less"))


def _expressivity(order: Any, *, is_comparable: bool) -> Finding:
    a, b = (order.b, order.a) if order.outcome == "less" else (order.a, order.b)
    verdict = {
        "equivalent": f"{a} and {b} are equally expressive.",
        "incomparable": f"{a} and {b} are incomparable in expressivity.",
        "undecided": f"Expressivity is undecided between {a} and {b}.",
    }.get(order.outcome, f"{a} is more expressive than {b}.")
    reason = f"Definition 4.1: {order.reason}."
    return Finding(verdict, reason, order.outcome != "undecided", is_comparable)
