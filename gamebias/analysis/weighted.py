"""The weighted measures of runs from format 2, which stored no frequencies."""

import hashlib
import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gamebias.errors import GamebiasError
from gamebias.language_columns import item_column
from gamebias.metrics import weighted
from gamebias.store import Record, Run
from gamebias.store.folder import language_name
from gamebias.store.tables import read_language


def with_weighted_measures(
    run: Run, record: Record, config: dict[str, Any], curve: pd.DataFrame
) -> pd.DataFrame:
    """Those of the final languages, in the last row, where the rows' ranks can be told.

    A table's own weights were not stored, and a score needs the agents.
    """
    train, training = config.get("train", {}), record.training
    is_by_rows = train.get("frequencies") == "zipf" and train.get("ranks") == "rows"
    if not is_by_rows or training is None or "weighted_length" in curve:
        return curve
    found = []
    for sender in [None, *training.senders[1:]]:
        try:
            language = run.language(sender=sender)
        except GamebiasError:  # `describe` has named the damage
            return curve
        table = read_language(run.path / language_name(None, sender), None)
        if (rows := _rows_in_dataset(table, record, config)) is None:
            return curve
        language = replace(language, frequencies=1 / (rows + 1))
        found.append([weighted.length(language), weighted.entropy(language)])
    curve = curve.assign(weighted_length=math.nan, weighted_entropy=math.nan)
    curve.loc[curve.index[-1], ["weighted_length", "weighted_entropy"]] = np.mean(found, axis=0)
    return curve


def _rows_in_dataset(
    table: pd.DataFrame, record: Record, config: dict[str, Any]
) -> np.ndarray | None:
    """A digest allows the rows to be sorted, so their order needs other evidence."""
    if config["dataset"]["name"] == "symbolic":
        values = table.filter(like="attribute_").astype(int).to_numpy()
        return np.lexsort(values.T[::-1]).argsort()
    held_out = (table["split"] != "train").to_numpy()
    validation = np.flatnonzero(table["split"] == "validation")
    split = hashlib.sha256(held_out.tobytes() + validation.tobytes()).hexdigest()[:16]
    is_in_order = item_column(table) or (held_out.any() and split == record.data.split)
    return np.arange(len(table)) if is_in_order else None
