"""The cautions that stand beside a verdict on two conditions."""

from collections.abc import Iterator, Sequence

from gamebias.analysis.labels import setting_label
from gamebias.analysis.protocol_checks import unequal_updates
from gamebias.analysis.results import Analysis
from gamebias.analysis.selection import ConditionPair
from gamebias.analysis.verdicts import unseen_share
from gamebias.report.cautions import dropped
from gamebias.report.flags import Flag, Kind, flags_of
from gamebias.report.time_words import courses
from gamebias.report.unlearned import unlearned
from gamebias.report.verdict_words import Row
from gamebias.report.wording import unseen
from gamebias.words import listed

OTHER_DATA = (
    "The two were scored on different data, so the task may be easier in one. Compare each with "
    "its own score with no message."
)


def flags_on(study: Analysis, pair: ConditionPair, bounded: Sequence[Row] = ()) -> list[Flag]:
    """The pair's own, and those of its conditions.

    `bounded` are its rows of comparisons.csv whose result rests on a test at the margin.
    """
    name = f"{pair.a.name} against {pair.b.name}"
    found = [Flag(kind, name, sentence) for kind, sentence in _of_the_design(pair)]
    if sentence := dropped(study, [pair.a.name, pair.b.name]):
        found.append(Flag(Kind.SELECTED, name, sentence))
    if sentence := unlearned(study, [pair.a, pair.b]):
        found.append(Flag(Kind.UNLEARNED, name, sentence))
    if pair.a.data != pair.b.data:
        scores = [claimed for claimed in pair.claimed if claimed in study.measures]
        found += [
            Flag(Kind.OTHER_DATA, name, OTHER_DATA, measure=score)
            for score in scores
            if not study.measures[score].is_of_language
        ]
    for measure, course in courses(study).get(frozenset([pair.a.name, pair.b.name]), {}).items():
        if course.reversal:
            found.append(Flag(Kind.REVERSED, name, course.reversal, measure=measure))
    for row in bounded:
        share = unseen_share(row["n"], 1 - study.choices.level)
        sentence = unseen(row["n"], row["unit"], share)
        found.append(Flag(Kind.UNSEEN, name, sentence, measure=row["measure"]))
    return [*found, *flags_of(study)[pair.a], *flags_of(study)[pair.b]]


def _of_the_design(pair: ConditionPair) -> Iterator[tuple[Kind, str]]:
    if len(pair.differs_in) > 1:
        labels = [f"the {setting_label(key)}" for key in pair.differs_in]
        settings = labels if len(set(labels)) == len(labels) else pair.differs_in
        yield (
            Kind.CONFOUNDED,
            f"These conditions differ in {listed(settings)}, so a difference cannot be put down "
            "to any one of them.",
        )
    if unequal := unequal_updates(pair):
        yield (
            Kind.UNEQUAL,
            f"Their players were not trained equally: {unequal}. That alone may make them differ.",
        )
    if pair.a.has_vector_messages != pair.b.has_vector_messages:
        yield (
            Kind.UNLIKE,
            "One sends vectors and the other symbols. Topsim takes the Euclidean distance for one "
            "and the edit distance for the other, which alone can make it differ.",
        )
    if sum(c.settings.get("game") == "dialogue" for c in (pair.a, pair.b)) == 1:
        yield (
            Kind.UNLIKE,
            "A dialogue's message joins its replies to all tasks, so it is longer than a message "
            "of one turn. That alone can make the measures of the two languages differ.",
        )
    imported = [c for c in (pair.a, pair.b) if c.kind == "imported"]
    if single := [c.name for c in imported if c.unit == "seed"]:
        yield (
            Kind.ONE_LANGUAGE,
            f"With one language in {listed(single)}, the seeds vary only the listener and the "
            "split. The verdicts hold for these languages, not for the methods that made them.",
        )
