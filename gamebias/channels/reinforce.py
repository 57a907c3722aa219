"""Sampled hard symbols, with the sender trained by REINFORCE (Williams 1992)."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from gamebias.channels.base import Channel, LossOf, Message, gumbel_noise, one_hot
from gamebias.options import NonNegative

BASELINE_RATE = 0.2


class Reinforce(Channel):
    """An example's baseline is its item's running mean cost, moved by how far the others in its
    batch are from theirs. Neither depends on its own message, so the gradient has no bias.

    `entropy_bonus` is in standard deviations of the batch's advantages, so that one value suits
    games whose losses differ in scale.
    """

    usual_cost: Tensor  # (items,)

    def __init__(self, *, entropy_bonus: NonNegative = 0.2, **options: Any) -> None:
        super().__init__(**options)
        self.entropy_bonus = entropy_bonus

    def prepare(self, items: int) -> None:
        self.register_buffer("usual_cost", torch.zeros(items))

    def sample(self, logits: Tensor) -> Tensor:
        return one_hot((logits.detach() + gumbel_noise(logits)).argmax(1), logits)

    def objective(
        self, message: Message, heard: Sequence[Tensor], loss_of: LossOf, items: Tensor
    ) -> tuple[Tensor, Tensor]:
        symbols = torch.stack(list(message.symbols))  # (steps, batch, vocabulary)
        if self.eos:
            endings = self.endings(message.symbols)
            ends = torch.stack(endings)
            loss = loss_of((ends[:, :, None] * torch.stack(list(heard))).sum(0))
            cost = loss.detach() + self.cost_of_length(endings)
            spoken = (1 - ends.cumsum(0) + ends)[:-1]  # the steps up to and with the end symbol
        else:
            loss = loss_of(heard[-1])
            cost, spoken = loss.detach(), torch.ones_like(symbols[:, :, 0])
        log_p = torch.stack(list(message.logits)).log_softmax(2)
        log_likelihood = ((symbols * log_p).sum(2) * spoken).sum(0)
        entropy = (-(log_p.exp() * log_p).sum(2) * spoken).sum(0) / spoken.sum(0)
        surprise = cost - self.usual_cost[items]
        self.usual_cost.index_add_(0, items, surprise, alpha=BASELINE_RATE)
        excess = surprise - (surprise.sum() - surprise) / max(len(cost) - 1, 1)
        bonus = self.entropy_bonus * excess.std(correction=0) * entropy
        return loss + excess * log_likelihood - bonus, loss
