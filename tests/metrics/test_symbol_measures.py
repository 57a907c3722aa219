"""Context independence, conflict count and Harris's segmentation."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from emlangkit import metrics as emlangkit

from gamebias import Language
from gamebias.metrics import measure_language
from gamebias.metrics.lexicon.harris import segment, word_starts
from gamebias.metrics.lexicon.text import Text

MEANINGS = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
A, B, C = "02 03 12 13", "02 03 13 12", "02 02 02 13"
HARRIS = "0145 0167 2345 2367"


def measured(name, messages, meanings=MEANINGS):
    said = messages.split() if isinstance(messages, str) else messages
    return measure_language(Language.from_messages(meanings, said), measures=[name]).values[name]


def test_the_worked_examples():
    assert [measured("context_independence", each) for each in (A, B)] == [0.25, 0.15625]
    assert [measured("conflict_count", each) for each in (A, B, C)] == [0, 2, 2]
    names = ("harris_boundaries", "harris_words", "harris_topsim")
    assert [measured(name, HARRIS) for name in names] == [1, 4, 1]
    messages = Language.from_messages(MEANINGS, HARRIS.split()).messages
    assert sorted(segment(messages, 0.5)[1]) == [(0, 1), (2, 3), (4, 5), (6, 7)]
    assert segment(messages, 1)[0].shape == (4, 1)


@pytest.mark.parametrize("name", ["context_independence", "conflict_count", "harris_boundaries"])
def test_copies_count_once(name):
    rows, messages = [0, 0, 0, 1, 2, 3], ["0145", "0167", "2367", "2345"]
    copied = measured(name, [messages[row] for row in rows], MEANINGS.iloc[rows])
    assert copied == measured(name, messages)


def test_conflict_count_is_the_least_over_all_matchings():
    rng = np.random.default_rng(0)
    meanings, messages = np.array(list(np.ndindex(3, 3, 3))), rng.integers(3, size=(27, 4))

    def conflicts(attribute, position):
        return 27 - pd.crosstab(messages[:, position], meanings[:, attribute]).max(axis=1).sum()

    each = np.array([[conflicts(a, p) for p in range(4)] for a in range(3)])
    least = min(each[range(3), order].sum() for order in permutations(range(4), 3))
    assert measured("conflict_count", messages, pd.DataFrame(meanings)) == least
    assert np.isnan(measured("conflict_count", "0 1 2 3"))


@pytest.mark.parametrize("threshold", [0.01, 0.25, 0.55])
def test_harris_s_cuts_agree_with_emlangkit(threshold):
    rng = np.random.default_rng(0)
    messages = rng.integers(4, size=(6, 3))[rng.integers(6, size=(80, 3))].reshape(80, 9)
    entropies = emlangkit.compute_branching_entropy(*emlangkit.has_init(messages))
    theirs = emlangkit.compute_boundaries(messages, entropies, threshold)
    ours = word_starts(Text.of(messages), threshold).reshape(messages.shape)
    assert ours[:, 1:].any()
    # emlangkit may also cut at or after a message's end, which makes an empty word.
    assert [set(np.flatnonzero(row)) - {0} for row in ours] == [c - {9, 10} for c in theirs]
