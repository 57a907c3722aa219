"""Hard distractors are those of the plain formula, and leave the generator where it would."""

import numpy as np
import pandas as pd
import pytest

from gamebias import Dataset
from gamebias.datasets.symbolic import symbolic
from gamebias.games import nearest
from gamebias.games.referential import Referential


def by_formula(dataset, targets, count, rng):
    ids = dataset.meaning_ids
    pool = dataset.train[np.argsort(ids[dataset.train], kind="stable")]
    distance = rng.random((len(targets), len(pool)))
    distance += (dataset.codes[targets, None] != dataset.codes[pool]).sum(2)
    distance[ids[targets, None] == ids[pool]] = np.inf
    return pool[np.sort(distance.argsort()[:, :count])]


def assert_as_formula(dataset, count, make=np.random.default_rng):
    game = Referential(dataset, 2, candidates=count + 1, distractors="hard")
    ours, theirs = make(count), make(count)
    for rng in (ours, theirs):
        rng.integers(10, dtype=np.int32)  # leaves half of a 64-bit draw for later
    for targets in np.random.default_rng(0).choice(dataset.train, (2, 8)):
        assert (game.draw(targets, ours) == by_formula(dataset, targets, count, theirs)).all()
    assert (ours.integers(2**30, size=3) == theirs.integers(2**30, size=3)).all()


@pytest.mark.parametrize(("small", "jump"), [(0, 0), (0, 10**6), (10**6, 0)])
@pytest.mark.parametrize("sizes", [[40], [30, 40], [5, 9, 12, 7], [3] * 7, [2] * 13, [4] * 15])
def test_any_table_gives_the_formulas_distractors(monkeypatch, sizes, small, jump):
    monkeypatch.setattr(nearest, "SMALL_POOL", small)
    monkeypatch.setattr(nearest, "JUMP", jump)
    monkeypatch.setattr(nearest, "PAIRS", 5000)
    rng = np.random.default_rng(len(sizes))
    dataset = Dataset.from_meanings(pd.DataFrame(rng.integers(sizes, size=(2000, len(sizes)))))
    for count in (1, 6, 40):
        assert_as_formula(dataset.split(rng.random(2000) < 0.2), count)


def test_a_large_pool_is_never_scanned(monkeypatch):
    monkeypatch.delattr(nearest.Nearest, "_scan")
    dataset = symbolic(attributes=5, values=8)
    for count in (1, 50):
        assert_as_formula(dataset.split(np.arange(len(dataset)) % 5 == 0), count)


def test_a_generator_that_cannot_jump_serves_too(monkeypatch):
    monkeypatch.setattr(nearest, "SMALL_POOL", 0)
    dataset = symbolic(values=8).split(np.arange(512) % 5 == 0)
    assert_as_formula(dataset, 3, lambda seed: np.random.Generator(np.random.MT19937(seed)))
