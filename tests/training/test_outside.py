"""Parts from outside the package, with the mistakes that would otherwise pass in silence."""

from dataclasses import replace

import numpy as np
import pytest

from gamebias import GamebiasError, Part, train
from gamebias.games.reconstruction import Reconstruction
from tests.studies import tiny_config


class MeanLoss(Reconstruction):
    def loss(self, heard, batch):
        return super().loss(heard, batch).mean()


class ColumnScore(Reconstruction):
    def evaluate(self, heard, split):
        return super().evaluate(heard, split)[:, None]


class NamedScores(Reconstruction):
    def evaluate(self, heard, split):
        return {"score": super().evaluate(heard, split)}


def row_numbers(dataset, rng):
    return np.arange(40)


def zeros_and_ones(dataset, rng):
    return np.arange(len(dataset)) % 2


@pytest.mark.parametrize(
    "group, factory, cause",
    [
        ("game", MeanLoss, r"MeanLoss.loss must give .* \(64,\), not \(\)"),
        ("game", ColumnScore, r"ColumnScore.evaluate must give .* not \(173, 1\)"),
        ("game", NamedScores, "not a dict. Put further scores in `details`"),
        ("split", row_numbers, "one bool for each of the 216 items"),
        ("split", zeros_and_ones, "not int64"),
    ],
)
def test_a_result_of_the_wrong_shape_is_refused(tmp_path, group, factory, cause):
    with pytest.raises(GamebiasError, match=cause):
        train(replace(tiny_config(tmp_path), **{group: Part(factory)}))
