"""A sender and a listener made of EGG's own wrappers, run in our loop. EGG is optional."""

import importlib
from collections.abc import Sequence
from typing import Any, Literal

import torch
from torch import Tensor, nn

from gamebias.agents.base import Agent, Listener
from gamebias.channels import Channel, Message
from gamebias.channels.gumbel import Gumbel
from gamebias.channels.reinforce import Reinforce
from gamebias.channels.straight_through import StraightThrough
from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.layers import encoder_for
from gamebias.options import Width
from gamebias.part import Part


class EGG(Agent):
    """`encoder` is an EGG-style sender core, as a `_target_` and its keyword arguments: a module
    from `(inputs, aux_input)` to (batch, hidden_size).

    In the Methods:
        Each {{ role }} was EGG's recurrent wrapper around {{ cell | upper }} cells of
        {{ hidden_size }} units, with symbol embeddings of size {{ embedding_size or hidden_size }}.
        % if speaks
        The first hidden state of each {{ role }} was its input, encoded by
        {{ encoder or phrase("gamebias.layers.encoder_for", layers=3) }}.
        % endif
    """

    def __init__(
        self,
        *,
        hidden_size: Width = 256,
        embedding_size: Width | None = None,
        cell: Literal["lstm", "gru", "rnn"] = "lstm",
        encoder: dict[str, Any] | None = None,
    ) -> None:
        self.core = _import_egg()
        self.hidden_size, self.embedding_size = hidden_size, embedding_size or hidden_size
        self.cell, self.encoder = cell, encoder

    def sender(self, dataset: Dataset, channel: Channel) -> nn.Module:
        encoder = self._encoder(dataset)
        sizes = (channel.vocab_size, self.embedding_size, self.hidden_size, channel.length)
        if type(channel) is Reinforce:
            return ReinforceSender(self.core.RnnSenderReinforce(encoder, *sizes, cell=self.cell))
        if type(channel) not in (Gumbel, StraightThrough):
            raise GamebiasError(
                "agent=egg draws symbols with EGG's code, so it needs channel=gumbel, "
                "straight_through or reinforce."
            )
        hard = type(channel) is StraightThrough
        wrapper = self.core.RnnSenderGS(encoder, *sizes, 1.0, self.cell, straight_through=hard)
        return GumbelSender(wrapper)

    def listener(self, vocab_size: int, steps: int) -> Listener:
        sizes = (vocab_size, self.embedding_size, self.hidden_size)
        return Receiver(self.core.RnnReceiverGS(FirstArgument(nn.Identity()), *sizes, self.cell))

    def _encoder(self, dataset: Dataset) -> nn.Module:
        if self.encoder is None:
            return FirstArgument(encoder_for(dataset, self.hidden_size))
        arguments = dict(self.encoder)
        factory = Part.locate(arguments.pop("_target_", ""), "agent.encoder")
        try:
            encoder = factory(**arguments)
            shape = tuple(encoder(torch.zeros(2, *dataset.inputs.shape[1:]), None).shape)
        except (TypeError, RuntimeError) as error:
            raise GamebiasError(f"agent.encoder does not run on this dataset: {error}") from error
        if shape != (2, self.hidden_size):
            raise GamebiasError(
                f"agent.encoder gives shape {shape} for 2 inputs, but agent.hidden_size="
                f"{self.hidden_size}. Make them agree."
            )
        return encoder


class FirstArgument(nn.Module):
    """EGG also passes the receiver's input and `aux_input`, which our modules do not take."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, x: Tensor, *ignored: Any) -> Tensor:
        return self.module(x)


class GumbelSender(nn.Module):
    def __init__(self, wrapper: Any) -> None:
        super().__init__()
        self.wrapper = wrapper

    def forward(self, inputs: Tensor, channel: Gumbel) -> Message:
        self.wrapper.temperature = channel.temperature
        output, logits = _with_logits(self.wrapper, inputs, channel)
        # EGG appends an end symbol. Here that is the channel's business.
        return Message(output.unbind(1)[:-1], logits)


class ReinforceSender(nn.Module):
    def __init__(self, wrapper: Any) -> None:
        super().__init__()
        self.wrapper = wrapper

    def forward(self, inputs: Tensor, channel: Channel) -> Message:
        output, logits = _with_logits(self.wrapper, inputs, channel)
        tokens = output[0][:, :-1]
        return Message(nn.functional.one_hot(tokens, channel.vocab_size).float().unbind(1), logits)


def _with_logits(wrapper: Any, inputs: Tensor, channel: Channel) -> tuple[Any, list[Tensor]]:
    """EGG's senders do not return their logits, and they sample whenever they are training."""
    logits: list[Tensor] = []
    wrapper.training = channel.training
    with wrapper.hidden_to_output.register_forward_hook(lambda _, __, step: logits.append(step)):
        return wrapper(inputs), logits


class Receiver(Listener):
    def __init__(self, wrapper: Any) -> None:
        super().__init__(wrapper.embedding.in_features)
        self.wrapper = wrapper

    def forward(self, symbols: Sequence[Tensor]) -> Sequence[Tensor]:
        return self.wrapper(torch.stack(list(symbols), dim=1)).unbind(1)


def _import_egg() -> Any:
    try:
        return importlib.import_module("egg.core")
    except ImportError as error:
        raise GamebiasError(
            f"agent=egg needs EGG ({error}). Install it as github.com/facebookresearch/EGG says, "
            "with editdistance and wandb. The package called `egg` on PyPI is unrelated."
        ) from error
