"""What the training loop needs from an agent."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gamebias.channels import Channel
from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.layers.batch import on_device


class Listener(nn.Module, ABC):
    def __init__(self, vocab_size: int) -> None:
        super().__init__()
        self.vocab_size = vocab_size

    @abstractmethod
    def forward(self, symbols: Sequence[Tensor]) -> Sequence[Tensor]:
        """The state after each (batch, vocabulary) symbol. None may depend on a later symbol."""

    @property
    def shares_prefixes(self) -> bool:
        """Whether `read` and `hear` do less work than `forward`."""
        return False

    def read(self, tokens: np.ndarray, last: np.ndarray, device: torch.device) -> Tensor:
        """The state after step `last` (batch,) of hard messages, `tokens` (batch, steps)."""
        return self.hear(on_device(tokens, device), on_device(last, device))

    def hear(self, tokens: Tensor, last: Tensor | None) -> Tensor:
        """The same from tensors, in shapes that no value decides. Without `last`, all are whole."""
        symbols = tokens[:, :, None] == torch.arange(self.vocab_size, device=tokens.device)
        states = self(symbols.float().unbind(1))
        if last is None:
            return states[-1]
        return torch.stack(list(states))[last, torch.arange(len(last), device=last.device)]


class Agent(ABC):
    """Makes the two players. `hidden_size` is the width of what the listener hands to the game."""

    hidden_size: int

    @abstractmethod
    def sender(self, dataset: Dataset, channel: Channel) -> nn.Module:
        """A module from `(inputs, channel)` to a `Message`, drawn with `channel.draw`."""

    @abstractmethod
    def listener(self, vocab_size: int, steps: int) -> Listener:
        """A listener for messages of up to `steps` symbols."""

    def share(self, sender: Any, listener: Any) -> None:
        """Make a sender and a listener of its own into one peer, by giving both the same module."""
        raise GamebiasError(
            f"A peer speaks and listens with the same weights, and {type(self).__name__} does not "
            "say which. Use agent=lstm, gru, rnn, one_hot or transformer, or give your agent a "
            "method `share`."
        )


def are_alike(sender: nn.Module, listener: nn.Module, name: str) -> bool:
    """Whether both have a module of this name, with the same layers. A subclass's may differ."""
    ours, theirs = getattr(sender, name, None), getattr(listener, name, None)
    return isinstance(ours, nn.Module) and str(ours) == str(theirs)
