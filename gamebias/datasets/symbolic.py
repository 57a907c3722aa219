"""Every combination of attribute values, seen as concatenated one-hot vectors."""

import pandas as pd

from gamebias.dataset import Dataset, check_size
from gamebias.options import Depth, Several


def symbolic(*, attributes: Depth = 3, values: Several = 6) -> Dataset:
    cause = f"dataset.attributes={attributes} with dataset.values={values}"
    check_size(values**attributes, 4 * attributes * values, cause)
    names = [f"attribute_{i + 1}" for i in range(attributes)]
    grid = pd.MultiIndex.from_product([range(values)] * attributes, names=names)
    return Dataset.from_meanings(grid.to_frame(index=False))
