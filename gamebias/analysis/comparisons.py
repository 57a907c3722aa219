"""comparisons.csv: one test for each pair of conditions and each measure that they share."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from gamebias.analysis import statistics, verdicts
from gamebias.analysis.conditions import Condition, Sample
from gamebias.analysis.measures import Measure
from gamebias.analysis.selection import Pair
from gamebias.study_plan import StudyPlan
from gamebias.words import count

COLUMNS = [
    *("measure", "a", "b", "n", "difference", "ci_low", "ci_high", "test", "p", "p_holm"),
    *("verdict", "family", "mean_a", "mean_b", "n_a", "n_b", "unit", "effect_size", "margin"),
    *("p_equivalent", "p_noninferior_a", "p_noninferior_b", "seeds_needed", "seeds_needed_holm"),
    *("differs_in", "note", "p_equivalent_holm", "p_noninferior_a_holm", "p_noninferior_b_holm"),
    *("ci_low_corrected", "ci_high_corrected", "unseen_share"),
]


def compare(
    pairs: Sequence[Pair],
    measures: Sequence[Measure],
    headline: str,
    margins: Mapping[str, float],
    level: float,
    plan: StudyPlan | None = None,
) -> pd.DataFrame:
    plan, sample, rows = plan or StudyPlan(), cache(Condition.sample), []
    looks = plan.sequential.looks if plan.sequential else ()
    for pair in pairs:
        named = list(plan.primary) or [headline]
        named += [c.measure for c in plan.claims if {c.a, c.b} == {pair.a.name, pair.b.name}]
        primary = {*named, *(m.name for m in shared_targets(pair, measures) if not plan.primary)}
        family = "references" if pair.has_reference else "primary"
        for measure in sorted(measures, key=lambda m: m.name not in primary):
            a, b = sample(pair.a, measure), sample(pair.b, measure)
            is_wanted = measure.name in primary or (measure.is_tested and a and b)
            why_not = obstacle(pair, measure)
            # A measure that was named always has a row, which says why it has no test.
            if is_wanted and (not why_not or measure.name in named):
                margin = margins.get(measure.name) or margin_of(measure, pair.a, pair.b)
                samples = ({}, {}) if why_not else (a, b)
                row = _test(pair, measure, *samples, margin, level, looks)
                row["note"] = why_not or row["note"]
                rows.append(row | {"family": family if measure.name in primary else "exploratory"})
    for family in ("primary", "references", "exploratory"):
        _decide([row for row in rows if row["family"] == family], 1 - level)
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.astype({"seeds_needed": "Int64", "seeds_needed_holm": "Int64"})


def shared_targets(pair: Pair, measures: Sequence[Measure]) -> list[Measure]:
    """For each target game, the latest transfer that was asked of both conditions."""
    targets: dict[str | None, Measure] = {}
    keys = pair.a.transfer_keys & pair.b.transfer_keys
    for measure in measures:
        if measure.is_transfer and measure.key in keys:
            targets.setdefault(measure.target, measure)
    return list(targets.values())


def obstacle(pair: Pair, measure: Measure) -> str | None:
    """Why the two conditions' values of this measure are not like for like, if they are not."""
    if measure.is_of_language:
        if {pair.a.repeats, pair.b.repeats} == {"once", "keep"}:
            return "one side counted every copy of an item, and the other each item once"
        return None
    if measure.column.startswith("test_") and not (pair.a.has_test_split and pair.b.has_test_split):
        return "with split=none, nothing is held out"
    if (
        measure.column == "ease_of_teaching"
        and not measure.key
        and "train.epochs" in pair.differs_in
    ):
        return "their curves differ in length"
    if measure.is_censored and not measure.key and "train.stop_at" in pair.differs_in:
        return "they have different thresholds"
    groups = {key.partition(".")[0] for key in pair.differs_in}
    if pair.a.data != pair.b.data:
        return "they were scored on different data"
    if pair.differs_in_split:
        return "they were scored on different kinds of split"
    a, b = ({(s.name, s.candidates) for s in c.scores(measure.key)} for c in (pair.a, pair.b))
    if measure.key is None and "game" in pair.differs_in:
        return "they were scored on different games"
    if a and b and a != b:
        return "they were scored with different numbers of candidates"
    if measure.key is None and "game.score_pool" in pair.differs_in:
        return "their distractors came from different pools"
    # Options may change how a game with candidates is trained, but not how it is scored.
    if measure.key is None and "game" in groups and not all(candidates for _, candidates in a):
        return "they were scored on different games"
    return None


def margin_of(measure: Measure, *conditions: Condition) -> float:
    """The default margin, or NaN for a measure that has none."""
    margins = (measure.default_margin(result) for c in conditions for result in c.finished)
    return next((margin for margin in margins if not math.isnan(margin)), math.nan)


def paired_units(a: Sample, b: Sample) -> list[tuple[Any, ...]]:
    """The seeds to pair, if at least two match and they are most of the smaller side."""
    shared = [unit for unit in a if unit in b]
    return shared if len(shared) > max(1, min(len(a), len(b)) / 2) else []


