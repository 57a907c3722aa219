"""From which epoch on each pair's verdict holds."""

from functools import lru_cache
from typing import NamedTuple

from gamebias.analysis.claims import with_first
from gamebias.analysis.over_time import MAX_PAIRS, Timing, timing
from gamebias.analysis.results import Analysis
from gamebias.report.verdict_words import DIRECTIONS, Phrases, claimed, phrases


class Course(NamedTuple):
    """One pair's difference in one measure, through training."""

    sentence: str
    reversal: str  # empty unless the opposite verdict held earlier
    is_primary: bool


@lru_cache(maxsize=1)
def courses(study: Analysis) -> dict[frozenset[str], dict[str, Course]]:
    """By the names of a pair's conditions, and then by measure."""
    tests = study.comparisons[study.comparisons["family"] != "exploratory"].to_dict("records")
    finals = {(row["measure"], frozenset([row["a"], row["b"]])): row for row in tests}
    found: dict[frozenset[str], dict[str, Course]] = {}
    for key, curve in study.over_time.groupby(["measure", "a", "b"], sort=False):
        name, a, b = map(str, key)
        pair, measure = frozenset([a, b]), study.measures[name]
        row = with_first(finals[name, pair], a) if (name, pair) in finals else None
        final = row["verdict"] if row else "inconclusive"
        when, words = timing(curve, final, row["margin"] if row else 0), phrases(measure)
        sentence = _sentence(when, words, a, b, measure.label, start=curve["epoch"].iloc[0])
        if row and final == "inconclusive" and when.verdict in DIRECTIONS:
            sentence += (
                " The final verdict, which is corrected for the other tests, is inconclusive."
            )
        reversal = _reversal(when, words, a, b)
        found.setdefault(pair, {})[name] = Course(sentence, reversal, is_primary=row is not None)
    return found


def verdicts_over_time(study: Analysis) -> list[str]:
    """An entry for each pair that was followed through training."""
    found = []
    for pair in courses(study).values():
        told = [course for course in pair.values() if course.is_primary or course.reversal]
        found.append(" ".join(f"{course.sentence} {course.reversal}".strip() for course in told))
    trained = sum(pair.a.kind == pair.b.kind == "trained" for pair in study.pairs)
    if trained > MAX_PAIRS:
        found.append(f"Only the first {MAX_PAIRS} of the {trained:,} pairs are followed over time.")
    return list(filter(None, found))


def _sentence(when: Timing, words: Phrases, a: str, b: str, label: str, start: int) -> str:
    if when.verdict == "inconclusive":
        return f"At no epoch do the seeds show a difference in {label} between {a} and {b}."
    verdict = _ahead(words, a, b, when.verdict)
    if when.since == start:
        return f"{verdict} from the first evaluation on."
    if when.since is not None:
        has_gaps = when.first is not None and when.first < when.since
        gaps = f", and at times from about epoch {when.first:,}" if has_gaps else ""
        return f"{verdict} from about epoch {when.since:,} on{gaps}."
    if when.first is not None:
        return (
            f"{verdict} {_span(when.first, when.last)}, but the last epochs alone do not show it."
        )
    return f"{verdict} by the final values, but the stricter test of all epochs does not show it."


def _reversal(when: Timing, words: Phrases, a: str, b: str) -> str:
    if when.opposite is None:
        return ""
    is_after = when.crossed is not None and when.crossed > when.opposite[1]
    crossing = f", and the means last cross at about epoch {when.crossed:,}" if is_after else ""
    return (
        f"The order depends on the length of training: {_ahead(words, b, a, when.verdict)} "
        f"{_span(*when.opposite)}{crossing}."
    )


def _ahead(words: Phrases, a: str, b: str, verdict: str) -> str:
    """With the side that is ahead named first."""
    if verdict in (words.usual, "equivalent"):
        return claimed(words, a, b, verdict)
    return claimed(words, b, a, words.usual)


def _span(first: int, last: int | None) -> str:
    if first == last:
        return f"at about epoch {first:,}"
    return f"at times between epochs {first:,} and {last:,}"
