"""Every measure of one language. Training runs and `gamebias measure` both come through here."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import get_args

import numpy as np
import pandas as pd

from gamebias.errors import GamebiasError
from gamebias.language import Language
from gamebias.measures import (
    ALWAYS,
    OF_CLASSES,
    WEIGHTED,
    Column,
    Entry,
    Measure,
    Undefined,
    resolve,
)
from gamebias.metrics import classes, information, own, symbol_values, vectors, weighted
from gamebias.metrics.copies import Copies, Items, Repeats, combined
from gamebias.metrics.distances import Distance, Meanings, Messages
from gamebias.metrics.lexicon import harris
from gamebias.metrics.mantel import mantel
from gamebias.metrics.topsim import Histogram, TooFine, correlations, histogram, with_self_pairs
from gamebias.metrics.vector_messages import NOT_SYMBOLS, OF_VECTORS, VectorMessages, each_pair

MEASURES = tuple(measure.name for measure in ALWAYS)
"""The names of the measures that are always taken."""
MANTEL = ("mantel_p", "mantel_z", "mantel_p_spearman")

EXACT_LIMIT = 10_000
LONG_MESSAGE = 128  # edit distance is quadratic, so longer messages get a smaller sample
CONTINUOUS_LIMIT = 2_000  # its pairs always fit in the histogram
MANTEL_LIMIT = 500
MANTEL_ROWS = 2_000  # for those items and their copies
PERMUTATIONS = 999
MAX_PERMUTATIONS = 1_000_000
DECIMALS = 12  # beyond these is rounding error, which would show a perfect score as 0.99999…


@dataclass(frozen=True)
class Measures:
    """What `measure_language` found. `values` has each measure by its name."""

    values: dict[str, float]  # MEASURES, the further ones, then MANTEL; NaN where undefined
    undefined: dict[str, str]  # the reason for each NaN
    items: int
    topsim_items: int  # fewer than `items` where topsim comes from a sample
    mantel_items: int  # likewise; 0 without the test
    distinct_items: int = 0  # fewer than `items` where there are copies, whatever `repeats` is
    columns: dict[str, Column] = field(default_factory=dict)  # describes the further values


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
    measures: Iterable[Entry] = (),
) -> Measures:
    """The measures that are always taken, and the further `measures`.

    Attributes are categories unless named in `numeric`, or in `circular` with their period. Each of
    those defaults to the language's own. The copies of an item count once between them, unless
    `repeats` is "keep". Above `exact_limit` items, topsim comes from a fixed sample of that many.
    `permutations` asks for a Mantel test, and `seed` changes only the p-values and `mantel_z`.
    """
    _check_language(language)
    _check_settings(exact_limit, permutations, seed, repeats)
    further = resolve(measures)
    for name in (measure.name for measure in further if measure.takes == "agents"):
        raise GamebiasError(
            f"{name} is a measure of trained agents, so a language alone does not give it. "
            f"Name it in measures=[...] of the run's launch, which then trains nothing again."
        )
    unasked = list(OF_CLASSES if language.has_classes else ())
    unasked += () if language.frequencies is None else WEIGHTED
    further += [measure for measure in unasked if measure not in further]
    language = replace(
        language, numeric=tuple(numeric or language.numeric), circular=circular or language.circular
    )
    work = _Work(language, distance, normalise, exact_limit, permutations, seed, repeats)
    values: dict[str, float] = {}
    undefined: dict[str, str] = {}
    columns: dict[str, Column] = {}
    for measure in (*ALWAYS, *further):
        try:
            found, reason = work.take(measure), "its function gave no finite number"
        except Undefined as error:
            found, reason = {"": np.nan}, str(error) or "its function says so"
        for key in dict.fromkeys([*found, *measure.parts]):
            name, value = measure.column_name(key), found.get(key, np.nan)
            if name in values:
                raise GamebiasError(f"Two measures give the column {name}. Rename one of them.")
            values[name] = value if np.isfinite(value) else np.nan
            if np.isnan(values[name]):
                undefined[name] = reason
            if name not in MEASURES:
                columns[name] = measure.column(key)
    if permutations:
        try:
            outcome, reason = work.mantel(), "every permutation has the same topsim"
        except Undefined as error:
            outcome, reason = (np.nan,) * 3, str(error)
        values.update(zip(MANTEL, map(_rounded, outcome), strict=True))
        undefined |= {name: reason for name in MANTEL if np.isnan(values[name])}
    tested = work.tested.covered if permutations else 0
    sizes = len(language), work.correlated.covered, tested, work.distinct_items
    return Measures(values, undefined, *sizes, columns)


class _Work:
    """What the measures of one language share, and a method named after each built-in one."""

    def __init__(
        self,
        language: Language,
        distance: Distance,
        normalise: bool,
        exact_limit: int,
        permutations: int,
        seed: int,
        repeats: Repeats,
    ) -> None:
        self.language, self.permutations, self.seed = language, permutations, seed
        self.meanings = Meanings.of(language.meanings, language.numeric, language.circular)
        self.messages: Messages | VectorMessages
        if language.message_vectors is None:
            self.messages = Messages.of(language.messages, distance, normalise)
        else:
            self.messages = VectorMessages.of(language.message_vectors, distance, normalise)
        self.copies = Copies.of(language.copies, self.meanings, self.messages)
        self.distinct_items = int(self.copies.groups.max()) + 1
        if repeats == "keep":
            self.copies = Copies.of(np.arange(len(language)), self.meanings, self.messages)
        self.items = self.copies.items()
        affordable = int(exact_limit * LONG_MESSAGE / max(self.mean_length(), LONG_MESSAGE))
        is_continuous = language.vectors or language.has_vector_messages
        self._limit_topsim(min(max(affordable, 3), CONTINUOUS_LIMIT if is_continuous else 10**9))

    def take(self, measure: Measure) -> dict[str, float]:
        if not measure.is_builtin:
            return own.call(measure, replace(self.language, copies=self.copies.groups))
        if self.language.has_vector_messages and measure.name not in OF_VECTORS:
            raise Undefined(NOT_SYMBOLS)
        found = getattr(self, measure.name)()
        parts = found if isinstance(found, dict) else {"": found}
        return {key: _rounded(value) for key, value in parts.items()}

    def topsim(self) -> float:
        return self._correlations[0]

    def topsim_spearman(self) -> float:
        return self._correlations[1]

    def topsim_self_pairs(self) -> dict[str, float]:
        pearson, spearman = correlations(with_self_pairs(self._pairs, self.items.count))
        return {"": pearson, "spearman": spearman}

    def posdis(self) -> float:
        self._check_variety()
        return information.posdis(*self._arrays)

    def bosdis(self) -> float:
        self._check_variety()
        return information.bosdis(*self._arrays)

    def message_entropy(self) -> float:
        counts = np.bincount(self.messages.ids[self.items.rows], self.items.weights)
        return information.entropy(counts)

    def distinct_messages(self) -> int:
        return len(self.messages.distinct)

    def mean_length(self) -> float:
        return np.average(self.language.lengths[self.items.rows], weights=self.items.weights)

    def weighted_length(self) -> float:
        return weighted.length(self.language)

    def weighted_entropy(self) -> float:
        return weighted.entropy(self.language)

    def mutual_information(self) -> dict[str, float]:
        self._check_meanings()
        attributes, _, weights = self._arrays
        names = ["", *(str(name) or "_" for name in self.language.meanings)]
        said = self.messages.ids[self.items.rows]
        return {
            name: information.mutual_information(codes, said, weights)
            for name, codes in zip(names, [combined(attributes), *attributes], strict=True)
        }

    def purity(self) -> dict[str, float]:
        return self._against_chance(classes.purity)

    def class_information(self) -> dict[str, float]:
        return self._against_chance(information.mutual_information)

    def _against_chance(self, statistic: classes.Statistic) -> dict[str, float]:
        self._check_meanings()
        labels = pd.factorize(self.language.meanings.iloc[:, 0].astype(str), sort=True)[0]
        rows, weights = self.items.rows, self.items.weights
        return classes.against_chance(statistic, labels[rows], self.messages.ids[rows], weights)

    def tre(self) -> float:
        from gamebias.metrics.tre import tre  # SciPy is slow to import

        self._check_meanings()
        return tre(*self._arrays)

    def abbreviation(self) -> dict[str, float]:
        from gamebias.metrics.abbreviation import abbreviation  # SciPy is slow to import

        words = self.copies.variants  # two messages for one meaning are two words
        frequencies = np.bincount(words, self.language.frequencies)
        lengths = np.bincount(words, self.language.lengths) / np.bincount(words)
        rho, p = abbreviation(frequencies, lengths, self.permutations or PERMUTATIONS, self.seed)
        return {"": rho, "p": p}

    def dictionary_accuracy(self) -> float:
        from gamebias.metrics.lexicon.dictionary import Dictionary  # SciPy is slow to import

        return Dictionary.of(replace(self.language, copies=self.copies.groups)).accuracy()

    def context_independence(self) -> float:
        self._check_meanings()
        return symbol_values.context_independence(*self._arrays)

    def conflict_count(self) -> float:
        self._check_meanings()
        return symbol_values.conflict_count(*self._arrays)

    def harris_boundaries(self) -> float:
        return np.maximum(self._over_words.lengths - 1, 0).mean()

    def harris_words(self) -> int:
        return len(self._over_words.symbols)

    def harris_topsim(self) -> float:
        self._check_variety()
        assert isinstance(self.messages, Messages)
        way = self.messages.distance, self.messages.normalise
        return _Work(self._over_words, *way, self.limit, 0, 0, "keep").topsim()

    @cached_property
    def _over_words(self) -> Language:
        return harris.over_words(replace(self.language, copies=self.copies.groups))

    def mantel(self) -> tuple[float, float, float]:
        self.topsim()  # the test is undefined wherever this is
        if self.language.vectors:
            raise Undefined("the test is for attributes, and these meanings are vectors")
        if isinstance(self.messages, VectorMessages):
            raise Undefined(NOT_SYMBOLS)
        return mantel(self.meanings, self.messages, self.tested, self.permutations, self.seed)

    @cached_property
    def tested(self) -> Items:
        """The Mantel test's items, in an order that the order of the columns does not change."""
        names = [_natural(name) for name in self.language.meanings]
        columns = sorted(range(len(names)), key=names.__getitem__)
        return self._sample(min(self.limit, MANTEL_LIMIT), min(self.limit, MANTEL_ROWS), columns)

    @cached_property
    def _correlations(self) -> tuple[float, float]:
        return correlations(self._pairs)

    @cached_property
    def _pairs(self) -> Histogram:
        self._check_variety()
        if self.language.vectors:
            return vectors.pairs_of(self.language.vectors, self.messages, self.correlated.rows)
        if isinstance(self.messages, VectorMessages):
            return each_pair(self.meanings, self.messages, self.correlated)
        try:
            return histogram(self.meanings, self.messages, self.correlated)
        except TooFine:
            self._limit_topsim(CONTINUOUS_LIMIT)
            return histogram(self.meanings, self.messages, self.correlated)

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = self.items.rows
        return self.meanings.codes[:, rows], self.language.messages[rows], self.items.weights

    def _limit_topsim(self, limit: int) -> None:
        self.limit, self.correlated = limit, self.items
        if self.language.vectors:
            self.correlated = self.copies.items(vectors.sample(self.items, limit))
            if self.items.count <= limit:
                self.correlated = replace(self.correlated, covered=self.items.covered)
        elif len(self.items.rows) > limit:
            self.correlated = self._sample(limit, limit, range(len(self.meanings.codes)))

    def _sample(self, count: int, budget: int, columns: Iterable[int]) -> Items:
        """Numbers are sorted as text, so that a file gives the sample that its run did."""
        table = self.language.meanings
        keys = [pd.factorize(table.iloc[:, i].astype(str), sort=True)[0] for i in columns]
        return self.copies.sample([*keys, self.messages.ids], count, budget)

    def _check_meanings(self) -> None:
        if not len(self.meanings.codes):
            raise Undefined("there are no meanings")

    def _check_variety(self) -> None:
        self._check_meanings()
        if len(self.messages.distinct) == 1:
            raise Undefined("the language has only one message")
        if not self.meanings.codes.any() and not self.language.vectors:
            raise Undefined("every item has the same meaning")


