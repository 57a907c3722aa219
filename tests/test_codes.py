"""The optimal code and random typing, against the values of Chaabouni et al. (2019)."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gamebias.codes import optimal, random_typing
from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.metrics import weighted


def zipf(items):
    dataset = Dataset.from_meanings(pd.DataFrame({"a": range(items)}), np.arange(items)[:, None])
    ranks = np.random.default_rng(0).permutation(items) + 1
    return replace(dataset, frequencies=1 / ranks)


def is_lossless(language):
    return len(np.unique(language.messages, axis=0)) == len(language)


@pytest.mark.parametrize(
    ("items", "vocab_size", "with_end_symbol"),
    [
        (1000, 5, 3.5466),
        (1000, 10, 2.8212),
        (1000, 40, 2.2948),
        (1000, 1000, 1.8664),
        (50, 10, 2.1267),
    ],
)
def test_the_optimal_code_has_the_published_length(items, vocab_size, with_end_symbol):
    language = optimal(zipf(items), np.random.default_rng(0), vocab_size=vocab_size)
    assert weighted.length(language) + 1 == pytest.approx(with_end_symbol, abs=5e-5)
    assert is_lossless(language)
    assert len(language.symbols) == vocab_size - 1


def test_copies_share_a_message_and_add_up_their_frequencies():
    dataset = Dataset.from_meanings(pd.DataFrame({"a": list("xyyz")}))
    dataset = replace(dataset, frequencies=np.array([3.0, 2, 2, 1]))
    assert optimal(dataset, np.random.default_rng(0)).lengths.tolist() == [1, 0, 0, 1]


def test_random_typing_has_geometric_lengths_where_messages_seldom_collide():
    """With the end symbol, the mean is V (1 − (1 − 1/V)^30) for at most 30 symbols in all."""
    dataset, rng = zipf(5), np.random.default_rng(0)
    drawn = [random_typing(dataset, rng, vocab_size=40, length=29).lengths for _ in range(600)]
    assert np.mean(drawn) + 1 == pytest.approx(40 * (1 - (39 / 40) ** 30), abs=0.6)


def test_random_typing_is_typing_again_until_the_message_is_new():
    """Of two meanings, the commoner goes first 2 times in 3. The first gets the empty message
    with chance 1/3. If it does not, the second types until it avoids what the first has."""
    dataset, rng = replace(zipf(2), frequencies=np.array([2.0, 1.0])), np.random.default_rng(0)
    drawn = [random_typing(dataset, rng, vocab_size=3, length=2).lengths for _ in range(1500)]
    # Each of the 2 messages of one symbol and of the 4 of two has the chance 1/9.
    first, second = 1 / 3, 2 / 3 * (1 / 3) / (8 / 9)
    expected = [2 / 3 * first + second / 3, first / 3 + 2 / 3 * second]
    assert (np.array(drawn) == 0).mean(axis=0) == pytest.approx(expected, abs=0.03)


def test_random_typing_can_use_up_its_messages_and_refuses_more():
    rng = np.random.default_rng(0)
    assert is_lossless(random_typing(zipf(15), rng, vocab_size=3, length=3))
    with pytest.raises(GamebiasError, match="15 messages of up to 3 of 2 symbols, for 16"):
        random_typing(zipf(16), rng, vocab_size=3, length=3)
