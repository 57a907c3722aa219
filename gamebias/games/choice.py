"""What games of picking the target among candidates share: the head, and exact scoring."""

from typing import Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.games.base import Batch, Game, scored_items
from gamebias.layers import encoder_for
from gamebias.layers.batch import on_device
from gamebias.layers.dense import Linear

BLOCK = 512  # targets ranked at a time

Pool = Literal["split", "all"]


class Choice(Game):
    """The listener scores a candidate by a dot product of the message with its own encoding.

    In the Methods:
        The listener rated each candidate by the dot product of a linear map of its last state with
        the candidate's encoding by {{ candidate_encoder }}.
        The game's loss was the cross-entropy of that choice.
        The score was the expected accuracy among {{ score_candidates or run.scored_candidates }}
        candidates, with distractors drawn uniformly from
        {{ {"split": "the split that was scored", "all": "all items"}[score_pool] }}.
    """

    scored_candidates: int

    def __init__(
        self, dataset: Dataset, hidden_size: int, layers: int, pool: Pool = "split"
    ) -> None:
        super().__init__()
        self.meaning_ids = dataset.referent_ids
        self.encoder = encoder_for(dataset, hidden_size, layers)
        self.query = Linear(hidden_size, hidden_size, bias=False)
        self.every_item = scored_items(dataset, np.arange(len(dataset)))
        self.score_pool = self.every_item if pool == "all" else None
        splits = (scored_items(dataset, split) for split in dataset.splits.values())
        self.most_scored = min(self.most_candidates(self._pool(items)) for items in splits)
        if self.most_scored < 2:
            raise GamebiasError(
                "Choosing among candidates needs at least 2 distinct meanings in each split. "
                "Enlarge the dataset, or change split.test_fraction."
            )

    def most_candidates(self, items: np.ndarray) -> int:
        """A target and every item that is not a copy of it, for the most copied target."""
        return int(len(items) - np.bincount(self.meaning_ids[items]).max() + 1)

    def _pool(self, items: np.ndarray) -> np.ndarray:
        """A scored round's candidates, with these items first."""
        if self.score_pool is None:
            return items
        return np.concatenate([items, np.setdiff1d(self.score_pool, items)])

    def score_among(self, asked: int | None, trained: int) -> None:
        if asked is not None and asked > self.most_scored:
            raise GamebiasError(
                f"game.score_candidates={asked}, but "
                f"{'the smaller split' if self.score_pool is None else 'the dataset'} offers only "
                f"{self.most_scored}. Lower it, or enlarge the dataset."
            )
        self.scored_candidates = asked or min(trained, self.most_scored)

    def evaluate(self, heard: Tensor, split: Batch) -> Tensor:
        """The exact accuracy over uniform distractors from the pool, from the target's rank."""
        pool = split if self.score_pool is None else split.of(self._pool(split.items))
        queries, candidates = self.query(heard), self.encoder(pool.inputs)
        ids = on_device(self.meaning_ids[pool.items], split.device)
        counts = []
        for start in range(0, len(split), BLOCK):
            scores = queries[start : start + BLOCK] @ candidates.t()
            target = scores.diagonal(start)[:, None]
            other = ids[start : start + len(scores), None] != ids
            kinds = (other & (scores < target), other & (scores == target), other)
            counts.append(torch.stack([kind.sum(1) for kind in kinds]))
        beaten, tied, others = torch.cat(counts, dim=1).cpu().numpy()
        return torch.from_numpy(win_chance(beaten, tied, others, self.scored_candidates - 1))

    def guessed_values(self, heard: Tensor, batch: Batch) -> Tensor:
        """Those of the item that it would pick if every item were a candidate."""
        pool = batch.of(self.every_item)
        candidates = self.encoder(pool.inputs).t()
        picks = [(block @ candidates).argmax(1) for block in self.query(heard).split(BLOCK)]
        return pool.meanings[torch.cat(picks)]

    def baseline(self, split: Batch) -> float:
        return 1 / self.scored_candidates

    def ceiling(self, messages: np.ndarray, split: Batch) -> float:
        """Rank first the meanings that have the message, the commonest of them on top."""
        ids = self.meaning_ids[split.items]
        cells = pd.DataFrame({"message": messages, "meaning": ids}).value_counts().reset_index()
        count = cells["count"].to_numpy()
        ahead = cells.groupby("message")["count"].cumsum().to_numpy() - count
        pool = self.meaning_ids[self._pool(split.items)]
        others = len(pool) - np.bincount(pool)[cells["meaning"]]
        chance = win_chance(others - ahead, 0 * ahead, others, self.scored_candidates - 1)
        return float(np.average(chance, weights=count))


def win_chance(
    beaten: np.ndarray, tied: np.ndarray, others: np.ndarray, distractors: int
) -> np.ndarray:
    """Each target's chance of winning, where each has its own number of `others`."""
    chance = np.empty(len(beaten))
    for n in np.unique(others):
        rows = others == n
        chance[rows] = WinChances(n, distractors).of(beaten[rows], tied[rows])
    return chance


class WinChances:
    """The chance that a target outscores k distractors drawn from n others, of which it beats b.

    That is C(b, k) / C(n, k). Ties are broken at random, so b is uniform on beaten..beaten + tied.
    """

    def __init__(self, others: int, distractors: int) -> None:
        b = np.arange(others, 0, -1)
        by_b = np.append(np.cumprod(np.maximum(b - distractors, 0) / b)[::-1], 1.0)
        self.total = np.append(0.0, np.cumsum(by_b))

    def of(self, beaten: np.ndarray, tied: np.ndarray) -> np.ndarray:
        return (self.total[beaten + tied + 1] - self.total[beaten]) / (tied + 1)
