"""A step: from players, a batch and torch's noise to a loss. It changes no built-in part."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gamebias.agents import Listener
from gamebias.channels.base import Outcome, gumbel_noise
from gamebias.channels.reinforce import mean_of_others
from gamebias.errors import GamebiasError
from gamebias.games import Batch, Game
from gamebias.sections import Learning
from gamebias.training.speakers import Speaker

ABSENT = -1e9  # in place of a logit of −inf, whose share of the entropy would be NaN


def step(
    speaker: Speaker,
    listeners: Sequence[Listener],
    games: Sequence[Game],
    batch: Batch,
    dealt: Sequence[Any],
    settings: Learning,
) -> Outcome:
    """One sender speaks, and each listener plays its game. The loss and reward are their means."""
    listener = listeners[0] if len(listeners) == 1 else Panel(listeners)
    return speaker.outcome(batch, listener, Judge(games, dealt, settings))


class Panel(Listener):
    """Several listeners as one, with their states side by side. So any channel can serve them."""

    def __init__(self, listeners: Sequence[Listener]) -> None:
        super().__init__(listeners[0].vocab_size)
        self.listeners: Any = nn.ModuleList(listeners)

    def forward(self, symbols: Sequence[Tensor]) -> Sequence[Tensor]:
        steps = zip(*(listener(symbols) for listener in self.listeners), strict=True)
        return [torch.cat(states, dim=1) for states in steps]

    def read(self, tokens: np.ndarray, last: np.ndarray, device: torch.device) -> Tensor:
        return torch.cat([listener.read(tokens, last, device) for listener in self.listeners], 1)

    @property
    def shares_prefixes(self) -> bool:
        return all(listener.shares_prefixes for listener in self.listeners)

    def hear(self, tokens: Tensor, last: Tensor | None) -> Tensor:
        return torch.cat([listener.hear(tokens, last) for listener in self.listeners], 1)


class Judge:
    """What a channel gets as `loss_of`.

    Its value is always the game's loss. Its gradient is that of what the listener learns from.
    """

    def __init__(self, games: Sequence[Game], dealt: Sequence[Any], settings: Learning) -> None:
        self.games, self.dealt, self.settings = games, dealt, settings

    def __call__(self, heard: Tensor) -> Tensor:
        if self.settings.listener_loss != "game" or self.settings.listener_entropy:
            return self.with_reward(heard)[0]
        return _mean([_loss(*each) for each in self._each(heard)])

    def with_reward(self, heard: Tensor) -> tuple[Tensor, Tensor]:
        """The loss, and 1 where the listener chose the right answer or else 0."""
        losses, rewards = zip(*(self._choose(*each) for each in self._each(heard)), strict=True)
        return _mean(losses), _mean(rewards)

    def _each(self, heard: Tensor) -> list[tuple[Game, Tensor, Any]]:
        states = [heard] if len(self.games) == 1 else heard.chunk(len(self.games), dim=1)
        return list(zip(self.games, states, self.dealt, strict=True))

    def _choose(self, game: Game, heard: Tensor, dealt: Any) -> tuple[Tensor, Tensor]:
        settings = self.settings
        logits, target = questions(game, heard, dealt)
        log_p = logits.log_softmax(2)
        choice = choose(log_p.detach(), settings.listener_choice == "sample")
        reward = (choice == target).flatten(1).all(1).to(log_p.dtype)
        if settings.listener_loss == "game":
            loss = learned = _loss(game, heard, dealt)
        else:
            loss = -log_p.gather(2, target).mean((1, 2))
            advantage = reward - mean_of_others(reward) if settings.listener_baseline else reward
            if settings.listener_loss == "reward":
                chosen = log_p.gather(2, choice)
            else:
                chosen = logits.gather(2, choice).log_softmax(0)
            learned = -advantage * chosen.sum((1, 2))
        if settings.listener_entropy:
            learned = learned + settings.listener_entropy * (log_p.exp() * log_p).sum((1, 2))
        return loss.detach() + (learned - learned.detach()), reward


def questions(game: Any, heard: Tensor, dealt: Any) -> tuple[Tensor, Tensor]:
    """The logits (batch, questions, options), and the targets (batch, questions, 1)."""
    logits, target = game.choices(heard, dealt)
    if logits.shape[:-1] != target.shape or len(target) != len(heard) or logits.ndim > 3:
        raise GamebiasError(
            f"{type(game).__name__}.choices must give logits ({len(heard)}, options) and a target "
            f"({len(heard)},), not {tuple(logits.shape)} and {tuple(target.shape)}."
        )
    logits = logits.float().clamp_min(ABSENT)
    return logits.reshape(len(heard), -1, logits.shape[-1]), target.view(len(heard), -1, 1)


def choose(log_p: Tensor, sampled: bool) -> Tensor:
    """Ties of an argmax are broken at random, since a game may always put its target first."""
    noise = gumbel_noise(log_p)
    if sampled:
        return (log_p + noise).argmax(2, keepdim=True)
    return noise.masked_fill(log_p < log_p.amax(2, keepdim=True), ABSENT).argmax(2, keepdim=True)


def per_item(game: Game, method: str, values: Tensor, items: int) -> Tensor:
    """A mean, or a column, would broadcast into wrong gradients and scores with no error."""
    if not isinstance(values, Tensor):
        more = " Put further scores in `details`." if isinstance(values, Mapping) else ""
        raise GamebiasError(
            f"{type(game).__name__}.{method} must give a tensor with one value for each "
            f"item, not a {type(values).__name__}.{more}"
        )
    if values.shape != (items,):
        raise GamebiasError(
            f"{type(game).__name__}.{method} must give one value for each item, of shape "
            f"({items},), not {tuple(values.shape)}."
        )
    return values


def _loss(game: Game, heard: Tensor, dealt: Any) -> Tensor:
    return per_item(game, "loss", game.loss(heard, dealt), len(heard))


def _mean(values: Sequence[Tensor]) -> Tensor:
    return values[0] if len(values) == 1 else torch.stack(list(values)).mean(0)
