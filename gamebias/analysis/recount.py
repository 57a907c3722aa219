"""Measuring again the languages of format 1, whose runs counted every copy of an item."""

import math
from dataclasses import replace

import pandas as pd

from gamebias.errors import GamebiasError
from gamebias.metrics.measures import MEASURES, measure_language
from gamebias.store import Record, Run

UNKNOWN_COPIES = (
    "it was measured before copies of a picture counted once, and its record does not say whether "
    "there are any. Launch the study again, which adds that without training"
)
UNKNOWN_PICTURES = (
    "it counted every copy of a picture, and its language does not show which pictures those are. "
    "Launch it again with a new study=NAME"
)


def recounted(run: Run, record: Record, curve: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    """The curve with each item counted once, and why any of its measures is now undefined.

    Only the final language was stored, so these measures are left empty in all rows but the last.
    """
    names = [name for name in MEASURES if name in curve and name != "distinct_messages"]
    curve = curve.assign(**dict.fromkeys(names, math.nan))
    try:
        language = run.language()
    except GamebiasError:
        return curve, dict.fromkeys(names, "its language.csv is damaged")
    copies = None
    if record.data.images:
        # Two pictures with one meaning and one message may be copies, or only of one class.
        # They are copies if their number is that of the copies among the pictures.
        table = language.to_frame().drop(columns="split", errors="ignore")
        copies = table.groupby(list(table), sort=False, dropna=False).ngroup().to_numpy()
        if record.data.copies is None:
            return curve, dict.fromkeys(names, UNKNOWN_COPIES)
        if record.data.copies != table.duplicated().sum():
            return curve, dict.fromkeys(names, UNKNOWN_PICTURES)
    found = measure_language(replace(language, copies=copies))
    curve.loc[curve.index[-1], names] = [found.values[name] for name in names]
    return curve, found.undefined
