"""Tree reconstruction error (Andreas 2019), with sums as the composition and L1 as the distance."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from gamebias.measures import Undefined

MAX_ITEMS = 10_000
MAX_VALUES = 500
MAX_CELLS = 500_000  # items × the pairs of a position and a symbol that occur
DECIMALS = 8  # beyond these is the solver's tolerance


def tre(attributes: np.ndarray, messages: np.ndarray, weights: np.ndarray) -> float:
    """The least mean distance from a message's one-hot positions to a sum of its values' vectors.

    `attributes` is (attributes, items). Having ended is one more symbol. Each coordinate of the
    vectors is a regression of its own, by least absolute deviations. Its dual linear programme has
    the same optimum, with a constraint for each value in place of one for each item.
    """
    items = len(messages)
    sizes = attributes.max(axis=1) + 1
    coordinates = [(position, symbol) for position in messages.T for symbol in np.unique(position)]
    for size, limit, what in (
        (items, MAX_ITEMS, "items"),
        (sizes.sum(), MAX_VALUES, "values of attributes"),
        (items * len(coordinates), MAX_CELLS, "items × symbols in each position"),
    ):
        if size > limit:
            raise Undefined(f"the language has {size:,} {what}, and the limit is {limit:,}")
    values = attributes + (np.cumsum(sizes) - sizes)[:, None]
    places = values.ravel(), np.tile(np.arange(items), len(sizes))
    has_value = sparse.csc_array((np.ones(values.size), places), shape=(sizes.sum(), items))
    bounds, zeros = np.stack([-weights, weights], axis=1), np.zeros(sizes.sum())
    total = 0.0
    for position, symbol in coordinates:
        target = (position == symbol).astype(float)
        solved = linprog(-target, A_eq=has_value, b_eq=zeros, bounds=bounds, method="highs-ipm")
        if not solved.success:
            raise Undefined(f"its linear programme was not solved ({solved.message})")
        total -= solved.fun
    return round(total / weights.sum(), DECIMALS)
