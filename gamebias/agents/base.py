"""What the training loop needs from an agent."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from gamebias.channels import Channel
from gamebias.dataset import Dataset
from gamebias.layers.batch import on_device


class Listener(nn.Module, ABC):
    def __init__(self, vocab_size: int) -> None:
        super().__init__()
        self.vocab_size = vocab_size

    @abstractmethod
    def forward(self, symbols: Sequence[Tensor]) -> Sequence[Tensor]:
        """The state after each (batch, vocabulary) symbol. None may depend on a later symbol."""

    def read(self, tokens: np.ndarray, last: np.ndarray, device: torch.device) -> Tensor:
        """The state after step `last` (batch,) of hard messages, `tokens` (batch, steps)."""
        symbols = nn.functional.one_hot(on_device(tokens, device), self.vocab_size).float()
        states = torch.stack(list(self(symbols.unbind(1))))
        return states[on_device(last, device), torch.arange(len(last), device=device)]


class Agent(ABC):
    """Makes the two players. `hidden_size` is the width of what the listener hands to the game."""

    hidden_size: int

    @abstractmethod
    def sender(self, dataset: Dataset, channel: Channel) -> nn.Module:
        """A module from `(inputs, channel)` to a `Message`, drawn with `channel.draw`."""

    @abstractmethod
    def listener(self, vocab_size: int, steps: int) -> Listener:
        """A listener for messages of up to `steps` symbols."""
