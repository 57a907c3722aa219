"""The measures of a study: the columns of runs.csv, and where in a run each comes from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from gamebias.analysis.finals import OF_STRUCTURE
from gamebias.analysis.labels import OF_LEARNING, column_label, game_label, transfer_label
from gamebias.analysis.run_result import Result
from gamebias.config import GROUPS, NEWER_GROUPS
from gamebias.measures import BUILTIN, Direction
from gamebias.sections import Transfer

ACCURACY_MARGIN = 0.02  # of attribute accuracy; a game's score carries its own
OF_LANGUAGE = {
    measure.column_name(part): measure.column(part)
    for measure in BUILTIN.values()
    for part in ("", *measure.parts)
}
OF_OWN_GAME = (
    *("test_score", "train_score", "weighted_score", "test_attribute_accuracy"),
    *("test_channel_score", "train_channel_score"),
)
ON_A_GAME_S_SCALE = ("shuffled_score", "positive_listening")
SPLITS = ("train", "test", "validation")

# A curve's other columns are all measures, except for its clock, its schedule and its loss.
NOT_MEASURES = {"epoch", "generation", "temperature", "lr", "train_loss", "peak"}
DESCRIPTIVE = {  # the columns of runs.csv that no measure may take the name of
    *("condition", "game", "language", "seed", "score", "candidates", "repeats", "status", "run"),
    *(*GROUPS, *NEWER_GROUPS, "stopped_at", "precision", "failed", "failure"),
    *("sender_updates", "listener_updates"),
}


@dataclass(frozen=True)
class StudyMeasure:
    name: str  # its column in runs.csv
    label: str
    column: str  # its column in a run's curve
    key: str | None = None  # the transfer that it comes from
    target: str | None = None  # that transfer's label
    settings: dict[str, Any] = field(default_factory=dict, compare=False)  # and its settings
    margin: float | None = None  # as declared with one's own measure
    direction: Direction | None = None  # likewise
    game: str = ""  # that transfer's game as it reads in a sentence

    @property
    def is_transfer(self) -> bool:
        """Whether it is the held-out score of a transfer of the final language."""
        return self.key is not None and self.column == "test_score" and not self.at

    @property
    def at(self) -> int | None:
        """The earlier epoch whose language was transferred, if it was not the final one."""
        return self.settings.get("at") or None

    @property
    def is_censored(self) -> bool:
        """Whether a run may give only a lower bound on it, so that it has no mean."""
        return self.column == "acquisition_speed"

    @property
    def is_better_low(self) -> bool:
        """Whether a lower value is more of what the measure looks for, as with an error."""
        built_in = OF_LANGUAGE[self.column]["direction"] if self.column in OF_LANGUAGE else None
        return self.is_censored or (built_in or self.direction) == "lower"

    @property
    def is_tested(self) -> bool:
        is_aside = self.column.startswith(("train_", "validation_"))
        is_aside |= self.column in ("purity_chance", "class_information_chance")
        return self.column not in ("peak", "acquired") and not is_aside

    @property
    def is_of_language(self) -> bool:
        """As opposed to a score in some game, which is taken on each split."""
        is_score = self.column.partition("_")[0] in SPLITS or self.column in OF_LEARNING
        is_score |= self.column in ("weighted_score", *ON_A_GAME_S_SCALE)
        return self.key is None and not is_score

    @property
    def is_of_structure(self) -> bool:
        return self.column in OF_STRUCTURE

    @property
    def is_score(self) -> bool:
        """Whether it is on the scale of a game's score."""
        own = ("test_score", "train_score", "weighted_score", "shuffled_score")
        others = ("ease_of_teaching", "self_play", "cross_play", "stranger_play")
        return self.column in (*own, *others) or self.is_through_noise

    @property
    def is_through_noise(self) -> bool:
        return self.column in (f"{split}_channel_score" for split in SPLITS)

    def of(self, result: Result) -> float:
        return result.finals.get(self.key, {}).get(self.column, math.nan)

    def default_margin(self, result: Result) -> float:
        if self.is_score and (score := result.score(self.key)):
            return score.margin
        if self.column in OF_LANGUAGE:
            return OF_LANGUAGE[self.column]["margin"] or math.nan
        is_share = self.column in ("test_attribute_accuracy", "test_exact_match", "synchronisation")
        return ACCURACY_MARGIN if is_share else self.margin or math.nan


