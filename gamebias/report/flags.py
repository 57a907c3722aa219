"""What weakens any verdict on a condition. These cautions stand beside each such verdict."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from gamebias.analysis import failures
from gamebias.analysis.conditions import Condition
from gamebias.analysis.protocol_checks import tally_of
from gamebias.analysis.results import Analysis
from gamebias.analysis.signs import doubtful_gain, drift, fall
from gamebias.analysis.statistics import mean
from gamebias.report.wording import number
from gamebias.sections import Train, Transfer
from gamebias.words import count, listed

FAILED = "failed runs"
IDLE = "no better than ignoring the message"
CHANGING = "still changing"
FALLEN = "fallen from its peak"
SHORT = "far shorter than the paper's"
LEAK = "held-out items in lessons"
NEVER_ACTED = "the protocol never acted"
CUT = "ended inside a generation"
EMPTY = "empty lessons"
KINDS = [LEAK, NEVER_ACTED, CUT, EMPTY, FAILED, IDLE, CHANGING, FALLEN, SHORT]


class Flag(NamedTuple):
    kind: str  # its few words, for where a sentence does not fit
    before: str  # the sentence, around the conditions that share it
    subject: str
    after: str = "."


@lru_cache(maxsize=1)
def flags_of(study: Analysis) -> dict[Condition, list[Flag]]:
    return {condition: find_flags(study, condition) for condition in study.conditions}


def find_flags(study: Analysis, condition: Condition) -> list[Flag]:
    if condition.kind == "reference":  # it is not trained, and may be useless by design
        return []
    finders = (_leak, _protocol, _failed, _idle, _unsettled, _short)
    return [flag for finder in finders for flag in finder(study, condition)]


def sentences(flags: Iterable[Flag]) -> list[str]:
    subjects = defaultdict(list)
    for flag in sorted(flags, key=lambda flag: KINDS.index(flag.kind)):
        subjects[flag.before, flag.after].append(flag.subject)
    return [f"{before} {listed(each)}{after}" for (before, after), each in subjects.items()]


def in_brief(flags: Iterable[Flag]) -> str:
    kinds = sorted({flag.kind for flag in flags}, key=KINDS.index)
    return f"Caution: {'; '.join(kinds)}." if kinds else ""


def _leak(study: Analysis, condition: Condition) -> Iterator[Flag]:
    if any(r.record.training and r.record.training.teaches_held_out for r in condition.finished):
        yield Flag(
            LEAK,
            "The held-out scores are not held out for",
            condition.name,
            ": their lessons could hold any item, so senders were trained on the test items.",
        )


def _protocol(study: Analysis, condition: Condition) -> Iterator[Flag]:
    tally = tally_of(condition)
    runs = f"{count(len(condition.finished), 'run')} of {condition.name}"
    if tally.never_acted:
        yield Flag(
            NEVER_ACTED,
            "Training ended before the protocol first acted in",
            f"{tally.never_acted} of {runs}",
            ". Raise train.epochs, lower protocol.every, or drop the stopping rule.",
        )
    if tally.inside_generation:
        yield Flag(
            CUT,
            "Training ended inside a generation in",
            f"{tally.inside_generation} of {runs}",
            ", so new players may have lowered the scores. Raise train.epochs to a generation's "
            "end, or with a stopping rule launch a new study.",
        )
    if tally.empty_lesson:
        yield Flag(
            EMPTY,
            "A lesson was empty in",
            f"{tally.empty_lesson} of {runs}",
            ": the filter dropped every message, so a new sender imitated nothing. Lengthen the "
            "generations, or use protocol.filter=randomise.",
        )


def _failed(study: Analysis, condition: Condition) -> Iterator[Flag]:
    for row in failures.failure_counts([condition], study.choices.level).to_dict("records"):
        if row["failed"]:
            kinds = ", ".join(f"{kind}: {row[kind]}" for kind in failures.KINDS if row[kind])
            share = f"{row['ci_low']:.0%} to {row['ci_high']:.0%}"
            yield Flag(
                FAILED,
                "Training failed in",
                f"{row['failed']} of {count(row['n'], 'run')} of {condition.name} "
                f"({kinds}; the true share may be {share})",
                ". Those runs count in every comparison.",
            )


def _idle(study: Analysis, condition: Condition) -> Iterator[Flag]:
    for measure in (study.measures["test_score"], *study.targets):
        if (
            gain := doubtful_gain(condition, measure, study.margin(measure, condition))
        ) is not None:
            score = mean(list(condition.sample(measure).values()))
            yield Flag(
                IDLE,
                f"In the {measure.label}, the fresh listeners of"
                if measure.key
                else "On held-out items of their own game, the agents of",
                f"{condition.name} ({number(score)} against {number(score - gain)})",
                " do no better than a listener that ignores the message, or not clearly.",
            )


def _unsettled(study: Analysis, condition: Condition) -> Iterator[Flag]:
    tests = [(CHANGING, "Still changing at the end", drift), (FALLEN, "Fallen from its peak", fall)]
    for name in dict.fromkeys([*(m.name for m in study.main_measures), "test_score"]):
        measure = study.measures[name]
        if any(measure.key in result.stopped for result in condition.finished):
            continue
        curves = failures.curves(condition, measure)
        if condition.has_generations and not measure.key:
            curves = condition.by_generation(measure).rename(lambda generation: generation + 1)
        for kind, words, test in tests if len(curves) > 1 else ():
            if change := test(curves, study.margin(measure, condition)):
                subject = f"{condition.name} ({number(change, signed=True)})"
                yield Flag(kind, f"{words}: {measure.label}, for", subject)


def _short(study: Analysis, condition: Condition) -> Iterator[Flag]:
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
