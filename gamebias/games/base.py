"""A game deals a round, plays it among the players, and scores it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from torch import Tensor, nn

from gamebias.dataset import Dataset
from gamebias.games.round import Deal, Player, Say
from gamebias.layers.batch import Batch
from gamebias.seeds import stream

MAX_SCORED_ITEMS = 10_000
MAX_SCORED_VALUES = 100_000_000
MAX_SCORED_FEATURES = 4_000_000  # of vectors that are scaled, which a worker has to copy


def scored_items(dataset: Dataset, split: np.ndarray) -> np.ndarray:
    """The items of a split that are scored: all of them, or a fixed sample of a very large one."""
    values = MAX_SCORED_FEATURES if dataset.scale else MAX_SCORED_VALUES
    limit = min(MAX_SCORED_ITEMS, values // dataset.inputs[0].size)
    if len(split) <= limit:
        return split
    return np.sort(stream(0, "scored items").choice(split, limit, replace=False))


class Game(nn.Module, ABC):
    """Made as `Game(dataset, hidden_size, **options)`. Its weights are the listener's head.

    `heard` is what `play` gives: the listener's (batch, hidden_size) state when the round ends.

    A game with a right answer may add a method `choices(heard, dealt)`, which gives the logits
    (batch, options) and the target (batch,). With several questions they are (batch, questions,
    options) and (batch, questions), and an answer is right only if all are. An option that is not
    on offer has the logit −inf.
    """

    score_name = "accuracy"
    margin = 0.02  # scores closer than this count as equivalent
    scored_candidates: int | None = None

    def prepare(self, batch_size: int, rng: np.random.Generator) -> None:
        """Called once, before training."""

    def deal(self, batch: Batch, rng: np.random.Generator) -> Any:
        """Set up a round, once a batch. `loss` gets the result, perhaps several times."""
        return batch

    def deal_cards(self, batch: Batch, rng: np.random.Generator) -> tuple[Tensor, ...]:
        """For a compiled step, the half of `deal` that draws. The batch's size fixes its shapes."""
        return ()

    def lay_out(self, batch: Batch, cards: tuple[Tensor, ...]) -> Any:
        """The other half, which is compiled: from those cards to what `deal` gives."""
        return batch

    def views(self, batch: Batch, dealt: Any) -> Deal:
        """What the players are shown of a round. By default the listener is shown nothing."""
        return Deal(batch)

    def play(self, sender: Player, listener: Player, say: Say, deal: Deal, /) -> Tensor:
        """One turn, in which the sender describes its item. A `Conversation` has more."""
        speaking, listening = sender.start(deal.batch), listener.start(deal.task)
        _, heard = say(sender, speaking, to=listener, state=listening)
        return heard

    @abstractmethod
    def loss(self, heard: Tensor, dealt: Any, /) -> Tensor:
        """(batch,), with no randomness."""

    @abstractmethod
    def evaluate(self, heard: Tensor, split: Batch) -> Tensor:
        """A score for each item of a whole split. Higher is better."""

    def scored_rounds(self, split: Batch) -> Sequence[Any]:
        """What `evaluate` and `details` get, one after another. An item's score is their mean."""
        return [split]

    @property
    def has_choices(self) -> bool:
        return callable(getattr(type(self), "choices", None))

    @property
    def has_exact_match(self) -> bool:
        """Whether `details` gives the share of items on which every answer is right."""
        return self.has_choices and type(self).deal is Game.deal

    def details(self, heard: Tensor, split: Any) -> dict[str, Tensor]:
        """Other scores for each item, which become columns beside the main one."""
        if not self.has_exact_match:
            return {}
        logits, target = cast(Any, self).choices(heard, split)
        return {"exact_match": (logits.argmax(-1) == target).view(len(heard), -1).all(1).float()}

    def answer_chances(self, heard: Tensor, dealt: Any) -> Tensor | None:
        """How likely the listener is to give each answer, shaped like the logits of `choices`."""
        return cast(Any, self).choices(heard, dealt)[0].softmax(-1) if self.has_choices else None

    def guessed_values(self, heard: Tensor, batch: Batch) -> Tensor | None:
        """The listener's answer as `batch.meanings` would have it, with −1 where it names none."""
        return None

    def baseline(self, split: Batch) -> float | None:
        """The score of a listener that ignores the message."""
        return None

    def ceiling(self, messages: np.ndarray, split: Batch) -> float | None:
        """The best score of any listener, where `messages` numbers each item's message."""
        return None

    def pictures(self, heard: Tensor) -> Tensor | None:
        """The images that the listener draws, if it draws any."""
        return None
