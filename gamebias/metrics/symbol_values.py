"""How closely single symbols follow attribute values, as Korbak et al. (2020) code them.

Each takes the (attributes, items) values, the (items, length) messages and the items' weights.
"""

import numpy as np
import pandas as pd

from gamebias.language import PAD
from gamebias.measures import Undefined


def context_independence(codes: np.ndarray, messages: np.ndarray, weights: np.ndarray) -> float:
    """The mean over values of p(symbol | value) p(value | symbol), for the commonest symbol.

    Positions are ignored. Of symbols that are equally common, the one that scores higher is taken.
    """
    items, positions = np.nonzero(messages != PAD)
    symbols, said = messages[items, positions], weights[items]
    totals, scores = np.bincount(symbols, said) * len(codes), []
    for values in codes:
        cells = pd.Series(said).groupby([values[items], symbols]).sum()
        of_value = cells.groupby(level=0)
        products = cells**2 / of_value.transform("sum") / totals[cells.index.get_level_values(1)]
        is_commonest = np.isclose(cells, of_value.transform("max"), rtol=1e-12)
        scores.append(products[is_commonest].groupby(level=0).max().sum())
    return float(sum(scores) / sum(len(np.unique(values)) for values in codes))


def conflict_count(codes: np.ndarray, messages: np.ndarray, weights: np.ndarray) -> float:
    """The items whose value is not the commonest for their symbol, summed over the attributes.

    Each attribute is given a position of its own, in the way that makes the sum least.
    """
    from scipy.optimize import linear_sum_assignment  # SciPy is slow to import

    length = (messages != PAD).sum(axis=1).max()
    if length < len(codes):
        raise Undefined("there are more attributes than positions in a message")
    conflicts = np.empty((len(codes), length))
    for attribute, position in np.ndindex(conflicts.shape):
        cells = pd.Series(weights).groupby([messages[:, position], codes[attribute]]).sum()
        conflicts[attribute, position] = weights.sum() - cells.groupby(level=0).max().sum()
    return float(conflicts[linear_sum_assignment(conflicts)].sum())
