"""A study in memory: its conditions, and its tables of numbers."""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gamebias.analysis import claims, comparisons, expressivity, failures, statistics
from gamebias.analysis.collect import MACHINERY, Problem
from gamebias.analysis.conditions import Condition, varying
from gamebias.analysis.correlations import correlations
from gamebias.analysis.effects import Grid, effects, find_grid
from gamebias.analysis.outcomes import Selection
from gamebias.analysis.over_time import over_time
from gamebias.analysis.protocol_checks import update_columns
from gamebias.analysis.selection import ConditionPair
from gamebias.analysis.specimens import Specimen, typical
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.errors import GamebiasError
from gamebias.store.plans import Stated
from gamebias.study_description import Description
from gamebias.study_plan import StudyPlan
from gamebias.words import count, listed

MAX_DRAWN = 12


@dataclass(frozen=True)
class Choices:
    """What the reader of the runs chose, as opposed to what the runs were."""

    paths: list[Path]
    where: dict[str, list[Any]]
    baseline: str | None
    margins: dict[str, float]
    level: float
    plan: StudyPlan = field(default_factory=StudyPlan)  # takes the place of the stored one's parts
    bounds: list[str] = field(default_factory=list)  # the rest of --where, as in "topsim>=0.4"


@dataclass(eq=False, repr=False)
class Analysis:
    choices: Choices
    requested: list[Condition]  # with results or not
    conditions: list[Condition]  # with results
    measures: dict[str, StudyMeasure]
    pairs: list[ConditionPair]
    skipped: list[Problem]
    plan: StudyPlan = field(default_factory=StudyPlan)  # that is in force
    plans: list[Stated] = field(default_factory=list)  # all that launches have stated
    description: Description = field(default_factory=Description)
    selection: Selection | None = None  # where runs were kept by their outcome
    before_selection: "Analysis | None" = None

    @property
    def unselected(self) -> "Analysis":
        """This study with the runs that were dropped for their outcome."""
        return self.before_selection or self

    def __repr__(self) -> str:
        return f"<Study of {len(self.runs)} runs: {listed([c.name for c in self.conditions])}>"

    @cached_property
    def headline(self) -> str:
        """The topsim that verdicts rest on: Spearman's only if every run asked for it."""
        own = [c for c in self.conditions if c.kind != "reference"] or self.conditions
        asked = {r.config.get("headline") for c in own for r in c.results}
        return "topsim_spearman" if asked == {"topsim_spearman"} else "topsim"

    @cached_property
    def targets(self) -> list[StudyMeasure]:
        """The transfers that some run has finished, and scored on held-out items."""
        scored = [c for c in self.conditions if c.has_test_split]
        done = {key for c in scored for r in c.finished for key in r.curves}
        return [m for m in self.measures.values() if m.is_transfer and m.key in done]

    @property
    def has_transfers(self) -> bool:
        """Whether any was asked for, finished or not."""
        return any(measure.is_transfer for measure in self.measures.values())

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
    def main_measures(self) -> list[StudyMeasure]:
        """The primary ones."""
        named = [self.measures[name] for name in self.plan.primary if name in self.measures]
        return named or [self.measures[self.headline], *self.targets]

    @property
    def margins(self) -> dict[str, float]:
        """Those that take the place of the defaults."""
        return {**self.plan.margins, **self.choices.margins}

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

    @property
    def has_topsim(self) -> bool:
        return any(c.sample(self.measures[self.headline]) for c in self.conditions)

    def score_name(self, measure: StudyMeasure) -> str:
        """Such as "accuracy among 2 candidates". Empty for a measure that is not a game's score."""
        if measure.column not in ("test_score", "test_channel_score"):
            return ""
        return self._score_names.get(measure.key, "")

    @cached_property
    def _score_names(self) -> dict[str | None, str]:
        names = {}
        for key in {measure.key for measure in self.measures.values()}:
            scores = [score for c in self.conditions for score in c.scores(key)]
            counts = sorted({score.candidates for score in scores if score.candidates})
            among = f" among {' or '.join(map(str, counts))} candidates" if counts else ""
            names[key] = " or ".join(sorted({score.name for score in scores})) + among
        return names

    def margin(self, measure: StudyMeasure, condition: Condition) -> float:
        return self.margins.get(measure.name) or comparisons.margin_of(measure, condition)

    @cached_property
    def runs(self) -> pd.DataFrame:
        """runs.csv: one row for each run that has finished training, or diverged in it."""
        settings = [key for key in self.varying if key not in ("game", "language")]
        has_given = any("language" in c.settings for c in self.conditions)
        has_stops = any(None in r.stopped for c in self.conditions for r in c.finished)
        has_copies = any(r.repeats for c in self.conditions for r in c.finished)
        has_protocols = any(c.settings.get("protocol", "pair") != "pair" for c in self.conditions)
        rows = []
        for condition in self.requested:
            for result in failures.ended(condition):
                own = result.settings
                row = {"condition": condition.name, "game": own.get("game")}
                if has_given:
                    row["language"] = own.get("language.label") or own.get("language")
                row["seed"] = result.record.seed
                row |= {name: measure.of(result) for name, measure in self.measures.items()}
                score = result.score(None)
                row |= {"score": score and score.name, "candidates": score and score.candidates}
                failure = failures.failure(result)
                row |= {"failed": failure is not None, "failure": failure}
                if has_stops and (training := result.record.training):
                    row["stopped_at"] = training.last_epoch if None in result.stopped else None
                if has_protocols:
                    row |= update_columns(result)
                if has_copies:
                    row["repeats"] = result.repeats
                row |= {key: own.get(key) for key in settings}
                rows.append(row | {"status": result.status, "run": str(result.run)})
        return pd.DataFrame(rows).astype({"candidates": "Int64"})

    @cached_property
    def failures(self) -> pd.DataFrame:
        """How many of each trained condition's runs failed, and why. Dropped runs count too."""
        return failures.failure_counts(self.unselected.requested, self.choices.level)

    @cached_property
    def looks(self) -> tuple[int, ...]:
        """The numbers of seeds at which a sequential study's verdicts are read.

        A report at a number that the plan does not have is one more look, and is paid for as such.
        """
        if not self.plan.sequential:
            return ()
        launched = self.unselected.conditions
        own = [c for c in launched if c.kind != "reference"] or launched
        return tuple(sorted({*self.plan.sequential.looks, max(map(failures.size, own))}))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Each condition's mean of each measure, with its sd and interval over the units.

        Where some units are `censored`, there is only a `median`, which may be infinite.
        """
        rows = []
        for condition in self.conditions:
            for name, measure in self.measures.items():
                if sample := failures.sample(condition, measure):
                    never = failures.censored(condition, measure) if measure.is_censored else set()
                    values = [math.inf if unit in never else v for unit, v in sample.items()]
                    e = statistics.one_sample([] if never else values)
                    e = replace(e, looks=self.looks)
                    spread = (e.spread, *e.interval(self.choices.level))
                    numbers = (e.difference, *spread, float(np.median(values)), len(never))
                    rows.append([condition.name, name, len(values), condition.unit, *numbers])
        columns = ["condition", "measure", "n", "unit", "mean", "sd", "ci_low", "ci_high"]
        return pd.DataFrame(rows, columns=[*columns, "median", "censored"])

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """comparisons.csv: one row for each pair and measure."""
        compare = partial(
            comparisons.compare,
            measures=list(self.measures.values()),
            headline=self.headline,
            margins=self.margins,
            level=self.choices.level,
            looks=self.looks,
        )
        tests = compare(self.pairs, plan=self.plan)
        return claims.with_papers_tests(tests, self.papers_pairs, compare)

    @cached_property
    def papers_pairs(self) -> list[ConditionPair]:
        """The pairs on which the claims of Guo et al. (2020) are checked."""
        return claims.papers_pairs(self.conditions, self.pairs)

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

    @cached_property
    def claim_results(self) -> pd.DataFrame:
        """The plan's claims, and the paper's where the study has its settings."""
        targets = {m.name: m.target for m in (self.measures[self.headline], *self.targets)}
        tests = self.comparisons
        papers = claims.of_the_paper(self.papers_pairs, tests, targets)
        rows = [*claims.stated(self.plan.claims, tests), *papers]
        return pd.DataFrame(rows, columns=claims.COLUMNS).astype({"seeds_to_decide": "Int64"})

    @property
    def is_decided(self) -> bool:
        """Whether every primary comparison that can be tested has a verdict."""
        tests = self.comparisons[self.comparisons["family"] == "primary"]
        verdicts = tests["verdict"][tests["test"] != "none"]
        return not verdicts.empty and "inconclusive" not in set(verdicts)

    @cached_property
    def grid(self) -> Grid:
        return find_grid(self.conditions)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """effects.csv: for a full grid, a row for each measure and effect."""
        measures = list(self.measures.values())
        return effects(self.grid, measures, self.main_measures, self.choices.level, self.looks)

    @cached_property
    def correlations(self) -> pd.DataFrame:
        """correlations.csv: measures of the language against scores, within conditions."""
        asked = {self.headline, "posdis", "bosdis", *self.plan.measures}
        xs = [m for m in self.measures.values() if m.is_of_language and m.name in asked]
        ys = [
            m
            for m in self.measures.values()
            if not (m.is_of_language or m.is_censored or m.at)
            and (m.column in ("test_score", "ease_of_teaching") or m.name in asked)
        ]
        return correlations(self.conditions, xs, ys, self.choices.level)

    @cached_property
    def over_time(self) -> pd.DataFrame:
        """over_time.csv: each pair's difference by epoch, with a simultaneous band."""
        claimed = [claim.measure for claim in self.plan.claims if claim.measure in self.measures]
        names = dict.fromkeys([*(m.name for m in self.main_measures), *claimed, "test_score"])
        curved = [self.measures[name] for name in names if self.measures[name].key is None]
        measures = list(self.measures.values())
        compared = {frozenset([pair.a, pair.b]) for pair in self.pairs}
        pairs = self.pairs + [p for p in self.papers_pairs if frozenset([p.a, p.b]) not in compared]
        return over_time(pairs, curved, measures, self.choices.level, self.looks)
