"""From folders and a reader's choices to an `Analysis`."""

import difflib
import math
from collections import Counter
from dataclasses import replace
from typing import TypeVar

from gamebias.analysis.collect import collect
from gamebias.analysis.conditions import find_conditions
from gamebias.analysis.outcomes import FAILED, OutcomeRule, keep_by_outcome, outcome_rules
from gamebias.analysis.results import Analysis, Choices
from gamebias.analysis.selection import choose_pairs, select, setting_keys, with_claims
from gamebias.analysis.study_measures import find_measures
from gamebias.analysis.where import Bound
from gamebias.errors import GamebiasError
from gamebias.options import suggest
from gamebias.store.descriptions import read_description
from gamebias.store.plans import Stated, read_plans
from gamebias.study_description import Description
from gamebias.study_plan import StudyPlan
from gamebias.words import listed

Kind = TypeVar("Kind", bound=Analysis)


def _first_of(sentences: list[str], limit: int = 8) -> str:
    rest = len(sentences) - limit
    more = [f"`gamebias status` names the other {rest:,}."] if rest > 0 else []
    return " ".join([*sentences[:limit], *more])


def analyse(choices: Choices, kind: type[Kind]) -> Kind:
    _check(choices)
    results, skipped = collect([path.expanduser() for path in choices.paths])
    if not results:
        raise GamebiasError(f"No run could be read. {_first_of([p.detail for p in skipped])}")
    plans = _stated(choices)
    plan = (plans[-1].plan if plans else StudyPlan()).updated(choices.plan)
    asked = [*plan.conditions, choices.baseline, *choices.where.get("condition", ())]
    found = find_conditions(results, list(map(str, asked)))
    keys, bounds = setting_keys(found), [Bound.of(word) for word in choices.bounds]
    settings = {key: values for key, values in choices.where.items() if key in keys}
    requested = select(found, settings, [bound for bound in bounds if bound.key in keys])
    results = [result for condition in requested for result in condition.results]
    if not (conditions := [condition for condition in requested if condition.finished]):
        damage = [s for r in results for s in r.damage] + [p.detail for p in skipped]
        statuses = listed([f"{n} {s}" for s, n in Counter(r.status for r in results).items()])
        raise GamebiasError(
            f"No run in {listed(choices.paths)} has finished training ({statuses}), "
            f"so there is nothing to report yet. {_first_of(damage)}".strip()
        )
    measures = find_measures(results)
    for key in (*choices.where, *(bound.key for bound in bounds)):
        _check_key(key, keys, [*measures, FAILED])
    for name in choices.margins:
        if name not in (tested := [m.name for m in measures.values() if m.is_tested]):
            raise GamebiasError(f"--margin {name}: the measures are {listed(tested, 30)}.")
    for name in set(choices.plan.measures) - set(measures):
        raise GamebiasError(f"There is no measure '{name}'. {suggest(name, measures)}")
    names = [condition.name for condition in requested]
    for name in set(choices.plan.conditions) - set(names):
        raise GamebiasError(f"There is no condition '{name}'. {suggest(name, names)}")
    pairs = with_claims(choose_pairs(conditions, choices.baseline), conditions, plan.claims)
    description = _described(choices)
    study = kind(choices, requested, conditions, measures, pairs, skipped, plan, plans, description)
    outcomes = {key: values for key, values in choices.where.items() if key not in keys}
    rules = outcome_rules(outcomes, [bound for bound in bounds if bound.key not in keys])
    return _kept_by_outcome(study, rules) if rules else study


def _check_key(key: str, settings: list[str], outcomes: list[str]) -> None:
    if key in (*settings, *outcomes):
        return
    if close := difflib.get_close_matches(key, [*settings, *outcomes], n=1):
        advice = f"Did you mean {close[0]}?"
    else:
        advice = (
            f"The settings are {listed(settings, 40)}. The outcomes are {listed(outcomes, 40)}."
        )
    raise GamebiasError(f"--where {key}: no run has that setting or outcome. {advice}")


def _kept_by_outcome(study: Kind, rules: list[OutcomeRule]) -> Kind:
    requested, selection = keep_by_outcome(study.requested, rules, study.measures)
    conditions, baseline = [c for c in requested if c.finished], study.choices.baseline
    if baseline in selection.emptied:
        raise GamebiasError(
            f"--where {listed(selection.rules)} drops every run of the baseline '{baseline}'. "
            "Choose another baseline, or a looser rule."
        )
    pairs = with_claims(choose_pairs(conditions, baseline), conditions, study.plan.claims)
    return replace(
        study,
        requested=requested,
        conditions=conditions,
        pairs=pairs,
        selection=selection,
        before_selection=study,
    )


def _described(choices: Choices) -> Description:
    """Of merged studies, the first that says a thing is believed."""
    description = Description()
    for path in choices.paths:
        description = read_description(path.expanduser()).updated(description)
    return description


def _stated(choices: Choices) -> list[Stated]:
    """Of merged studies, the first that has a plan gives it, and the others must not differ."""
    found = [plans for path in choices.paths if (plans := read_plans(path.expanduser()))]
    for other in found[1:]:
        ours, theirs = (plans[-1].plan.updated(choices.plan) for plans in (found[0], other))
        if keys := ours.differences(theirs):
            raise GamebiasError(
                f"The plans of these studies differ in {listed(keys)}. Report them apart, or "
                "choose with --primary, --claim and --sequential."
            )
    return found[0] if found else []


def _check(choices: Choices) -> None:
    if not choices.paths:
        raise GamebiasError("Give a study's folder, such as outputs/default.")
    if not 0.5 < choices.level < 1:
        raise GamebiasError(
            f"--level {choices.level:g}: give the intervals' level, above 0.5 and below 1. "
            "For tests at 1%, that is 0.99."
        )
    for name, margin in choices.margins.items():
        if not 0 < margin < math.inf:
            raise GamebiasError(f"--margin {name}={margin:g}: a margin must be a positive number.")
