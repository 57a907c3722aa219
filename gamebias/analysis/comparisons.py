"""comparisons.csv: one test for each pair of conditions and each measure that they share."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from gamebias.analysis import evidence, failures, power, statistics, verdicts
from gamebias.analysis.conditions import Condition, Sample
from gamebias.analysis.protocol_checks import protocol_obstacle, unequal_updates
from gamebias.analysis.selection import ConditionPair
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.study_plan import StudyPlan
from gamebias.words import count

COLUMNS = [
    *("measure", "a", "b", "n", "difference", "ci_low", "ci_high", "test", "p", "p_holm"),
    *("verdict", "family", "mean_a", "mean_b", "n_a", "n_b", "unit", "effect_size", "margin"),
    *("p_equivalent", "p_noninferior_a", "p_noninferior_b", "seeds_needed", "seeds_needed_holm"),
    *("differs_in", "note", "p_equivalent_holm", "p_noninferior_a_holm", "p_noninferior_b_holm"),
    *("ci_low_corrected", "ci_high_corrected", "unseen_share", "p_ranks", "p_equivalent_ranks"),
    *("rules_out", "seeds_agree", "fewest_seeds", "failed_a", "failed_b"),
    *("seeds_to_decide", "seeds_to_decide_equivalence"),
]
# These options of a game change its players, and leave its questions and its score as they are.
OF_THE_PLAYERS = {
    "reconstruction": {"layers"},
    "classification": {"layers", "activation"},
    "modular": {"layers", "activation"},
    "dialogue": {"layers", "memory", "rounds", "question_vocab_size"},
}
COUNTS = [column for column in COLUMNS if "seeds" in column]
OF_MEDIANS = "the means and their difference are of medians"


@dataclass(frozen=True)
class Side:
    """One condition's values of one measure."""

    condition: Condition
    values: Sample
    ranked: Sample
    failed: int = 0
    learned_nothing: bool = False

    @classmethod
    def of(cls, condition: Condition, measure: StudyMeasure) -> "Side":
        return cls(
            condition,
            failures.sample(condition, measure),
            failures.ranked(condition, measure),
            sum(failures.failure(result) is not None for result in condition.results),
            failures.learned_nothing(condition, measure.key),
        )


def compare(
    pairs: Sequence[ConditionPair],
    measures: Sequence[StudyMeasure],
    headline: str,
    margins: Mapping[str, float],
    level: float,
    plan: StudyPlan | None = None,
    looks: tuple[int, ...] = (),
) -> pd.DataFrame:
    plan, side, rows = plan or StudyPlan(), cache(Side.of), []
    for pair in pairs:
        named = list(plan.primary) or [headline]
        named += [c.measure for c in plan.claims if {c.a, c.b} == {pair.a.name, pair.b.name}]
        primary = {*named, *(m.name for m in shared_targets(pair, measures) if not plan.primary)}
        family = "references" if pair.has_reference else "primary"
        for measure in sorted(measures, key=lambda m: m.name not in primary):
            a, b = side(pair.a, measure), side(pair.b, measure)
            is_wanted = measure.name in primary or (measure.is_tested and a.values and b.values)
            why_not = obstacle(pair, measure)
            # A measure that was named always has a row, which says why it has no test.
            if is_wanted and (not why_not or measure.name in named):
                margin = margins.get(measure.name) or margin_of(measure, pair.a, pair.b)
                if why_not:
                    a, b = (replace(each, values={}, ranked={}) for each in (a, b))
                row = _test(pair, measure, a, b, margin, level, looks)
                row["note"] = why_not or row["note"]
                rows.append(row | {"family": family if measure.name in primary else "exploratory"})
    for family in ("primary", "references"):
        _decide([row for row in rows if row["family"] == family], 1 - level, looks)
    _explore([row for row in rows if row["family"] == "exploratory"], 1 - level, looks)
    return pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(COUNTS, "Int64"))


