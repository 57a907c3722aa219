"""Conditions that learned their training items far less well than others of the same game."""

from collections.abc import Sequence

from gamebias.analysis.conditions import Condition
from gamebias.analysis.results import Analysis
from gamebias.analysis.statistics import mean
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.report.wording import number
from gamebias.words import listed

SCORES = ("train_score", "train_exact_match")
FAR_APART = 0.2
MAX_NAMED = 4


def unlearned(study: Analysis, conditions: Sequence[Condition]) -> str:
    """A sentence on those that are far behind the best. It is empty unless all play one game."""
    trained = [condition for condition in conditions if condition.kind == "trained"]
    games = {(c.settings["game"], s.name, s.candidates) for c in trained for s in c.scores(None)}
    if len(games) != 1:
        return ""
    measures = [study.measures[name] for name in SCORES if name in study.measures]
    return next(filter(None, (_behind(trained, measure) for measure in measures)), "")


def _behind(conditions: Sequence[Condition], measure: StudyMeasure) -> str:
    samples = {condition.name: condition.sample(measure) for condition in conditions}
    scores = {name: mean(list(sample.values())) for name, sample in samples.items() if sample}
    if not scores:
        return ""
    leader, best = max(scores.items(), key=lambda entry: entry[1])
    behind = [f"{name} ({number(s)})" for name, s in scores.items() if best - s > FAR_APART]
    if not behind:
        return ""
    return (
        f"The mean {measure.label} is far lower for {listed(behind, MAX_NAMED)} than for {leader} "
        f"({number(best)}), so a difference may only show that one side did not learn."
    )
