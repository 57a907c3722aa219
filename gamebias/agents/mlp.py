"""Feed-forward agents, with no memory from one symbol to the next."""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor, nn

from gamebias.agents.base import Agent, Listener
from gamebias.channels import Channel, Message
from gamebias.dataset import Dataset
from gamebias.layers import dense, encoder_for
from gamebias.options import Depth, Width


class MLP(Agent):
    """Perceptrons that take or give a whole message at once.

    In the Methods:
        % if speaks
        Each {{ role }} encoded its input as {{ hidden_size }} units by
        {{ phrase("gamebias.layers.encoder_for", layers=encoder_layers) }}, applied a ReLU, and gave
        all symbols at once by {{ phrase("gamebias.layers.dense.MLP", layers=layers) }}.
        % else
        Each {{ role }} was a perceptron with {{ layers + 1 }} layers of {{ hidden_size }} units,
        over all symbols side by side.
        % endif
    """

    def __init__(
        self, *, hidden_size: Width = 256, layers: Depth = 1, encoder_layers: Depth = 3
    ) -> None:
        self.hidden_size, self.layers, self.encoder_layers = hidden_size, layers, encoder_layers

    def sender(self, dataset: Dataset, channel: Channel) -> nn.Module:
        encoder = encoder_for(dataset, self.hidden_size, self.encoder_layers)
        return MLPSender(encoder, self, channel.length * channel.vocab_size)

    def listener(self, vocab_size: int, steps: int) -> Listener:
        return MLPListener(self, vocab_size, steps)


class MLPSender(nn.Module):
    """The logits of all positions come at once, so no symbol depends on those drawn before it."""

    def __init__(self, encoder: nn.Module, agent: MLP, outputs: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.output = dense.MLP(agent.hidden_size, agent.hidden_size, outputs, agent.layers)

    def forward(self, inputs: Tensor, channel: Channel) -> Message:
        logits = self.output(self.encoder(inputs).relu()).split(channel.vocab_size, dim=1)
        return Message([channel.draw(step) for step in logits], logits)


class MLPListener(Listener):
    """An MLP over the symbols side by side, with zeros for those that are still to come."""

    def __init__(self, agent: MLP, vocab_size: int, steps: int) -> None:
        super().__init__(vocab_size)
        size = agent.hidden_size
        self.positions = nn.ModuleList(nn.Linear(vocab_size, size) for _ in range(steps))
        self.layers = dense.MLP(size, size, size, agent.layers)

    def forward(self, symbols: Sequence[Tensor]) -> Sequence[Tensor]:
        shares = [self.positions[step](symbol) for step, symbol in enumerate(symbols)]
        return self.layers(torch.stack(list(accumulate(shares))).relu()).unbind()
