"""What a study says before it runs: the measures that count, its claims, and when it stops."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from gamebias.errors import GamebiasError
from gamebias.options import Count, Positive, check_options, check_value

MAX_LOOKS = 20
VERDICTS = {"higher than": "higher", "lower than": "lower", "equivalent to": "equivalent"}
_SENTENCE = re.compile(rf"\s*(.+?) is ({'|'.join(VERDICTS)}) (.+) on (\S+?)\.?\s*")

Name = Annotated[str, Field(coerce_numbers_to_str=True, min_length=1)]


@dataclass(frozen=True, kw_only=True)
class Claim:
    """The verdict that is expected on condition `a` against `b`."""

    a: Name
    b: Name
    measure: Name
    verdict: Literal["higher", "lower", "equivalent"]
    text: str = ""  # for the report to show in place of the bare sentence

    @classmethod
    def of(cls, given: Any) -> "Claim":
        if isinstance(given, Mapping):
            given = cls(**check_options(cls, given, "claims."))
        elif isinstance(given, str) and (found := _SENTENCE.fullmatch(given)):
            given = cls(a=found[1], b=found[3], measure=found[4], verdict=VERDICTS[found[2]])  # type: ignore[arg-type]
        if not isinstance(given, cls) or given.a == given.b:
            raise GamebiasError(
                f"The claim '{given}' must name two conditions and a measure, as in 'gru is higher "
                "than lstm on topsim'. It can also be 'lower than' or 'equivalent to'. The "
                "measure is one word, as in the heading of runs.csv."
            )
        return given

    def __str__(self) -> str:
        words = next(words for words, verdict in VERDICTS.items() if verdict == self.verdict)
        return f"{self.a} is {words} {self.b} on {self.measure}"


@dataclass(frozen=True, kw_only=True)
class Sequential:
    """The verdicts are read after `first` seeds, and after every `step` more, up to `max`."""

    first: Annotated[int, Field(strict=True, ge=4)] = 10
    step: Count = 5
    max: Annotated[int, Field(strict=True, le=1000)] = 30

    def __post_init__(self) -> None:
        if self.max < self.first or len(self.looks) > MAX_LOOKS:
            raise GamebiasError(
                f"sequential.max={self.max} must be at least sequential.first={self.first}, and be "
                f"reached in at most {MAX_LOOKS} rounds of sequential.step={self.step} seeds."
            )

    @property
    def looks(self) -> tuple[int, ...]:
        return (*range(self.first, self.max, self.step), self.max)


@dataclass(frozen=True)
class StudyPlan:
    primary: tuple[str, ...] = ()  # columns of runs.csv; without any, topsim and the transfers
    claims: tuple[Claim, ...] = ()
    margins: Mapping[str, float] = field(default_factory=dict)
    sequential: Sequential | None = None

    @classmethod
    def of(cls, data: Mapping[str, Any]) -> "StudyPlan":
        """From a config, of which it reads its own keys, or from `to_dict`."""
        primary, claims = (_listed(data.get(key)) for key in ("primary", "claims"))
        rule = data.get("sequential")
        if rule is not None and not isinstance(rule, Mapping):
            raise GamebiasError(f"sequential={rule}: add seeds=sequential, then sequential.max=N.")
        names = check_value(TypeAdapter(tuple[Name, ...]), primary, "primary")
        return cls(
            tuple(dict.fromkeys(names)),
            tuple(dict.fromkeys(map(Claim.of, claims))),
            check_value(TypeAdapter(dict[str, Positive]), data.get("margins") or {}, "margins"),
            None if rule is None else Sequential(**check_options(Sequential, rule, "sequential.")),
        )

    def to_dict(self) -> dict[str, Any]:
        data = asdict(self)
        return data | {key: list(data[key]) for key in ("primary", "claims")}

    def updated(self, other: "StudyPlan") -> "StudyPlan":
        """What the other leaves unsaid stays, so no launch withdraws a claim by silence."""
        return replace(self, **{key: value for key, value in vars(other).items() if value})

    def differences(self, other: "StudyPlan") -> list[str]:
        return [key for key in KEYS if getattr(self, key) != getattr(other, key)]

    @property
    def measures(self) -> list[str]:
        return [*self.primary, *(claim.measure for claim in self.claims), *self.margins]

    @property
    def pairs(self) -> set[frozenset[str]]:
        """The two conditions of each claim, in no order."""
        return {frozenset([claim.a, claim.b]) for claim in self.claims}

    @property
    def conditions(self) -> list[str]:
        return [side for claim in self.claims for side in (claim.a, claim.b)]


KEYS = tuple(each.name for each in fields(StudyPlan))


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]
