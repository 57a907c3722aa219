"""What weakens any verdict on a condition. These cautions stand beside each such verdict."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from gamebias.analysis.conditions import Condition
from gamebias.analysis.finals import last_tenth
from gamebias.analysis.measures import Measure
from gamebias.analysis.statistics import mean, one_sample
from gamebias.analysis.wording import count, listed, number
from gamebias.config import Train, Transfer

if TYPE_CHECKING:
    from gamebias.analysis.study import Study

ALPHA = 0.05  # flags are not verdicts, so they have no correction
COLLAPSED = "collapsed runs"
COPIES = "measures inflated by copies"
IDLE = "no better than ignoring the message"
CHANGING = "still changing"
FALLEN = "fallen from its peak"
SHORT = "far shorter than the paper's"
MIXED = "runs left out of the language's measures"
LEAK = "held-out items in lessons"
KINDS = [LEAK, COPIES, MIXED, COLLAPSED, IDLE, CHANGING, FALLEN, SHORT]


class Flag(NamedTuple):
    kind: str  # its few words, for where a sentence does not fit
    before: str  # the sentence, around the conditions that share it
    subject: str
    after: str = "."


def find_flags(study: "Study", condition: Condition) -> list[Flag]:
    if condition.kind == "reference":  # it is not trained, and may be useless by design
        return list(_copies(study, condition))
    finders = (_leak, _copies, _collapsed, _idle, _unsettled, _short)
    return [flag for finder in finders for flag in finder(study, condition)]


def sentences(flags: Iterable[Flag]) -> list[str]:
    subjects = defaultdict(list)
    for flag in sorted(flags, key=lambda flag: KINDS.index(flag.kind)):
        subjects[flag.before, flag.after].append(flag.subject)
    return [f"{before} {listed(each)}{after}" for (before, after), each in subjects.items()]


def in_brief(flags: Iterable[Flag]) -> str:
    kinds = sorted({flag.kind for flag in flags}, key=KINDS.index)
    return f"Caution: {'; '.join(kinds)}." if kinds else ""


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


def _leak(study: "Study", condition: Condition) -> Iterator[Flag]:
    if any(r.record.training and r.record.training.teaches_held_out for r in condition.finished):
        yield Flag(
            LEAK,
            "The held-out scores are not held out for",
            condition.name,
            ": their lessons could hold any item, so senders were trained on the test items.",
        )


def _copies(study: "Study", condition: Condition) -> Iterator[Flag]:
    if condition.repeats == "keep":
        yield Flag(
            COPIES,
            "Topsim and the other measures of the language are inflated by copies for",
            condition.name,
            ": those runs counted every copy of an item, which makes any language look "
            "structured. To count each item once, launch them again as a new study.",
        )
    elif kept := sum(result.repeats == "keep" for result in condition.finished):
        yield Flag(
            MIXED,
            "The measures of the language leave out",
            f"{kept} of {count(len(condition.finished), 'run')} of {condition.name}",
            ". Those runs counted every copy of an item, which inflates their numbers, and the "
            "others counted each item once. Their scores count.",
        )


def _collapsed(study: "Study", condition: Condition) -> Iterator[Flag]:
    if n := sum(result.has_collapsed for result in condition.finished):
        yield Flag(
            COLLAPSED,
            "The language collapsed to one message in",
            f"{n} of {count(len(condition.finished), 'run')} of {condition.name}",
            ". Such a run has no topsim, so it is left out of that mean, but its scores count.",
        )


def _idle(study: "Study", condition: Condition) -> Iterator[Flag]:
    """Agents at chance score above it half the time, so a gain has to be clear to count."""
    for measure in (study.measures["test_score"], *study.targets):
        gains = _gains(condition, measure)
        gain = one_sample(gains)
        margin = study.margin(measure, condition)
        if gains and (gain.difference <= margin or gain.p_above(0) >= ALPHA):
            score = mean(list(condition.sample(measure).values()))
            yield Flag(
                IDLE,
                f"In the {measure.label}, the fresh listeners of"
                if measure.key
                else "On held-out items of their own game, the agents of",
                f"{condition.name} ({number(score)} against {number(score - gain.difference)})",
                " do no better than a listener that ignores the message, or not clearly.",
            )


def _gains(condition: Condition, measure: Measure) -> list[float]:
    """Each unit's score, less that of ignoring the message on the same items."""
    gains = defaultdict(list)
    for result in condition.finished:
        score = result.score(measure.key)
        if score and score.baseline is not None and not math.isnan(value := measure.of(result)):
            gains[condition.unit_of(result)].append(value - score.baseline)
    return [mean(each) for each in gains.values()]


def _unsettled(study: "Study", condition: Condition) -> Iterator[Flag]:
    tests = [(CHANGING, "Still changing at the end", drift), (FALLEN, "Fallen from its peak", fall)]
    for measure in (*study.main_measures, study.measures["test_score"]):
        if any(measure.key in result.stopped for result in condition.finished):
            continue
        curves = condition.curves(measure)
        if condition.has_generations and not measure.key:
            curves = condition.by_generation(measure).rename(lambda generation: generation + 1)
        for kind, words, test in tests if len(curves) > 1 else ():
            if change := test(curves, study.margin(measure, condition)):
                subject = f"{condition.name} ({number(change, signed=True)})"
                yield Flag(kind, f"{words}: {measure.label}, for", subject)


def _short(study: "Study", condition: Condition) -> Iterator[Flag]:
    """An epoch of another dataset is another amount of training, so only the paper's is judged."""
    settings = condition.settings
    is_the_papers = settings["dataset"] == "symbolic" and settings.get("protocol", "pair") == "pair"
    if not is_the_papers or condition.is_taught or settings.get("train.stop_at") is not None:
        return
    lengths = {("training", condition.settings.get("train.epochs"), Train.epochs): None}
    for target in study.targets:
        if condition.scores(target.key) and target.settings.get("stop_at") is None:
            lengths["transfer", target.settings.get("epochs"), Transfer.epochs] = None
    for stage, epochs, papers in lengths:
        if epochs and 2 * epochs <= papers:
            before = f"The {stage} is far shorter than the paper's for"
            after = f": {count(epochs, 'epoch')}, not {papers:,}."
            yield Flag(SHORT, before, condition.name, after)