def shared_targets(pair: ConditionPair, measures: Sequence[StudyMeasure]) -> list[StudyMeasure]:
    """For each target game, the latest transfer that was asked of both conditions."""
    targets: dict[str | None, StudyMeasure] = {}
    keys = pair.a.transfer_keys & pair.b.transfer_keys
    for measure in measures:
        if measure.is_transfer and measure.key in keys:
            targets.setdefault(measure.target, measure)
    return list(targets.values())


def obstacle(pair: ConditionPair, measure: StudyMeasure) -> str | None:
    """Why the two conditions' values of this measure are not like for like, if they are not."""
    if reason := protocol_obstacle(pair):
        return reason
    if measure.is_of_language:
        return None
    if measure.column.startswith("test_") and not (pair.a.has_test_split and pair.b.has_test_split):
        return "with split=none, nothing is held out"
    if (
        measure.column == "ease_of_teaching"
        and not measure.key
        and "train.epochs" in pair.differs_in
    ):
        return "their curves differ in length"
    has_other_threshold = {"train.stop_at", "train.stop_on"} & set(pair.differs_in)
    if measure.is_censored and not measure.key and has_other_threshold:
        return "they have different thresholds"
    if measure.column == "weighted_score" and "train.frequencies" in pair.differs_in:
        return "their items have different frequencies"
    options = {key.removeprefix("game.") for key in pair.differs_in if key.startswith("game.")}
    options -= OF_THE_PLAYERS.get(pair.a.settings.get("game", ""), set())
    # A claim may be about the data itself, as that a larger world generalises better.
    if pair.a.data != pair.b.data and measure.name not in pair.claimed:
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
    if measure.key is None and options and not all(candidates for _, candidates in a):
        return "they were scored on different games"
    return None


def margin_of(measure: StudyMeasure, *conditions: Condition) -> float:
    """The default margin, or NaN for a measure that has none."""
    margins = (measure.default_margin(result) for c in conditions for result in c.finished)
    return next((margin for margin in margins if not math.isnan(margin)), math.nan)


def paired_units(a: Sample, b: Sample) -> list[tuple[Any, ...]]:
    """The seeds to pair, if at least two match and they are most of the smaller side."""
    shared = [unit for unit in a if unit in b]
    return shared if len(shared) > max(1, min(len(a), len(b)) / 2) else []


