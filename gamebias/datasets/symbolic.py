"""Every combination of attribute values, seen as concatenated one-hot vectors."""

import math
from typing import Annotated

import pandas as pd
from pydantic import Field

from gamebias.dataset import Dataset, check_size
from gamebias.errors import GamebiasError
from gamebias.options import Depth, Several

ATTRIBUTES = 3
Sizes = Annotated[tuple[Several, ...], Field(min_length=1, max_length=64)]


def symbolic(*, attributes: Depth = ATTRIBUTES, values: Several | Sizes = 6) -> Dataset:
    """`values` may list each attribute's own number of values, and then says how many there are.

    In the Methods:
        % if values is iterable
        The items were all combinations of {{ count(values | length, "attribute") }}, with
        {{ listed(values) }} values.
        % else
        The items were all combinations of {{ count(attributes, "attribute") }} with {{ values }}
        values each.
        % endif
        An item's input was a one-hot vector for each attribute, laid end to end.
    """
    sizes = [values] * attributes if isinstance(values, int) else list(values)
    if attributes not in (ATTRIBUTES, len(sizes)):
        raise GamebiasError(
            f"dataset.attributes={attributes}, but dataset.values lists {len(sizes)}. Remove one."
        )
    cause = f"dataset.attributes={len(sizes)} with dataset.values={values}"
    check_size(math.prod(sizes), 4 * sum(sizes), cause)
    names = [f"attribute_{i + 1}" for i in range(len(sizes))]
    grid = pd.MultiIndex.from_product([range(size) for size in sizes], names=names)
    return Dataset.from_meanings(grid.to_frame(index=False))
