"""Several listeners who hear the same message."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from gamebias.channels.symbols import Tokens
from gamebias.training.players import Player


class Audience:
    """They act as one listener, whose state is theirs side by side."""

    def __init__(self, listeners: Sequence[Player]) -> None:
        self.listeners = listeners

    def start(self, view: None) -> None:
        return None

    def listen(self, state: None, symbols: Sequence[Tensor]) -> list[Tensor]:
        each = [listener.listen(state, symbols) for listener in self.listeners]
        return [torch.cat(states, dim=1) for states in zip(*each, strict=True)]

    def read(self, state: None, tokens: Tokens) -> Tensor:
        return torch.cat([listener.read(state, tokens) for listener in self.listeners], dim=1)


def audience_of(listeners: Sequence[Player]) -> Any:
    return listeners[0] if len(listeners) == 1 else Audience(listeners)
