"""What every channel shares: length, vocabulary, the end symbol and noise."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple

import torch
from pydantic import Field
from torch import Tensor, nn

from gamebias.errors import GamebiasError
from gamebias.options import NonNegative, Probability

END = 0  # with `eos`, the symbol that ends a message

LossOf = Callable[[Tensor], Tensor]  # from the listener's state to the game's loss


class Message(NamedTuple):
    """A batch of messages, step by step."""

    symbols: Sequence[Tensor]  # each (batch, vocabulary), rows that sum to one
    logits: Sequence[Tensor]  # each (batch, vocabulary), what the symbols were drawn from


class Outcome(NamedTuple):
    objective: Tensor  # (batch,) what to differentiate
    loss: Tensor  # (batch,) the game's
    memory: Any = None  # for `Channel.remember`


class Channel(nn.Module, ABC):
    needs_choices = False  # whether it calls `loss_of.with_reward`, which needs a right answer

    def __init__(
        self,
        *,
        length: Annotated[int, Field(strict=True, ge=1, le=256)] = 3,
        vocab_size: Annotated[int, Field(strict=True, ge=2, le=100_000)] = 7,
        eos: bool = False,
        length_cost: NonNegative = 0.0,
        noise: Probability = 0.0,
    ) -> None:
        super().__init__()
        if length_cost and not eos:
            raise GamebiasError(
                f"channel.length_cost={length_cost} does nothing while every message has the same "
                "length. Add channel.eos=true."
            )
        self.length, self.vocab_size, self.eos = length, vocab_size, eos
        self.length_cost, self.noise = length_cost, noise

    @abstractmethod
    def sample(self, logits: Tensor) -> Tensor:
        """One symbol for each example, in training."""

    @abstractmethod
    def objective(
        self, message: Message, heard: Sequence[Tensor], loss_of: LossOf, items: Tensor
    ) -> tuple[Tensor, Tensor]:
        """What to differentiate, and the game's loss, each (batch,).

        `heard` is the listener's state after each delivered symbol, and `items` are the examples'
        rows in the dataset.
        """

    def outcome(
        self, message: Message, heard: Sequence[Tensor], loss_of: LossOf, items: Tensor
    ) -> Outcome:
        """What the loop calls. A channel that keeps state can leave changing it to `remember`, so
        that its step is a pure function."""
        return Outcome(*self.objective(message, heard, loss_of, items))

    def remember(self, memory: Any, items: Tensor) -> None:
        """Called after a step in which the sender learned."""

    @property
    def is_discrete(self) -> bool:
        """Whether symbols are one-hot, with no gradient, and only the last state is listened to.
        Messages with the same prefix can then share the listener's work."""
        return False

    def prepare(self, items: int) -> None:
        """Called once, before training, with the size of the dataset."""

    def start_epoch(self, epoch: int) -> dict[str, float]:
        """Follow a schedule, from epoch 1. What it returns is recorded in metrics.csv."""
        return {}

    def draw(self, logits: Tensor) -> Tensor:
        return self.sample(logits) if self.training else one_hot(logits.argmax(1), logits)

    def deliver(self, symbols: Sequence[Tensor]) -> list[Tensor]:
        """What the listener gets: the symbols after noise, and with `eos` a final end symbol."""
        delivered = [self._garble(s) for s in symbols] if self.noise else list(symbols)
        if self.eos:
            end = torch.zeros_like(symbols[0])
            end[:, END] = 1
            delivered.append(end)
        return delivered

    def endings(self, symbols: Sequence[Tensor]) -> list[Tensor]:
        """How much of each message ends at each of the length + 1 steps. These sum to one."""
        going, ending = torch.ones_like(symbols[0][:, END]), []
        for symbol in symbols:
            ending.append(going * symbol[:, END])
            going = going * (1 - symbol[:, END])
        return [*ending, going]

    def cost_of_length(self, endings: Sequence[Tensor]) -> Tensor:
        """The length counts the end symbol, as in EGG."""
        return self.length_cost * torch.stack([e * n for n, e in enumerate(endings, 1)]).sum(0)

    def _garble(self, symbol: Tensor) -> Tensor:
        """Replace some symbols by uniform ones. Noise neither makes nor removes an end symbol."""
        rows, device = len(symbol), symbol.device
        other = one_hot(
            torch.randint(int(self.eos), self.vocab_size, (rows,), device=device), symbol
        )
        if self.eos:
            end = symbol[:, :1]
            other = torch.cat([end, (1 - end) * other[:, 1:]], dim=1)
        return torch.where(torch.rand(rows, 1, device=device) < self.noise, other, symbol)


def one_hot(choices: Tensor, like: Tensor) -> Tensor:
    return (choices[:, None] == torch.arange(like.shape[1], device=like.device)).to(like.dtype)


def gumbel_noise(like: Tensor) -> Tensor:
    """From the same uniform draws, with the same clamp, as torch's RelaxedOneHotCategorical."""
    tiny = torch.finfo(like.dtype).eps
    return torch.rand_like(like).clamp(tiny, 1 - tiny).log_().neg_().log_().neg_()


def hard_sample(logits: Tensor) -> Tensor:
    """A one-hot draw from each row's softmax."""
    return one_hot((logits.detach() + gumbel_noise(logits)).argmax(1), logits)
