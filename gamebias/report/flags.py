"""The kinds of caution that stand beside a verdict, and those that one condition can raise."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from gamebias.analysis import failures
from gamebias.analysis.conditions import Condition
from gamebias.analysis.protocol_checks import tally_of
from gamebias.analysis.results import Analysis
from gamebias.analysis.signs import doubtful_gain, drift, fall
from gamebias.analysis.statistics import mean
from gamebias.report.wording import capitalised, number
from gamebias.sections import Train, Transfer
from gamebias.words import count, listed


class Kind(Enum):
    """Each in brief, for where a sentence does not fit. The gravest come first."""

    SELECTED = "runs were kept by their outcome, which biases a comparison"
    LEAK = "held-out items were taught, so held-out scores are too high"
    NEVER_ACTED = "training ended before the protocol first acted"
    CUT = "training ended inside a generation"
    EMPTY = "some new senders had nothing to imitate"
    CONFOUNDED = "more than one setting differs"
    UNEQUAL = "the players had unequal numbers of updates"
    UNLEARNED = "one side learned its training items far less well"
    UNLIKE = "the messages are of different kinds"
    OTHER_DATA = "the scores are on different data"
    REVERSED = "the order was the opposite earlier in training"
    FAILED = "some runs failed"
    IDLE = "listeners do not clearly beat one that ignores the message"
    CHANGING = "a measure was still changing when training ended"
    FALLEN = "a measure was higher earlier in training"
    SHORT = "training was far shorter than in Guo et al. (2020)"
    DEPARTS = "the settings are not those of the paper"
    ONE_LANGUAGE = "a side is a single language"
    UNSEEN = "a rare failure could have been missed"


class Flag(NamedTuple):
    kind: Kind
    about: str  # the name of a condition, or of a pair
    before: str  # the sentence, or its part before the conditions that share it
    subject: str = ""
    after: str = ""
    measure: str | None = None  # the only measure that it bears on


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
    for flag in sorted(flags, key=lambda flag: list(Kind).index(flag.kind)):
        subjects[flag.before, flag.after].append(flag.subject)
    return [
        f"{before} {listed(list(dict.fromkeys(each)))}{after}".strip()
        for (before, after), each in subjects.items()
    ]


def in_brief(flags: Iterable[Flag]) -> str:
    raised = {flag.kind for flag in flags}
    return f"Caution: {'; '.join(k.value for k in Kind if k in raised)}." if raised else ""


def _leak(study: Analysis, condition: Condition) -> Iterator[Flag]:
    if any(r.record.training and r.record.training.teaches_held_out for r in condition.finished):
        yield Flag(
            Kind.LEAK,
            condition.name,
            "The held-out scores are too high for",
            condition.name,
            ": lessons could hold any item, so the senders were trained on held-out items.",
        )


def _protocol(study: Analysis, condition: Condition) -> Iterator[Flag]:
    tally = tally_of(condition)
    runs = f"{count(len(condition.finished), 'run')} of {condition.name}"
    if tally.never_acted:
        yield Flag(
            Kind.NEVER_ACTED,
            condition.name,
            "Training ended before the protocol first acted in",
            f"{tally.never_acted} of {runs}",
            ". Raise train.epochs, lower protocol.every, or drop the stopping rule.",
        )
    if tally.inside_generation:
        yield Flag(
            Kind.CUT,
            condition.name,
            "Training ended inside a generation in",
            f"{tally.inside_generation} of {runs}",
            ", so new players may have lowered the scores. Raise train.epochs to a generation's "
            "end, or with a stopping rule launch a new study.",
        )
    if tally.empty_lesson:
        yield Flag(
            Kind.EMPTY,
            condition.name,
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
                Kind.FAILED,
                condition.name,
                "Training failed in",
                f"{row['failed']} of {count(row['n'], 'run')} of {condition.name} "
                f"({kinds}; the true share may be {share})",
                ". Those runs count in every comparison.",
            )


def _idle(study: Analysis, condition: Condition) -> Iterator[Flag]:
    for measure in (study.measures["test_score"], *study.targets):
        if (gain := doubtful_gain(condition, measure, study.margin(measure, condition))) is None:
            continue
        score = mean(list(condition.sample(measure).values()))
        yield Flag(
            Kind.IDLE,
            condition.name,
            f"In the {measure.label}, the fresh listeners of"
            if measure.key
            else "On held-out items of their own game, the listeners of",
            f"{condition.name} ({number(score)} against {number(score - gain)})",
            " do not clearly beat a listener that ignores the message. A difference may then "
            "only show which side does less badly.",
            measure.name if measure.key else None,
        )


def _unsettled(study: Analysis, condition: Condition) -> Iterator[Flag]:
    claimed = [claim.measure for claim in study.plan.claims if claim.measure in study.measures]
    for name in dict.fromkeys([*(m.name for m in study.main_measures), *claimed, "test_score"]):
        measure = study.measures[name]
        if any(measure.key in result.stopped for result in condition.finished):
            continue
        curves = failures.curves(condition, measure)
        if condition.has_generations and not measure.key:
            curves = condition.by_generation(measure).rename(lambda generation: generation + 1)
        if len(curves) < 2:
            continue
        label, margin = capitalised(measure.label), study.margin(measure, condition)
        epochs = "transfer.epochs" if measure.key else "train.epochs"
        if change := drift(curves, margin):
            yield Flag(
                Kind.CHANGING,
                condition.name,
                f"{label} was still changing in the last tenth of the epochs, for",
                f"{condition.name} ({number(change, signed=True)})",
                f". Raise {epochs} to see where it settles.",
                name,
            )
        if change := fall(curves, margin):
            yield Flag(
                Kind.FALLEN,
                condition.name,
                f"{label} ended below its earlier peak, for",
                f"{condition.name} (by {number(-change)})",
                f". A lower {epochs} may give another result, so look at the curves.",
                name,
            )


def _short(study: Analysis, condition: Condition) -> Iterator[Flag]:
    if not _has_the_papers_epochs(condition):
        return
    lengths: list[tuple[str, int | None, int, str | None]]
    lengths = [("training", condition.settings.get("train.epochs"), Train.epochs, None)]
    lengths += [
        ("transfer", target.settings["epochs"], Transfer.epochs, target.name)
        for target in study.targets
        if condition.scores(target.key) and target.settings.get("stop_at") is None
    ]
    for stage, epochs, papers, measure in lengths:
        if epochs and 2 * epochs <= papers:
            before = f"The {stage} is far shorter than in Guo et al. (2020) for"
            after = f": {count(epochs, 'epoch')}, not {papers:,}."
            yield Flag(Kind.SHORT, condition.name, before, condition.name, after, measure)


def _has_the_papers_epochs(condition: Condition) -> bool:
    """On other items or in another set-up, an epoch is another amount of training."""
    settings = condition.settings
    return (
        settings["dataset"] == "symbolic"
        and not any(key.startswith("dataset.") for key in condition.changed)
        and settings.get("protocol", "pair") == "pair"
        and not condition.is_taught
        and settings.get("train.stop_at") is None
        and settings.get("train.batches") is None
    )
