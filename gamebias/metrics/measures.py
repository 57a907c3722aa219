"""Every measure of one language. Training runs and `gamebias measure` both come through here."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gamebias.errors import GamebiasError
from gamebias.language import Language
from gamebias.metrics.distances import Distance, Meanings, Messages
from gamebias.metrics.information import bosdis, entropy, posdis
from gamebias.metrics.mantel import mantel
from gamebias.metrics.topsim import TooFine, topsim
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
MANTEL = ("mantel_p", "mantel_z", "mantel_p_spearman")

EXACT_LIMIT = 10_000
LONG_MESSAGE = 128  # edit distance is quadratic, so longer messages get a smaller sample
CONTINUOUS_LIMIT = 2_000  # its pairs always fit in the histogram
MANTEL_LIMIT = 500
MAX_PERMUTATIONS = 1_000_000
DECIMALS = 12  # beyond these is rounding error, which would show a perfect score as 0.99999…


@dataclass(frozen=True)
class Measures:
    values: dict[str, float]  # MEASURES, then MANTEL if it was asked for; NaN where undefined
    undefined: dict[str, str]  # the reason for each NaN
    items: int
    topsim_items: int  # fewer than `items` where topsim comes from a sample
    mantel_items: int  # likewise; 0 without the test


def measure_language(
    language: Language,
    *,
    numeric: Collection[str] = (),
    circular: Mapping[str, float] | None = None,
    distance: Distance = "edit",
    normalise: bool = False,
    exact_limit: int = EXACT_LIMIT,
    permutations: int = 0,
    seed: int = 0,
) -> Measures:
    """Attributes are categories unless named in `numeric`, or in `circular` with their period.

    Above `exact_limit` items, topsim comes from a fixed sample of that many. `permutations`
    asks for a Mantel test, and `seed` changes nothing else.
    """
    _check_settings(language, exact_limit, permutations, seed)
    meanings = Meanings.of(language.meanings, numeric, circular or {})
    messages = Messages.of(language.messages, distance, normalise)
    test = MANTEL if permutations else ()
    values = dict.fromkeys(MEASURES + test, np.nan)
    values["message_entropy"] = entropy(np.bincount(messages.ids))
    values["mean_length"] = language.lengths.mean()
    undefined: dict[str, str] = {}
    affordable = int(exact_limit * LONG_MESSAGE / max(values["mean_length"], LONG_MESSAGE))
    size = min(len(language), max(affordable, 3))

    def sample(limit: int) -> tuple[Meanings, Messages]:
        items = _shuffled(language.meanings, messages)[:limit]
        return meanings.take(items), messages.take(items)

    @contextmanager
    def computing(*names: str) -> Iterator[None]:
        try:
            yield
        except Undefined as reason:
            undefined.update(dict.fromkeys(names, str(reason)))

    with computing("topsim", "topsim_spearman", "posdis", "bosdis", *test):
        _check_variety(meanings, messages)
        with computing("topsim", "topsim_spearman", *test):
            try:
                scores = (
                    topsim(*sample(size)) if size < len(language) else topsim(meanings, messages)
                )
            except TooFine:
                size = CONTINUOUS_LIMIT
                scores = topsim(*sample(size))
            values["topsim"], values["topsim_spearman"] = scores
            if test:
                with computing(*test):
                    outcome = mantel(*sample(min(size, MANTEL_LIMIT)), permutations, seed)
                    values.update(zip(test, outcome, strict=True))
                    if np.isnan(values["mantel_z"]):
                        undefined["mantel_z"] = "every permutation has the same topsim"
        with computing("posdis"):
            values["posdis"] = posdis(meanings.codes, language.messages)
        with computing("bosdis"):
            values["bosdis"] = bosdis(meanings.codes, language.messages)
    values = {name: round(float(value), DECIMALS) + 0.0 for name, value in values.items()}
    values["distinct_messages"] = len(messages.distinct)
    return Measures(values, undefined, len(language), size, min(size, MANTEL_LIMIT) if test else 0)


def _check_settings(language: Language, exact_limit: int, permutations: int, seed: int) -> None:
    if not len(language):
        raise GamebiasError("The language has no messages to measure.")
    if exact_limit < 3:
        raise GamebiasError(f"The exact limit must be at least 3, not {exact_limit}.")
    if not 0 <= permutations <= MAX_PERMUTATIONS:
        raise GamebiasError(f"Permutations must be 0 to {MAX_PERMUTATIONS:,}, not {permutations}.")
    if seed < 0:
        raise GamebiasError(f"The seed must be 0 or more, not {seed}.")


def _check_variety(meanings: Meanings, messages: Messages) -> None:
    if not len(meanings.codes):
        raise Undefined("there are no meanings")
    if len(messages.distinct) == 1:
        raise Undefined("the language has only one message")
    if not meanings.codes.any():
        raise Undefined("every item has the same meaning")


def _shuffled(table: pd.DataFrame, messages: Messages) -> np.ndarray:
    """The same items first whatever the order of the rows, and for numbers as for their text."""
    keys = [pd.factorize(column.astype(str), sort=True)[0] for _, column in table.items()]
    order = np.lexsort([messages.ids, *reversed(keys)])
    return order[np.random.default_rng(0).permutation(len(order))]
