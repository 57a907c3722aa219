"""Sampled hard symbols, with the sender trained by REINFORCE (Williams 1992)."""

from typing import Any, Literal

import torch
from torch import Tensor

from gamebias.channels.base import Channel, Estimate
from gamebias.channels.symbols import hard_sample
from gamebias.channels.turn import Losses, Needs, Turn
from gamebias.errors import GamebiasError
from gamebias.options import NonNegative

BASELINE_RATE = 0.2
ENTROPY_BONUS = 0.2


class Reinforce(Channel):
    """The `reward` is minus the game's `loss`, or 1 for a `success` and otherwise 0.

    An example's `baseline` is the mean of the others in its `batch`, or its `item`'s running mean
    moved by how far those others are from theirs. Neither depends on its own message, so the
    gradient has no bias.

    `entropy_bonus` is in standard deviations of the batch's advantages, so that one value suits
    games whose losses differ in scale. `entropy_weight` takes its place with an absolute weight,
    on the entropy summed over `all` symbols, on its `mean` over them, or on that of the `last`.

    In the Methods:
        % include "gamebias.channels.base.Channel"
        The sender sampled its symbols in training, and learned by REINFORCE from a reward of
        % if reward == "loss"
        minus the game's loss.
        % else
        1 if the listener's whole answer was right and otherwise 0.
        % endif
        % if baseline == "item"
        The sender's baseline was the item's running mean reward, moved by how far the rest of the
        batch was from its own running means.
        % elif baseline == "batch"
        The sender's baseline was the mean reward of the rest of the batch.
        % else
        The sender's reward had no baseline.
        % endif
        % if entropy_weight
        % set over = {"all": "summed over", "mean": "averaged over", "last": "at the last of"}
        The sender had a bonus of {{ entropy_weight }} times its entropy, {{ over[entropy_of] }} a
        message's symbols.
        % elif entropy_bonus and entropy_weight is none
        The sender had a bonus on its mean entropy per symbol, with a weight of {{ entropy_bonus }}
        times the standard deviation of the batch's advantages.
        % else
        The sender had no entropy bonus.
        % endif
    """

    usual_cost: Tensor  # (items,)

    def __init__(
        self,
        *,
        reward: Literal["loss", "success"] = "loss",
        baseline: Literal["item", "batch", "none"] = "item",
        entropy_bonus: NonNegative = ENTROPY_BONUS,
        entropy_weight: NonNegative | None = None,
        entropy_of: Literal["all", "mean", "last"] = "all",
        **options: Any,
    ) -> None:
        super().__init__(**options)
        if entropy_weight is not None and entropy_bonus not in (0, ENTROPY_BONUS):
            raise GamebiasError("Set channel.entropy_bonus or channel.entropy_weight, not both.")
        if entropy_weight is None and entropy_of != "all":
            raise GamebiasError("channel.entropy_of has no effect without channel.entropy_weight.")
        self.reward, self.baseline = reward, baseline
        self.entropy_bonus, self.entropy_weight = entropy_bonus, entropy_weight
        self.entropy_of = entropy_of

    @property
    def needs(self) -> Needs:
        return Needs(reward=self.reward == "success", accuracy=self._length_cost_power > 0)

    @property
    def sends_tokens(self) -> bool:
        return type(self) is Reinforce and not self.eos and self.link.keeps_one_hot

    def prepare(self, items: int) -> None:
        self.register_buffer("usual_cost", torch.zeros(items))

    def sample(self, logits: Tensor) -> Tensor:
        return hard_sample(logits)

    def estimate(self, turn: Turn, losses: Losses, items: Tensor) -> Estimate:
        cost = losses.loss.detach() if losses.reward is None else -losses.reward
        cost = cost + self.cost_of_length(turn, losses)
        surprise = cost - self.usual_cost[items] if self.baseline == "item" else None
        excess = cost if surprise is None else surprise
        if self.baseline != "none":
            excess = excess - mean_of_others(excess)

        symbols = torch.stack(list(turn.message.symbols))  # (steps, batch, vocabulary)
        log_p = torch.stack(list(turn.message.logits)).log_softmax(2)
        if turn.endings is None:
            spoken = torch.ones_like(symbols[:, :, 0])
        else:
            ends = torch.stack(list(turn.endings))
            spoken = (1 - ends.cumsum(0) + ends)[:-1]  # the steps up to and with the end symbol
        log_likelihood = ((symbols * log_p).sum(2) * spoken).sum(0)
        bonus = self._bonus(-(log_p.exp() * log_p).sum(2), spoken, excess)
        return Estimate(excess * log_likelihood - bonus, surprise)

    def remember(self, memory: Tensor, items: Tensor) -> None:
        """An item that is in the batch several times moves once, by its mean surprise."""
        counts = torch.zeros_like(self.usual_cost).index_add_(0, items, torch.ones_like(memory))
        self.usual_cost.index_add_(0, items, memory / counts[items], alpha=BASELINE_RATE)

    def _bonus(self, entropies: Tensor, spoken: Tensor, excess: Tensor) -> Tensor:
        if self.entropy_of == "last":
            spoken = spoken - torch.cat([spoken[1:], torch.zeros_like(spoken[:1])])
        total = (entropies * spoken).sum(0)
        if self.entropy_weight is None:
            return self.entropy_bonus * excess.std(correction=0) * (total / spoken.sum(0))
        return self.entropy_weight * (total / spoken.sum(0) if self.entropy_of == "mean" else total)


def mean_of_others(values: Tensor) -> Tensor:
    return (values.sum() - values) / max(len(values) - 1, 1)
