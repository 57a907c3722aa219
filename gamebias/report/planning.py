"""Whether a study kept to its plan."""

from collections.abc import Iterator
from itertools import pairwise

from gamebias.analysis.failures import size
from gamebias.analysis.results import Analysis
from gamebias.study_plan import StudyPlan
from gamebias.words import count, listed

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
            withdrawn = f" It no longer has {listed(dropped)}." if dropped else ""
            yield (
                f"The plan changed after {count(stated.runs_begun, 'run')} had begun: its {parts}, "
                f"on {stated.time[:10]}.{withdrawn}"
            )
    if keys := study.plan.differences(stored[-1]):
        parts = listed([PARTS[key] for key in keys])
        yield f"This report's {parts} came from its command, and not from a plan made beforehand."
    if absent := [name for name in study.plan.primary if name not in study.measures]:
        yield f"No run has a value yet of the primary {listed(absent)}."
    if (rule := study.plan.sequential) and (extra := set(study.looks) - set(rule.looks)):
        yield (
            f"The plan reads the verdicts at {listed(rule.looks, 20)} seeds. This report reads "
            f"them at {extra.pop():,} too, and its tests are stricter to allow for that."
        )


def limit_reached(study: Analysis) -> int | None:
    """The most seeds that a sequential plan allows, if that many were run."""
    rule = study.plan.sequential
    return rule.max if rule and _seeds_run(study) >= rule.max else None


def stopping(study: Analysis) -> str | None:
    """The launch stopped on all the runs, whichever of them this report keeps."""
    if not (rule := study.plan.sequential):
        return None
    launched, seeds = study.unselected, count(_seeds_run(study), "seed")
    tests = launched.comparisons.query("family == 'primary' and test != 'none'")
    sizes = listed(rule.looks, 20).replace(" and ", " or ")
    sentences = [
        f"The rule was to add seeds in rounds, to {sizes}, and to stop early if every primary "
        "verdict was decided."
    ]
    if launched.is_decided:
        sentences.append(f"At {seeds}, every one was.")
    elif undecided := (tests["verdict"] == "inconclusive").sum():
        reach = "The limit was reached" if limit_reached(study) else "The limit is not yet reached"
        sentences.append(
            f"{reach}, and at {seeds}, {undecided:,} of {count(len(tests), 'primary test')} "
            "remained inconclusive."
        )
    sentences.append(
        "All p-values and intervals of differences allow for the rounds, by Pocock's (1977) "
        "boundary."
    )
    return " ".join(sentences)


def _seeds_run(study: Analysis) -> int:
    launched = study.unselected.conditions
    return max(map(size, [c for c in launched if c.kind != "reference"] or launched))
