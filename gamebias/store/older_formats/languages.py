"""The older language.csv, which marks no copies. Format 1's does not number its items either."""

import numpy as np
import pandas as pd

from gamebias.files import csv_text
from gamebias.language import Language
from gamebias.measures import Undefined

UNKNOWN_COPIES = (
    "it was measured before copies of a picture counted once, and its record does not say whether "
    "there are any. Launch the study again, which adds that without training"
)
UNKNOWN_PICTURES = (
    "it counted every copy of a picture, and its language does not show which pictures those are. "
    "Launch it again with a new study=NAME"
)


def is_in_original_order(table: pd.DataFrame, ours: pd.MultiIndex, theirs: pd.MultiIndex) -> bool:
    """Whether the table's rows (with meanings `theirs`) are still in the dataset's order (`ours`).

    Only their position tells items with one meaning apart. Sorting by meaning and then by message
    can leave the meanings as they were, so messages that only rise or only fall count as sorted.
    """
    if not ours.equals(theirs):
        return False
    if theirs.is_unique:
        return True
    messages = pd.Series(pd.factorize(table["message"], sort=True)[0])
    steps = messages.groupby(pd.factorize(theirs)[0]).diff()
    return bool((steps > 0).any() and (steps < 0).any())


def may_have_copies(table: pd.DataFrame, is_images: bool) -> bool:
    """Pictures with one meaning can be copies only if they have one message too."""
    left_out = ["split"] if is_images else ["split", "message"]
    return bool(table.drop(columns=left_out).duplicated().any())


def copies_of_pictures(language: Language, recorded: int | None) -> np.ndarray:
    """A number for each item, which its copies share. `recorded` is the count in run.json.

    Two pictures with one meaning and one message may be copies, or only of one class. They are
    taken as copies if that gives the recorded count.
    """
    table = language.to_frame().drop(columns="split", errors="ignore")
    if recorded is None:
        raise Undefined(UNKNOWN_COPIES)
    if recorded != table.duplicated().sum():
        raise Undefined(UNKNOWN_PICTURES)
    return table.groupby(list(table), sort=False, dropna=False).ngroup().to_numpy()


def language_text_2(language: Language) -> str:
    """Format 2's language.csv, which had no frequencies and did not say which rows are copies."""
    table = language.to_frame()
    if language.meanings.duplicated().any():
        name = "item"
        while name in table:
            name += "_"
        table[name] = np.arange(len(table))
    return csv_text(table)
