"""The two things that can stand in the sender's place: a learning sender, or a frozen language."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from gamebias.agents import Listener
from gamebias.channels import Channel, Message
from gamebias.channels.base import END, LossOf, Outcome
from gamebias.dataset import Dataset
from gamebias.games import Batch
from gamebias.language import PAD, Language
from gamebias.layers.batch import on_device
from gamebias.metrics import measure_language

BLOCK = 1024  # items at a time when the sender names them all


class Speech(NamedTuple):
    """Every item's hard message, as a listener gets it."""

    tokens: np.ndarray  # (items, steps); with an end symbol, it fills all steps from the end on
    last: np.ndarray  # (items,) the step after which the listener answers

    def heard_by(self, listener: Listener, batch: Batch) -> Tensor:
        return listener.read(self.tokens[batch.items], self.last[batch.items], batch.device)


class Speaker(nn.Module):
    vocab_size: int
    steps: int

    def start_epoch(self, epoch: int) -> dict[str, float]:
        return {}

    def outcome(self, batch: Batch, listener: Listener, loss_of: LossOf) -> Outcome:
        raise NotImplementedError

    def remember(self, memory: Any, batch: Batch) -> None:
        return

    def play(self, batch: Batch, listener: Listener, loss_of: LossOf) -> tuple[Tensor, Tensor]:
        """`outcome` and `remember` in one, for a loop of one's own."""
        objective, loss, memory = self.outcome(batch, listener, loss_of)
        self.remember(memory, batch)
        return objective, loss


class Learner(Speaker):
    def __init__(self, sender: nn.Module, channel: Channel, dataset: Dataset) -> None:
        super().__init__()
        channel.prepare(len(dataset))
        self.sender, self.channel, self.dataset = sender, channel, dataset
        self.vocab_size, self.steps = channel.vocab_size, channel.length + channel.eos

    def start_epoch(self, epoch: int) -> dict[str, float]:
        return self.channel.start_epoch(epoch)

    def outcome(self, batch: Batch, listener: Listener, loss_of: LossOf) -> Outcome:
        message = self._message(batch)
        delivered = self.channel.deliver(message.symbols)
        if self.channel.is_discrete and listener.shares_prefixes:
            heard = [listener.hear(torch.stack(delivered, dim=1).argmax(2), None)]
        else:
            heard = listener(delivered)
        return self.channel.outcome(message, heard, loss_of, batch.rows)

    def _message(self, batch: Batch) -> Message:
        """A batch that is larger than the dataset must repeat its items."""
        if len(batch) > len(self.dataset) and getattr(self.sender, "takes_rows", False):
            everything = batch.as_rows(torch.arange(len(self.dataset), device=batch.device))
            return self.sender(everything.inputs, self.channel, batch.rows)
        return self.sender(batch.inputs, self.channel)

    def remember(self, memory: Any, batch: Batch) -> None:
        self.channel.remember(memory, batch.rows)

    def speak(self, everything: Batch) -> Speech:
        """The argmax messages. Call it in evaluation mode."""
        return self.speech(self.tokens(everything, self.channel))

    def tokens(self, batch: Batch, channel: Channel) -> np.ndarray:
        """(batch, length)"""
        blocks = []
        for items in np.array_split(batch.items, len(batch) // BLOCK + 1):
            symbols = self.sender(batch.of(items).inputs, channel).symbols
            blocks.append(torch.stack([symbol.argmax(1) for symbol in symbols], dim=1))
        return torch.cat(blocks).cpu().numpy()

    def speech(self, tokens: np.ndarray) -> Speech:
        if not self.channel.eos:
            return Speech(tokens, np.full(len(tokens), self.steps - 1))
        tokens = np.pad(tokens, ((0, 0), (0, 1)), constant_values=END)
        ended = np.logical_or.accumulate(tokens == END, axis=1)
        return Speech(np.where(ended, END, tokens), ended.argmax(axis=1))

    def language(self, speech: Speech, dataset: Dataset | None = None) -> Language:
        dataset = dataset or self.dataset
        first = int(self.channel.eos)  # the end symbol, 0, is no part of the language
        tokens = speech.tokens[:, : self.channel.length]
        messages = np.where(tokens < first, PAD, tokens - first).astype(np.int32)
        symbols = tuple(map(str, range(first, self.vocab_size)))
        return Language(dataset.meanings, messages, symbols).on(dataset)

    def measures(self, speech: Speech) -> dict[str, float]:
        return measure_language(self.language(speech)).values


class Frozen(Speaker):
    """Where the language's messages differ in length, each gets an end symbol."""

    def __init__(self, language: Language) -> None:
        super().__init__()
        lengths, end = language.lengths, len(language.symbols)
        variable = bool(lengths.min() != lengths.max() or not lengths.max())
        tokens = language.messages[:, : lengths.max()].astype(np.int64)
        tokens = np.pad(tokens, ((0, 0), (0, int(variable))), constant_values=PAD)
        self.speech = Speech(np.where(tokens == PAD, end, tokens), lengths - 1 + variable)
        self.vocab_size, self.steps, self.given = end + variable, tokens.shape[1], language

    def outcome(self, batch: Batch, listener: Listener, loss_of: LossOf) -> Outcome:
        loss = loss_of(self.speech.heard_by(listener, batch))
        return Outcome(loss, loss)

    def recite(self, batch: Batch) -> list[Tensor]:
        """What `Recited` takes."""
        arrays = self.speech if self.vocab_size > len(self.given.symbols) else self.speech[:1]
        return [on_device(array[batch.items], batch.device) for array in arrays]

    def speak(self, everything: Batch) -> Speech:
        return self.speech

    def language(self, speech: Speech) -> Language:
        return self.given

    def measures(self, speech: Speech) -> dict[str, float]:
        return {}


class Recited(Speaker):
    """One batch of a frozen language as tensors, which is how a compiled step takes it."""

    def __init__(self, tokens: Tensor, last: Tensor | None = None) -> None:
        super().__init__()
        self.tokens, self.last = tokens, last

    def outcome(self, batch: Batch, listener: Listener, loss_of: LossOf) -> Outcome:
        loss = loss_of(listener.hear(self.tokens, self.last))
        return Outcome(loss, loss)
