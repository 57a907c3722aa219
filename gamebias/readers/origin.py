"""What a run knows about its own language files, and a table cannot say."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamebias.errors import GamebiasError
from gamebias.readers.table import Source, fold
from gamebias.store.record import RECORD, read_record
from gamebias.store.settings import read_settings


class Origin(NamedTuple):
    quantities: Sequence[str] = ()
    periods: Mapping[str, float] = {}  # by the words that the run's settings had for the columns
    copy_count: int | None = None  # of the items whose input an earlier one has

    def circular(self, attributes: Sequence[str]) -> dict[str, float]:
        periods = {fold(str(word)): period for word, period in self.periods.items()}
        if not set(periods) <= set(map(fold, self.quantities)):
            raise GamebiasError(
                "This language's run gave its circular attributes by position. Name its quantities "
                f"({', '.join(self.quantities)}) in --numeric and --circular, or add --no-numeric."
            )
        return {name: periods[fold(name)] for name in attributes if fold(name) in periods}


def older_copies(
    source: Source,
    origin: Origin | None,
    meanings: pd.DataFrame,
    messages: Sequence[tuple[str, ...]],
    groups: np.ndarray | None,
) -> tuple[np.ndarray | None, GamebiasError | None]:
    """The copies in a run's file that has no `copy_of`, or else why they cannot be known.

    They are None where rows with equal meanings are copies, as in any table.
    """
    rows = meanings.set_axis(range(meanings.shape[1]), axis=1).assign(group=groups)
    repeated = rows.duplicated().sum()
    rows = rows.assign(message=list(messages))
    alike = rows.groupby(list(rows), sort=False, dropna=False).ngroup().to_numpy()
    repeated_alike = rows.duplicated().sum()  # a sender gives copies one message
    every_row, keep = np.arange(len(rows)), source.setting("repeats", "keep")
    if origin is None:
        if repeated == repeated_alike:
            return None, None
        return None, source.error(
            "rows with one meaning have different messages, but this older run's file does not say "
            f"which of them had one input. Measure it in its run's folder, or add {keep}."
        )
    if origin.copy_count in (None, repeated):
        return None, None
    if origin.copy_count == 0:
        return every_row, None
    if origin.copy_count == repeated_alike:
        return alike, None
    return every_row, source.error(
        f"its run had {origin.copy_count:,} copies, but this older file does not say which rows. "
        f"Take the run's own measures from its metrics.csv, or add {keep} to count every row."
    )


def origin_of(path: Path) -> Origin | None:
    """For `language.csv` in a run's folder, and for the files in its `senders` and `history`."""
    if path.name == "language.csv":
        run = path.parent
    elif path.resolve().parent.name in ("senders", "history"):
        run = path.resolve().parents[1]
    else:
        return None
    if not (run / RECORD).exists():
        return None
    try:
        data = read_record(run / RECORD).data
        dataset = read_settings(run / "config.yaml")["dataset"]
    except GamebiasError:  # the language of a damaged run can still be read
        return Origin()
    return Origin(data.quantities, dataset.get("circular") or {}, data.copies)
