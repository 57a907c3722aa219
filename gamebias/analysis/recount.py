"""Measuring again the languages of format 1, whose runs counted every copy of an item."""

import math
from dataclasses import replace

import pandas as pd

from gamebias.errors import GamebiasError
from gamebias.measures import Undefined
from gamebias.metrics.language_measures import MEASURES, measure_language
from gamebias.store import Record, Run
from gamebias.store.older_formats.languages import copies_of_pictures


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
    try:
        copies = copies_of_pictures(language, record.data.copies) if record.data.images else None
    except Undefined as reason:
        return curve, dict.fromkeys(names, str(reason))
    found = measure_language(replace(language, copies=copies))
    curve.loc[curve.index[-1], names] = [found.values[name] for name in names]
    return curve, found.undefined
