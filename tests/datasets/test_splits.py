from itertools import combinations as pairs

import numpy as np
import pandas as pd
import pytest

from gamebias import Dataset, GamebiasError
from gamebias.datasets import load_dataset, splits
from gamebias.datasets.symbolic import symbolic
from tests.studies import configs_of


def test_the_papers_data_is_216_one_hot_items_split_173_to_43():
    dataset = load_dataset(configs_of()[0])
    assert (len(dataset.train), len(dataset.test)) == (173, 43)
    assert np.array_equal(dataset.inputs, np.eye(6)[dataset.codes].reshape(216, 18))
    assert len(np.unique(dataset.codes, axis=0)) == 216


def test_the_split_follows_the_seed_and_not_the_game():
    words = (["seed=1"], ["seed=1", "game=reconstruction"], ["seed=2"])
    a, b, c = (load_dataset(configs_of(*w)[0]).test.tolist() for w in words)
    assert a == b != c


@pytest.mark.parametrize("split", [splits.random, splits.combinations])
@pytest.mark.parametrize("seed", range(5))
def test_identical_rows_never_straddle_the_split(split, seed):
    rng = np.random.default_rng(seed)
    dataset = Dataset.from_meanings(pd.DataFrame(rng.integers(3, size=(120, 3))))
    held_out = split(dataset, rng)
    sides = [set(map(tuple, dataset.codes[side])) for side in (held_out, ~held_out)]
    assert sides[0] and sides[1] and not sides[0] & sides[1]


@pytest.mark.parametrize("seed", range(5))
def test_held_out_combinations_are_new_but_their_values_are_not(seed):
    dataset = symbolic()
    held_out = splits.combinations(dataset, np.random.default_rng(seed))
    train, test = dataset.codes[~held_out], dataset.codes[held_out]
    assert len(test) == 42
    assert all(len(set(column)) == 6 for column in train.T)
    new = [not {*map(tuple, test[:, p])} & {*map(tuple, train[:, p])} for p in pairs(range(3), 2)]
    assert sum(new) == 1


def test_one_attribute_has_no_combinations():
    with pytest.raises(GamebiasError, match="needs two attributes"):
        splits.combinations(symbolic(attributes=1), np.random.default_rng(0))
