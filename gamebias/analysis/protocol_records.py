"""What a stored run's protocol did. Formats 1 and 2 do not record it, but their settings tell."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pandas as pd

from gamebias.errors import GamebiasError
from gamebias.part import Part
from gamebias.protocols.iterated import Iterated
from gamebias.protocols.pair import Pair
from gamebias.protocols.population import Population
from gamebias.protocols.resets import Resets
from gamebias.protocols.summary import summarise
from gamebias.store.record import ProtocolSummary, Record

# Reading a study imports nothing that it names, so only these are built.
BUILT_IN = {
    f"{kind.__module__}.{kind.__name__}": kind for kind in (Pair, Resets, Iterated, Population)
}


def summary_of(record: Record, config: Mapping[str, Any]) -> ProtocolSummary | None:
    """None if nobody trained, or for an older run with a user's own protocol."""
    training = record.training
    if training is None or not training.epochs:
        return None
    if training.protocol is not None:
        return training.protocol
    if (kind := BUILT_IN.get(config["protocol"].get("_target_"))) is None:
        return None
    options = {k: v for k, v in config["protocol"].items() if k not in ("name", "_target_")}
    with suppress(GamebiasError):  # it is past a limit that was added later
        return summarise(
            Part(kind, **options),
            training.last_epoch,
            items=record.data.train,
            batch_size=config["train"]["batch_size"],
            batches=config["train"]["batches"],
            has_fixed_language="language" in config,
        )
    return None


def stranger_play(table: pd.DataFrame, config: Mapping[str, Any]) -> float:
    """The mean score of the pairs in cross_play.csv that never trained together, if any."""
    if "trained_together" in table:
        have_met = table["trained_together"].astype(bool)
    elif config["protocol"].get("_target_") in BUILT_IN and not config["train"]["warm_start"]:
        have_met = table["partners"]  # in format 2, every pair that could have been drawn
    else:
        return math.nan
    return float(table["test_score"].fillna(table["train_score"])[~have_met].mean())
