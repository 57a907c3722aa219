"""The contrastive game."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.games.base import Batch
from gamebias.games.choice import Choice, Pool
from gamebias.layers.batch import on_device
from gamebias.options import Depth, Several


class Context(NamedTuple):
    encoded: Tensor  # (batch, hidden)
    absent: Tensor  # (batch, batch): item j is no candidate for target i


class Contrastive(Choice):
    """The batch is the candidate set. `candidates` cuts it into groups of that many, which
    changes the context and leaves the number of updates alone.

    In the Methods:
        % if candidates
        The listener had to pick the sender's item from a group of up to {{ candidates }} items of
        its batch (the contrastive game).
        % else
        The listener had to pick the sender's item from among the items of its batch (the
        contrastive game).
        % endif
        % set candidate_encoder = phrase("gamebias.layers.encoder_for", layers=layers)
        % include "gamebias.games.choice.Choice"
    """

    def __init__(
        self,
        dataset: Dataset,
        hidden_size: int,
        *,
        candidates: Several | None = None,
        score_candidates: Several | None = None,
        score_pool: Pool = "split",
        layers: Depth = 3,
    ) -> None:
        super().__init__(dataset, hidden_size, layers, score_pool)
        self.asked, self.asked_scored, self.items = candidates, score_candidates, len(dataset.train)

    def prepare(self, batch_size: int, rng: np.random.Generator) -> None:
        batch = min(batch_size, self.items)
        self.candidates = self.asked or batch
        if not 2 <= self.candidates <= batch:
            raise GamebiasError(
                f"The contrastive game needs {max(self.candidates, 2)} candidates, but a batch has "
                f"only {batch} items. Raise the batch size, or use the referential game."
            )
        self.score_among(self.asked_scored, self.candidates)

    def deal(self, batch: Batch, rng: np.random.Generator) -> Context:
        return self.lay_out(batch, self.deal_cards(batch, rng))

    def deal_cards(self, batch: Batch, rng: np.random.Generator) -> tuple[Tensor, ...]:
        ids, groups = self.meaning_ids[batch.items], np.arange(len(batch)) // self.candidates
        absent = (ids[:, None] == ids) | (groups[:, None] != groups)
        np.fill_diagonal(absent, False)
        return (on_device(absent, batch.device),)

    def lay_out(self, batch: Batch, cards: tuple[Tensor, ...]) -> Context:
        return Context(self.encoder(batch.inputs), *cards)

    def loss(self, heard: Tensor, context: Context) -> Tensor:
        return -self._scores(heard, context).log_softmax(1).diagonal()

    def choices(self, heard: Tensor, context: Context) -> tuple[Tensor, Tensor]:
        return self._scores(heard, context), torch.arange(len(heard), device=heard.device)

    def _scores(self, heard: Tensor, context: Context) -> Tensor:
        return (self.query(heard) @ context.encoded.t()).masked_fill(context.absent, -torch.inf)
