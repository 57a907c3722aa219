"""A player of a `Conversation`, who speaks, listens and remembers. Any agent can make one."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gamebias.agents import Agent
from gamebias.channels import Channel, Message
from gamebias.channels.symbols import Tokens
from gamebias.dataset import Dataset
from gamebias.games import Batch
from gamebias.games.conversation import Conversation
from gamebias.games.round import Transcript, as_sent
from gamebias.language import Language
from gamebias.layers import encoder_for
from gamebias.training.players import Player
from gamebias.training.speakers import SPOKEN_AT_ONCE, LearningSpeaker


class ConversingPlayer(Player):
    """Its state is one vector, which starts as the encoding of its view.

    The agent's sender speaks of that state, and the agent's listener encodes each message that
    comes in. That adds two terms to the state: one of the message alone, and its product with the
    state, through which a question can pick out a part of the item. What the player says itself
    is added too. Everything is added, so the view does not fade from round to round.
    """

    speaker: LearningSpeaker

    def __init__(
        self, agent: Agent, dataset: Dataset, own: Channel, other: Channel, encoder: nn.Module
    ) -> None:
        size = agent.hidden_size
        states = Dataset.from_meanings(pd.DataFrame({"state": [0, 1]}), np.eye(2, size))
        speaker = LearningSpeaker(agent.sender(states, own), own, dataset)
        super().__init__(
            speaker=speaker, listener=agent.listener(other.vocab_size, other.delivered_length)
        )
        self.encoder = encoder
        self.hearing, self.recalling = nn.Linear(size, 2 * size), nn.Linear(size, size)
        self.speaking = nn.Linear(own.length * own.vocab_size, size)

    @classmethod
    def sender(
        cls, agent: Agent, dataset: Dataset, replies: Channel, questions: Channel
    ) -> "ConversingPlayer":
        return cls(agent, dataset, replies, questions, encoder_for(dataset, agent.hidden_size, 1))

    @classmethod
    def asker(
        cls,
        agent: Agent,
        dataset: Dataset,
        replies: Channel,
        questions: Channel,
        game: Conversation,
    ) -> "ConversingPlayer":
        player = cls(
            agent, dataset, questions, replies, nn.Embedding(game.tasks, agent.hidden_size)
        )
        player.game = game
        return player

    def start(self, view: Batch | Tensor) -> Tensor:
        return self.encoder(view.inputs if isinstance(view, Batch) else view)

    def speak(self, state: Tensor) -> tuple[Message, Tensor]:
        message = self.speaker.sender(state, self.channel)
        return message, state + self.speaking(torch.cat(list(message.symbols), dim=1))

    def listen(self, state: Tensor, symbols: Sequence[Tensor]) -> Sequence[Tensor]:
        """A conversation is scored only at its end, so this gives just the last state."""
        heard = self.listener(list(symbols))[-1]
        # A new listener's output is so faint beside the view that it would be ignored.
        heard = nn.functional.layer_norm(heard, heard.shape[1:])
        shift, scale = self.hearing(heard).chunk(2, dim=1)
        return [state + shift / 2 + scale * self.recalling(state).tanh()]

    def read(self, state: Tensor, tokens: Tokens) -> Tensor:
        return self.listen(state, tokens)[-1]

    def evaluated(
        self, dataset: Dataset, everything: Batch, partner: Player
    ) -> tuple[Player, Language]:
        """What it says depends on what it is asked, so it plays itself."""
        turns = spoken_turns(self, partner, everything)
        replies = [symbols for task in turns for speaker, symbols in task if speaker is self]
        symbols = tuple(map(str, range(self.channel.vocab_size)))
        messages = np.concatenate(replies, axis=1).astype(np.int32)
        return self, Language(dataset.meanings, messages, symbols).on(dataset)


def spoken_turns(
    sender: Player, listener: Player, batch: Batch
) -> list[list[tuple[Player, np.ndarray]]]:
    """For each task and each turn: who speaks, and the (batch, length) symbols that they say.

    Call it in evaluation mode.
    """
    game = cast(Conversation, listener.game)
    speakers: dict[int, list[Any]] = {}
    blocks: dict[tuple[int, int], list[Tensor]] = {}
    for items in np.array_split(batch.items, len(batch) // SPOKEN_AT_ONCE + 1):
        for task, deal in enumerate(game.scored_rounds(batch.of(items))):
            transcript = Transcript(as_sent)
            game.play(sender, listener, transcript.say, deal)
            speakers[task] = transcript.speakers
            for i, turn in enumerate(transcript.turns):
                symbols = torch.stack(list(turn.message.symbols), dim=1).argmax(2)
                blocks.setdefault((task, i), []).append(symbols)
    return [
        [(speaker, torch.cat(blocks[task, i]).cpu().numpy()) for i, speaker in enumerate(order)]
        for task, order in speakers.items()
    ]
