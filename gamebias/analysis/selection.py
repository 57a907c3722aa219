"""Which runs a report keeps, and which pairs of conditions it compares."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from gamebias.analysis.conditions import Condition, differences, shown
from gamebias.analysis.run_result import Result
from gamebias.analysis.where import Bound
from gamebias.errors import GamebiasError
from gamebias.study_plan import Claim
from gamebias.words import listed


@dataclass(frozen=True)
class ConditionPair:
    a: Condition
    b: Condition
    differs_in: tuple[str, ...]
    claimed: frozenset[str] = frozenset()  # the measures that a claim names for this pair

    @property
    def has_reference(self) -> bool:
        return "reference" in (self.a.kind, self.b.kind)

    @property
    def differs_in_split(self) -> bool:
        """In its kind or its options. A split that came with a language has neither."""
        is_given = any(r.settings["split"] == "given" for r in (*self.a.results, *self.b.results))
        return not is_given and any(key.startswith("split") for key in self.differs_in)

    @property
    def distance(self) -> int:
        """How many settings apart they are."""
        if "imported" in (self.a.kind, self.b.kind) and self.a.data == self.b.data:
            return 1 + self.differs_in_split
        return max(1, len(self.differs_in))


def setting_keys(conditions: Sequence[Condition]) -> list[str]:
    """What `select` can choose by."""
    keys = (key for c in conditions for result in c.results for key in _settings(c, result))
    return list(dict.fromkeys(keys))


def select(
    conditions: Sequence[Condition], where: Mapping[str, Sequence[Any]], bounds: Sequence[Bound]
) -> list[Condition]:
    """The runs that have one of the values of every key, and keep to every bound.

    References stay with their data.
    """
    rows = [(c, r, _settings(c, r)) for c in conditions for r in c.results]
    tests = [(key, [_value_test(key, value) for value in wanted]) for key, wanted in where.items()]
    tests += [(bound.key, [(str(bound), bound.holds)]) for bound in bounds]
    kept = rows
    for key, alternatives in tests:
        values = [settings[key] for *_, settings in rows if key in settings]
        for text, passes in alternatives:
            if not any(map(passes, values)):
                there = listed(list(dict.fromkeys(shown(key, have) for have in values)), 12)
                raise GamebiasError(f"--where {text} matches no run. There are {there}.")
        kept = [
            (c, r, s)
            for c, r, s in kept
            if (
                any(test(s[key]) for _, test in alternatives) if key in s else c.kind == "reference"
            )
        ]
    data = {c.data for c, _, settings in kept if all(key in settings for key, _ in tests)}
    if not data:
        raise GamebiasError("No run matches every --where at once. Leave one out.")
    chosen = [replace(c, results=[r for d, r, _ in kept if d is c]) for c in conditions]
    return [c for c in chosen if c.results and c.data in data]


def _settings(condition: Condition, result: Result) -> dict[str, Any]:
    return result.settings | {"seed": result.record.seed, "condition": condition.name}


def _value_test(key: str, wanted: Any) -> tuple[str, Callable[[Any], bool]]:
    return f"{key}={wanted}", lambda have: _matches(key, have, wanted)


def pair_of(a: Condition, b: Condition) -> ConditionPair:
    return ConditionPair(a, b, tuple(differences(a, b)))


def with_claims(
    pairs: Sequence[ConditionPair], conditions: Sequence[Condition], claims: Sequence[Claim]
) -> list[ConditionPair]:
    """The pairs that claims name come first, each the way round that its first claim has it."""
    named, claimed = (
        {condition.name: condition for condition in conditions},
        dict[frozenset, ConditionPair](),
    )
    for claim in claims:
        if claim.a in named and claim.b in named:
            a, b = named[claim.a], named[claim.b]
            pair = claimed.get(frozenset([a, b])) or pair_of(a, b)
            claimed[frozenset([a, b])] = replace(pair, claimed=pair.claimed | {claim.measure})
    return [
        *claimed.values(),
        *(pair for pair in pairs if frozenset([pair.a, pair.b]) not in claimed),
    ]


def choose_pairs(conditions: Sequence[Condition], baseline: str | None) -> list[ConditionPair]:
    """Each condition with the baseline, or else its nearest; and with each reference."""
    pairs = [
        pair_of(a, b)
        for first, second in combinations(conditions, 2)
        for a, b in [(second, first) if first.name == baseline else (first, second)]
    ]
    scale = [
        p for p in pairs if p.has_reference and p.a.data == p.b.data and not p.differs_in_split
    ]
    others = [pair for pair in pairs if not pair.has_reference]
    if baseline is None:
        return _nearest(others) + scale
    if baseline not in (names := [c.name for c in conditions]):
        choices = listed([f"'{name}'" for name in names], 12)
        raise GamebiasError(f"--baseline {baseline}: the conditions with results are {choices}.")
    return [pair for pair in others if pair.b.name == baseline] + scale


def _nearest(pairs: Sequence[ConditionPair]) -> list[ConditionPair]:
    """Those one setting apart, then the closest that join what would otherwise go uncompared."""
    group = {c: {c} for pair in pairs for c in (pair.a, pair.b)}
    chosen = []
    for distance in sorted({pair.distance for pair in pairs}):
        joining = [p for p in pairs if p.b not in group[p.a] and p.distance == distance]
        for pair in joining:
            if pair.b not in group[pair.a]:
                joined = group[pair.a] | group[pair.b]
                group |= dict.fromkeys(joined, joined)
        chosen += joining
    return chosen


def _matches(key: str, have: Any, wanted: Any) -> bool:
    if have == wanted or str(wanted) in (str(have), shown(key, have)):
        return True
    with suppress(ValueError, TypeError):
        return not isinstance(have, str) and float(wanted) == have
    return False
