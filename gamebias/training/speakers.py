"""The speaking half of a player: a sender that learns, or a fixed language."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from gamebias.channels import Channel, Message
from gamebias.channels.fixed import Carry, FixedChannel, FixedVectorChannel
from gamebias.channels.links import symbol_link, vector_link
from gamebias.channels.symbols import END, Tokens
from gamebias.dataset import Dataset
from gamebias.games import Batch
from gamebias.language import PAD, Language

SPOKEN_AT_ONCE = 1024  # items, when a sender names them all


class FixedSpeaker(nn.Module):
    """Says each item's stored message."""

    def __init__(self, language: Language, channel: FixedChannel) -> None:
        super().__init__()
        self.language, self.channel = language, channel

    @staticmethod
    def of(
        language: Language, noise: float = 0.0, erasure: float = 0.0, sigma: float = 0.0
    ) -> "FixedSpeaker":
        """Where the language's messages differ in length, each gets an end symbol."""
        if language.has_vector_messages:
            return FixedVectors(language, vector_link(sigma) if sigma else None)
        lengths, end = language.lengths, len(language.symbols)
        eos = bool(lengths.min() != lengths.max() or not lengths.max())
        tokens = language.messages[:, : lengths.max()].astype(np.int64)
        tokens = np.pad(tokens, ((0, 0), (0, int(eos))), constant_values=PAD)
        link = symbol_link(noise, erasure, end if eos else None)
        channel = FixedChannel(int(lengths.max()), end + eos, eos, link if link.is_noisy else None)
        tokens = np.where(tokens == PAD, end, tokens)
        return FixedSymbols(language, tokens, lengths - 1 + eos, channel)

    def fixed(self, dataset: Dataset, everything: Batch) -> "FixedSpeaker":
        return self


class FixedSymbols(FixedSpeaker):
    on_device_tokens: Tensor
    on_device_last: Tensor

    def __init__(
        self, language: Language, tokens: np.ndarray, last: np.ndarray, channel: FixedChannel
    ) -> None:
        super().__init__(language, channel)
        self.tokens = tokens  # (items, steps); an end symbol fills all steps from the end on
        self.last = last  # (items,) the step after which the listener answers
        self.register_buffer("on_device_tokens", torch.from_numpy(tokens), persistent=False)
        self.register_buffer("on_device_last", torch.from_numpy(last), persistent=False)

    def forward(self, batch: Batch) -> Message:
        size, device = self.channel.vocab_size, batch.device
        if batch.has_items:
            tokens = Tokens(self.tokens[batch.items], self.last[batch.items], size, device)
        else:
            last = self.on_device_last[batch.rows] if self.channel.eos else None
            tokens = Tokens(self.on_device_tokens[batch.rows], last, size, device)
        return Message(tokens, ())


class FixedVectors(FixedSpeaker):
    vectors: Tensor  # (items, steps, width)

    def __init__(self, language: Language, carry: Carry | None) -> None:
        vectors = torch.from_numpy(language.message_vectors)
        _, steps, width = vectors.shape
        super().__init__(language, FixedVectorChannel(steps, width, False, carry))
        self.register_buffer("vectors", vectors, persistent=False)

    def forward(self, batch: Batch) -> Message:
        return Message(self.vectors.index_select(0, batch.rows).unbind(1), ())


class LearningSpeaker(nn.Module):
    """An agent's sender, with its channel."""

    def __init__(self, sender: nn.Module, channel: Channel, dataset: Dataset) -> None:
        super().__init__()
        channel.prepare(len(dataset))
        self.sender, self.channel, self.items = sender, channel, len(dataset)

    def forward(self, batch: Batch) -> Message:
        # A batch that is larger than the dataset repeats its items, and each is encoded only once.
        if len(batch) > self.items and getattr(self.sender, "takes_rows", False):
            everything = batch.as_rows(torch.arange(self.items, device=batch.device))
            return self.sender(everything.inputs, self.channel, batch.rows)
        return self.sender(batch.inputs, self.channel)

    def tokens(self, batch: Batch, channel: Channel) -> np.ndarray:
        """(batch, length)"""
        return torch.cat([block.argmax(2) for block in self._said(batch, channel)]).cpu().numpy()

    def _said(self, batch: Batch, channel: Channel) -> Iterator[Tensor]:
        """Blocks of messages, each (items, length, vocabulary)."""
        for items in np.array_split(batch.items, len(batch) // SPOKEN_AT_ONCE + 1):
            yield torch.stack(list(self.sender(batch.of(items).inputs, channel).symbols), dim=1)

    def fixed(self, dataset: Dataset, everything: Batch) -> FixedSpeaker:
        """Its messages as they are now, with its link. Call it in evaluation mode."""
        own = self.channel
        carry: Carry | None = partial(_without_end, own) if own.is_noisy else None
        if own.sends_vectors:
            vectors = torch.cat(list(self._said(everything, own))).float().cpu().numpy()
            # A row's rounding depends on its place in the batch, but copies have one message.
            _, firsts, copies = np.unique(dataset.input_ids, return_index=True, return_inverse=True)
            language = Language.from_vectors(dataset.meanings, vectors[firsts[copies]])
            return FixedVectors(language.on(dataset), carry).to(everything.device)
        tokens, last = with_end_symbol(self.tokens(everything, own), own.eos)
        first = int(own.eos)  # the end symbol, 0, is no part of the language
        messages = np.where(tokens < first, PAD, tokens - first)[:, : own.length].astype(np.int32)
        symbols = tuple(map(str, range(first, own.vocab_size)))
        language = Language(dataset.meanings, messages, symbols).on(dataset)
        channel = FixedChannel(own.length, own.vocab_size, own.eos, carry)
        return FixedSymbols(language, tokens, last, channel)


Speaker = FixedSpeaker | LearningSpeaker


def with_end_symbol(tokens: np.ndarray, eos: bool) -> tuple[np.ndarray, np.ndarray]:
    """A sender's symbols as a listener gets them, and each message's last step."""
    if not eos:
        return tokens, np.full(len(tokens), tokens.shape[1] - 1)
    tokens = np.pad(tokens, ((0, 0), (0, 1)), constant_values=END)
    has_ended = np.logical_or.accumulate(tokens == END, axis=1)
    return np.where(has_ended, END, tokens), has_ended.argmax(axis=1)


def as_in_training(channel: Channel, symbols: Sequence[Tensor]) -> Sequence[Tensor]:
    """Deliver with all of the noise, which a channel of one's own may leave out in evaluation.

    Its modes, attributes and buffers are left as they were, so that this never changes a training.
    """
    modes = {module: module.training for module in channel.modules()}
    buffers = {name: buffer.clone() for name, buffer in channel.named_buffers()}
    try:
        return copy(channel).train().deliver(symbols)
    finally:
        for module, mode in modes.items():
            module.training = mode
        for name, value in buffers.items():
            channel.get_buffer(name).copy_(value)


def _without_end(channel: Channel, symbols: Sequence[Tensor]) -> Sequence[Tensor]:
    """A fixed speaker's messages have their end symbol already, and this channel adds its own."""
    return as_in_training(channel, list(symbols[: channel.length]))
