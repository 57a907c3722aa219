"""Recurrent agents, as in the paper, with the symbol embedding folded into the first cell."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from gamebias.agents.base import Agent, Listener, are_alike
from gamebias.channels import Channel, Message
from gamebias.dataset import Dataset
from gamebias.layers import encoder_for
from gamebias.layers.batch import on_device
from gamebias.layers.cells import Cell, GRUCell, LSTMCell, RNNCell, State
from gamebias.layers.dense import MLP, Linear, SymbolEmbedding
from gamebias.options import Depth, Positive, Width


class Recurrent(Agent):
    """The base of agents that differ only in their `cell`.

    In the Methods:
        Each {{ role }} was {{ cell }} with {{ count(layers, "layer") }} of {{ hidden_size }} units,
        and symbol embeddings of size {{ embedding_size or hidden_size }}.
        % if embedding_std
        The embeddings of each {{ role }} began as normal draws with a standard deviation of
        {{ embedding_std }}.
        % endif
        % if speaks
        The first hidden state of each {{ role }} was its input, encoded by
        {{ phrase("gamebias.layers.encoder_for", layers=encoder_layers) }}.
        % endif
    """

    cell: ClassVar[type[Cell]]
    embedding_std: float | None = None

    def __init__(
        self,
        *,
        hidden_size: Width = 256,
        embedding_size: Width | None = None,
        layers: Depth = 1,
        encoder_layers: Depth = 3,
        embedding_std: Positive | None = None,
    ) -> None:
        self.hidden_size, self.embedding_size = hidden_size, embedding_size or hidden_size
        self.layers, self.encoder_layers = layers, encoder_layers
        self.embedding_std = embedding_std

    def sender(self, dataset: Dataset, channel: Channel) -> nn.Module:
        encoder = encoder_for(dataset, self.hidden_size, self.encoder_layers)
        return RecurrentSender(encoder, Core(self, channel.vocab_size))

    def listener(self, vocab_size: int, steps: int) -> Listener:
        return RecurrentListener(Core(self, vocab_size))

    def share(self, sender: Any, listener: Any) -> None:
        """A peer has one core: the same symbol embedding and cells speak and listen."""
        if not are_alike(sender, listener, "core"):
            super().share(sender, listener)
        listener.core = sender.core


class LSTM(Recurrent):
    """Long short-term memory cells.

    In the Methods:
        % set cell = "an LSTM"
        % include "gamebias.agents.recurrent.Recurrent"
    """

    cell = LSTMCell


class GRU(Recurrent):
    """Gated recurrent units.

    In the Methods:
        % set cell = "a GRU"
        % include "gamebias.agents.recurrent.Recurrent"
    """

    cell = GRUCell


class RNN(Recurrent):
    """Plain recurrent cells.

    In the Methods:
        % set cell = "a tanh RNN"
        % include "gamebias.agents.recurrent.Recurrent"
    """

    cell = RNNCell


class Core(nn.Module):
    """A symbol embedding and a stack of cells."""

    def __init__(self, agent: Recurrent, vocab_size: int) -> None:
        super().__init__()
        self.vocab_size, self.hidden_size = vocab_size, agent.hidden_size
        self.embedding = SymbolEmbedding(vocab_size, agent.embedding_size)
        if agent.embedding_std:
            nn.init.normal_(self.embedding.weight, std=agent.embedding_std)
            nn.init.zeros_(self.embedding.bias)
        sizes = [agent.embedding_size, *[agent.hidden_size] * (agent.layers - 1)]
        self.cells = nn.ModuleList(agent.cell(size, agent.hidden_size) for size in sizes)

    @property
    def stack(self) -> list[Any]:
        return list(self.cells)

    def table(self, *extra: Tensor) -> Tensor:
        """Each symbol's share of the first cell's gates, then that of any `extra` embeddings.

        A soft symbol's weights sum to one, so `symbol @ table` is its share, biases included.
        """
        rows = self.embedding()
        return self.stack[0].project(torch.cat([rows, *extra]) if extra else rows.contiguous())

    def forward(
        self, projected: Tensor, states: Sequence[State], parents: Tensor | None = None
    ) -> list[State]:
        first, *others = self.stack
        new = [first(projected, states[0], parents)]
        for cell, state in zip(others, states[1:], strict=True):
            new.append(cell(cell.project(new[-1][0]), state, parents))
        return new

    def at_rest(self) -> list[State]:
        return [()] * len(self.stack)


class RecurrentSender(nn.Module):
    """The encoded input is the first cell's first hidden state."""

    def __init__(self, encoder: nn.Module, core: Core) -> None:
        super().__init__()
        self.encoder, self.core = encoder, core
        self.start = nn.Parameter(0.01 * torch.randn(core.embedding.out_features))
        self.output = Linear(core.hidden_size, core.vocab_size)

    def forward(self, inputs: Tensor, channel: Channel, rows: Tensor | None = None) -> Message:
        """With `rows`, message i is of `inputs[rows[i]]`, and an input's own work is done once."""
        table, start = self.core.table(self.start[None]).split(self.core.vocab_size)
        states = [self.first_state(inputs), *self.core.at_rest()[1:]]
        states = self.core(start.expand(len(inputs), -1), states)
        first = self.output(states[-1][0])
        logits = [first if rows is None else first.index_select(0, rows)]
        symbols = [channel.draw(logits[0])]
        for _ in range(channel.length - 1):
            states, rows = self.core(symbols[-1].mm(table), states, rows), None
            logits.append(self.output(states[-1][0]))
            symbols.append(channel.draw(logits[-1]))
        return Message(symbols, logits)

    @property
    def takes_rows(self) -> bool:
        """Not with an encoder that might draw noise, or keep statistics of its batch."""
        dense = (MLP, Linear, nn.ReLU, nn.ModuleList, nn.Sequential)
        is_dense = all(type(module) in dense for module in self.encoder.modules())
        return is_dense and type(self).forward is RecurrentSender.forward and not _has_hooks(self)

    def first_state(self, inputs: Tensor) -> State:
        return (self.encoder(inputs),)