def _check_language(language: Language) -> None:
    if not len(language):
        raise GamebiasError("The language has no messages to measure.")
    for name, given in (("copies", language.copies), ("frequencies", language.frequencies)):
        if given is not None and np.shape(given) != (len(language),):
            raise GamebiasError(
                f"The language has {len(language):,} items, but its {name} have the shape "
                f"{np.shape(given)}. Give one number for each item."
            )
    if language.frequencies is not None:
        frequencies = np.asarray(language.frequencies, float)
        if not (frequencies.min() >= 0 and 0 < frequencies.max() < np.inf):
            raise GamebiasError("Frequencies must be finite and 0 or more, and not all 0.")


def _check_settings(exact_limit: int, permutations: int, seed: int, repeats: str) -> None:
    if exact_limit < 3:
        raise GamebiasError(f"The exact limit must be at least 3, not {exact_limit}.")
    if not 0 <= permutations <= MAX_PERMUTATIONS:
        raise GamebiasError(f"Permutations must be 0 to {MAX_PERMUTATIONS:,}, not {permutations}.")
    if seed < 0:
        raise GamebiasError(f"The seed must be 0 or more, not {seed}.")
    if repeats not in get_args(Repeats):
        raise GamebiasError(f"repeats must be 'once' or 'keep', not {repeats!r}.")


def _rounded(value: float) -> float:
    return value if isinstance(value, int) else round(float(value), DECIMALS) + 0.0


def _natural(name: object) -> tuple[str, str]:
    """A key that sorts attribute_2 before attribute_10, in any letter case."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(name).casefold()), str(name)
