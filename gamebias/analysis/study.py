"""A study in memory: its conditions, tidy tables, comparisons and figures."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gamebias.analysis import cautions, comparisons, expressivity, statistics
from gamebias.analysis.answers import Answer, find_answers
from gamebias.analysis.claims import check_claims
from gamebias.analysis.collect import MACHINERY, Problem, collect
from gamebias.analysis.conditions import Condition, find_conditions, varying
from gamebias.analysis.flags import Flag, find_flags
from gamebias.analysis.measures import Measure, find_measures
from gamebias.analysis.selection import Pair, choose_pairs, select
from gamebias.analysis.specimens import Specimen, typical
from gamebias.analysis.wording import count, listed
from gamebias.errors import GamebiasError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_DRAWN = 12


@dataclass(frozen=True)
class Choices:
    """What the reader of the runs chose, as opposed to what the runs were."""

    paths: list[Path]
    where: dict[str, list[Any]]
    baseline: str | None
    margins: dict[str, float]
    level: float


@dataclass(eq=False, repr=False)
class Study:
    """Make one with `load_study`."""

    choices: Choices
    requested: list[Condition]  # with results or not
    conditions: list[Condition]  # with results
    measures: dict[str, Measure]
    pairs: list[Pair]
    skipped: list[Problem]

    def __repr__(self) -> str:
        return f"<Study of {len(self.runs)} runs: {listed([c.name for c in self.conditions])}>"

    @cached_property
    def headline(self) -> str:
        """The topsim that verdicts rest on: Spearman's only if every run asked for it."""
        own = [c for c in self.conditions if c.kind != "reference"] or self.conditions
        asked = {r.config.get("headline") for c in own for r in c.results}
        return "topsim_spearman" if asked == {"topsim_spearman"} else "topsim"

    @cached_property
    def targets(self) -> list[Measure]:
        """The transfers that some run has finished, and scored on held-out items."""
        scored = [c for c in self.conditions if c.has_test_split]
        done = {key for c in scored for r in c.finished for key in r.curves}
        return [m for m in self.measures.values() if m.is_transfer and m.key in done]

    @property
    def has_transfers(self) -> bool:
        """Whether any was asked for, finished or not."""
        return any(measure.is_transfer for measure in self.measures.values())

    @cached_property
    def flags(self) -> dict[Condition, list[Flag]]:
        return {condition: find_flags(self, condition) for condition in self.conditions}

    @cached_property
    def varying(self) -> list[str]:
        return varying(self.conditions)

    @cached_property
    def versions(self) -> dict[str, list[str]]:
        """Every version of a package or of outside code that made a run, and the machinery."""
        found = defaultdict(set)
        for record in (r.record for condition in self.conditions for r in condition.finished):
            for stage in (vars(record), *record.earlier):
                others = {key: stage.get(key) for key in MACHINERY}
                for key, value in (stage.get("versions", {}) | others).items():
                    if value is not None:
                        found[key].add(str(value))
        return {key: sorted(values) for key, values in found.items()}

    @property
    def main_measures(self) -> list[Measure]:
        return [self.measures[self.headline], *self.targets]

    @cached_property
    def drawn(self) -> list[Condition]:
        """The conditions that figures have colours for: the first twelve, and the references."""
        own = [c for c in self.conditions if c.kind != "reference"][:MAX_DRAWN]
        data = {c.data for c in own or self.conditions}
        return own + [c for c in self.conditions if c.kind == "reference" and c.data in data][:3]

    @cached_property
    def specimens(self) -> list[Specimen]:
        """A typical language of each drawn condition. A damaged one is among `problems`."""
        found = []
        for condition in [c for c in self.drawn if c.kind != "reference"] or self.drawn:
            result = typical(condition, self.measures[self.headline])
            try:
                found.append(Specimen(condition, result, result.run.language()))
            except GamebiasError as error:
                if str(error) not in result.damage:
                    self.skipped.append(Problem(str(result.run), "damaged language", str(error)))
        return found

    def score_name(self, measure: Measure) -> str:
        """Such as "accuracy among 2 candidates". Empty for a measure that is not a game's score."""
        if measure.column != "test_score":
            return ""
        scores = [score for c in self.conditions for score in c.scores(measure.key)]
        counts = sorted({score.candidates for score in scores if score.candidates})
        among = f" among {' or '.join(map(str, counts))} candidates" if counts else ""
        return " or ".join(sorted({score.name for score in scores})) + among

    def margin(self, measure: Measure, condition: Condition) -> float:
        return self.choices.margins.get(measure.name) or comparisons.margin_of(measure, condition)

    @cached_property
    def runs(self) -> pd.DataFrame:
        """runs.csv: one row for each run that has finished training."""
        settings = [key for key in self.varying if key not in ("game", "language")]
        has_given = any("language" in c.settings for c in self.conditions)
        has_stops = any(None in r.stopped for c in self.conditions for r in c.finished)
        has_copies = any(c.repeats for c in self.conditions)
        rows = []
        for condition in self.conditions:
            for result in condition.finished:
                own = result.settings
                row = {"condition": condition.name, "game": own.get("game")}
                if has_given:
                    row["language"] = own.get("language.label") or own.get("language")
                row["seed"] = result.record.seed
                row |= {name: measure.of(result) for name, measure in self.measures.items()}
                score = result.score(None)
                row |= {"score": score and score.name, "candidates": score and score.candidates}
                if has_stops and (training := result.record.training):
                    row["stopped_at"] = training.last_epoch if None in result.stopped else None
                if has_copies:
                    row["repeats"] = result.repeats
                row |= {key: own.get(key) for key in settings}
                rows.append(row | {"status": result.status, "run": str(result.run)})
        return pd.DataFrame(rows).astype({"candidates": "Int64"})

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Each condition's mean of each measure, with its sd and interval over the units.

        Where some units are `censored`, there is only a `median`, which may be infinite.
        """
        rows = []
        for condition in self.conditions:
            for name, measure in self.measures.items():
                if sample := condition.sample(measure):
                    never = condition.censored(measure) if measure.is_censored else set()
                    values = [math.inf if unit in never else v for unit, v in sample.items()]
                    e = statistics.one_sample([] if never else values)
                    spread = (e.spread, *e.interval(self.choices.level))
                    numbers = (e.difference, *spread, float(np.median(values)), len(never))
                    rows.append([condition.name, name, len(values), condition.unit, *numbers])
        columns = ["condition", "measure", "n", "unit", "mean", "sd", "ci_low", "ci_high"]
        return pd.DataFrame(rows, columns=[*columns, "median", "censored"])

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """comparisons.csv: one row for each pair and measure."""
        measures, choices = list(self.measures.values()), self.choices
        return comparisons.compare(
            self.pairs, measures, self.headline, choices.margins, choices.level
        )

    @cached_property
    def expressivity(self) -> pd.DataFrame:
        """Definition 4.1 for each pair: a is more, less, equivalent, incomparable or undecided."""
        measures = list(self.measures.values())
        return expressivity.order(self.pairs, measures, self.comparisons, self.choices.level)

    def curves(self, transfer: str | None = None) -> pd.DataFrame:
        """Every evaluation of training, or of a transfer such as "transfer_referential"."""
        transfers = [m for m in self.measures.values() if m.key and m.column == "test_score"]
        keys = {None: None} | {target.name: target.key for target in transfers}
        if transfer not in keys:
            names = listed([target.name for target in transfers]) or "none"
            raise GamebiasError(f"There is no transfer '{transfer}'. This study has {names}.")
        curves = {
            (c.name, r.record.seed, str(r.run)): r.curves[keys[transfer]]
            for c in self.conditions
            for r in c.finished
            if keys[transfer] in r.curves
        }
        labels = ["condition", "seed", "run"]
        if not curves:
            raise GamebiasError("No run's metrics.csv could be read. See study.problems.")
        return pd.concat(curves, names=labels).reset_index(labels).reset_index(drop=True)

    def language(self, run: str) -> pd.DataFrame:
        """The meanings and messages of one run, named as in the `run` column of `runs`."""
        found = [r.run for c in self.conditions for r in c.finished if str(r.run) == run]
        if len(found) != 1:
            raise GamebiasError(
                f"{count(len(found), 'run')} are called '{run}'. Take a name from study.runs, "
                "and load merged studies apart if it is there twice."
            )
        return found[0].language().to_frame()

    @property
    def claims(self) -> pd.DataFrame:
        """The paper's claims, each with its result, where the study has the paper's settings."""
        return check_claims(self)

    @property
    def problems(self) -> pd.DataFrame:
        """The runs that are unfinished, failed, damaged, duplicated or collapsed."""
        return pd.DataFrame(cautions.problems(self), columns=list(Problem._fields))

    @cached_property
    def cautions(self) -> list[str]:
        """What a reader should know before relying on the verdicts."""
        return cautions.cautions(self)

    @cached_property
    def answers(self) -> list[Answer]:
        """Each pair's verdicts in sentences."""
        return find_answers(self)

    @property
    def figure_names(self) -> list[str]:
        from gamebias.analysis.figures import charts  # matplotlib loads only when it is needed

        return [chart.name for chart in charts(self)]

    def figure(self, name: str) -> "Figure":
        """One of the report's figures, to show, restyle or save."""
        from gamebias.analysis.figures import charts

        for chart in charts(self):
            if chart.name == name:
                return chart.figure()
        names = listed(self.figure_names, 30)
        raise GamebiasError(f"There is no figure '{name}'. This study has {names}.")

    def write_report(self, out: str | Path) -> Path:
        """Write the report's files into the folder `out`, and return the path of its page."""
        from gamebias.analysis.report import write_report

        return write_report(self, Path(out).expanduser())


