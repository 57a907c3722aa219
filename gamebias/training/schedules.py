"""Schedules of the learning rate."""

import math
from dataclasses import dataclass

from gamebias.sections import Train


class Constant:
    def share(self, epoch: int) -> float:
        """The share of the first rate."""
        return 1.0

    def columns(self, epoch: int) -> dict[str, float]:
        """What metrics.csv records of it."""
        return {}


@dataclass(frozen=True)
class Falling(Constant):
    """From 1 in epoch 1 to `floor` after `epochs`."""

    shape: str
    epochs: int
    floor: float
    lr: float

    def share(self, epoch: int) -> float:
        gone = min((epoch - 1) / self.epochs, 1)
        if self.shape == "exponential":
            return self.floor**gone
        left = 1 - gone if self.shape == "linear" else (1 + math.cos(math.pi * gone)) / 2
        return self.floor + (1 - self.floor) * left

    def columns(self, epoch: int) -> dict[str, float]:
        return {"lr": self.lr * self.share(epoch)}


Schedule = Constant


def schedule_for(train: Train) -> Schedule:
    """The schedule that the `schedule*` keys describe.

    In the Methods:
        % if schedule != "constant"
        The learning rate followed {{ "an" if schedule == "exponential" else "a" }} {{ schedule }}
        schedule, with a floor of {{ schedule_floor }} times its first value after
        {{ count(schedule_epochs, "epoch") }}.
        % endif
    """
    if train.schedule_epochs is None:
        return Constant()
    return Falling(train.schedule, train.schedule_epochs, train.schedule_floor, train.lr)
