"""How a measure changes along a swept number, as far as the verdicts on its levels show."""

from collections.abc import Sequence
from itertools import combinations

from gamebias.analysis.claims import with_first
from gamebias.analysis.effects import Factor
from gamebias.analysis.labels import setting_label
from gamebias.analysis.results import Analysis
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.analysis.subject import Line, subject
from gamebias.report.verdict_words import centre_of, values
from gamebias.report.wording import capitalised
from gamebias.words import listed

MOVES = {"lower": "rises", "higher": "falls"}  # by the verdict on the lower level of two


def along_a_line(
    study: Analysis, measure: StudyMeasure, along: Factor, line: Line, rows: Sequence[dict]
) -> str:
    """`rows` are the measure's rows of comparisons.csv that have a test."""
    table = study.summary[study.summary["measure"] == measure.name].set_index("condition")
    centres = table["median" if measure.is_censored else "mean"].to_dict()
    names = {level: c.name for level, c in line.conditions.items() if c.name in centres}
    if not names:
        return ""
    means = {level: centres[name] for level, name in names.items()}
    texts = values(measure, list(means.values()))
    at = {
        level: f"{text} at {along.levels[level]}" for level, text in zip(means, texts, strict=True)
    }
    what, setting = centre_of(measure), setting_label(along.keys[0])
    if len(names) == 1:
        return f"For {names[min(names)]}, {what} is {texts[0]}."
    by_pair = {frozenset([row["a"], row["b"]]): row for row in rows}
    verdicts = {
        (i, j): with_first(row, names[i])["verdict"]
        for i, j in combinations(names, 2)
        if (row := by_pair.get(frozenset([names[i], names[j]])))
    }
    course = _course(means, verdicts, at) or _trend(study, measure, along, at, verdicts)
    return capitalised(f"{_held(study, line)}as the {setting} grows, {what} {course}.")


def _held(study: Analysis, line: Line) -> str:
    if name := line.name(subject(study).lines):
        return f"for {name}, "
    settings = [f"the {label} set to {value}" for label, value in line.labelled.items()]
    return f"with {listed(settings)}, " if settings else ""


def _course(means: dict[int, float], verdicts: dict[tuple, str], at: dict[int, str]) -> str:
    """A turn between the ends, or else the widest change that has a verdict."""
    first, *middle, last = means
    for turn in (max(means, key=means.__getitem__), min(means, key=means.__getitem__)):
        there, back = (MOVES.get(verdicts.get(leg, "")) for leg in ((first, turn), (turn, last)))
        if turn in middle and there and back and there != back:
            return f"{there} from {at[first]} to {at[turn]}, and then {back} to {at[last]}"
    if not (decided := [levels for levels, verdict in verdicts.items() if verdict in MOVES]):
        return ""
    i, j = max(decided, key=lambda levels: abs(means[levels[0]] - means[levels[1]]))
    ends = [at[end] for end in (first, last) if end not in (i, j)]
    rest = f" (it is {listed(ends)})" if ends else ""
    return f"{MOVES[verdicts[i, j]]} from {at[i]} to {at[j]}{rest}"


def _trend(
    study: Analysis,
    measure: StudyMeasure,
    along: Factor,
    at: dict[int, str],
    verdicts: dict[tuple, str],
) -> str:
    """Where no two levels are shown to differ, the slope over all of them may have a verdict."""
    span = f"from {at[min(at)]} to {at[max(at)]}"
    if set(verdicts.values()) == {"equivalent"} and (min(at), max(at)) in verdicts:
        return f"goes {span}, which is too small a change to matter"
    effects = study.effects[study.effects["family"] == "primary"]
    trends = effects[(effects["measure"] == measure.name) & (effects["kind"] == "trend")]
    if [factor.keys for factor in study.grid.factors] == [along.keys]:
        for verdict, move in (("positive", "rise"), ("negative", "fall")):
            if verdict in set(trends["verdict"]):
                return f"tends to {move} ({span}), though no two levels alone are shown to differ"
    return f"goes {span}, but the seeds do not show that it changes"
