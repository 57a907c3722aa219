"""The distinct values of an array of small numbers, without sorting it."""

import numpy as np

SPARSE = 16  # where the numbers reach this many times their count, sorting them is quicker


def distinct_values(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `np.unique` with `return_inverse`, for integers that are not negative."""
    size = int(numbers.max(initial=0)) + 1
    if size > SPARSE * numbers.size:
        values, places = np.unique(numbers, return_inverse=True)
        return values, places.reshape(numbers.shape)
    is_present = np.zeros(size, bool)
    is_present[numbers] = True
    (values,) = is_present.nonzero()
    place_of = np.empty(size, np.intp)
    place_of[values] = np.arange(len(values))
    return values, place_of[numbers]
