from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
import torch

from gamebias import Batch, Dataset
from gamebias.datasets.symbolic import symbolic
from gamebias.games.classification import Classification
from gamebias.games.contrastive import Contrastive
from gamebias.games.reconstruction import Reconstruction
from gamebias.games.referential import Referential

GRID = symbolic().split(np.arange(216) % 5 == 0)
# Seven held-out items, the first two identical, then enough to train on.
COPIES = Dataset.from_meanings(pd.DataFrame({"a": [0, 0, *range(1, 16)]})).split(np.arange(17) < 7)


def held_out(dataset):
    return Batch.whole(dataset).of(dataset.test)


def enumerated_accuracy(scores, ids, candidates):
    """Play every possible round, sharing a win among the tied."""
    accuracy = []
    for target, row in enumerate(scores):
        others = [i for i in range(len(ids)) if ids[i] != ids[target]]
        lineups = [row[[target, *chosen]] for chosen in combinations(others, candidates - 1)]
        accuracy.append(np.mean([(s[0] == s.max()) / (s == s.max()).sum() for s in lineups]))
    return np.array(accuracy)


@pytest.mark.parametrize("candidates", [2, 3, 6])
@pytest.mark.parametrize("seed", range(4))
def test_accuracy_is_the_mean_over_every_set_of_distractors(candidates, seed):
    game = Referential(COPIES, 16, candidates=candidates)
    game.encoder = game.query = torch.nn.Identity()
    heard = torch.randint(3, (7, 16), generator=torch.Generator().manual_seed(seed)).float()
    split = held_out(COPIES)
    expected = enumerated_accuracy((heard @ split.inputs.t()).numpy(), COPIES.codes[:7], candidates)
    assert game.evaluate(heard, split).numpy() == pytest.approx(expected)


@pytest.mark.parametrize("candidates", [2, 4])
def test_the_referential_ceiling_is_the_best_of_all_rankings(candidates):
    messages, ids = np.array([0, 0, 0, 0, 1, 1, 2]), COPIES.codes[:7, 0]
    best = 0
    for order in permutations(range(3)):  # of the three meanings with message 0
        rank = np.array([*order, 0, 1, 0])[ids]
        scores = 10 * (messages[:, None] == messages) + rank
        best = max(best, enumerated_accuracy(scores, ids, candidates).mean())
    game = Referential(COPIES, 4, candidates=candidates)
    assert game.ceiling(messages, held_out(COPIES)) == pytest.approx(best)


@pytest.mark.parametrize("candidates, scored", [(2, 2), (8, 8), (100, 44)])
def test_a_listener_that_ignores_the_message_scores_chance(candidates, scored):
    torch.manual_seed(0)
    game, split = Referential(GRID, 16, candidates=candidates), held_out(GRID)
    assert game.scored_candidates == scored
    for heard in (torch.randn(1, 16).expand(44, -1), torch.zeros(44, 16)):
        assert float(game.evaluate(heard, split).mean()) == pytest.approx(1 / scored)
    assert game.baseline(split) == 1 / scored


@pytest.mark.parametrize("game, baseline", [(Reconstruction, 31 / 36), (Classification, 1 / 6)])
def test_baselines_and_ceilings_have_their_closed_forms(game, baseline):
    game, everything = game(GRID, 8), Batch.whole(GRID)
    assert game.baseline(held_out(GRID)) == pytest.approx(baseline)
    assert game.ceiling(np.zeros(216, dtype=int), everything) == pytest.approx(baseline)
    assert game.ceiling(np.arange(216), everything) == 1
    one_attribute = game.ceiling(GRID.codes[:, 0].copy(), everything)
    assert one_attribute == pytest.approx(1 / 3 + 2 / 3 * baseline)


def test_classification_asks_only_for_the_chosen_attributes():
    game, split = Classification(GRID, 6, attributes=["attribute_2"]), held_out(GRID)
    game.head = torch.nn.Identity()
    logits = 3 * split.inputs[:, 6:12]
    assert game.evaluate(logits, split).tolist() == [1] * 44
    assert game.loss(logits, split).tolist() == pytest.approx(
        [np.log(1 + 5 / np.e**3)] * 44, rel=1e-5
    )


@pytest.mark.parametrize(
    "candidates, rivals", [(None, [3, 3, 4, 4]), (2, [1, 1, 2, 2]), (3, [2, 2, 3, 1])]
)
def test_contrastive_candidates_are_the_batch_less_the_targets_copies(candidates, rivals):
    game = Contrastive(COPIES, 8, candidates=candidates)
    game.prepare(4, None)
    dealt = game.deal(Batch.whole(COPIES).of(np.arange(4)), None)
    assert game.loss(torch.zeros(4, 8), dealt).exp().tolist() == pytest.approx(rivals)
