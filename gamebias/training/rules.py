"""The learning rate's schedule, and the rules that end training early."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal

from gamebias.sections import Learning, Train, reaches

Rule = Literal["stop_at", "patience"]


def rate_at(settings: Learning, epoch: int) -> float:
    """The share of the first rate. It is 1 in epoch 1, and the floor after `schedule_epochs`."""
    if not isinstance(settings, Train) or settings.schedule_epochs is None:
        return 1.0
    gone, floor = min((epoch - 1) / settings.schedule_epochs, 1), settings.schedule_floor
    if settings.schedule == "exponential":
        return floor**gone
    left = 1 - gone if settings.schedule == "linear" else (1 + math.cos(math.pi * gone)) / 2
    return floor + (1 - floor) * left


def schedule_at(settings: Learning, epoch: int) -> dict[str, float]:
    """What metrics.csv records of it."""
    has_one = isinstance(settings, Train) and settings.schedule_epochs
    return {"lr": settings.lr * rate_at(settings, epoch)} if has_one else {}


def rule_met(settings: Learning, rows: Sequence[Mapping[str, float]]) -> Rule | None:
    """Neither rule reads a test score."""
    if settings.stop_at is not None and reaches(rows[-1]["train_score"], settings.stop_at):
        return "stop_at"
    if isinstance(settings, Train) and settings.patience and len(rows) > settings.patience:
        scores = [row["validation_score"] for row in rows]
        if max(scores[-settings.patience :]) <= max(scores[: -settings.patience]):
            return "patience"
    return None
