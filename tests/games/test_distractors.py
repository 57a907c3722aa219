import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gamebias import Batch, Dataset
from gamebias.datasets import splits
from gamebias.datasets.symbolic import symbolic
from gamebias.games.referential import Referential
from gamebias.games.sampling import distinct_draws


@pytest.mark.parametrize("distractors", ["random", "hard"])
@pytest.mark.parametrize("candidates", [2, 5, 40])
def test_distractors_are_distinct_training_items_and_no_copy_of_the_target(distractors, candidates):
    rng = np.random.default_rng(0)
    dataset = Dataset.from_meanings(pd.DataFrame(rng.integers(3, size=(100, 3))))
    dataset = dataset.split(splits.random(dataset, rng))
    game = Referential(dataset, 4, candidates=candidates, distractors=distractors)
    drawn = game.draw(dataset.train, rng)
    assert not dataset.held_out[drawn].any()
    assert all(len(set(row)) == candidates - 1 for row in drawn)
    assert (dataset.codes[drawn] != dataset.codes[dataset.train, None]).any(axis=2).all()


def test_random_distractors_are_uniform():
    dataset = symbolic(attributes=1, values=9).split(np.arange(9) < 2)
    drawn = Referential(dataset, 4, candidates=4).draw(np.full(3000, 5), np.random.default_rng(0))
    sets, counts = np.unique(np.sort(drawn), axis=0, return_counts=True)
    assert len(sets) == 20  # three of the other six
    assert stats.chisquare(counts).pvalue > 0.01


def test_hard_distractors_differ_in_one_attribute():
    dataset = symbolic().split(np.arange(216) % 5 == 0)
    game = Referential(dataset, 4, candidates=5, distractors="hard")
    drawn = game.draw(dataset.train, np.random.default_rng(0))
    assert ((dataset.codes[drawn] != dataset.codes[dataset.train, None]).sum(axis=2) == 1).all()


@pytest.mark.parametrize("redraw", [True, False])
def test_only_fixed_distractors_come_again(redraw):
    dataset = symbolic().split(np.arange(216) % 5 == 0)
    game, rng = Referential(dataset, 8, candidates=4, redraw=redraw), np.random.default_rng(0)
    game.prepare(64, rng)
    lineups = [game.deal(Batch.whole(dataset).of(dataset.train), rng) for _ in range(2)]
    first, second = (lineup.encoded[lineup.slots] for lineup in lineups)
    assert first.equal(second) != redraw


@pytest.mark.parametrize(("size", "count"), [(4, 4), (31, 4), (55, 14), (70, 64), (20_000, 64)])
def test_rounds_drawn_together_are_those_that_numpy_draws_one_by_one(size, count):
    ours, theirs = (np.random.default_rng(size) for _ in range(2))
    sizes = size + np.arange(200) % 3
    expected = theirs.integers(sizes[:, None], size=(200, count))
    for row, n in zip(expected, sizes, strict=True):
        if len(set(row)) < count:
            row[:] = theirs.choice(n, count, replace=False, shuffle=False)
    assert (distinct_draws(sizes, count, ours) == expected).all()
    assert ours.bit_generator.state == theirs.bit_generator.state
