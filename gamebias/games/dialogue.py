"""The dialogue game, after Task and Talk (Kottur et al. 2017)."""

import math
from itertools import permutations
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.games.attributes import combination_ids, commonest_is_right, nameable
from gamebias.games.base import Batch
from gamebias.games.conversation import Conversation
from gamebias.games.round import Deal, Player, Say
from gamebias.layers.dense import MLP
from gamebias.options import Count, Depth


class Dialogue(Conversation):
    """The answerer sees the item. The asker sees which `asked` attributes to name, in order.

    A dialogue is right only if every named value is.

    In the Methods:
        The listener had to name {{ asked }} of the item's attributes, in order, as a task that only
        it saw required (the dialogue game).
        A dialogue had {{ count(rounds, "round") }}, in which the listener asked a question of one
        symbol from a vocabulary of {{ question_vocab_size }}, and the sender replied with a
        message.
        % if rounds > 1 and memory
        The sender remembered the earlier rounds of a dialogue.
        % elif rounds > 1
        The sender forgot the earlier rounds before each question.
        % endif
        Questions were drawn and learned in the same way as
        messages{{ ", and went through the same noise" if run.is_noisy else "" }}.
        Each player kept a state vector, which began as an encoding of its item or task, and to
        which it added what it said and heard.
        The listener's answers were read from its last state by
        {{ phrase("gamebias.layers.dense.MLP", layers=layers) }}.
        The game's loss was the mean cross-entropy of the answers, and the score was the share of
        dialogues, over all tasks, in which every answer was right.
        The language that we measured gave each item all the replies about it, task after task.
    """

    columns: Tensor  # (tasks, asked) the attributes of each task
    first_option: Tensor  # (attributes,) where each one's values begin among the options
    column_of_option: Tensor  # (options,)

    def __init__(
        self,
        dataset: Dataset,
        hidden_size: int,
        *,
        rounds: Annotated[int, Field(strict=True, ge=1, le=100)] = 2,
        asked: Count = 2,
        memory: bool = True,
        question_vocab_size: Annotated[int, Field(strict=True, ge=2, le=100_000)] = 3,
        layers: Depth = 3,
    ) -> None:
        categories = nameable(dataset, "dialogue")
        if asked > len(categories):
            raise GamebiasError(
                f"game.asked={asked}, but the dataset has {len(categories)} categories with "
                "several values. Lower it, or use another dataset."
            )
        super().__init__(math.perm(len(categories), asked), question_vocab_size)
        self.rounds, self.asked, self.memory = rounds, asked, memory
        self.dataset, self.named_attributes = dataset, categories
        sizes = torch.tensor([n if i in categories else 0 for i, n in enumerate(dataset.sizes)])
        columns = torch.tensor(list(permutations(categories, asked)))
        self.register_buffer("columns", columns, persistent=False)
        self.register_buffer("first_option", sizes.cumsum(0) - sizes, persistent=False)
        self.register_buffer("column_of_option", torch.repeat_interleave(sizes), persistent=False)
        self.head = MLP(hidden_size, hidden_size, asked * int(sizes.sum()), layers)

    def play(self, answerer: Player, asker: Player, say: Say, deal: Deal) -> Tensor:
        seeing, asking = answerer.start(deal.batch), asker.start(deal.task)
        answering = seeing
        for _ in range(self.rounds):
            answering = answering if self.memory else seeing
            asking, answering = say(asker, asking, to=answerer, state=answering)
            answering, asking = say(answerer, answering, to=asker, state=asking)
        return asking

    def choices(self, heard: Tensor, deal: Deal) -> tuple[Tensor, Tensor]:
        columns = self.columns[deal.task]
        target = self.first_option[columns] + deal.batch.meanings.gather(1, columns)
        logits = self.head(heard).view(len(heard), self.asked, -1)
        return logits.masked_fill(self.column_of_option != columns[:, :, None], -torch.inf), target

    def details(self, heard: Tensor, deal: Deal) -> dict[str, Tensor]:
        logits, target = self.choices(heard, deal)
        right = (logits.argmax(2) == target).float()
        return {"attribute_accuracy": right.mean(1)} | super().details(heard, deal)

    def task_name(self, task: int) -> str:
        return ", ".join(str(self.dataset.meanings.columns[i]) for i in self.columns[task].tolist())

    def baseline(self, split: Batch) -> float:
        """For each task, always name the commonest combination of values over all items."""
        codes, no_clue = self.dataset.codes, np.zeros(len(self.dataset), int)
        answers = (combination_ids(codes[:, task]) for task in self.columns.tolist())
        return float(np.mean([commonest_is_right(a, no_clue)[split.items].mean() for a in answers]))
