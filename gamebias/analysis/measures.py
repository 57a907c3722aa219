"""The measures of a study: the columns of runs.csv, and where in a run each comes from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from gamebias.analysis.collect import Result
from gamebias.config import GROUPS
from gamebias.measures import BUILTIN

ACCURACY_MARGIN = 0.02  # of attribute accuracy; a game's score carries its own
OF_LANGUAGE = {
    measure.column_name(part): measure.column(part)
    for measure in BUILTIN.values()
    for part in ("", *measure.parts)
}
OF_OWN_GAME = {
    "test_score": "own game, held out",
    "train_score": "own game, training items",
    "test_attribute_accuracy": "own game, attribute accuracy",
}

# A curve's other columns are all measures, except for its clock, its schedule and its loss.
NOT_MEASURES = {"epoch", "generation", "temperature", "train_loss", "peak"}
DESCRIPTIVE = {  # the columns of runs.csv that no measure may take the name of
    *("condition", "game", "language", "seed", "score", "candidates", "repeats", "status", "run"),
    *GROUPS,
}


@dataclass(frozen=True)
class Measure:
    name: str  # its column in runs.csv
    label: str
    column: str  # its column in a run's curve
    key: str | None = None  # the transfer that it comes from
    target: str | None = None  # that transfer's label
    settings: dict[str, Any] = field(default_factory=dict, compare=False)  # and its settings

    @property
    def is_transfer(self) -> bool:
        return self.key is not None and self.column == "test_score"

    @property
    def is_tested(self) -> bool:
        return self.column != "peak" and not self.column.startswith("train_")

    @property
    def is_of_language(self) -> bool:
        """As opposed to a score in some game, which is taken on each split."""
        return self.key is None and not self.column.startswith(("train_", "test_"))

    def of(self, result: Result) -> float:
        return result.finals.get(self.key, {}).get(self.column, math.nan)

    def default_margin(self, result: Result) -> float:
        if self.column == "test_score" and (score := result.score(self.key)):
            return score.margin
        if self.column in OF_LANGUAGE:
            return OF_LANGUAGE[self.column]["margin"] or math.nan
        return ACCURACY_MARGIN if self.column == "test_attribute_accuracy" else math.nan


def find_measures(results: Sequence[Result]) -> dict[str, Measure]:
    """By name. Of the transfers to one target, the most recently requested comes first."""
    recorded = {(k, column) for r in results for k, final in r.finals.items() for column in final}
    labels = {name: column["label"] for name, column in OF_LANGUAGE.items()} | OF_OWN_GAME
    measures = [
        Measure(name, label, name)
        for name, label in labels.items()
        if (None, name) in recorded or name in ("topsim", "topsim_spearman", "test_score")
    ]
    transfers = _transfers(results)
    measures += transfers
    for prefix, column in (("peak", "peak"), ("attribute_accuracy", "test_attribute_accuracy")):
        words = prefix.replace("_", " ")
        measures += [
            Measure(f"{prefix}_{t.name}", f"{t.label}, {words}", column, t.key, t.target)
            for t in transfers
            if (t.key, column) in recorded
        ]
    known = {(measure.key, measure.column) for measure in measures}
    further = sorted(recorded - known, key=lambda item: item[1])
    taken = DESCRIPTIVE | {measure.name for measure in measures}
    for stage in (None, *transfers):
        for key, column in further:
            is_skipped = column in NOT_MEASURES or column == "train_score"
            if key == (stage.key if stage else None) and not is_skipped:
                measure = _further(column, stage)
                while measure.name in taken:
                    measure = replace(measure, name=f"{measure.name}_")
                taken.add(measure.name)
                measures.append(measure)
    return {measure.name: measure for measure in measures}


def _further(column: str, transfer: Measure | None) -> Measure:
    """A game's own detail, or any other column, named as attribute accuracy is."""
    split, _, detail = column.partition("_")
    is_score = split in ("train", "test")
    words = (detail if is_score else column).replace("_", " ")
    words += ", training items" if split == "train" else ""
    if transfer is None:
        return Measure(column, f"own game, {words}" if is_score else words, column)
    name = f"{column.removeprefix('test_')}_{transfer.name}"
    return Measure(name, f"{transfer.label}, {words}", column, transfer.key, transfer.target)


def _transfers(results: Sequence[Result]) -> list[Measure]:
    records = [item for result in results for item in result.record.transfers.items()]
    newest_first = sorted(records, key=lambda item: (item[1].requested, item[0]), reverse=True)
    measures: dict[str, Measure] = {}
    latest: dict[str, dict[str, Any]] = {}
    for key, record in newest_first:
        if key in measures:
            continue
        game = record.settings.get("game", {})
        settings = {k: v for k, v in record.settings.items() if k != "game"}
        settings |= {f"game.{k}": v for k, v in game.items() if k not in ("name", "_target_")}
        settings["game"] = game.get("name", record.target)
        name, label = f"transfer_{record.target}", f"transfer to {record.target}"
        if (newest := latest.setdefault(record.target, settings)) is not settings:
            other = " ".join(f"{k}={v}" for k, v in settings.items() if newest.get(k) != v)
            name, label = f"transfer_{key}", f"{label} ({other or key})"
        measures[key] = Measure(name, label, "test_score", key, record.target, settings)
    return sorted(measures.values(), key=lambda m: game_order(m.settings["game"], m.target or ""))


def game_order(game: str, label: str = "") -> tuple:
    """The paper's order, referential first, and then referential-8 before referential-32."""
    return game != "referential", game, len(label), label
