"""Conditions that learned their training items far less well than others of the same game."""

from collections.abc import Sequence

from gamebias.analysis.conditions import Condition
from gamebias.analysis.results import Analysis
from gamebias.analysis.statistics import mean
from gamebias.report.wording import number
from gamebias.words import listed

FAR_APART = 0.2  # two mean scores on training items
MAX_NAMED = 4


def unlearned(study: Analysis, conditions: Sequence[Condition]) -> str:
    """A sentence on those that are far behind the best. It is empty unless all play one game."""
    trained = [condition for condition in conditions if condition.kind == "trained"]
    games = {(c.settings["game"], s.name, s.candidates) for c in trained for s in c.scores(None)}
    if len(games) != 1:
        return ""
    samples = {c.name: c.sample(study.measures["train_score"]) for c in trained}
    scores = {name: mean(list(sample.values())) for name, sample in samples.items() if sample}
    best = max(scores.values(), default=0)
    behind = [f"{name} ({number(s)})" for name, s in scores.items() if best - s > FAR_APART]
    if not behind:
        return ""
    return (
        f"The mean training score is far below the best condition's {number(best)} for "
        f"{listed(behind, MAX_NAMED)}, so a difference may only show that one side did not learn."
    )
