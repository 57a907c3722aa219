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
    """What the listener has to do with a message, and how that is scored.

    To write a game, subclass this and give it `loss` and `evaluate`. It is made as `Game(dataset,
    hidden_size, **options)`. Its weights are the listener's head: the layers that turn the
    listener's state into an answer.

    Two arguments recur. `heard` is the listener's state when the round ends, of shape (batch,
    hidden_size). `dealt` is what `deal` gave, which by default is the `Batch` of items.

    A game with a right answer may add a method `choices(heard, dealt)`, which lets agents learn
    from a reward. It gives the logits (batch, options) and the target (batch,). With several
    questions they are (batch, questions, options) and (batch, questions), and an answer is right
    only if all are. An option that is not on offer has the logit −inf.
    """

    score_name = "accuracy"
    margin = 0.02  # scores closer than this count as equivalent
    scored_candidates: int | None = None

    def prepare(self, batch_size: int, rng: np.random.Generator) -> None:
        """Called once, before training."""

    def deal(self, batch: Batch, rng: np.random.Generator) -> Any:
        """Draw what a round needs besides its items, such as distractors.

        It is called once for each batch, and `loss` gets the result, perhaps several times.
        """
        return batch

    def deal_cards(self, batch: Batch, rng: np.random.Generator) -> tuple[Tensor, ...]:
        """The random half of `deal`, for a game that is to be compiled.

        It gives the draws as tensors, whose shapes may depend only on the size of the batch.
        """
        return ()

    def lay_out(self, batch: Batch, cards: tuple[Tensor, ...]) -> Any:
        """The other half, which is compiled: it turns those draws into what `deal` gives."""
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
        """The loss of each round, of shape (batch,). Draw nothing here: use `deal` for that."""

    @abstractmethod
    def evaluate(self, heard: Tensor, split: Batch) -> Tensor:
        """A score for each item of a whole split. Higher is better."""

    def scored_rounds(self, split: Batch) -> Sequence[Any]:
        """The rounds that an evaluation plays. By default there is one, which is the split.

        `evaluate` and `details` get each in turn, and an item's score is the mean over them.
        """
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
        """The attribute values that the listener answers, if its answer has any.

        They are shaped and numbered like `batch.meanings`, with −1 for an attribute that it does
        not name.
        """
        return None

    def baseline(self, split: Batch) -> float | None:
        """The score of a listener that ignores the message."""
        return None

    def ceiling(self, messages: np.ndarray, split: Batch) -> float | None:
        """The best score that any listener could get, given which items share a message.

        `messages` has a number for each item, which is equal where their messages are equal.
        """
        return None

    def pictures(self, heard: Tensor) -> Tensor | None:
        """The images that the listener draws, if it draws any."""
        return None
