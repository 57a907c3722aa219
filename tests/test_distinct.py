import numpy as np
import pytest

from gamebias.distinct import distinct_values


@pytest.mark.parametrize("shape", [(0,), (1,), (40, 5)])
@pytest.mark.parametrize("limit", [1, 30, 1000, 2**62])
def test_it_agrees_with_numpy_for_dense_and_sparse_numbers(shape, limit):
    numbers = np.random.default_rng(0).integers(limit, size=shape)
    values, places = distinct_values(numbers)
    np.testing.assert_array_equal(values, np.unique(numbers), strict=True)
    np.testing.assert_array_equal(values[places], numbers, strict=True)
