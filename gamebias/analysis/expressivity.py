"""The expressivity order: Definition 4.1 of Guo et al. (2020), with tests for its inequalities."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pandas as pd

from gamebias.analysis.comparisons import obstacle, shared_targets
from gamebias.analysis.selection import ConditionPair
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.words import listed

COLUMNS = ["a", "b", "outcome", "reason", "targets", "differs_in"]


def is_noninferior(row: Any, side: str, alpha: float) -> bool:
    """Whether that side is ahead, or else is shown not to be behind by as much as the margin."""
    is_ahead = row.verdict == ("higher" if side == "a" else "lower")
    return bool(is_ahead or getattr(row, f"p_noninferior_{side}_holm") < alpha)


def outcome(rows: Sequence[Any], alpha: float) -> str:
    """How a stands to b, given their rows of comparisons.csv on every target game."""
    verdicts = {row.verdict for row in rows}
    if {"higher", "lower"} <= verdicts:
        return "incomparable"
    if "higher" in verdicts and all(is_noninferior(row, "a", alpha) for row in rows):
        return "more"
    if "lower" in verdicts and all(is_noninferior(row, "b", alpha) for row in rows):
        return "less"
    return "equivalent" if verdicts == {"equivalent"} else "undecided"


def order_obstacle(pair: ConditionPair, measures: Sequence[StudyMeasure]) -> str | None:
    """Why no number of seeds would order the two conditions, if none would."""
    if not (targets := shared_targets(pair, measures)):
        return "they have no transfer in common"
    return next(filter(None, (obstacle(pair, target) for target in targets)), None)


def order(
    pairs: Sequence[ConditionPair],
    measures: Sequence[StudyMeasure],
    comparisons: pd.DataFrame,
    level: float,
) -> pd.DataFrame:
    tests: dict[tuple[Any, Any], dict[Any, Any]] = defaultdict(dict)
    for row in comparisons[comparisons["family"].isin(["primary", "references"])].itertuples():
        tests[row.a, row.b][row.measure] = row
    table = []
    for pair in pairs:
        targets = shared_targets(pair, measures)
        result, reason = "undecided", order_obstacle(pair, measures)
        if reason is None and any(t.name not in tests[pair.a.name, pair.b.name] for t in targets):
            reason = "not all of their transfers are primary measures"
        elif reason is None:
            rows = {str(t.target): tests[pair.a.name, pair.b.name][t.name] for t in targets}
            result = outcome(list(rows.values()), 1 - level)
            reason = _reason(rows, 1 - level)
        names = " ".join(target.name for target in targets)
        table.append([pair.a.name, pair.b.name, result, reason, names, " ".join(pair.differs_in)])
    return pd.DataFrame(table, columns=COLUMNS)


def _reason(rows: dict[str, Any], alpha: float) -> str:
    """What was found on each target, from the side of the language that is ahead."""
    verdicts = {row.verdict for row in rows.values()}
    side = "b" if "lower" in verdicts and "higher" not in verdicts else "a"
    found = defaultdict(list)
    for target, row in rows.items():
        is_ahead = row.verdict == ("higher" if side == "a" else "lower")
        is_no_worse = is_noninferior(row, side, alpha)
        if row.verdict in ("higher", "lower"):
            found[f"{getattr(row, side)} is higher" if is_ahead else "lower"].append(target)
        elif row.test == "none":
            found["no test is possible"].append(target)
        elif row.verdict == "inconclusive" and is_no_worse and verdicts & {"higher", "lower"}:
            found["non-inferior"].append(target)
        else:
            found[row.verdict].append(target)
    phrases = sorted(found, key=lambda phrase: not phrase.endswith(" is higher"))
    return "; ".join(
        f"{phrase} on the {listed(found[phrase])} game{'s' * (len(found[phrase]) > 1)}"
        for phrase in phrases
    )