def _test(
    pair: ConditionPair,
    measure: StudyMeasure,
    a: Side,
    b: Side,
    margin: float,
    level: float,
    looks: tuple[int, ...],
) -> dict[str, Any]:
    shared = [] if measure.is_censored else paired_units(a.values, b.values)
    x, y = ([side.values[unit] for unit in shared or side.values] for side in (a, b))
    ranked_x, ranked_y = ([side.ranked[unit] for unit in shared or side.values] for side in (a, b))
    estimate = statistics.paired(x, y) if shared else statistics.welch(x, y)
    means, test = (statistics.mean(x), statistics.mean(y)), "paired" if shared else "welch"
    if measure.is_censored and x and y:
        x, y = _censored(measure, a, b)
        means, test = (float(np.median(x)), float(np.median(y))), "ranks"
        estimate = statistics.Estimate(means[0] - means[1])
    unit = "language" if "language" in (pair.a.unit, pair.b.unit) else "seed"
    notes, agree = _missing(a, measure) + _missing(b, measure), None
    is_fixed = measure.is_of_language and x and y and _is_fixed(pair.a, x) and _is_fixed(pair.b, y)
    if is_fixed or min(len(x), len(y)) < 2:
        test, found, estimate = "none", evidence.NO_TEST, statistics.Estimate(estimate.difference)
        if is_fixed:
            notes.append("each side is one fixed language, so no test is possible")
        elif x and y:
            notes.append(f"with a single {unit}, no test is possible")
    elif test == "ranks":
        found = evidence.censored(x, y, looks)
        notes.append(OF_MEDIANS)
        ranked_x, ranked_y = x, y
        notes += [
            f"never reached by {never} of {count(len(values), unit)} of {side.condition.name}"
            for side, values in ((a, x), (b, y))
            if (never := values.count(math.inf))
        ]
    elif shared:
        ranked = np.subtract(ranked_x, ranked_y)
        found = evidence.paired(np.subtract(x, y), margin, looks, ranked)
        agree = np.count_nonzero(ranked * np.sign(estimate.difference) > statistics.ROUNDING)
        if left := len(a.values) + len(b.values) - 2 * len(shared):
            notes.append(f"{count(left, 'run')} without a matching seed left out")
    else:
        found = evidence.unpaired(x, y, margin, looks, (ranked_x, ranked_y))
        if unit == "seed":
            notes.append("too few seeds and splits match for a paired test")
    if pair.a.data != pair.b.data and not measure.is_of_language:
        notes.append("they were scored on different data, where chance may differ too")
    if unequal_updates(pair):
        notes.append("the players had unequal numbers of updates")
    if estimate.error == 0:
        notes.append(f"the difference does not vary over {unit}s, so its interval is a point")
    t, ranks = (tails[[0, -1], [evidence.ABOVE, evidence.BELOW]] for tails in vars(found).values())
    is_void = test != "none" and a.learned_nothing and b.learned_nothing
    if is_void and not math.isnan(margin):
        found = found.without_margins()
        notes.append("both sides learned nothing, so they are never called equivalent")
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
        "test": test,
        "p": float(found.p),
        "p_ranks": float(found.p_ranks),
        "mean_a": means[0],
        "mean_b": means[1],
        "n_a": len(x),
        "n_b": len(y),
        "unit": unit,
        "effect_size": estimate.effect_size,
        "margin": margin,
        "p_equivalent": t.max(),
        "p_equivalent_ranks": np.minimum(1, 2 * ranks.max()),
        "p_noninferior_a": t[0],
        "p_noninferior_b": t[1],
        "seeds_agree": agree,
        "failed_a": a.failed,
        "failed_b": b.failed,
        "differs_in": " ".join(pair.differs_in),
        "note": "; ".join(notes),
        "estimate": estimate,
        "evidence": found,
        "is_void": is_void,
        "seen": power.Seen(ranked_x, ranked_y, estimate, is_paired=test == "paired"),
    }


def _censored(measure: StudyMeasure, *sides: Side) -> tuple[list[float], list[float]]:
    """Beyond the first epoch at which any run gave up, all are tied as never, as a diverged run."""
    gave_up = [side.condition.censored(measure) for side in sides]
    ends = (side.values[unit] for side, units in zip(sides, gave_up, strict=True) for unit in units)
    horizon = min(ends, default=math.inf)
    x, y = (
        [
            math.inf if unit in units or value > horizon or value == failures.BEYOND else value
            for unit, value in side.ranked.items()
        ]
        for side, units in zip(sides, gave_up, strict=True)
    )
    return x, y


def _missing(side: Side, measure: StudyMeasure) -> list[str]:
    """What became of the runs that ended without the measure."""
    condition, notes = side.condition, []
    if not side.values:
        is_undefined = any(measure.key in result.finals for result in condition.finished)
        if is_undefined:
            return [f"undefined in every run of {condition.name}"]
        return [f"no run of {condition.name} has finished it"]
    ended = [result for result in condition.finished if measure.key in result.finals]
    undefined = [condition.unit_of(r) for r in ended if math.isnan(measure.of(r))]
    if undefined:
        fate = "counts as 0" if measure.is_of_structure else "takes the worst value"
        filled = sum(unit in side.values for unit in undefined)
        runs = f"{count(len(ended), 'run')} of {condition.name}"
        if filled:
            notes.append(f"undefined in {filled} of {runs}, where it {fate}")
        if left_out := len(undefined) - filled:
            notes.append(f"undefined in {left_out} of {runs}, which the test leaves out")
    if diverged := list(side.ranked.values()).count(failures.last(measure)):
        notes.append(f"{count(diverged, 'diverged run')} of {condition.name} ranked last")
    return notes


def _is_fixed(condition: Condition, values: Sequence[float]) -> bool:
    if condition.kind == "imported":
        return condition.unit == "seed"
    return "language" in condition.settings and not statistics.variance(values) > 0


