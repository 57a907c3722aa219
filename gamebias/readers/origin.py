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

    def copies(self, source: Source, meanings: pd.DataFrame) -> np.ndarray | None:
        """None where rows with equal meanings are copies, as in any table."""
        if self.copy_count is None or self.copy_count >= meanings.duplicated().sum():
            return None
        if self.copy_count:
            source.warn(
                f"its run had {self.copy_count:,} copies, but the file does not say which rows. "
                "Every row counts here, so take the run's own measures from its metrics.csv."
            )
        return np.arange(len(meanings))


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
