"""Keeping runs by how they ended, and counting what that drops."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from gamebias.analysis import failures
from gamebias.analysis.conditions import Condition
from gamebias.analysis.run_result import Result
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.analysis.where import Bound, number
from gamebias.errors import GamebiasError
from gamebias.words import listed

FAILED = "failed"
COLUMNS = ["condition", "runs", "kept", "dropped", "failed", "without_value"]


@dataclass(frozen=True)
class Selection:
    """The rules on outcomes, and what they did to each condition but the references.

    In `counts`, `failed` and `without_value` are of the dropped runs, and one run may be in both.
    """

    rules: tuple[str, ...]
    counts: pd.DataFrame

    @property
    def emptied(self) -> list[str]:
        """The conditions that lost every run."""
        return list(self.counts.query("kept == 0 and dropped > 0")["condition"])


@dataclass(frozen=True)
class OutcomeRule:
    """A run passes if its outcome keeps to any of the bounds."""

    text: str
    bounds: tuple[Bound, ...]

    @property
    def key(self) -> str:
        return self.bounds[0].key


def outcome_rules(values: Mapping[str, Sequence[Any]], bounds: list[Bound]) -> list[OutcomeRule]:
    rules = [OutcomeRule(str(bound), (bound,)) for bound in bounds]
    for key, wanted in values.items():
        words = [str(value).strip().lower() for value in wanted]
        text = f"{key}={','.join(words)}"
        limits = [number({"true": 1, "false": 0}.get(word, word)) for word in words]
        if not all(map(math.isfinite, limits)):
            kind = "true or false" if key == FAILED else "a number"
            raise GamebiasError(f"--where {text}: {key} is {kind}.")
        rules.append(OutcomeRule(text, tuple(Bound(key, "=", limit) for limit in limits)))
    return rules


def keep_by_outcome(
    conditions: Sequence[Condition],
    rules: Sequence[OutcomeRule],
    measures: Mapping[str, StudyMeasure],
) -> tuple[list[Condition], Selection]:
    """A run that has not ended has no outcome and no numbers, so it stays as unfinished.

    References are a scale and no result. They stay whole, with the data that they are of.
    """
    own = [c for c in conditions if c.kind != "reference"] or conditions
    outcomes = {
        result: [_outcome(result, rule.key, measures) for rule in rules]
        for condition in own
        for result in failures.ended(condition)
    }
    dropped = {result for result, values in outcomes.items() if not _passes(rules, values)}
    if not any(result.is_trained for result in outcomes.keys() - dropped):
        raise GamebiasError(_nothing_kept(rules, list(outcomes.values())))
    rows = []
    for condition in own:
        runs = failures.ended(condition)
        gone = [result for result in runs if result in dropped]
        failed = sum(failures.failure(result) is not None for result in gone)
        lacking = sum(any(map(math.isnan, outcomes[result])) for result in gone)
        rows.append([condition.name, len(runs), len(runs) - len(gone), len(gone), failed, lacking])
    kept = [replace(c, results=[r for r in c.results if r not in dropped]) for c in conditions]
    data = {c.data for c in own if not dropped.issuperset(c.results)}
    selection = Selection(tuple(rule.text for rule in rules), pd.DataFrame(rows, columns=COLUMNS))
    return [c for c in kept if c.results and c.data in data], selection


def _outcome(result: Result, key: str, measures: Mapping[str, StudyMeasure]) -> float:
    """As in runs.csv, except that a threshold that was never reached takes for ever."""
    if key == FAILED:
        return float(failures.failure(result) is not None)
    measure = measures[key]
    if measure.is_censored and result.finals.get(measure.key, {}).get("acquired") == 0:
        return math.inf
    return float(measure.of(result))


def _passes(rules: Sequence[OutcomeRule], values: Sequence[float]) -> bool:
    return all(
        any(bound.holds(value) for bound in rule.bounds)
        for rule, value in zip(rules, values, strict=True)
    )


def _nothing_kept(rules: Sequence[OutcomeRule], outcomes: list[list[float]]) -> str:
    texts = listed([rule.text for rule in rules])
    sentences = [f"--where {texts} keeps no run that has results."]
    for rule, values in zip(rules, zip(*outcomes, strict=True), strict=False):
        finite = [value for value in values if math.isfinite(value)]
        if not finite:
            sentences.append(f"No run has a value of {rule.key}.")
        elif rule.key != FAILED:
            sentences.append(f"{rule.key} is from {min(finite):.6g} to {max(finite):.6g}.")
    return " ".join(dict.fromkeys(sentences))