def _test(
    pair: Pair,
    measure: Measure,
    a: Sample,
    b: Sample,
    margin: float,
    level: float,
    looks: tuple[int, ...],
) -> dict[str, Any]:
    shared = paired_units(a, b)
    x, y = ([side[unit] for unit in shared or side] for side in (a, b))
    estimate = statistics.paired(x, y) if shared else statistics.welch(x, y)
    means, test = (statistics.mean(x), statistics.mean(y)), "paired" if shared else "welch"
    if measure.is_censored and a and b:
        test = "ranks"
        x, y = _censored(pair, measure, a, b)
        estimate, means = statistics.by_ranks(x, y), (float(np.median(x)), float(np.median(y)))
    unit = "language" if "language" in (pair.a.unit, pair.b.unit) else "seed"
    notes = _missing(pair.a, measure, a) + _missing(pair.b, measure, b)
    if measure.is_of_language and x and y and _is_fixed(pair.a, x) and _is_fixed(pair.b, y):
        estimate = statistics.Estimate(estimate.difference)
        notes.append("each side is one fixed language, so no test is possible")
    elif min(len(x), len(y)) == 1:
        notes.append(f"with a single {unit}, no test is possible")
    elif test == "ranks":
        never = x.count(math.inf), y.count(math.inf)
        notes.append("the means and their difference are of medians")
        notes += [f"never reached by {never[0]} of a and {never[1]} of b"] * any(never)
    elif shared and (left := len(a) + len(b) - 2 * len(shared)):
        notes.append(f"{count(left, 'run')} without a matching seed left out")
    elif not shared and unit == "seed" and x and y:
        notes.append("too few seeds and splits match for a paired test")
    if estimate.error == 0:
        notes.append(f"the difference does not vary over {unit}s, so its interval is a point")
    estimate = replace(estimate, looks=looks)
    low, high = estimate.interval(level)
    return {
        "measure": measure.name,
        "a": pair.a.name,
        "b": pair.b.name,
        "n": min(len(x), len(y)),
        "difference": estimate.difference,
        "ci_low": low,
        "ci_high": high,
        "test": "none" if math.isnan(estimate.p) else test,
        "p": estimate.p,
        "mean_a": means[0],
        "mean_b": means[1],
        "n_a": len(x),
        "n_b": len(y),
        "unit": unit,
        "effect_size": estimate.effect_size,
        "margin": margin,
        "p_equivalent": estimate.p_equivalent(margin),
        "p_noninferior_a": estimate.p_above(-margin),
        "p_noninferior_b": estimate.p_below(margin),
        "estimate": estimate,
        "differs_in": " ".join(pair.differs_in),
        "note": "; ".join(notes),
    }


def _censored(
    pair: Pair, measure: Measure, a: Sample, b: Sample
) -> tuple[list[float], list[float]]:
    """Beyond the first epoch at which any run gave up, all are tied as never."""
    sides = [(a, pair.a.censored(measure)), (b, pair.b.censored(measure))]
    horizon = min((sample[unit] for sample, never in sides for unit in never), default=math.inf)
    x, y = (
        [math.inf if unit in never or value > horizon else value for unit, value in sample.items()]
        for sample, never in sides
    )
    return x, y


def _missing(condition: Condition, measure: Measure, sample: Sample) -> list[str]:
    """Runs that ended without the measure. Leaving them out favours the runs that went well."""
    ended = [result for result in condition.measured(measure) if measure.key in result.finals]
    if undefined := sum(math.isnan(measure.of(result)) for result in ended):
        return [f"undefined in {undefined} of {count(len(ended), 'run')} of {condition.name}"]
    return [] if sample else [f"no run of {condition.name} has finished it"]


def _is_fixed(condition: Condition, values: Sequence[float]) -> bool:
    if condition.kind == "imported":
        return condition.unit == "seed"
    return "language" in condition.settings and not statistics.variance(values) > 0


def _decide(family: Sequence[dict[str, Any]], alpha: float) -> None:
    is_corrected = any(row["family"] != "exploratory" for row in family)
    if is_corrected:
        estimates, margins = ([row[key] for row in family] for key in ("estimate", "margin"))
        for row, decision in zip(family, verdicts.decide(estimates, margins, alpha), strict=True):
            row |= vars(decision)
    tests = sum(row["test"] != "none" for row in family)
    sizes = {"seeds_needed": 1} | ({"seeds_needed_holm": tests} if is_corrected else {})
    for row in family:
        if not is_corrected:
            numbers = row["estimate"].direction, row["p"], row["p_equivalent"]
            row["verdict"] = statistics.verdict(*numbers, alpha)
        if row["verdict"] == "equivalent":
            row["unseen_share"] = verdicts.unseen_share(row["n"], alpha)
        if row["verdict"] == "inconclusive" and row["test"] in ("paired", "welch"):
            spread, is_paired = row["estimate"].spread, row["test"] == "paired"
            for column, size in sizes.items():
                row[column] = statistics.seeds_needed(
                    spread, row["margin"], alpha / size, is_paired=is_paired
                )
