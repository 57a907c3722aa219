"""What the analysis knows of one run."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from gamebias.analysis import finals
from gamebias.config import LINK
from gamebias.part import targets_in
from gamebias.store import Record, Run, Score

VERSION = "code_version"  # a setting of each own part that has several versions among the runs


@dataclass(eq=False)
class Result:
    """One run. Its stages go by key: None for its own training, or else a transfer's key."""

    run: Run
    record: Record
    config: dict[str, Any]
    status: str
    settings: dict[str, Any]  # what made its language, by dotted key
    curves: dict[str | None, pd.DataFrame] = field(default_factory=dict)  # finished stages only
    finals: dict[str | None, dict[str, float]] = field(default_factory=dict)
    longer: int | None = None  # the epochs that it has been asked for since it finished
    repeats: Literal["once"] | None = None  # how the copies of an item count, if there are any
    is_recounted: bool = False  # its measures of the language are of the final language only
    damage: list[str] = field(default_factory=list)  # a sentence for each damaged file
    stopped: set[str | None] = field(default_factory=set)  # the stages that a rule ended
    cross_play: pd.DataFrame | None = None

    @property
    def generation_ends(self) -> np.ndarray:
        """Which rows of its own curve end a generation, if it has several."""
        ended = self.record.training.generations if self.record.training else 0
        return finals.generation_ends(self.curves[None], ended)

    @cached_property
    def generations_by_end(self) -> dict[int, int]:
        """The generation that each such epoch ends."""
        if "generation" not in self.curves.get(None, ()):
            return {}
        ends = self.curves[None][self.generation_ends]
        return dict(zip(ends["epoch"], map(int, ends["generation"]), strict=True))

    @property
    def epochs(self) -> int:
        return self.settings.get("train.epochs", 0)

    @property
    def versions(self) -> tuple[tuple[str, Any], ...]:
        """Of those of its own parts that were edited between the runs of this report."""
        return tuple(each for each in self.settings.items() if each[0].endswith(VERSION))

    @property
    def is_trained(self) -> bool:
        """Whether it has results: of its training, or of transfers if only that curve is lost."""
        return bool(self.curves)

    def add_damage(self, sentence: str) -> None:
        if sentence not in self.damage:
            self.damage.append(sentence)
        if self.status != "running":  # which may be the launch that restores it
            self.status = "damaged"

    @property
    def has_collapsed(self) -> bool:
        return None in self.curves and list(self.curves[None].get("distinct_messages", []))[
            -1:
        ] == [1]

    @property
    def is_noisy(self) -> bool:
        """Whether its own training had noise on the way to the listener."""
        has_link = any(self.settings.get(f"channel.{key}") for key in LINK)
        return has_link or "train_channel_score" in self.curves.get(None, ())

    @property
    def lacks_channel_score(self) -> bool:
        has_curve = None in self.finals
        return self.is_noisy and has_curve and "train_channel_score" not in self.finals[None]

    @property
    def has_outside_parts(self) -> bool:
        return any(not str(name).startswith("gamebias.") for name in targets_in(self.config))

    def score(self, key: str | None) -> Score | None:
        stage = self.record.training if key is None else self.record.transfers.get(key)
        return stage.score if stage and key in self.curves else None


def is_outside(part: object) -> bool:
    return type(part) is dict and not str(part.get("_target_", "gamebias.")).startswith("gamebias.")