def find_measures(results: Sequence[Result]) -> dict[str, StudyMeasure]:
    """By name. Of the transfers to one target, the most recently requested comes first."""
    recorded = {(k, column) for r in results for k, final in r.finals.items() for column in final}
    labels = {name: column["label"] for name, column in OF_LANGUAGE.items()}
    labels |= {name: column_label(name) for name in OF_OWN_GAME}
    measures = [
        StudyMeasure(name, label, name)
        for name, label in labels.items()
        if (None, name) in recorded or name in ("topsim", "topsim_spearman", "test_score")
    ]
    transfers = _transfers(results)
    measures += transfers
    for column in ("peak", "test_attribute_accuracy"):
        measures += [
            _further(column, t, transfers) for t in transfers if (t.key, column) in recorded
        ]
    known = {(measure.key, measure.column) for measure in measures}
    trainings = [result.record.training for result in results if result.record.training]
    declared = {name: column for t in trainings for name, column in t.columns.items()}
    further = sorted(recorded - known, key=lambda item: item[1])
    taken = DESCRIPTIVE | {measure.name for measure in measures}
    for stage in (None, *transfers):
        for key, column in further:
            is_skipped = column in NOT_MEASURES or column == "train_score"
            if key == (stage.key if stage else None) and not is_skipped:
                measure = _further(column, stage, transfers)
                if stage is None and column in declared:
                    measure = replace(measure, **declared[column])
                while measure.name in taken:
                    measure = replace(measure, name=f"{measure.name}_")
                taken.add(measure.name)
                measures.append(measure)
    return {measure.name: measure for measure in measures}


def _further(
    column: str, transfer: StudyMeasure | None, transfers: Sequence[StudyMeasure]
) -> StudyMeasure:
    """A game's own detail, or any other column, of training or of one of the `transfers`."""
    if transfer is None:
        return StudyMeasure(column, column_label(column), column)
    name = f"{column.removeprefix('test_')}_{transfer.name}"
    label = transfer_label(column, transfer.game, is_only_transfer=len(transfers) == 1)
    return replace(transfer, name=name, label=label, column=column)


def _transfers(results: Sequence[Result]) -> list[StudyMeasure]:
    records = [item for result in results for item in result.record.transfers.items()]
    newest_first = sorted(records, key=lambda item: (item[1].requested, item[0]), reverse=True)
    measures: dict[str, StudyMeasure] = {}
    latest: dict[str, dict[str, Any]] = {}
    for key, record in newest_first:
        if key in measures:
            continue
        game = record.settings.get("game", {})
        settings = Transfer().to_dict() | record.settings | {"at": record.at}
        settings.pop("game", None)
        settings |= {f"game.{k}": v for k, v in game.items() if k not in ("name", "_target_")}
        settings["game"] = game.get("name", record.target)
        name, label = f"transfer_{record.target}", ""
        if record.at:
            name, label = f"{name}_at_{record.at}", f"{label} from epoch {record.at:,}"
        if (newest := latest.setdefault(name, settings)) is not settings:
            other = " ".join(f"{k}={v}" for k, v in settings.items() if newest.get(k) != v)
            name, label = f"transfer_{key}", f"{label} ({other or key})"
        measures[key] = StudyMeasure(name, label, "test_score", key, record.target, settings)
    ordered = sorted(measures.values(), key=_transfer_order)
    return [_with_its_game(measure, ordered) for measure in ordered]


def _with_its_game(transfer: StudyMeasure, transfers: Sequence[StudyMeasure]) -> StudyMeasure:
    """Put the game's name before the label, which so far holds the epoch and other settings."""
    others = [
        other.settings
        for other in transfers
        if other.target != transfer.target and other.settings["game"] == transfer.settings["game"]
    ]
    game = game_label(str(transfer.target), transfer.settings, others) + transfer.label
    return replace(transfer, label=transfer_label(transfer.column, game), game=game)


def _transfer_order(measure: StudyMeasure) -> tuple:
    return *game_order(measure.settings["game"], measure.target or ""), measure.at or 0


def game_order(game: str, label: str = "") -> tuple:
    """The paper's order, referential first, and then referential-8 before referential-32."""
    return game != "referential", game, len(label), label
