"""`gamebias dictionary`, for Python."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gamebias.errors import GamebiasError
from gamebias.language import PAD, Language
from gamebias.measures import Undefined
from gamebias.metrics.copies import Repeats
from gamebias.metrics.lexicon import harris
from gamebias.metrics.lexicon.candidates import MAX_PAIRED_ATTRIBUTES
from gamebias.metrics.lexicon.dictionary import ALPHA, COLUMNS, Dictionary, spelt
from gamebias.metrics.lexicon.items import BINS, Rows
from gamebias.readers.languages import Corpus
from gamebias.readers.measuring import corpus_from
from gamebias.words import listed


class Listing(NamedTuple):
    """What is said of one language."""

    words: pd.DataFrame
    accuracy: float
    notes: list[str]


def dictionary(
    meanings: Any = None,
    messages: Any = None,
    *,
    alpha: float | None = None,
    bins: int | None = None,
    threshold: float | None = None,
    repeats: Repeats = "once",
    **reading: Any,
) -> pd.DataFrame:
    """A row for each word. It takes a language as `measure` does, and the command's flags.

    The table's `attrs` hold `dictionary_accuracy` and `notes`. With `by`, each is a dict by group.

    >>> meanings = [[shape, colour] for shape in range(6) for colour in range(6)]
    >>> words = dictionary(meanings, ["abcdef"[s] + "uvwxyz"[c] for s, c in meanings])
    >>> words.loc[0, ["form", "attribute", "value"]].tolist()
    ['a', 'attribute_1', '0']
    """
    corpus = corpus_from(meanings, messages, reading)
    found = listings(corpus, alpha, bins, threshold, repeats, prefix="")
    table = joined(corpus, found)
    table.attrs["dictionary_accuracy"] = {group: each.accuracy for group, each in found.items()}
    table.attrs["notes"] = {group: each.notes for group, each in found.items()}
    if corpus.groups is None:
        table.attrs = {key: by_group[""] for key, by_group in table.attrs.items()}
    return table


def listings(
    corpus: Corpus,
    alpha: float | None,
    bins: int | None,
    threshold: float | None,
    repeats: Repeats,
    prefix: str = "--",
) -> dict[str, Listing]:
    """By group. A setting that is None has its default."""
    if corpus.unknown_copies and repeats != "keep":
        raise corpus.unknown_copies
    reading, found = corpus.reading, {}
    for group, given in corpus.languages.items():
        if not len(given):
            raise GamebiasError("The language has no messages to look for words in.")
        if given.has_vector_messages:
            raise GamebiasError("These messages are vectors, and a dictionary needs symbols.")
        language = replace(
            given,
            numeric=tuple(reading.numeric or given.numeric),
            circular=reading.circular or given.circular,
        )
        _check(language, alpha, bins, threshold, repeats, prefix)
        if not (language.meanings.shape[1] or language.has_vector_messages):
            found[group] = _segments(language, harris.THRESHOLD if threshold is None else threshold)
            continue
        try:
            made = Dictionary.of(language, alpha or ALPHA, bins or BINS, repeats)
        except Undefined as error:
            raise GamebiasError(f"There is no dictionary, because {error}.") from error
        notes = list(_notes(made, prefix))
        try:
            accuracy = made.accuracy()
        except Undefined as error:
            accuracy = math.nan
            notes.append(f"dictionary_accuracy is undefined, because {error}.")
        found[group] = Listing(made.table(), accuracy, notes)
    return found


def joined(corpus: Corpus, found: dict[str, Listing]) -> pd.DataFrame:
    """One table, which begins with the columns that the languages are grouped by."""
    table = pd.concat([each.words for each in found.values()], ignore_index=True)
    if corpus.groups is not None:
        sizes = [len(each.words) for each in found.values()]
        for i, (name, values) in enumerate(corpus.groups.items()):
            table.insert(
                i, f"group_{name}" if name in table else name, np.repeat(values.array, sizes)
            )
    return table


def _check(
    language: Language, alpha: Any, bins: Any, threshold: Any, repeats: str, prefix: str
) -> None:
    if alpha is not None and not (isinstance(alpha, int | float) and 0 < alpha <= 1):
        raise GamebiasError(f"{prefix}alpha must be above 0 and at most 1, not {alpha!r}.")
    if bins is not None and not (isinstance(bins, int) and 2 <= bins <= 100):
        raise GamebiasError(f"{prefix}bins must be a whole number from 2 to 100, not {bins!r}.")
    if threshold is not None and not (isinstance(threshold, int | float) and threshold >= 0):
        raise GamebiasError(f"{prefix}threshold must be 0 or more, not {threshold!r}.")
    if repeats not in ("once", "keep"):
        raise GamebiasError(f"repeats must be 'once' or 'keep', not {repeats!r}.")
    has_meanings = bool(language.meanings.shape[1])
    if threshold is not None and has_meanings:
        raise GamebiasError(f"{prefix}threshold is for messages with no meanings. Leave it out.")
    if alpha is not None and not has_meanings:
        raise GamebiasError(f"{prefix}alpha is for messages with meanings. Leave it out.")
    if bins is not None and not (language.numeric or language.circular):
        raise GamebiasError(
            f"{prefix}bins cuts quantities into ranges. Name one with {prefix}numeric or "
            f"{prefix}circular."
        )


def _segments(language: Language, threshold: float) -> Listing:
    rows = Rows.of(replace(language, held_out=None, for_validation=None), "keep").train
    messages, words = harris.segment(language.messages[rows], threshold)
    pairs = np.unique(np.stack([np.nonzero(messages != PAD)[0], messages[messages != PAD]]), axis=1)
    forms = [spelt(language, word) for word in words]
    table = pd.DataFrame({"form": forms, "items": np.bincount(pairs[1])})
    table = table.sort_values(["items", "form"], ascending=[False, True], ignore_index=True)
    notes = [
        f"There are no meanings, so these are the pieces of Harris's segmentation, at a threshold "
        f"of {threshold:g} bits. They are not tested against chance: random messages have some too."
    ]
    if len(rows) < len(language):
        notes.append(f"It uses a fixed sample of {len(rows):,} of {len(language):,} messages.")
    table = table.reindex(columns=list(COLUMNS)).astype(COLUMNS)
    return Listing(table.fillna({"attribute": "", "value": ""}), math.nan, notes)


def _notes(made: Dictionary, prefix: str) -> Iterator[str]:
    rows, attributes = made.rows, made.attributes
    if len(rows.test):
        yield f"Made from {len(rows.train):,} training items and tested on {len(rows.test):,}."
    if len(rows.train) < rows.distinct:
        yield f"It uses a fixed sample of {len(rows.train):,} of {rows.distinct:,} items."
    if rows.copies:
        keep = "--repeats keep" if prefix else "repeats='keep'"
        yield (
            f"{rows.copies:,} rows are copies of other items, which count once. If rows with one "
            f"meaning were different inputs, such as photographs of one class, add {keep}."
        )
    for name, values in zip(attributes.names, attributes.values, strict=True):
        if name in attributes.binned:
            yield f"{name} is a quantity, binned into {listed(values)}."
    for name in attributes.left_out:
        yield f"{name} is left out, since all items have one value of it or no two have the same."
    if len(attributes.names) > MAX_PAIRED_ATTRIBUTES:
        yield f"With over {MAX_PAIRED_ATTRIBUTES} attributes, no word for a pair is looked for."
    if made.alpha > ALPHA:
        yield f"At this alpha, up to {made.alpha:.0%} of random languages would get a word."
