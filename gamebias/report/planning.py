"""Whether a study kept to its plan."""

from collections.abc import Iterator
from itertools import pairwise

from gamebias.analysis.results import Analysis
from gamebias.report.wording import count, listed
from gamebias.study_plan import StudyPlan

PARTS = {
    "primary": "primary measures",
    "claims": "claims",
    "margins": "margins",
    "sequential": "rule for adding seeds",
}


def plan_cautions(study: Analysis) -> Iterator[str]:
    stored = [StudyPlan(), *(stated.plan for stated in study.plans)]
    for (before, after), stated in zip(pairwise(stored), study.plans, strict=True):
        if stated.runs_begun:
            parts = listed([PARTS[key] for key in after.differences(before)])
            dropped = [f"“{claim}”" for claim in before.claims if claim not in after.claims]
            yield (
                f"The plan changed after {count(stated.runs_begun, 'run')} had begun: its {parts}, "
                f"on {stated.time[:10]}." + f" It no longer has {listed(dropped)}." * bool(dropped)
            )
    if keys := study.plan.differences(stored[-1]):
        parts = listed([PARTS[key] for key in keys])
        yield f"This report's {parts} came from its command, and not from a plan made beforehand."
    if absent := [name for name in study.plan.primary if name not in study.measures]:
        yield f"No run has a value yet of the primary {listed(absent)}."
    if rule := study.plan.sequential:
        sizes = {len({r.record.seed for r in c.finished}) for c in study.conditions}
        if len(sizes) > 1 or not sizes <= set(rule.looks):
            yield (
                f"The plan reads the verdicts only at {listed(rule.looks, 20)} seeds in every "
                "condition. At any other number, their error rates do not hold."
            )


def stopping(study: Analysis) -> str | None:
    if not (rule := study.plan.sequential):
        return None
    return (
        f"Seeds were added in rounds, to {listed(rule.looks, 20).replace(' and ', ' or ')}, until "
        "every primary verdict was decided. All p-values and intervals of differences allow for "
        "that, by Pocock's (1977) boundary."
    )
