"""Side information for the listener, against the closed forms of Kharitonov et al.'s game."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch

from gamebias import Batch, Dataset, GamebiasError
from gamebias.games.attributes import commonest_is_right
from gamebias.games.classification import Classification
from gamebias.games.modular import Modular
from tests.studies import fitted, loop_of

BITS = Dataset.from_meanings(pd.DataFrame(product([0, 1], repeat=8), columns=list("abcdefgh")))
ALL = Batch.whole(BITS)


@pytest.mark.parametrize("known", [0, 3, 8])
def test_known_bits_are_right_without_a_message_and_the_hidden_ones_are_all_it_needs(known):
    game = Classification(BITS, 4, known=known)
    assert game.baseline(ALL) == pytest.approx((known + (8 - known) / 2) / 8)
    assert game.ceiling(np.zeros(256, int), ALL) == pytest.approx(game.baseline(ALL))
    assert game.ceiling(np.arange(256) % 2 ** (8 - known), ALL) == 1
    repeating_the_known = np.arange(256) // 2 ** (8 - known)
    assert game.ceiling(repeating_the_known, ALL) == pytest.approx(game.baseline(ALL))


def test_the_listener_sees_the_known_attributes_and_no_others():
    logits, _ = Classification(BITS, 16, known=3).choices(torch.ones(256, 16), ALL)
    by_known = logits.view(8, 32, -1)
    assert torch.allclose(by_known, by_known[:, :1], atol=1e-6)
    assert len(by_known[:, 0].unique(dim=0)) == 8


def test_in_the_modular_game_it_knows_values_and_not_answers():
    pairs = Dataset.from_meanings(pd.DataFrame(product(range(5), repeat=2), columns=["a", "b"]))
    sums = Modular(pairs, 4, weights=[[1, 1], [1, -1]], known=1)
    assert sums.baseline(Batch.whole(pairs)) == pytest.approx(1 / 5)
    assert sums.ceiling(pairs.codes[:, 1], Batch.whole(pairs)) == 1


def test_the_commonest_answer_is_that_of_a_plain_count():
    answers, clues = np.random.default_rng(0).integers(4, size=(2, 30))
    for answer, clue, chance in zip(
        answers, clues, commonest_is_right(answers, clues), strict=True
    ):
        counts = np.bincount(answers[clues == clue])
        best = np.flatnonzero(counts == counts.max())
        assert chance == pytest.approx(np.mean(best == answer))


def test_with_no_message_a_listener_learns_just_what_it_sees():
    words = ["game=classification", "game.known=2", "dataset.values=2", "dataset.attributes=4"]
    words += ["language=constant", "split=none", "train.lr=0.02", "train.epochs=40"]
    row = fitted(loop_of(*words, "train.eval_every=40")).rows[-1]
    assert (row["train_score"], row["train_exact_match"]) == (3 / 4, 2 ** (2 - 4))


def test_it_cannot_know_more_attributes_than_there_are():
    with pytest.raises(GamebiasError, match="has 8 attributes"):
        Classification(BITS, 4, known=9)
