"""Languages made by rule, which give a comparison its scale."""

import numpy as np

from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.language import Language


def compositional(dataset: Dataset, rng: np.random.Generator) -> Language:
    """One position for each attribute, and one symbol for each of its values.

    In the Methods:
        The language was compositional, with one position for each attribute and one symbol for each
        of its values.
    """
    return _language(dataset, dataset.codes + np.cumsum(dataset.sizes) - dataset.sizes)


def holistic(dataset: Dataset, rng: np.random.Generator) -> Language:
    """A different random message for each meaning, from the compositional language's channel.

    In the Methods:
        The language was holistic, with a different random message for each meaning.
    """
    meanings = dataset.meaning_ids.max() + 1
    messages = np.empty((0, len(dataset.sizes)), dtype=np.int64)
    while len(messages) < meanings:
        drawn = rng.integers(sum(dataset.sizes), size=(2 * meanings, len(dataset.sizes)))
        messages = np.unique(np.concatenate([messages, drawn]), axis=0)
    return _language(dataset, rng.permutation(messages)[dataset.meaning_ids])


def constant(dataset: Dataset, rng: np.random.Generator) -> Language:
    """The same message for every meaning.

    In the Methods:
        The language had the same message for every meaning.
    """
    return _language(dataset, np.zeros_like(dataset.codes))


def identity(dataset: Dataset, rng: np.random.Generator) -> Language:
    """One position for each attribute, where the positions share their symbols.

    In the Methods:
        The language had one position for each attribute, whose symbol was the attribute's value
        (the identity language).
    """
    return _language(dataset, dataset.codes, max(dataset.sizes))


def permuted(dataset: Dataset, rng: np.random.Generator) -> Language:
    """The identity language's messages, dealt to the meanings at random (Li and Bowling 2019).

    In the Methods:
        The language had a message for each combination of values, and these were dealt to the
        meanings at random (the permuted language).
    """
    messages = rng.permutation(np.unique(dataset.codes, axis=0))
    return _language(dataset, messages[dataset.meaning_ids], max(dataset.sizes))


def rotated(dataset: Dataset, rng: np.random.Generator) -> Language:
    """(a + b, a − b), modulo the number of values (Kharitonov and Baroni 2020).

    In the Methods:
        The language gave an item with the values a and b the message (a + b, a − b), modulo the
        number of values (the rotated language).
    """
    size = dataset.sizes[0]
    if dataset.sizes != [size, size] or not size % 2:
        raise GamebiasError(
            "The rotated language needs two attributes with the same odd number of values, "
            f"as with dataset.attributes=2 dataset.values=31, not {dataset.sizes}."
        )
    return _language(dataset, dataset.codes @ [[1, 1], [1, -1]] % size, size)


def _language(dataset: Dataset, messages: np.ndarray, vocab_size: int | None = None) -> Language:
    symbols = tuple(map(str, range(vocab_size or sum(dataset.sizes))))
    language = Language(dataset.meanings, messages.astype(np.int32), symbols, dataset.held_out)
    return language.on(dataset)
