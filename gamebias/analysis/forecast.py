"""The primary tests that a study will have, before its runs have any numbers.

Each run is given placeholder values, and the report's own functions choose the pairs and the tests.
"""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from gamebias.analysis.comparisons import compare
from gamebias.analysis.conditions import find_conditions
from gamebias.analysis.labels import OF_LEARNING
from gamebias.analysis.run_result import Result
from gamebias.analysis.selection import choose_pairs, with_claims
from gamebias.analysis.study_measures import find_measures
from gamebias.study_plan import StudyPlan

OF_POPULATIONS = ("self_play", "cross_play", "stranger_play", "synchronisation")


def primary_tests(results: Sequence[Result], plan: StudyPlan, level: float) -> pd.DataFrame:
    """Their rows of comparisons.csv. All that does not depend on the values is as it will be."""
    runs = [_with_placeholders(result, plan) for result in results]
    conditions = find_conditions(runs, plan.conditions)
    pairs = with_claims(choose_pairs(conditions, None), conditions, plan.claims)
    measures = [
        measure
        for name, measure in find_measures(runs).items()
        if name in ("topsim", *plan.measures) or measure.is_transfer
    ]
    pairs = [pair for pair in pairs if not pair.has_reference]
    looks = plan.sequential.looks if plan.sequential else ()
    tests = compare(pairs, measures, "topsim", plan.margins, level, plan, looks)
    return tests[tests["family"] == "primary"]


def _with_placeholders(result: Result, plan: StudyPlan) -> Result:
    record, value = result.record, float(result.record.seed)
    own = {"topsim", *(name for name in plan.measures if "transfer_" not in name)}
    if result.settings.get("train.stop_at") is None:
        own.discard("acquisition_speed")
    if result.settings.get("protocol", "pair") == "pair":
        own -= set(OF_POPULATIONS)
    details = [name.partition("_transfer_")[0] for name in plan.measures if "_transfer_" in name]
    fresh = ["test_score", *map(_column, details)]
    finals = {None: dict.fromkeys(own, value)} | {
        key: dict.fromkeys(fresh, value) for key in record.transfers
    }
    # One seed with one kind of split holds out the same items, so such runs will be paired.
    split = repr([item for item in result.settings.items() if item[0].startswith("split")])
    record = replace(record, data=replace(record.data, split=split), status="done")
    return replace(result, record=record, finals=finals, curves=dict.fromkeys(finals, _NO_CURVE))


def _column(detail: str) -> str:
    """The column of a fresh listener's curve that a name such as exact_match_transfer_… reads."""
    is_as_named = detail in (*OF_LEARNING, "peak") or detail.startswith("train_")
    return detail if is_as_named else f"test_{detail}"


_NO_CURVE = pd.DataFrame()
