"""What the protocols of two conditions did, where that bars or qualifies a verdict on them."""

import math
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from gamebias.analysis.conditions import Condition
from gamebias.analysis.protocol_records import summary_of
from gamebias.analysis.run_result import Result
from gamebias.analysis.selection import ConditionPair
from gamebias.analysis.statistics import mean
from gamebias.store.record import ProtocolSummary
from gamebias.words import count

ROLES = ("sender", "listener")
UPDATE_COLUMNS = tuple(f"{role}_updates" for role in ROLES)
SAME_UPDATES = 0.01  # a relative difference up to this is not marked


@dataclass
class Tally:
    """Counts of a condition's finished runs."""

    never_acted: int = 0
    inside_generation: int = 0  # ended there, or by a rule that looked there
    empty_lesson: int = 0
    updates: dict[str, float] = field(default_factory=dict)  # for each player in an epoch, by role
    endings: dict[tuple, tuple] = field(default_factory=dict)  # how each seed's training ended


_tallies: WeakKeyDictionary[Condition, Tally] = WeakKeyDictionary()


def tally_of(condition: Condition) -> Tally:
    if condition not in _tallies:
        _tallies[condition] = _tally(condition)
    return _tallies[condition]


def protocol_obstacle(pair: ConditionPair) -> str | None:
    """Why no measure of the pair gets a verdict, if that is so."""
    differs_in_protocol = any(key.partition(".")[0] == "protocol" for key in pair.differs_in)
    for condition in (pair.a, pair.b):
        tally, runs = tally_of(condition), count(len(condition.finished), "run")
        if tally.never_acted and differs_in_protocol:
            return (
                f"{tally.never_acted} of {runs} of {condition.name} ended before its protocol "
                "first acted"
            )
        if tally.inside_generation:
            return (
                f"{tally.inside_generation} of {runs} of {condition.name} were judged inside a "
                "generation, when some players were new"
            )
    if differs_in_protocol and _trained_alike(pair):
        return "their protocols made no difference: each seed trained exactly alike in both"
    return None


def unequal_updates(pair: ConditionPair) -> str | None:
    """A clause for the roles whose players were updated more often on one side."""
    a, b = tally_of(pair.a).updates, tally_of(pair.b).updates
    clauses = [
        f"a {role} had {_updates(a[role])} an epoch in {pair.a.name} and {_rate(b[role])} in "
        f"{pair.b.name}"
        for role in ROLES
        if role in a and role in b and not math.isclose(a[role], b[role], rel_tol=SAME_UPDATES)
    ]
    return ", and ".join(clauses) or None


def update_columns(result: Result) -> dict[str, float | None]:
    """For runs.csv."""
    summary = summary_of(result.record, result.config)
    return {name: getattr(summary, name) if summary else None for name in UPDATE_COLUMNS}


def _updates(rate: float) -> str:
    return "1 update" if _rate(rate) == "1" else f"{_rate(rate)} updates"


def _rate(updates: float) -> str:
    return f"{updates:,.0f}" if updates >= 1000 else f"{updates:.4g}"


def _tally(condition: Condition) -> Tally:
    tally = Tally()
    rates: dict[str, list[float]] = {}
    for result in condition.finished:
        if (training := result.record.training) is None or not training.epochs:
            continue
        if None in result.curves and (language := training.digests.get("language.csv")):
            last = result.curves[None].iloc[-1]
            tally.endings[condition.unit_of(result)] = language, last["epoch"], last["train_loss"]
        if (summary := summary_of(result.record, result.config)) is None:
            continue
        if summary.acts_after is not None and training.last_epoch <= summary.acts_after:
            tally.never_acted += 1
        elif summary.acts_after is not None and _ended_inside(result, summary):
            tally.inside_generation += 1
        tally.empty_lesson += bool(summary.skipped_steps)
        for role, column in zip(ROLES, UPDATE_COLUMNS, strict=True):
            if (updates := getattr(summary, column)) is not None:
                rates.setdefault(role, []).append(updates / training.last_epoch)
    tally.updates = {role: mean(each) for role, each in rates.items()}
    return tally


def _ended_inside(result: Result, summary: ProtocolSummary) -> bool:
    """Format 2 let a run end inside a generation, and its patience counted evaluations there."""
    training = result.record.training
    assert training is not None
    if summary.next_end is not None:
        return True
    is_by_patience = training.stopped is not None and training.stopped.rule == "patience"
    if training.protocol is None and is_by_patience and None in result.curves:
        return not result.generation_ends.all()
    return False


def _trained_alike(pair: ConditionPair) -> bool:
    """The same language and the same loss to nine digits, at the same epoch, is one training."""
    a, b = tally_of(pair.a).endings, tally_of(pair.b).endings
    shared = a.keys() & b.keys()
    return bool(shared) and all(a[seed] == b[seed] for seed in shared)
