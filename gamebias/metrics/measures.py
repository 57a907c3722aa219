"""Every measure of one language. Training runs and `gamebias measure` both come through here."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd

from gamebias.errors import GamebiasError
from gamebias.language import Language
from gamebias.metrics.copies import Copies, Items, Repeats
from gamebias.metrics.distances import Distance, Meanings, Messages
from gamebias.metrics.information import bosdis, entropy, posdis
from gamebias.metrics.mantel import mantel
from gamebias.metrics.topsim import TooFine, correlations, histogram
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
    distinct_items: int = 0  # fewer than `items` where there are copies, whatever `repeats` is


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
    repeats: Repeats = "once",
) -> Measures:
    """Attributes are categories unless named in `numeric`, or in `circular` with their period.

    Above `exact_limit` items, topsim comes from a fixed sample of that many. `permutations`
    asks for a Mantel test, and `seed` changes nothing else.
    """
    _check_settings(language, exact_limit, permutations, seed)
    if repeats not in get_args(Repeats):
        raise GamebiasError(f"repeats must be 'once' or 'keep', not {repeats!r}.")
    table = language.meanings
    meanings = Meanings.of(table, numeric or language.numeric, circular or language.circular)
    messages = Messages.of(language.messages, distance, normalise)
    copies = Copies.of(language.copies, meanings, messages)
    distinct_items = int(copies.groups.max()) + 1
    if repeats == "keep":
        copies = Copies.of(np.arange(len(language)), meanings, messages)
    items = copies.items()
    test = MANTEL if permutations else ()
    values = dict.fromkeys(MEASURES + test, np.nan)
    values["message_entropy"] = entropy(np.bincount(messages.ids[items.rows], items.weights))
    values["mean_length"] = np.average(language.lengths[items.rows], weights=items.weights)
    undefined: dict[str, str] = {}
    affordable = int(exact_limit * LONG_MESSAGE / max(values["mean_length"], LONG_MESSAGE))
    size = max(affordable, 3)

    def sample(count: int, budget: int, columns: list[int]) -> Items:
        keys = [pd.factorize(table.iloc[:, i].astype(str), sort=True)[0] for i in columns]
        return copies.sample([*keys, messages.ids], count, budget)

    @contextmanager
    def computing(*names: str) -> Iterator[None]:
        try:
            yield
        except Undefined as reason:
            undefined.update(dict.fromkeys(names, str(reason)))

    columns = list(range(table.shape[1]))
    used = sample(size, size, columns) if len(items.rows) > size else items
    tested = used
    with computing("topsim", "topsim_spearman", "posdis", "bosdis", *test):
        _check_variety(meanings, messages)
        with computing("topsim", "topsim_spearman", *test):
            try:
                counted = histogram(meanings, messages, used)
            except TooFine:
                size = CONTINUOUS_LIMIT
                used = sample(size, size, columns)
                counted = histogram(meanings, messages, used)
            values["topsim"], values["topsim_spearman"] = correlations(counted)
            if test:
                tested = sample(min(size, MANTEL_LIMIT), min(size, 2000), columns)
                with computing(*test):
                    outcome = mantel(meanings, messages, tested, permutations, seed)
                    values.update(zip(test, outcome, strict=True))
                    if np.isnan(values["mantel_z"]):
                        undefined["mantel_z"] = "every permutation has the same topsim"
        arguments = meanings.codes[:, items.rows], language.messages[items.rows], items.weights
        with computing("posdis"):
            values["posdis"] = posdis(*arguments)
        with computing("bosdis"):
            values["bosdis"] = bosdis(*arguments)
    values = {name: round(float(value), DECIMALS) + 0.0 for name, value in values.items()}
    values["distinct_messages"] = len(messages.distinct)
    sizes = len(language), used.covered, tested.covered if test else 0, distinct_items
    return Measures(values, undefined, *sizes)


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