def _decide(family: Sequence[dict[str, Any]], alpha: float, looks: tuple[int, ...]) -> None:
    found = evidence.stacked([row["evidence"] for row in family])
    decisions, ruled_out = vars(verdicts.decide(found, alpha)), verdicts.ruled_out(found, alpha)
    tests = max(1, sum(row["test"] != "none" for row in family))
    clearest = statistics.holm([_clearest_p(row, looks) for row in family])
    for i, row in enumerate(family):
        row |= {column: values[i].item() for column, values in decisions.items()}
        row["rules_out"] = " ".join(claim for claim, is_out in ruled_out.items() if is_out[i])
        low, high = row["estimate"].interval(1 - alpha / tests)
        row |= {"ci_low_corrected": low, "ci_high_corrected": high}
        if clearest[i] >= alpha:
            row["fewest_seeds"] = _fewest_seeds(row, tests, alpha, looks)
        _advise(row, alpha, {"seeds_needed": 1, "seeds_needed_holm": tests})
        row |= _seeds_to_decide(row, tests, alpha)


def _explore(rows: Sequence[dict[str, Any]], alpha: float, looks: tuple[int, ...]) -> None:
    """Each test is a family of its own."""
    found = evidence.stacked([row["evidence"] for row in rows])
    alone = evidence.Evidence(found.t[:, None], found.ranks[:, None])
    for row, (verdict,) in zip(rows, verdicts.decide(alone, alpha).verdict.tolist(), strict=True):
        row["verdict"] = verdict
        if _clearest_p(row, looks) >= alpha:
            row["fewest_seeds"] = _fewest_seeds(row, 1, alpha, looks)
        _advise(row, alpha, {"seeds_needed": 1})


def _clearest_p(row: dict[str, Any], looks: tuple[int, ...]) -> float:
    if row["test"] == "none":
        return math.nan
    return verdicts.clearest_p(row["n_a"], row["n_b"], looks, is_paired=row["test"] == "paired")


def _fewest_seeds(row: dict[str, Any], tests: int, alpha: float, looks: tuple[int, ...]) -> int:
    return verdicts.fewest_seeds(tests, alpha, looks, is_paired=row["test"] == "paired")


def _seeds_to_decide(row: dict[str, Any], tests: int, alpha: float) -> dict[str, float]:
    """For a claim of a difference and for one of equivalence, where that is still open."""
    if row["test"] == "none" or row["verdict"] == "equivalent":
        return {}
    margin = math.nan if row["is_void"] or row["test"] == "ranks" else row["margin"]
    bounds = {}
    if not {"higher", "lower"} & set(row["rules_out"].split()):
        bounds["seeds_to_decide"] = 0.0
    if "equivalent" not in row["rules_out"] and not math.isnan(margin):
        bounds["seeds_to_decide_equivalence"] = margin
    least = max(row["n"] + 1, _fewest_seeds(row, tests, alpha, ()))
    seeds = partial(power.seeds_to_decide, row["seen"], margin, alpha / tests)
    return {column: np.maximum(least, seeds(beyond=bound)) for column, bound in bounds.items()}


def _advise(row: dict[str, Any], alpha: float, sizes: dict[str, int]) -> None:
    """What more seeds would do. `sizes` gives each column the number of tests that it is for."""
    if row["verdict"] == "equivalent":
        row["unseen_share"] = verdicts.unseen_share(row["n"], alpha)
    if row["verdict"] != "inconclusive" or row["test"] == "none":
        return
    if row.get("p_holm", verdicts.p_of_both(row["p"], row["p_ranks"])) < alpha:
        note = "the mean and the ranks point opposite ways"
        row["note"] = "; ".join(filter(None, [row["note"], note]))
    spread, is_paired = row["estimate"].spread, row["test"] == "paired"
    for column, tests in sizes.items():
        needed = statistics.seeds_needed(spread, row["margin"], alpha / tests, is_paired=is_paired)
        if not (math.isnan(needed) or row["is_void"]):
            row[column] = max(needed, _fewest_seeds(row, tests, alpha, ()))
        elif "fewest_seeds" in row:
            row[column] = _fewest_seeds(row, tests, alpha, ())
