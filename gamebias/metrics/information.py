"""Entropy, mutual information, and the disentanglement of Chaabouni et al. (2020)."""

import numpy as np

from gamebias.distinct import distinct_values
from gamebias.language import PAD
from gamebias.measures import Undefined
from gamebias.metrics.copies import combined


def entropy(counts: np.ndarray) -> float:
    """In bits."""
    shares = np.sort(counts) / counts.sum()
    return -(shares * np.log2(shares)).sum()


def mutual_information(a: np.ndarray, b: np.ndarray, weights: np.ndarray) -> float:
    """In bits, between two columns of codes."""
    first, second, both = (entropy(_tally(ids, weights)[1]) for ids in (a, b, combined([a, b])))
    return first + second - both


def posdis(attributes: np.ndarray, messages: np.ndarray, weights: np.ndarray) -> float:
    """The features are the positions. Having ended is one more value that a position can take."""
    item, position = np.nonzero(messages != PAD)
    return _mean_gap(attributes, weights, item, position, messages[item, position])


def bosdis(attributes: np.ndarray, messages: np.ndarray, weights: np.ndarray) -> float:
    """The features are the symbols, and their values are how often they occur in a message."""
    item, position = np.nonzero(messages != PAD)
    symbol = messages[item, position].astype(np.int64)
    keys, counts = np.unique(symbol * len(messages) + item, return_counts=True)
    return _mean_gap(attributes, weights, keys % len(messages), keys // len(messages), counts)


def _mean_gap(
    attributes: np.ndarray,
    weights: np.ndarray,
    item: np.ndarray,
    feature: np.ndarray,
    value: np.ndarray,
) -> float:
    """The mean, over features that vary, of (I(f; best attribute) − I(f; second best)) / H(f).

    `attributes` is (attributes, items), and `weights` is (items,). The other three list only the
    features that each item has, so that the cost does not grow with the vocabulary. Being absent
    is a value too.
    """
    n, weight = weights.sum(), weights[item]
    attributes = attributes[attributes.max(axis=1) > 0]
    if len(attributes) < 2:
        raise Undefined("it compares two attributes, and fewer than two vary")
    base = int(value.max()) + 1
    levels, level = distinct_values(feature * base + value)
    owner, counts = levels // base, np.bincount(level)
    present = np.bincount(feature, weight)
    varies = present > 0
    varies[owner[counts == len(weights)]] = False
    if not varies.any():
        raise Undefined("every message holds the same symbols, only in another order")

    # Everything below is n times its value in nats. n H = n log n − Σ count log count.
    shares = np.bincount(level, weight)
    entropies = n * np.log(n) - _xlogx(n - present) - np.bincount(owner, _xlogx(shares))
    informations = []
    for codes in attributes:
        totals = np.bincount(codes, weights)
        cells, joint = _tally(level * len(totals) + codes[item], weight)
        where_present = np.bincount(owner[cells // len(totals)], _xlogx(joint))
        cells, having = _tally(feature * len(totals) + codes[item], weight)
        total = totals[cells % len(totals)]
        where_absent = np.bincount(cells // len(totals), _xlogx(total - having) - _xlogx(total))
        informations.append(entropies + where_present + where_absent)
    second, best = np.sort(informations, axis=0)[-2:, varies]
    return ((best - second) / entropies[varies]).mean()


def _tally(keys: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    distinct, where = distinct_values(keys)
    return distinct, np.bincount(where, weights)


def _xlogx(counts: np.ndarray) -> np.ndarray:
    return counts * np.log(np.where(counts > 0, counts, 1))
