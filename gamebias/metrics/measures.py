"""Every measure of one language. Training runs and `gamebias measure` both come through here."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gamebias.errors import GamebiasError
from gamebias.language import Language
from gamebias.metrics.distances import Distance, Meanings, Messages
from gamebias.metrics.information import bosdis, entropy, posdis
from gamebias.metrics.topsim import topsim
from gamebias.metrics.undefined import Undefined

MEASURES = (
    "topsim",
    "topsim_spearman",
    "posdis",
    "bosdis",
    "message_entropy",
    "distinct_messages",
    "mean_length",
)
EXACT_LIMIT = 10_000
DECIMALS = 12  # beyond these is rounding error, which would show a perfect score as 0.99999…


@dataclass(frozen=True)
class Measures:
    values: dict[str, float]  # NaN where undefined
    items: int
    topsim_items: int  # fewer than `items` where topsim comes from a sample
    undefined: dict[str, str] = field(default_factory=dict)  # the reason for each NaN


def measure_language(
    language: Language,
    *,
    numeric: Collection[str] = (),
    circular: Mapping[str, float] | None = None,
    distance: Distance = "edit",
    normalise: bool = False,
    exact_limit: int = EXACT_LIMIT,
) -> Measures:
    """Attributes are categories unless named in `numeric`, or in `circular` with their period.

    Above `exact_limit` items, topsim comes from a fixed sample of that many.
    """
    if not len(language):
        raise GamebiasError("The language has no messages to measure.")
    meanings = Meanings.of(language.meanings, numeric, circular or {})
    messages = Messages.of(language.messages, distance, normalise)
    result = Measures(
        dict.fromkeys(MEASURES, np.nan), len(language), min(len(language), exact_limit)
    )
    values = result.values

    @contextmanager
    def structure(*names: str) -> Iterator[None]:
        try:
            yield
        except Undefined as reason:
            result.undefined.update(dict.fromkeys(names, str(reason)))

    with structure(*MEASURES[:4]):
        _check_variety(meanings, messages)
        with structure("topsim", "topsim_spearman"):
            pair = _sample(language.meanings, meanings, messages, exact_limit)
            values["topsim"], values["topsim_spearman"] = topsim(*pair)
        with structure("posdis"):
            values["posdis"] = posdis(meanings.codes, language.messages)
        with structure("bosdis"):
            values["bosdis"] = bosdis(meanings.codes, language.messages)
    values["message_entropy"] = entropy(np.bincount(messages.ids))
    values["mean_length"] = language.lengths.mean()
    values.update({name: round(float(value), DECIMALS) + 0.0 for name, value in values.items()})
    values["distinct_messages"] = len(messages.distinct)
    return result


def _check_variety(meanings: Meanings, messages: Messages) -> None:
    if not len(meanings.codes):
        raise Undefined("there are no meanings")
    if len(messages.distinct) == 1:
        raise Undefined("the language has only one message")
    if not meanings.codes.any():
        raise Undefined("every item has the same meaning")


def _sample(
    table: pd.DataFrame, meanings: Meanings, messages: Messages, size: int
) -> tuple[Meanings, Messages]:
    """The same items whatever the order of the rows, and whether values are numbers or text."""
    if len(table) <= size:
        return meanings, messages
    keys = [pd.factorize(column.astype(str), sort=True)[0] for _, column in table.items()]
    order = np.lexsort([messages.ids, *reversed(keys)])
    items = order[np.random.default_rng(0).permutation(len(order))[:size]]
    return meanings.take(items), messages.take(items)
