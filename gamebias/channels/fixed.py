"""The channel of a fixed language."""

from collections.abc import Callable, Sequence

import numpy as np
from torch import Tensor

from gamebias.channels.base import Channel
from gamebias.channels.symbols import Tokens
from gamebias.channels.turn import Needs
from gamebias.layers.batch import on_device

Carry = Callable[[Sequence[Tensor]], Sequence[Tensor]]


class FixedChannel(Channel):
    """Its messages are given, with their end symbols, so it has a link and nothing to estimate.

    `carry` is that link, or None if it is noiseless.
    """

    def __init__(self, length: int, vocab_size: int, eos: bool, carry: Carry | None) -> None:
        super().__init__(length=length, vocab_size=vocab_size, eos=eos)
        self.carry = carry

    def sample(self, logits: Tensor) -> Tensor:
        raise TypeError("a fixed language draws no symbols")

    @property
    def needs(self) -> Needs:
        return Needs()

    @property
    def is_noisy(self) -> bool:
        return self.carry is not None

    def deliver(self, symbols: Sequence[Tensor]) -> Sequence[Tensor]:
        return self.carry(symbols) if self.carry else symbols

    def endings(self, symbols: Sequence[Tensor]) -> Sequence[Tensor] | None:
        if not self.eos:
            return None
        assert isinstance(symbols, Tokens) and symbols.last is not None
        last = symbols.last
        if isinstance(last, np.ndarray):
            last = on_device(last, symbols.device)
        return [(last == step).float() for step in range(self.delivered_length)]


class FixedVectorChannel(FixedChannel):
    sends_vectors = True
