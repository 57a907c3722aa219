"""How well messages tell the classes apart, and how well as many messages would by chance."""

from collections.abc import Callable

import numpy as np
import pandas as pd

SHUFFLES = 20

Statistic = Callable[[np.ndarray, np.ndarray, np.ndarray], float]


def purity(classes: np.ndarray, messages: np.ndarray, weights: np.ndarray) -> float:
    """The share of the items that are of their message's commonest class."""
    cells = pd.Series(weights).groupby([messages, classes], sort=False).sum()
    return float(cells.groupby(level=0, sort=False).max().sum() / weights.sum())


def against_chance(
    statistic: Statistic, classes: np.ndarray, messages: np.ndarray, weights: np.ndarray
) -> dict[str, float]:
    """Many rare messages score high on any classes, so chance keeps the messages' frequencies."""
    order, rng = np.lexsort([weights, classes, messages]), np.random.default_rng(0)
    classes, messages, weights = classes[order], messages[order], weights[order]
    shuffled = [statistic(rng.permutation(classes), messages, weights) for _ in range(SHUFFLES)]
    return {"": statistic(classes, messages, weights), "chance": float(np.mean(shuffled))}
