"""The base of games in which the listener speaks too."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gamebias.errors import GamebiasError
from gamebias.games.base import Game
from gamebias.games.round import Deal, Player, Say
from gamebias.layers.batch import Batch, on_device

MAX_TASKS = 120  # an evaluation plays every task on every item


class Conversation(Game):
    """The base of games with several turns, in which the listener speaks too.

    The sender sees the item. The listener sees one of `tasks` tasks, drawn uniformly. Both can
    speak and listen, and the state of each is a (batch, hidden_size) tensor. The sender speaks
    through the run's channel. The listener has a channel of the same kind, with messages of
    `question_length` symbols from `question_vocab_size`.

    A subclass writes `play` and `choices`. Its loss is then the mean cross-entropy of those
    choices, and its score is the share of rounds in which every answer is right. For measures and
    transfers, an item's message is all that the sender says of it, task after task.
    """

    def __init__(self, tasks: int, question_vocab_size: int, question_length: int = 1) -> None:
        super().__init__()
        if not 1 <= tasks <= MAX_TASKS:
            raise GamebiasError(
                f"{type(self).__name__} would have {tasks:,} tasks, and the limit is {MAX_TASKS}. "
                "Ask for fewer attributes at a time, or use a dataset with fewer."
            )
        self.tasks = tasks
        self.question_vocab_size, self.question_length = question_vocab_size, question_length

    @abstractmethod
    def play(self, sender: Player, listener: Player, say: Say, deal: Deal, /) -> Tensor:
        """Who says something to whom, in order. It gives what `choices` gets as `heard`."""

    @abstractmethod
    def choices(self, heard: Tensor, deal: Deal) -> tuple[Tensor, Tensor]:
        """The listener's logits and the right answers, as `Game` describes them."""

    def task_name(self, task: int) -> str:
        """The name that transcripts.csv gives this task."""
        return str(task)

    def deal(self, batch: Batch, rng: np.random.Generator) -> Deal:
        return self.lay_out(batch, self.deal_cards(batch, rng))

    def deal_cards(self, batch: Batch, rng: np.random.Generator) -> tuple[Tensor, ...]:
        return (on_device(rng.integers(self.tasks, size=len(batch)), batch.device),)

    def lay_out(self, batch: Batch, cards: tuple[Tensor, ...]) -> Deal:
        return Deal(batch, *cards)

    def views(self, batch: Batch, dealt: Deal) -> Deal:
        return dealt

    def scored_rounds(self, split: Batch) -> Sequence[Deal]:
        tasks = torch.arange(self.tasks, device=split.device)
        return [Deal(split, task.expand(len(split))) for task in tasks]

    def loss(self, heard: Tensor, deal: Deal) -> Tensor:
        logits, target = self.choices(heard, deal)
        losses = nn.functional.cross_entropy(logits.movedim(-1, 1), target, reduction="none")
        return losses.view(len(heard), -1).mean(1)

    def evaluate(self, heard: Tensor, deal: Any) -> Tensor:
        logits, target = self.choices(heard, deal)
        return (logits.argmax(-1) == target).view(len(heard), -1).all(1).float()

    @property
    def has_exact_match(self) -> bool:
        return True
