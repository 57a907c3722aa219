"""What a study's answer is about: its measures, and how its conditions are arranged."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from gamebias.analysis import failures
from gamebias.analysis.conditions import Condition, shared_start, shown, varying
from gamebias.analysis.effects import Factor
from gamebias.analysis.labels import setting_label
from gamebias.analysis.results import Analysis
from gamebias.analysis.study_measures import StudyMeasure

FEWEST_LEVELS = 3  # of a sweep that is the subject
MAX_LINES = 4


@dataclass(frozen=True)
class Line:
    """Conditions that differ only in the setting along which they lie."""

    settings: dict[str, str]  # those in which it differs from the other lines
    conditions: dict[int, Condition]  # by the number of their level, in rising order

    @property
    def labelled(self) -> dict[str, str]:
        """The settings by their labels, or by their keys where two labels are the same."""
        found = {setting_label(key): value for key, value in self.settings.items()}
        return found if len(found) == len(self.settings) else self.settings

    def name(self, lines: Sequence["Line"]) -> str:
        """How its conditions' names begin, and no others'. It is empty if one setting says more."""
        own = list(self.conditions.values())
        if len(own) == 1:
            return own[0].name
        rest = [c for line in lines if line is not self for c in line.conditions.values()]
        return shared_start(own, rest) if len(self.settings) > 1 else ""


@dataclass(frozen=True)
class Subject:
    kind: Literal["conditions", "interaction", "sweep"]
    measures: list[StudyMeasure]
    conditions: list[Condition]
    along: Factor | None = None  # None where the kind is "conditions"
    lines: list[Line] = field(default_factory=list)


@lru_cache(maxsize=1)
def subject(study: Analysis) -> Subject:
    """A sweep if one holds every condition, else an interaction that has a verdict, else the
    conditions side by side."""
    measures = _measures(study)
    own = [c for c in study.conditions if c.kind != "reference"]
    for along, lines in sorted(sweeps(study), key=lambda sweep: -len(sweep[0].levels)):
        sizes = [len(line.conditions) for line in lines]
        is_whole = sum(sizes) == len(own) and len(lines) <= MAX_LINES
        if is_whole and max(sizes) >= FEWEST_LEVELS:
            return Subject("sweep", measures, own, along, lines)
    if _is_one_interaction(study, own):
        across, along = study.grid.factors
        lines = [
            Line(
                {key: _shown(study.grid.cells[i, 0], key) for key in across.keys},
                {j: study.grid.cells[i, j] for j in range(len(along.levels))},
            )
            for i in range(len(across.levels))
        ]
        return Subject("interaction", measures, own, along, lines)
    return Subject("conditions", measures, study.drawn)


def sweeps(study: Analysis) -> list[tuple[Factor, list[Line]]]:
    """Each numeric setting that alone tells some two conditions apart.

    Other numbers that change in step with it, such as the epochs that keep the updates equal, are
    further keys of its factor.
    """
    found = []
    for key in study.varying:
        having = [c for c in study.conditions if _is_number(c, key)]
        numbers = sorted({c.settings[key] for c in having})
        others = [other for other in varying(having) if other != key]
        in_step = [other for other in others if _is_in_step(key, other, having)]
        rest = [other for other in others if other not in in_step]
        lines: dict[tuple, dict[int, Condition]] = defaultdict(dict)
        for condition in having:
            level = numbers.index(condition.settings[key])
            lines[tuple(_shown(condition, k) for k in rest)].setdefault(level, condition)
        if any(len(line) > 1 for line in lines.values()):
            along = Factor([key, *in_step], [shown(key, number) for number in numbers], numbers)
            named = _lines([dict(sorted(line.items())) for line in lines.values()], rest)
            found.append((along, sorted(named, key=lambda line: -len(line.conditions))))
    return found


def _lines(lines: Sequence[dict[int, Condition]], keys: Sequence[str]) -> list[Line]:
    """A single condition goes by its name, so only the longer lines must be told apart."""
    longer = [next(iter(line.values())) for line in lines if len(line) > 1]
    if len(longer) > 1:
        keys = [key for key in keys if len({_shown(first, key) for first in longer}) > 1]
    else:
        keys = [key for key in keys if key in longer[0].settings]
    return [Line({k: _shown(next(iter(line.values())), k) for k in keys}, line) for line in lines]


def is_constant(study: Analysis, measure: StudyMeasure) -> bool:
    """Whether several runs have a value, and all have the same."""
    values = [v for c in study.conditions for v in failures.sample(c, measure).values()]
    if measure.is_censored and any(failures.censored(c, measure) for c in study.conditions):
        return False
    return len(values) > 1 and len(set(values)) == 1


def _measures(study: Analysis) -> list[StudyMeasure]:
    """The primary ones that have values. Constants are left out, unless there is nothing else."""
    claimed = [] if study.plan.primary else [claim.measure for claim in study.plan.claims]
    names = dict.fromkeys([*claimed, *(measure.name for measure in study.main_measures)])
    asked = [study.measures[name] for name in names if name in study.measures]
    valued = [m for m in asked if any(failures.sample(c, m) for c in study.conditions)]
    return [m for m in valued if not is_constant(study, m)] or valued or asked


def _is_one_interaction(study: Analysis, conditions: Sequence[Condition]) -> bool:
    factors = study.grid.factors
    if len(factors) != 2 or len(study.grid.cells) != len(conditions):
        return False
    if max(len(factor.levels) for factor in factors) > MAX_LINES:
        return False
    effects = study.effects
    tested = effects[(effects["family"] == "primary") & (effects["kind"] == "interaction")]
    return bool((tested["verdict"] != "inconclusive").any())


def _is_number(condition: Condition, key: str) -> bool:
    return type(condition.settings.get(key)) in (int, float)


def _is_in_step(key: str, other: str, conditions: Sequence[Condition]) -> bool:
    if not all(_is_number(condition, other) for condition in conditions):
        return False
    pairs = {(c.settings[key], c.settings[other]) for c in conditions}
    return len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})


def _shown(condition: Condition, key: str) -> str:
    return shown(key, condition.settings[key]) if key in condition.settings else "none"
