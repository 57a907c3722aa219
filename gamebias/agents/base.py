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
    """The network that reads a message. A subclass writes `forward`.

    The game's head turns its state into an answer. `read` and `hear` are shortcuts for messages
    that are given as symbol numbers, and a subclass need not override them.
    """

    def __init__(self, vocab_size: int) -> None:
        super().__init__()
        self.vocab_size = vocab_size

    @abstractmethod
    def forward(self, symbols: Sequence[Tensor]) -> Sequence[Tensor]:
        """From the symbols, each (batch, vocabulary), to the state after each of them.

        A state has the shape (batch, hidden_size), and must not depend on any later symbol.
        """

    @property
    def shares_prefixes(self) -> bool:
        """Whether `read` and `hear` do less work than `forward`."""
        return False

    def read(self, tokens: np.ndarray, last: np.ndarray, device: torch.device) -> Tensor:
        """The final state for messages that are given as symbol numbers.

        `tokens` has the shape (batch, steps), and `last` (batch,) is each message's last step.
        """
        return self.hear(on_device(tokens, device), on_device(last, device))

    def hear(self, tokens: Tensor, last: Tensor | None) -> Tensor:
        """As `read`, but from tensors, so that it can be compiled.

        If `last` is None, every message has the full length.
        """
        symbols = tokens[:, :, None] == torch.arange(self.vocab_size, device=tokens.device)
        states = self(symbols.float().unbind(1))
        if last is None:
            return states[-1]
        return torch.stack(list(states))[last, torch.arange(len(last), device=last.device)]


class Agent(ABC):
    """An architecture. It makes the sender's network and the listener's.

    A subclass writes `sender` and `listener`. It also sets `hidden_size`, the width of the state
    that the listener hands to the game.
    """

    hidden_size: int

    @abstractmethod
    def sender(self, dataset: Dataset, channel: Channel) -> nn.Module:
        """Make a sender: a module that is called with `(inputs, channel)`.

        It gives a `Message`, and must get each symbol from its logits with `channel.draw`.
        """

    @abstractmethod
    def listener(self, vocab_size: int, steps: int) -> Listener:
        """A listener for messages of up to `steps` symbols."""

    def share(self, sender: Any, listener: Any) -> None:
        """Join this agent's sender and listener into one peer, for `protocol=peers`.

        Give both the same module, as in `listener.core = sender.core`.
        """
        raise GamebiasError(
            f"A peer speaks and listens with the same weights, and {type(self).__name__} does not "
            "say which. Use agent=lstm, gru, rnn, one_hot or transformer, or give your agent a "
            "method `share`."
        )


def are_alike(sender: nn.Module, listener: nn.Module, name: str) -> bool:
    """Whether both have a module of this name, with the same layers. A subclass's may differ."""
    ours, theirs = getattr(sender, name, None), getattr(listener, name, None)
    return isinstance(ours, nn.Module) and str(ours) == str(theirs)
