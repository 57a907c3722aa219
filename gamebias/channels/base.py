"""A channel: the shape of its messages, its link, and the estimator that a subclass writes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import torch
from pydantic import Field
from torch import Tensor, nn

from gamebias.channels.links import Link, symbol_link
from gamebias.channels.symbols import END, Message, one_hot
from gamebias.channels.turn import Losses, LossOf, Needs, Turn, guess_at_end
from gamebias.errors import GamebiasError
from gamebias.options import NonNegative, Probability


class Estimate(NamedTuple):
    """What one turn adds to the round's loss, so that its speaker learns."""

    term: Tensor | float  # (batch,)
    memory: Tensor | None = None  # for `remember`


class Channel(nn.Module, ABC):
    """How symbols are drawn and sent, and how the sender learns through the draw.

    A channel has two halves. Its estimator is `sample`, which draws a symbol, and `estimate`, which
    gets a gradient past the draw. Its link is `deliver`, which is what happens to the symbols on
    their way to the listener. A subclass must write `sample`, and may override the other two.

    A message pays `length_cost` for each symbol, times the batch's accuracy to the power
    `length_cost_power`. That is the lazy speaker of Rita et al. (2020).

    In the Methods:
        % if eos
        A message had up to {{ count(length, "symbol") }} from a vocabulary of {{ vocab_size }}, of
        which one was the end symbol.
        % else
        A message had {{ count(length, "symbol") }} from a vocabulary of {{ vocab_size }}.
        % endif
        % if length_cost_power
        Each symbol, the end symbol included, cost the sender {{ length_cost }} times the batch's
        accuracy to the power {{ length_cost_power }}.
        % elif length_cost
        Each symbol, the end symbol included, cost the sender {{ length_cost }}.
        % endif
        % include "gamebias.channels.links.symbol_link"
    """

    sends_vectors = False  # in place of symbols

    def __init__(
        self,
        *,
        length: Annotated[int, Field(strict=True, ge=1, le=256)] = 3,
        vocab_size: Annotated[int, Field(strict=True, ge=2, le=100_000)] = 7,
        eos: bool = False,
        length_cost: NonNegative = 0.0,
        length_cost_power: NonNegative = 0.0,
        noise: Probability = 0.0,
        erasure: Probability = 0.0,
    ) -> None:
        super().__init__()
        if length_cost and not eos:
            raise GamebiasError(
                f"channel.length_cost={length_cost} does nothing while every message has the same "
                "length. Add channel.eos=true."
            )
        if length_cost_power and not length_cost:
            raise GamebiasError("channel.length_cost_power needs channel.length_cost.")
        if noise and erasure:
            raise GamebiasError("Set channel.noise or channel.erasure, not both.")
        self.length, self.vocab_size, self.eos = length, vocab_size, eos
        self.length_cost, self.noise = length_cost, noise
        # A subclass may have attributes of these names for an erasure or a cost of its own.
        self._erasure, self._length_cost_power = erasure, length_cost_power

    @property
    def delivered_length(self) -> int:
        """How many symbols a listener gets."""
        return self.length + int(self.eos)

    # The estimator.

    @abstractmethod
    def sample(self, logits: Tensor) -> Tensor:
        """From logits (batch, vocabulary) to symbols of the same shape, in training."""

    def draw(self, logits: Tensor) -> Tensor:
        """What a sender calls. In evaluation the symbol is the argmax."""
        return self.sample(logits) if self.training else one_hot(logits.argmax(1), logits)

    @property
    def needs(self) -> Needs:
        return Needs(loss_at_each_ending=self.eos, accuracy=self._length_cost_power > 0)

    @property
    def sends_tokens(self) -> bool:
        """Whether what it delivers is always one-hot, of one length, and without a gradient."""
        return False

    def estimate(self, turn: Turn, losses: Losses, items: Tensor) -> Estimate:
        """The term to add to the round's loss, so that the speaker of this turn learns.

        By default the gradient flows through the symbols themselves, so this adds only the cost of
        length. `items` are the examples' rows in the dataset. It must not change the channel: give
        a `memory`, and update the channel in `remember`.
        """
        return Estimate(self.cost_of_length(turn, losses))

    def remember(self, memory: Tensor, items: Tensor) -> None:
        """Called with an estimate's memory, after a step in which the speaker learned."""

    def objective(
        self, message: Message, heard: Sequence[Tensor], loss_of: LossOf, items: Tensor
    ) -> tuple[Tensor, Tensor]:
        """A simpler alternative to `estimate`, which works only in games of one turn.

        Override it to give two tensors, each (batch,): what to differentiate, and the game's loss.
        `heard` is the listener's state after each delivered symbol, and `loss_of` turns such a
        state into the game's loss.
        """
        turn = Turn(message, self.endings(message.symbols), self.needs, lambda: heard)
        losses = guess_at_end(turn, turn.last_heard, loss_of)
        term, memory = self.estimate(turn, losses, items)
        if memory is not None:
            self.remember(memory, items)
        return losses.loss + term, losses.loss

    @property
    def has_own_objective(self) -> bool:
        return type(self).objective is not Channel.objective

    def prepare(self, items: int) -> None:
        """Called once, before training, with the size of the dataset."""

    def start_epoch(self, epoch: int) -> dict[str, float]:
        """Follow a schedule, from epoch 1. What it returns is recorded in metrics.csv."""
        return {}

    # The link.

    @property
    def link(self) -> Link:
        return symbol_link(self.noise, self._erasure, END if self.eos else None)

    @property
    def is_noisy(self) -> bool:
        """Whether the listener may get something other than what was sent."""
        return self.link.is_noisy or type(self).deliver is not Channel.deliver

    def deliver(self, symbols: Sequence[Tensor]) -> Sequence[Tensor]:
        """What the listener gets: the symbols after the link, and with `eos` a final end symbol."""
        delivered = list(self.link(symbols))
        if self.eos:
            end = torch.zeros_like(symbols[0])
            end[:, END] = 1
            delivered.append(end)
        return delivered

    # The end of a message.

    def endings(self, symbols: Sequence[Tensor]) -> Sequence[Tensor] | None:
        """With `eos`, how much of each message ends at each of its steps. These sum to one."""
        if not self.eos:
            return None
        going, ending = torch.ones_like(symbols[0][:, END]), []
        for symbol in symbols:
            ending.append(going * symbol[:, END])
            going = going * (1 - symbol[:, END])
        return [*ending, going]

    def cost_of_length(self, turn: Turn, losses: Losses) -> Tensor | float:
        """The length counts the end symbol, as in EGG."""
        if not self.length_cost or turn.endings is None:
            return 0.0
        lengths = torch.stack([e * n for n, e in enumerate(turn.endings, 1)]).sum(0)
        if self._length_cost_power and losses.accuracy is not None:
            return self.length_cost * losses.accuracy.mean() ** self._length_cost_power * lengths
        return self.length_cost * lengths
