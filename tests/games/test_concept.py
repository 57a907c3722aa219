"""The concept game's exact accuracy, against the formula for one target at a time."""

from dataclasses import replace
from math import comb

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

from gamebias.dataset import Dataset
from gamebias.games import Batch, concept


@pytest.mark.parametrize("pool", ["split", "all"])
@pytest.mark.parametrize("candidates", [2, 5])
def test_the_score_follows_the_formula_with_ties_and_copies(monkeypatch, pool, candidates):
    monkeypatch.setattr(concept, "BLOCK", 7)
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2], [16, 24, 40])
    vectors = rng.integers(3, size=(80, 3)).astype(np.float32)  # small integers tie often
    dataset = Dataset.from_meanings(pd.DataFrame({"label": labels}), vectors)
    dataset = replace(dataset, held_out=np.arange(80) % 2 == 0, individuals="labelled")
    game = concept.Concept(dataset, 3, candidates=candidates, score_pool=pool)
    game.query = game.encoder = nn.Identity()
    heard = rng.integers(-1, 2, size=(40, 3)).astype(np.float32)

    shown = dataset.test if pool == "split" else np.arange(80)
    expected = []
    for item, scores in zip(dataset.test, heard @ vectors[shown].T, strict=True):
        is_alike = labels[shown] == labels[item]
        is_copy = (vectors[shown] == vectors[item]).all(axis=1)
        rivals, wins = scores[~is_alike], []
        for target in scores[is_alike & ~is_copy]:
            beaten = range((rivals < target).sum(), (rivals <= target).sum() + 1)
            wins.append(np.mean([comb(b, candidates - 1) for b in beaten]))
        expected.append(np.mean(wins) / comb(len(rivals), candidates - 1))

    found = game.evaluate(torch.from_numpy(heard), Batch.whole(dataset).of(dataset.test))
    np.testing.assert_allclose(found, expected, atol=1e-12)
