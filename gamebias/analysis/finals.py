"""From a curve to one number for each measure."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gamebias.measures import BUILTIN
from gamebias.sections import reaches

# These are undefined for a language of one message, and 0 for any other that has no structure.
OF_STRUCTURE = [
    measure.column_name(part)
    for name, measure in BUILTIN.items()
    if name.startswith(("topsim", "posdis", "bosdis"))
    for part in ("", *measure.parts)
]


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
    """The rows whose mean is a run's number. They end with the row of its stored language."""
    epochs = curve["epoch"].to_numpy()
    if is_stopped:
        return epochs == epochs[-1]
    if (ends := generation_ends(curve, ended))[-1]:
        return ends & last_tenth(epochs)
    if ends.any():  # the last generation has no end, and the stored language is of that one
        return last_tenth(epochs) & (epochs > epochs[ends][-1])
    return last_tenth(epochs)


def final_values(curve: pd.DataFrame, rows: np.ndarray | None = None) -> dict[str, float]:
    """Each column's mean over these rows, or the last tenth. NaN if the last has no value.

    An earlier evaluation at which the language had one message counts as having no structure.
    """
    chosen = curve.to_numpy(float)[window(curve) if rows is None else rows]
    columns = dict(zip(curve.columns, chosen.T, strict=True))
    has_one_message = columns.get("distinct_messages", np.zeros(len(chosen)))[:-1] == 1
    for name in columns.keys() & OF_STRUCTURE:
        columns[name][:-1][has_one_message] = 0
    return {
        name: float(values[np.isfinite(values)].mean()) if np.isfinite(values[-1]) else math.nan
        for name, values in columns.items()
    }


def has_reached(curve: pd.DataFrame, settings: Mapping[str, Any]) -> bool:
    threshold = settings.get("stop_at")
    return threshold is not None and reaches(curve[settings["stop_on"]].iloc[-1], threshold)


def ease_of_teaching(curve: pd.DataFrame, settings: Mapping[str, Any]) -> float:
    """The mean training score. A listener that stopped early keeps its last score to the end."""
    every, scores = settings["eval_every"], curve["train_score"].to_numpy()
    to_come = math.ceil(settings["epochs"] / every) - math.ceil(curve["epoch"].iloc[-1] / every)
    return float((scores.sum() + to_come * scores[-1]) / (len(scores) + to_come))


def acquisition(curve: pd.DataFrame, settings: Mapping[str, Any]) -> dict[str, float]:
    """The epochs to `stop_at`. Where `acquired` is 0 it was never reached: they are censored."""
    if settings.get("stop_at") is None:
        return {}
    reached = [reaches(score, settings["stop_at"]) for score in curve[settings["stop_on"]]]
    row = reached.index(True) if any(reached) else -1
    return {"acquisition_speed": float(curve["epoch"].iloc[row]), "acquired": float(any(reached))}


def cross_play(table: pd.DataFrame) -> dict[str, float]:
    """The mean score of each sender with the listener of its own number, and with the others."""
    scores = table["test_score"].fillna(table["train_score"])
    is_own = table["sender"] == table["listener"]
    return {"self_play": scores[is_own].mean(), "cross_play": scores[~is_own].mean()}
