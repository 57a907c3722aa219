"""Symbols as tensors, and the ways to draw them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gamebias.layers.batch import on_device

END = 0  # with `eos`, the symbol that ends a message


class Message(NamedTuple):
    """A batch of messages, step by step."""

    symbols: Sequence[Tensor]  # each (batch, vocabulary), rows that sum to one
    logits: Sequence[Tensor]  # each (batch, vocabulary), what the symbols were drawn from


class Tokens(Sequence[Tensor]):
    """Hard symbols that carry no gradient, kept as their numbers.

    As a sequence it gives each step's one-hot rows, like any other symbols. A listener that reads
    the numbers instead can share its work between messages with the same prefix.
    """

    def __init__(
        self,
        numbers: np.ndarray | Tensor,
        last: np.ndarray | Tensor | None,
        vocab_size: int,
        device: torch.device,
    ) -> None:
        self.numbers = numbers  # (batch, steps)
        self.last = last  # (batch,) each message's last step; a tensor's is None if all are whole
        self.vocab_size, self.device = vocab_size, device

    def __len__(self) -> int:
        return self.numbers.shape[1]

    def __getitem__(self, step: Any) -> Any:
        return self._rows[step]

    @cached_property
    def _rows(self) -> Sequence[Tensor]:
        numbers = self.numbers
        if isinstance(numbers, np.ndarray):
            numbers = on_device(numbers, self.device)
        rows = numbers[:, :, None] == torch.arange(self.vocab_size, device=self.device)
        return rows.float().unbind(1)


def one_hot(choices: Tensor, like: Tensor) -> Tensor:
    return (choices[:, None] == torch.arange(like.shape[1], device=like.device)).to(like.dtype)


def gumbel_noise(like: Tensor) -> Tensor:
    """From the same uniform draws, with the same clamp, as torch's RelaxedOneHotCategorical."""
    tiny = torch.finfo(like.dtype).eps
    return torch.rand_like(like).clamp(tiny, 1 - tiny).log_().neg_().log_().neg_()


def hard_sample(logits: Tensor) -> Tensor:
    """A one-hot draw from each row's softmax."""
    return one_hot((logits.detach() + gumbel_noise(logits)).argmax(1), logits)
