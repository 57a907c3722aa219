"""Links: what happens to a message on its way to the listener."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from gamebias.channels.symbols import one_hot


class Link:
    """The noiseless link, and the base of the others, which change one step's symbols at a time."""

    is_noisy = False
    keeps_one_hot = True

    def __call__(self, symbols: Sequence[Tensor]) -> Sequence[Tensor]:
        return [self.disturb(symbol) for symbol in symbols] if self.is_noisy else symbols

    def disturb(self, symbol: Tensor) -> Tensor:
        return symbol


@dataclass(frozen=True)
class Replacement(Link):
    """Each symbol is replaced, with chance `rate`, by a uniform one, which may be the same.

    `end` is the end symbol, the first or the last of the vocabulary. It is neither made nor lost.
    """

    rate: float
    end: int | None = None
    is_noisy = True

    def disturb(self, symbol: Tensor) -> Tensor:
        rows, vocab_size = symbol.shape
        low, high = int(self.end == 0), vocab_size - int(self.end == vocab_size - 1)
        other = one_hot(torch.randint(low, high, (rows,), device=symbol.device), symbol)
        return _sometimes(self.rate, other, symbol, self.end)


@dataclass(frozen=True)
class Erasure(Link):
    """Each symbol but `end` is lost with chance `rate`. The listener gets all symbols in equal
    parts, so it knows that one was lost and nothing of which."""

    rate: float
    end: int | None = None
    is_noisy = True
    keeps_one_hot = False

    def disturb(self, symbol: Tensor) -> Tensor:
        blank = torch.full_like(symbol, 1 / symbol.shape[1])
        return _sometimes(self.rate, blank, symbol, self.end)


@dataclass(frozen=True)
class Gaussian(Link):
    """Noise with the standard deviation `sigma` is added to each number of a vector."""

    sigma: float
    is_noisy = True
    keeps_one_hot = False

    def disturb(self, symbol: Tensor) -> Tensor:
        return symbol + self.sigma * torch.randn_like(symbol)


def vector_link(sigma: float) -> Link:
    """The link that the key `sigma` asks for.

    In the Methods:
        % if sigma
        Gaussian noise with a standard deviation of {{ sigma }} was added to each number of a
        message.
        % endif
    """
    return Gaussian(sigma) if sigma else Link()


def symbol_link(noise: float, erasure: float, end: int | None) -> Link:
    """The link that the keys `noise` and `erasure` ask for.

    In the Methods:
        % set which = "symbol but the end symbol" if eos else "symbol"
        % if noise
        Each {{ which }} was replaced on its way, with a chance of {{ noise }}, by a uniformly drawn
        one, which could be the same.
        % elif erasure
        Each {{ which }} was erased on its way with a chance of {{ erasure }}, and the listener then
        got all symbols in equal parts.
        % endif
    """
    if noise:
        return Replacement(noise, end)
    return Erasure(erasure, end) if erasure else Link()


def _sometimes(rate: float, other: Tensor, symbol: Tensor, end: int | None) -> Tensor:
    """With chance `rate`, a row of `other` takes the place of all of a symbol but its end."""
    if end is not None:
        ending = symbol[:, end, None]
        is_end = torch.arange(symbol.shape[1], device=symbol.device) == end
        other = ending * is_end + (1 - ending) * other
    return torch.where(torch.rand(len(symbol), 1, device=symbol.device) < rate, other, symbol)