def load_study(
    *paths: str | Path,
    where: Mapping[str, Any] | None = None,
    baseline: str | None = None,
    margins: Mapping[str, float] | None = None,
    level: float = 0.95,
) -> Study:
    """Read one or more study folders. A run that is in several counts once.

    `where` keeps the runs with a value, or one of a list of values, of each setting.
    `baseline` names the condition to compare the others with. `margins` replaces margins of
    equivalence, by measure. `level` is that of the intervals, and tests are at 1 − level.
    """
    choices = Choices(
        [Path(path) for path in paths],
        {k: list(v) if _is_many(v) else [v] for k, v in (where or {}).items()},
        baseline,
        dict(margins or {}),
        level,
    )
    _check(choices)
    results, skipped = collect([path.expanduser() for path in choices.paths])
    if not results:
        raise GamebiasError(f"No run could be read. {' '.join(p.detail for p in skipped)}")
    requested = select(find_conditions(results), choices.where)
    results = [result for condition in requested for result in condition.results]
    if not (conditions := [condition for condition in requested if condition.finished]):
        damage = [s for r in results for s in r.damage] + [p.detail for p in skipped]
        statuses = listed([f"{n} {s}" for s, n in Counter(r.status for r in results).items()])
        raise GamebiasError(
            f"No run in {listed(paths)} has finished training ({statuses}), "
            f"so there is nothing to report yet. {' '.join(damage)}".strip()
        )
    measures = find_measures(results)
    for name in choices.margins:
        if name not in (tested := [m.name for m in measures.values() if m.is_tested]):
            raise GamebiasError(f"--margin {name}: the measures are {listed(tested, 30)}.")
    pairs = choose_pairs(conditions, baseline)
    return Study(choices, requested, conditions, measures, pairs, skipped)


def _is_many(value: Any) -> bool:
    return isinstance(value, Sequence | set) and not isinstance(value, str)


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
