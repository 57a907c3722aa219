"""Bringing inputs of any range to a mean of 0 and a spread of 1, from the training items alone."""

from typing import Literal, NamedTuple

import numpy as np

Rule = Literal["each", "overall", "none"]

BLOCK_VALUES = 1_000_000  # read at a time, so that a mapped array is never copied


class Scaling(NamedTuple):
    """Agents see `(input - shift) * factor`. Each is (features,) float32."""

    shift: np.ndarray
    factor: np.ndarray


def blocks_of(items: np.ndarray, features: int) -> list[np.ndarray]:
    return np.array_split(items, len(items) * features // BLOCK_VALUES + 1)


def fit(inputs: np.ndarray, train: np.ndarray, rule: Rule, columns: np.ndarray | None) -> Scaling:
    """`each` feature gets its own spread, or all share the `overall` one, which keeps the shape of
    an embedding. Only `columns` change. One that is constant in training is always 0.

    In the Methods:
        % if rule == "each"
        with each feature standardised by its mean and spread in the training items
        % elif rule == "overall"
        with the features centred and divided by their overall spread in the training items
        % else
        unscaled
        % endif
    """
    origin = inputs[train[0]].astype(np.float64)  # keeps the two sums small
    total, squares = np.zeros_like(origin), np.zeros_like(origin)
    for items in blocks_of(train, len(origin)):
        block = inputs[items] - origin
        total += block.sum(0)
        squares += np.einsum("ij,ij->j", block, block)
    mean = total / len(train)
    variance = np.maximum(squares / len(train) - mean**2, 0)
    spread = np.sqrt(variance if rule == "each" else np.full_like(variance, variance.mean()))
    factor = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-37)
    chosen = True if columns is None else columns
    shift, factor = np.where(chosen, origin + mean, 0), np.where(chosen, factor, 1)
    return Scaling(shift.astype(np.float32), factor.astype(np.float32))
