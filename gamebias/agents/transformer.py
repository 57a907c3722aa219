"""Causal transformers, with normalisation before each block and learned positions."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from gamebias.agents.base import Agent, Listener, are_alike
from gamebias.channels import Channel, Message
from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.layers import encoder_for
from gamebias.layers.dense import Linear
from gamebias.options import Count, Depth, Width

Past = tuple[Tensor, Tensor] | None  # keys and values so far, each (batch, heads, steps, width)


class Transformer(Agent):
    """A sender and a listener that are each a stack of such blocks.

    In the Methods:
        Each {{ role }} was a causal transformer with {{ count(layers, "layer") }} of
        {{ hidden_size }} units, {{ count(heads, "head") }} and learned positions.
        % if speaks
        The input of each {{ role }} was added at every position, after it was encoded by
        {{ phrase("gamebias.layers.encoder_for", layers=encoder_layers) }}.
        % endif
    """

    def __init__(
        self,
        *,
        hidden_size: Width = 128,
        layers: Depth = 1,
        heads: Count = 4,
        encoder_layers: Depth = 3,
    ) -> None:
        if hidden_size % heads:
            raise GamebiasError(
                f"agent.hidden_size={hidden_size} must be a multiple of agent.heads={heads}."
            )
        self.hidden_size, self.layers, self.heads = hidden_size, layers, heads
        self.encoder_layers = encoder_layers

    def sender(self, dataset: Dataset, channel: Channel) -> nn.Module:
        encoder = encoder_for(dataset, self.hidden_size, self.encoder_layers)
        return TransformerSender(encoder, Stack(self, channel.vocab_size, channel.length))

    def listener(self, vocab_size: int, steps: int) -> Listener:
        return TransformerListener(Stack(self, vocab_size, steps))

    def share(self, sender: Any, listener: Any) -> None:
        """A peer has one stack. It is the listener's, which has a position for the end symbol."""
        if not are_alike(sender, listener, "stack"):
            super().share(sender, listener)
        sender.stack = listener.stack


class Block(nn.Module):
    """torch's TransformerEncoderLayer with `norm_first` and no dropout, one step at a time."""

    def __init__(self, size: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project, self.mix = Linear(size, 3 * size), Linear(size, size)
        self.feed = nn.Sequential(Linear(size, 2 * size), nn.ReLU(), Linear(2 * size, size))
        self.attention_norm, self.feed_norm = nn.LayerNorm(size), nn.LayerNorm(size)

    def forward(self, x: Tensor, past: Past) -> tuple[Tensor, Past]:
        projected = self.project(self.attention_norm(x))
        query, keys, values = projected.view(len(x), 3, self.heads, 1, -1).unbind(1)
        if past is not None:
            keys, values = torch.cat([past[0], keys], dim=2), torch.cat([past[1], values], dim=2)
        weights = ((query * keys).sum(3, keepdim=True) * query.shape[3] ** -0.5).softmax(2)
        x = x + self.mix((weights * values).sum(2).flatten(1))
        return x + self.feed(self.feed_norm(x)), (keys, values)


class Stack(nn.Module):
    def __init__(self, agent: Transformer, vocab_size: int, steps: int) -> None:
        super().__init__()
        size = agent.hidden_size
        self.embedding = nn.Parameter(torch.randn(vocab_size, size))
        self.positions = nn.Parameter(torch.randn(steps, size))
        self.blocks = nn.ModuleList(Block(size, agent.heads) for _ in range(agent.layers))
        self.norm = nn.LayerNorm(size)

    def forward(self, x: Tensor, step: int, pasts: dict[int, Past]) -> Tensor:
        """The output at `step`. Extends `pasts`, which starts empty."""
        x = x + self.positions[step]
        for i, block in enumerate(self.blocks):
            x, pasts[i] = block(x, pasts.get(i))
        return self.norm(x)


class TransformerSender(nn.Module):
    """The encoded input is added at every position, to the embedding of the symbol before."""

    def __init__(self, encoder: nn.Module, stack: Stack) -> None:
        super().__init__()
        self.encoder, self.stack = encoder, stack
        self.output = Linear(stack.embedding.shape[1], len(stack.embedding))

    def forward(self, inputs: Tensor, channel: Channel) -> Message:
        encoded = self.encoder(inputs)
        pasts: dict[int, Past] = {}
        symbols: list[Tensor] = []
        logits = []
        for step in range(channel.length):
            x = encoded + symbols[-1] @ self.stack.embedding if symbols else encoded
            logits.append(self.output(self.stack(x, step, pasts)))
            symbols.append(channel.draw(logits[-1]))
        return Message(symbols, logits)


class TransformerListener(Listener):
    def __init__(self, stack: Stack) -> None:
        super().__init__(len(stack.embedding))
        self.stack = stack

    def forward(self, symbols: Sequence[Tensor]) -> list[Tensor]:
        pasts: dict[int, Past] = {}
        return [self.stack(s @ self.stack.embedding, i, pasts) for i, s in enumerate(symbols)]
