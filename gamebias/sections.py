"""The keys under `train`, `transfer` and `checkpoint`, as typed dataclasses."""

import math
from dataclasses import asdict, dataclass, fields
from pathlib import PurePath
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from gamebias.errors import GamebiasError
from gamebias.options import (
    Count,
    Natural,
    NonNegative,
    Positive,
    Probability,
    Width,
    check_options,
)

MAX_DRAWS = 100_000_000  # items in an epoch

Score = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Text = Annotated[str, Field(coerce_numbers_to_str=True, min_length=1)]
Folder = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, PurePath) else v)]
Epochs = Annotated[tuple[Count, ...], BeforeValidator(lambda v: (v,) if isinstance(v, int) else v)]


def reaches(score: float, threshold: float) -> bool:
    """A perfect score may be a sum that comes to just under 1, and a CSV keeps nine digits."""
    return bool(score >= threshold - 1e-8 * max(abs(threshold), 1))


class Section:
    """Checks a dataclass's fields against their annotations."""

    def __post_init__(self) -> None:
        for key, value in check_options(type(self), vars(self), f"{self.name}.").items():
            object.__setattr__(self, key, value)

    @property
    def name(self) -> str:
        return type(self).__name__.lower()

    def to_dict(self) -> dict[str, Any]:
        values = asdict(self)  # type: ignore[call-overload]
        return {key: list(v) if isinstance(v, tuple) else v for key, v in values.items()}

    def changed(self, ignore: tuple[str, ...] = ()) -> dict[str, Any]:
        """The keys that differ from their defaults."""
        plain = self.to_dict()
        return {
            f.name: plain[f.name]
            for f in fields(self)  # type: ignore[arg-type]
            if f.name not in ignore and getattr(self, f.name) != f.default
        }

    def _refuse_without(self, needed: str, *keys: str) -> None:
        for key in keys:
            if key in (changed := self.changed()):
                raise GamebiasError(
                    f"{self.name}.{key}={changed[key]} has no effect without {self.name}.{needed}."
                )


@dataclass(frozen=True, kw_only=True)
class Learning(Section):
    """What training and transfer share."""

    epochs: Natural
    batch_size: Count = 64
    lr: Positive = 1e-3
    eval_every: Count = 10
    batches: Count | None = None  # in an epoch, drawn with replacement
    clip: Positive | None = None  # the greatest norm of a player's gradient
    stop_at: Score | None = None
    stop_on: Text = "train_score"  # the column of the curve that the stopping rules read
    listener_loss: Literal["game", "reward", "batch_reward"] = "game"
    listener_choice: Literal["sample", "argmax"] = "sample"
    listener_baseline: bool = False
    listener_entropy: NonNegative = 0.0
    listener_guesses: Literal["end", "every_symbol"] = "end"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.listener_loss == "game":
            self._refuse_without("listener_loss=reward", "listener_baseline")
        if self.stop_on.startswith("test_"):
            raise GamebiasError(
                f"{self.name}.stop_on={self.stop_on} would let the test items decide when to stop. "
                "Add split.validation_fraction=0.1, and stop on a validation score."
            )
        if not self.stops:
            self._refuse_without("stop_at", "stop_on")
        if (self.batches or 0) * self.batch_size > MAX_DRAWS:
            raise GamebiasError(
                f"{self.name}.batches={self.batches} makes an epoch of over {MAX_DRAWS:,} items, "
                "which is the limit. Lower it, and raise the epochs."
            )

    @property
    def stops(self) -> bool:
        """Whether a rule can end it before its last epoch."""
        return self.stop_at is not None

    def batches_in_epoch(self, training_items: int) -> int:
        return self.batches or math.ceil(training_items / self.batch_size)

    def lr_of(self, role: str) -> float:
        return self.lr


@dataclass(frozen=True, kw_only=True)
class Train(Learning):
    """The `train.*` keys of the configuration, as in `Train(epochs=500, lr=0.01)`."""

    epochs: Count = 10_000
    listener_lr: Positive | None = None
    schedule: Literal["constant", "linear", "cosine", "exponential"] = "constant"
    schedule_epochs: Count | None = None  # its own horizon, since `epochs` can be raised later
    schedule_floor: Probability = 0.01  # the share of the rate that is left at that horizon
    patience: Count | None = None  # evaluations
    frequencies: Text = "uniform"  # or "zipf", or the name of a column
    ranks: Literal["seed", "rows"] = "seed"  # what orders the items under Zipf's law
    snapshot_every: Count | None = None
    warm_start: Folder | None = None  # a run or a condition
    warm_players: Literal["both", "sender", "listener"] = "both"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.schedule == "constant":
            self._refuse_without("schedule", "schedule_epochs", "schedule_floor")
        elif self.schedule_epochs is None:
            raise GamebiasError(
                f"train.schedule={self.schedule} needs train.schedule_epochs, over which the rate "
                "falls. It is apart from train.epochs, so that a run can be made longer."
            )
        if self.schedule == "exponential" and not self.schedule_floor:
            raise GamebiasError("train.schedule=exponential needs train.schedule_floor above 0.")
        if self.warm_start is None:
            self._refuse_without("warm_start", "warm_players")
        if self.frequencies != "zipf":  # a sweep may give it to uniform conditions too
            object.__setattr__(self, "ranks", Train.ranks)
        if self.listener_lr == self.lr:  # one training, so one id
            object.__setattr__(self, "listener_lr", None)

    @property
    def stops(self) -> bool:
        return self.stop_at is not None or self.patience is not None

    def lr_of(self, role: str) -> float:
        return self.listener_lr or self.lr if role == "listener" else self.lr

    @property
    def of_items(self) -> dict[str, Any]:
        """The keys that say how often each item comes up, where they are not all alike."""
        if self.frequencies == "zipf":
            return {"frequencies": self.frequencies, "ranks": self.ranks}
        return {"frequencies": self.frequencies} if self.weight_column else {}

    @property
    def weight_column(self) -> str | None:
        return None if self.frequencies in ("uniform", "zipf") else self.frequencies


@dataclass(frozen=True, kw_only=True)
class Transfer(Learning):
    """The `transfer.*` keys, which describe the fresh listener that learns each language.

    No other setting touches that listener. `Transfer(epochs=0)` skips transfer.
    """

    epochs: Natural = 5_000
    hidden_size: Width = 256
    listener: Text = "lstm"  # a built-in agent, or the dotted name of one's own
    embedding_size: Width | None = None
    listeners: Annotated[int, Field(strict=True, ge=1, le=1000)] = 1
    at: Epochs = ()  # earlier epochs, whose languages are transferred as well
    noise: Probability = 0.0  # its own link, with the meanings of channel.noise and .erasure
    erasure: Probability = 0.0
    sigma: NonNegative = 0.0  # for a language of vectors, with the meaning of channel.sigma

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "at", tuple(sorted(set(self.at))))
        if self.listener_loss == "game":
            self._refuse_without("listener_loss=reward", "listener_choice")
        if self.noise and self.erasure:
            raise GamebiasError("Set transfer.noise or transfer.erasure, not both.")


@dataclass(frozen=True, kw_only=True)
class Checkpoint(Section):
    """How many `seconds` pass between checkpoints, and whether to `keep` the last one."""

    seconds: NonNegative = 30.0
    keep: bool = True


SECTIONS: dict[str, type] = {"train": Train, "transfer": Transfer, "checkpoint": Checkpoint}
