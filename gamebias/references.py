"""Languages made by rule, which give a comparison its scale."""

import numpy as np

from gamebias.dataset import Dataset
from gamebias.language import Language


def compositional(dataset: Dataset, rng: np.random.Generator) -> Language:
    """One position for each attribute, and one symbol for each of its values."""
    return _language(dataset, dataset.codes + np.cumsum(dataset.sizes) - dataset.sizes)


def holistic(dataset: Dataset, rng: np.random.Generator) -> Language:
    """A different random message for each meaning, from the compositional language's channel."""
    meanings = dataset.meaning_ids.max() + 1
    messages = np.empty((0, len(dataset.sizes)), dtype=np.int64)
    while len(messages) < meanings:
        drawn = rng.integers(sum(dataset.sizes), size=(2 * meanings, len(dataset.sizes)))
        messages = np.unique(np.concatenate([messages, drawn]), axis=0)
    return _language(dataset, rng.permutation(messages)[dataset.meaning_ids])


def constant(dataset: Dataset, rng: np.random.Generator) -> Language:
    """The same message for every meaning."""
    return _language(dataset, np.zeros_like(dataset.codes))


def _language(dataset: Dataset, messages: np.ndarray) -> Language:
    symbols = tuple(map(str, range(sum(dataset.sizes))))
    language = Language(dataset.meanings, messages.astype(np.int32), symbols, dataset.held_out)
    return language.on(dataset)