class RecurrentListener(Listener):
    def __init__(self, core: Core) -> None:
        super().__init__(core.vocab_size)
        self.core = core

    def forward(self, symbols: Sequence[Tensor]) -> list[Tensor]:
        table, states, heard = self.core.table(), self.core.at_rest(), []
        for symbol in symbols:
            states = self.core(symbol.mm(table), states)
            heard.append(states[-1][0])
        return heard

    @property
    def shares_prefixes(self) -> bool:
        """A hook, or a subclass's `forward`, expects a row for each message."""
        return type(self).forward is RecurrentListener.forward and not _has_hooks(self)

    def hear(self, tokens: Tensor, last: Tensor | None) -> Tensor:
        """While there are fewer possible prefixes than messages, compute each of them once."""
        if last is not None or not self.shares_prefixes:
            return super().hear(tokens, last)
        table, states, size = self.core.table(), self.core.at_rest(), self.vocab_size
        nodes: Any = 0  # each message's row in `states`, until each has its own
        for step, symbols in enumerate(tokens.unbind(1)):
            if size ** (step + 1) <= len(tokens):
                edges = torch.arange(size ** (step + 1), device=tokens.device)
                parents, nodes, symbols = edges // size, nodes * size + symbols, edges % size
            else:
                parents, nodes = nodes, None
            states = self.core(table.index_select(0, symbols), states, parents if step else None)
        return states[-1][0] if nodes is None else states[-1][0].index_select(0, nodes)

    def read(self, tokens: np.ndarray, last: np.ndarray, device: torch.device) -> Tensor:
        """Walk the messages' prefix tree, so that each distinct prefix is computed once."""
        if not self.shares_prefixes:
            return super().read(tokens, last, device)
        table, states = self.core.table(), self.core.at_rest()
        nodes = np.zeros(len(tokens), dtype=np.int64)  # each message's row in `states`
        ends = np.empty_like(nodes)  # each message's row in `kept`, laid end to end
        kept: list[Tensor] = []
        for step in range(last.max() + 1):
            edges, nodes = np.unique(nodes * self.vocab_size + tokens[:, step], return_inverse=True)
            parents, symbols = (on_device(a, device) for a in np.divmod(edges, self.vocab_size))
            states = self.core(table.index_select(0, symbols), states, parents if step else None)
            if (ending := last == step).any():
                ends[ending] = nodes[ending] + sum(map(len, kept))
                kept.append(states[-1][0])
        return (torch.cat(kept) if len(kept) > 1 else kept[0]).index_select(
            0, on_device(ends, device)
        )


def _has_hooks(module: nn.Module) -> bool:
    return any(m._forward_hooks or m._forward_pre_hooks for m in module.modules())
