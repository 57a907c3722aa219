"""LSTMs that read one-hot symbols, with no embedding, and start as torch's own layers do."""

from typing import Any, Literal

import torch
from torch import Tensor, nn

from gamebias.agents.base import Agent, Listener, are_alike
from gamebias.agents.recurrent import LSTM, Core, RecurrentListener, RecurrentSender
from gamebias.channels import Channel
from gamebias.dataset import Dataset
from gamebias.layers import OneLayer, one_layer_for
from gamebias.layers.cells import State
from gamebias.options import Width


class OneHot(Agent):
    """The agents of Li and Bowling (2019) and, with `relu` and `both`, of Ren et al. (2020).

    The sender's encoder gives the first hidden state, or `both` that and the cell's memory.

    In the Methods:
        Each {{ role }} was an LSTM of {{ hidden_size }} units that took its symbols as one-hot
        vectors.
        % if speaks
        The first {{ "hidden and cell state" if first_state == "both" else "hidden state" }} of each
        {{ role }} was its input, encoded by
        {{ phrase("gamebias.layers.one_layer_for", kind=encoder) }}.
        % endif
    """

    def __init__(
        self,
        *,
        hidden_size: Width = 128,
        encoder: OneLayer = "linear",
        first_state: Literal["hidden", "both"] = "hidden",
    ) -> None:
        self.hidden_size, self.encoder, self.first_state = hidden_size, encoder, first_state

    def sender(self, dataset: Dataset, channel: Channel) -> nn.Module:
        encoder = one_layer_for(dataset, self.hidden_size, self.encoder, "agent=one_hot")
        return OneHotSender(encoder, self._core(channel.vocab_size), self.first_state == "both")

    def listener(self, vocab_size: int, steps: int) -> Listener:
        return RecurrentListener(self._core(vocab_size))

    def share(self, sender: Any, listener: Any) -> None:
        """A peer has one core: the same cell speaks and listens."""
        if not are_alike(sender, listener, "core"):
            super().share(sender, listener)
        listener.core = sender.core

    def _core(self, vocab_size: int) -> Core:
        core = Core(LSTM(hidden_size=self.hidden_size, embedding_size=vocab_size), vocab_size)
        core.add_module("embedding", OneHots(vocab_size))
        return core


class OneHots(nn.Module):
    """In an embedding's place: each symbol stands for itself."""

    rows: Tensor

    def __init__(self, vocab_size: int) -> None:
        super().__init__()
        self.out_features = vocab_size
        self.register_buffer("rows", torch.eye(vocab_size), persistent=False)

    def forward(self) -> Tensor:
        return self.rows


class OneHotSender(RecurrentSender):
    """Its first input is zeros."""

    def __init__(self, encoder: nn.Module, core: Core, sets_memory: bool) -> None:
        super().__init__(encoder, core)
        self.start.requires_grad_(False).zero_()
        self.sets_memory = sets_memory

    def first_state(self, inputs: Tensor) -> State:
        return super().first_state(inputs) * (1 + self.sets_memory)
