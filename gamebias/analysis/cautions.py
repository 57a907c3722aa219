"""What could mislead a reader: missing and collapsed runs, unsettled curves, mixed versions."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from gamebias.analysis.collect import MACHINERY, Problem, Result, last_tenth
from gamebias.analysis.measures import Measure
from gamebias.analysis.statistics import mean, one_sample
from gamebias.analysis.wording import count, listed, number

if TYPE_CHECKING:
    from gamebias.analysis.study import Study

ALPHA = 0.05  # of the flags on curves, which are not verdicts


def problems(study: "Study") -> list[Problem]:
    found = []
    for condition in study.requested:
        for result in condition.results:
            name = f"{result.run} ({condition.name})"
            if missing := _missing(result):
                status = "unfinished" if result.status == "done" else result.status
                found.append(
                    Problem(name, status, f"{result.record.error or ''} {missing}".strip())
                )
            elif result.status == "failed":
                found.append(Problem(name, "failed", result.record.error or ""))
            if result.is_trained and result.record.training and condition.kind != "reference":
                if _has_collapsed(result):
                    detail = "Every meaning has the same message, so there is no topsim."
                    found.append(Problem(name, "collapsed", detail))
                elif undefined := result.record.training.undefined:
                    detail = " ".join(f"{k}: {why.rstrip('.')}." for k, why in undefined.items())
                    found.append(Problem(name, "undefined", detail))
    return found + study.skipped


def unfinished(study: "Study") -> str | None:
    """One sentence, if results that were asked for are missing."""
    results = [result for condition in study.requested for result in condition.results]
    tally = Counter(r.status.replace("done", "incomplete") for r in results if _missing(r))
    tally += Counter(p.problem for p in study.skipped if p.problem == "damaged")
    if not tally:
        return None
    return (
        f"This study is unfinished: results are missing from {tally.total():,} of "
        f"{count(len(results) + tally['damaged'], 'run')} "
        f"({listed([f'{n} {status}' for status, n in tally.items()])}). "
        "Each n counts only what has finished."
    )


def cautions(study: "Study") -> list[str]:
    found = [unfinished(study), *_runs(study), *_curves(study), *_pooling(study)]
    return [caution for caution in found if caution]


def drift(curves: pd.DataFrame, margin: float) -> float | None:
    """The last tenth's change from as many evaluations before it, if it is clear."""
    size = int(last_tenth(curves.index.to_numpy()).sum())
    change = curves.iloc[-size:].mean() - curves.iloc[-2 * size : -size].mean()
    return _if_clear(change, margin / 4, margin)


def fall(curves: pd.DataFrame, margin: float) -> float | None:
    """The last tenth's change from the smoothed curve's peak, if it is clear."""
    smooth = curves.rolling(max(1, len(curves) // 20)).mean()
    if (level := smooth.mean(axis=1).dropna()).empty:
        return None
    final = curves[last_tenth(curves.index.to_numpy())].mean()
    change = _if_clear(final - smooth.loc[level.idxmax()], margin, 2 * margin)
    return change if change and change < 0 else None


def _if_clear(changes: pd.Series, least: float, least_alone: float) -> float | None:
    estimate = one_sample(changes.dropna().tolist())
    size = abs(estimate.difference)
    is_clear = size > least_alone if math.isnan(estimate.p) else size > least and estimate.p < ALPHA
    return estimate.difference if is_clear else None


def _missing(result: Result) -> str:
    if not result.is_trained:
        return "It has not finished training, and is left out."
    if result.longer:
        return f"It is reported at {result.epochs:,} epochs, of the {result.longer:,} now asked."
    targets = [t.target for key, t in result.record.transfers.items() if key not in result.curves]
    return f"It lacks the transfer to {listed(targets)}." if targets else ""


def _has_collapsed(result: Result) -> bool:
    return list(result.curves[None].get("distinct_messages", []))[-1:] == [1]


def _runs(study: "Study") -> Iterator[str]:
    own = [c for c in study.conditions if c.kind != "reference"]
    collapsed = [
        f"{n} of {count(len(c.finished), 'run')} of {c.name}"
        for c in own
        if (n := sum(map(_has_collapsed, c.finished)))
    ]
    if collapsed:
        yield (
            f"The language collapsed to one message in {listed(collapsed)}. Such a run has no "
            "topsim, so it is left out of that mean, but its scores count."
        )
    score = study.measures["test_score"]
    idle = [
        c for c in own if mean(list(c.sample(score).values())) <= c.score_level(None, "baseline")
    ]
    if idle:
        yield (
            f"On held-out items of their own game, the agents of {listed([c.name for c in idle])} "
            "do no better than a listener that ignores the message."
        )
    if single := [c.name for c in study.conditions if len(c.finished) == 1]:
        yield f"With a single seed, no test is possible for {listed(single)}."
    if copies := sum(problem.problem == "duplicate" for problem in study.skipped):
        yield f"{count(copies, 'duplicate run')} counted once."
    if copies := sum(problem.problem == "conflict" for problem in study.skipped):
        yield (
            f"{count(copies, 'run')} came twice with different numbers. Of each, the copy that has "
            "finished more is used, or else the first."
        )
    notes = (note for c in study.conditions for r in c.results for note in r.record.notes)
    yield from dict.fromkeys(notes)


def _curves(study: "Study") -> Iterator[str]:
    measures: list[Measure] = [*study.main_measures, study.measures["test_score"]]
    flags = {drift: "Still changing at the end", fall: "Fallen from its peak"}
    for measure in measures:
        curves = {c: c.curves(measure) for c in study.conditions if c.kind != "reference"}
        for flag, words in flags.items():
            changes = [
                f"{c.name} ({number(change, signed=True)})"
                for c, curve in curves.items()
                if len(curve) > 1 and (change := flag(curve, study.margin(measure, c)))
            ]
            if changes:
                yield f"{words}: {measure.label}, for {listed(changes, 4)}."


def _pooling(study: "Study") -> Iterator[str]:
    mixed = [
        f"{key}{'' if key in MACHINERY else ' version'} ({listed(values)})"
        for key, values in study.versions.items()
        if len(values) > 1
    ]
    if mixed:
        yield f"These runs differ in {listed(mixed, len(mixed))}, yet are used together."
    own = [r for c in study.conditions if c.kind != "reference" for r in c.results]
    if len({result.config.get("headline") for result in own}) > 1:
        yield "These runs ask for different headlines. The verdicts use topsim (Pearson)."
    uneven = [
        c.name
        for c in study.conditions
        if len({len(result.curves[None]) for result in c.finished}) > 1
    ]
    if uneven:
        yield f"The runs of {listed(uneven)} were evaluated at different epochs (train.eval_every)."
    for measure in study.measures.values():
        if measure.is_transfer and measure.name != f"transfer_{measure.target}":
            yield (
                f"The transfer to {measure.target} was run with other settings too, which are "
                f"kept apart as {measure.name}. A pair's verdict uses the latest that both have."
            )
