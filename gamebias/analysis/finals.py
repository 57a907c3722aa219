"""From a curve to one number for each measure."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gamebias.sections import reaches


def last_tenth(epochs: np.ndarray) -> np.ndarray:
    """Which evaluations fall in the last tenth. The only row of a given language does."""
    return (10 * epochs > 9 * epochs[-1]) | (epochs == epochs[-1])


def generation_ends(curve: pd.DataFrame, ended: int) -> np.ndarray:
    """Which rows end one of the `ended` generations. None does if the curve has only one."""
    if "generation" not in curve or curve["generation"].nunique() < 2:
        return np.zeros(len(curve), bool)
    generation = curve["generation"]
    return (~generation.duplicated(keep="last") & (generation < ended)).to_numpy()


def window(curve: pd.DataFrame, *, is_stopped: bool = False, ended: int = 0) -> np.ndarray:
    """The rows whose mean is a run's number. None has a listener that was just replaced."""
    epochs = curve["epoch"].to_numpy()
    if is_stopped:
        return epochs == epochs[-1]
    if (ends := generation_ends(curve, ended)).any():
        return ends & (last_tenth(epochs) | (epochs == epochs[ends][-1]))
    return last_tenth(epochs)


def final_values(curve: pd.DataFrame, rows: np.ndarray | None = None) -> dict[str, float]:
    """Each column's mean over these rows, or the last tenth. NaN if the last has no value."""
    chosen = curve.to_numpy(float)[window(curve) if rows is None else rows]
    return {
        name: float(values[np.isfinite(values)].mean()) if np.isfinite(values[-1]) else math.nan
        for name, values in zip(curve.columns, chosen.T, strict=True)
    }


def has_reached(curve: pd.DataFrame, settings: Mapping[str, Any]) -> bool:
    threshold = settings.get("stop_at")
    return threshold is not None and reaches(curve["train_score"].iloc[-1], threshold)


def ease_of_teaching(curve: pd.DataFrame, settings: Mapping[str, Any]) -> float:
    """The mean training score. A listener that stopped early keeps its last score to the end."""
    every, scores = settings["eval_every"], curve["train_score"].to_numpy()
    to_come = math.ceil(settings["epochs"] / every) - math.ceil(curve["epoch"].iloc[-1] / every)
    return float((scores.sum() + to_come * scores[-1]) / (len(scores) + to_come))


def acquisition(curve: pd.DataFrame, settings: Mapping[str, Any]) -> dict[str, float]:
    """The epochs to `stop_at`. Where `acquired` is 0 it was never reached: they are censored."""
    if settings.get("stop_at") is None:
        return {}
    last = float(curve["epoch"].iloc[-1])
    return {"acquisition_speed": last, "acquired": float(has_reached(curve, settings))}


def cross_play(table: pd.DataFrame) -> dict[str, float]:
    """The mean score of each sender with the listener of its own number, and with the others."""
    scores = table["test_score"].fillna(table["train_score"])
    is_own = table["sender"] == table["listener"]
    return {"self_play": scores[is_own].mean(), "cross_play": scores[~is_own].mean()}
