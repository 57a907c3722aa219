"""The referential game."""

from typing import Literal, NamedTuple

import numpy as np
from torch import Tensor, nn

from gamebias.dataset import Dataset
from gamebias.distinct import distinct_values
from gamebias.errors import GamebiasError
from gamebias.games.base import Batch
from gamebias.games.choice import Choice, Pool
from gamebias.games.nearest import Nearest
from gamebias.games.sampling import distinct_draws
from gamebias.layers import one_layer_for
from gamebias.layers.batch import on_device
from gamebias.options import Depth, Several

MAX_FIXED_DISTRACTORS = 250_000_000
LAYERS = 3


class Lineup(NamedTuple):
    encoded: Tensor  # (distinct candidates, hidden), each encoded once
    slots: Tensor  # (batch, candidates) rows of `encoded`, the target first


class Referential(Choice):
    """The listener picks the sender's item from among distractors out of the training split.

    `hard` distractors are those that differ from the target in the fewest attributes. Without
    `redraw`, each target keeps the same distractors throughout.

    In the Methods:
        The listener had to pick the sender's item from among {{ candidates }} candidates (the
        referential game).
        % set when = "anew for each round" if redraw else "once for each item"
        % if distractors == "hard"
        The distractors were the training items that differed from the target in the fewest
        attributes, with ties broken at random {{ when }}.
        % else
        The distractors were drawn at random from the training items, {{ when }}.
        % endif
        % if encoder == "mlp"
        % set candidate_encoder = phrase("gamebias.layers.encoder_for", layers=layers)
        % else
        % set candidate_encoder = phrase("gamebias.layers.one_layer_for", kind=encoder)
        % endif
        % include "gamebias.games.choice.Choice"
    """

    def __init__(
        self,
        dataset: Dataset,
        hidden_size: int,
        *,
        candidates: Several = 2,
        score_candidates: Several | None = None,
        score_pool: Pool = "split",
        distractors: Literal["random", "hard"] = "random",
        redraw: bool = True,
        layers: Depth = LAYERS,
        encoder: Literal["mlp", "linear", "relu"] = "mlp",
    ) -> None:
        super().__init__(dataset, hidden_size, layers, score_pool)
        if encoder != "mlp":
            if layers != LAYERS:
                raise GamebiasError(f"game.layers has no effect with game.encoder={encoder}.")
            self.encoder = one_layer_for(dataset, hidden_size, encoder, f"game.encoder={encoder}")
        items, most = len(dataset.train), self.most_candidates(dataset.train)
        if candidates > most:
            copies = f", of which identical rows leave {most} as candidates" if most < items else ""
            raise GamebiasError(
                f"game.candidates={candidates}, but the training split has {items} items{copies}. "
                "Lower it, or enlarge the dataset."
            )
        if not redraw and len(dataset) * candidates > MAX_FIXED_DISTRACTORS:
            raise GamebiasError(
                f"game.redraw=false would keep over {MAX_FIXED_DISTRACTORS:,} distractors in "
                "memory. Lower game.candidates, or use a smaller dataset."
            )
        self.score_among(score_candidates, candidates)
        self.count, self.redraw, self.codes = candidates - 1, redraw, dataset.codes
        self.held_out, self.is_images = dataset.held_out, dataset.is_images
        # Sorted by meaning, so that a target's copies are one block to step over.
        self.pool = dataset.train[np.argsort(self.meaning_ids[dataset.train], kind="stable")]
        self.pool_ids = self.meaning_ids[self.pool]
        hard = distractors == "hard"
        if hard and (dataset.individuals or dataset.numeric or dataset.circular):
            raise GamebiasError(
                "game.distractors=hard counts the attributes that differ, so it needs a dataset "
                "whose items are combinations of categories."
            )
        self.draw = Nearest(self.codes, self.pool, self.count) if hard else self._draw_random

    def prepare(self, batch_size: int, rng: np.random.Generator) -> None:
        if not self.redraw:
            self.fixed = np.empty((len(self.codes), self.count), dtype=np.int32)
            for items in np.array_split(self.pool, len(self.pool) // 64 + 1):
                self.fixed[items] = self.draw(items, rng)

    def deal(self, batch: Batch, rng: np.random.Generator) -> Lineup:
        distinct, slots = self._candidates(batch, rng)
        return Lineup(self.encoder(batch.of(distinct).inputs), slots)

    def deal_cards(self, batch: Batch, rng: np.random.Generator) -> tuple[Tensor, ...]:
        """Padded to the most that there can be. Images are encoded first, since padding would
        change their batch's statistics."""
        distinct, slots = self._candidates(batch, rng)
        most = min(slots.numel(), len(self.pool))
        if not self.is_images:
            return on_device(np.resize(distinct, most), batch.device), slots
        encoded = self.encoder(batch.of(distinct).inputs)
        return nn.functional.pad(encoded, (0, 0, 0, most - len(distinct))), slots

    def lay_out(self, batch: Batch, cards: tuple[Tensor, ...]) -> Lineup:
        shown, slots = cards
        return Lineup(shown if self.is_images else self.encoder(batch.as_rows(shown).inputs), slots)

    def _candidates(self, batch: Batch, rng: np.random.Generator) -> tuple[np.ndarray, Tensor]:
        """The distinct ones, and each round's places among those."""
        # A held-out target, which only a leaking lesson has, has no fixed distractors.
        is_fixed = not self.redraw and not self.held_out[batch.items].any()
        distractors = self.fixed[batch.items] if is_fixed else self.draw(batch.items, rng)
        candidates = np.column_stack([self._targets(batch.items, rng), distractors])
        distinct, slots = distinct_values(candidates)
        return distinct, on_device(slots, batch.device)

    def _targets(self, items: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return items

    def loss(self, heard: Tensor, lineup: Lineup) -> Tensor:
        return -self._scores(heard, lineup).log_softmax(1)[:, 0]

    def choices(self, heard: Tensor, lineup: Lineup) -> tuple[Tensor, Tensor]:
        return self._scores(heard, lineup), lineup.slots.new_zeros(len(heard))

    def _scores(self, heard: Tensor, lineup: Lineup) -> Tensor:
        return (self.query(heard) @ lineup.encoded.t()).gather(1, lineup.slots)

    def _draw_random(self, targets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        first = self.pool_ids.searchsorted(self.meaning_ids[targets])
        copies = self.pool_ids.searchsorted(self.meaning_ids[targets], side="right") - first
        picks = distinct_draws(len(self.pool) - copies, self.count, rng)
        return self.pool[picks + (picks >= first[:, None]) * copies[:, None]]
