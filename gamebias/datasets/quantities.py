"""Attributes that are measurements: numbers on a line, or on a circle."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError


def with_quantities(
    meanings: pd.DataFrame,
    numeric: Collection[str],
    circular: Mapping[str, float],
    inputs: np.ndarray | None = None,
) -> Dataset:
    """Unless there are other `inputs`, agents see the categories one-hot, then each number in
    standard deviations of the training items, then each angle's cosine and sine.

    In the Methods:
        % if run.quantities
        The values of {{ listed(run.quantities) }} were measurements, and not categories.
        % endif
        % for name, period in (circular or {}).items()
        The values of {{ name }} lay on a circle, with a period of {{ period }}.
        % endfor
    """
    if not numeric and not circular:
        return Dataset.from_meanings(meanings, inputs)
    if both := set(numeric) & set(circular):
        raise GamebiasError(f"'{min(both)}' cannot be both numeric and circular.")
    numeric = tuple(name for name in meanings if name in numeric)
    circular = {name: float(circular[name]) for name in meanings if name in circular}
    if inputs is None:
        categories = meanings.drop(columns=[*numeric, *circular])
        blocks = [Dataset.from_meanings(categories).inputs] if categories.shape[1] else []
        first = sum(block.shape[1] for block in blocks)
        numbers = meanings[list(numeric)].to_numpy(float)
        angles = 2 * np.pi * meanings[list(circular)].to_numpy(float) / list(circular.values())
        vectors = np.hstack([*blocks, numbers, np.cos(angles), np.sin(angles)])
        scaled = np.isin(np.arange(vectors.shape[1]), first + np.arange(len(numeric)))
        # Rounded, since each machine's cosine has its own last digit, which would change the id.
        vectors[:, first + len(numeric) :] = vectors[:, first + len(numeric) :].round(6) + 0.0
        dataset = Dataset.from_meanings(meanings, vectors)
        dataset = replace(dataset, scale="each", scaled=scaled)
    else:
        dataset = Dataset.from_meanings(meanings, inputs)
    return replace(dataset, numeric=numeric, circular=circular).noting(numeric, circular)
