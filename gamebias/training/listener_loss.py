"""What a listener learns from: the game's loss, or a reward for the answer that it chose."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from gamebias.channels.reinforce import mean_of_others
from gamebias.channels.turn import Losses, LossOf, Turn, guess_after_every_symbol, guess_at_end
from gamebias.games import Game
from gamebias.games.answers import accuracy, choose, per_item, questions
from gamebias.sections import Learning

# From the logits (batch, questions, options) and the choice to (batch, questions, 1).
LogLikelihood = Callable[[Tensor, Tensor], Tensor]


def among_options(logits: Tensor, choice: Tensor) -> Tensor:
    return logits.log_softmax(2).gather(2, choice)


def across_batch(logits: Tensor, choice: Tensor) -> Tensor:
    return logits.gather(2, choice).log_softmax(0)


@dataclass(frozen=True)
class Reward:
    """REINFORCE on the listener's own choice."""

    log_likelihood: LogLikelihood
    has_baseline: bool

    def objective(self, logits: Tensor, choice: Tensor, reward: Tensor) -> Tensor:
        advantage = reward - mean_of_others(reward) if self.has_baseline else reward
        return -advantage * self.log_likelihood(logits, choice).sum((1, 2))


@dataclass(frozen=True)
class ListenerLoss:
    """The part that the `listener_*` keys describe.

    In the Methods:
        % if listener_loss == "game"
        The listener learned from the game's loss.
        % else
        The listener learned by REINFORCE in place of the game's loss, from a reward of 1 if its
        whole answer was right and otherwise 0,
        {{ "less the rest of the batch's mean" if listener_baseline else "with no baseline" }}.
        % endif
        % if listener_loss == "batch_reward"
        The listener's log-likelihood of an answer was a softmax over the answers chosen in its
        batch, and not over its own options.
        % endif
        % if listener_loss != "game" or run.rewards_success
        The listener answered in training
        {{ "with its likeliest option" if listener_choice == "argmax" else "by sampling" }}.
        % endif
        % if listener_entropy
        The listener had a bonus of {{ listener_entropy }} times the entropy of its answer.
        % endif
        % if listener_guesses == "every_symbol"
        The listener guessed after every symbol and was scored on the last guess, and the game's
        loss, for both players, was the mean over those guesses.
        % endif
    """

    guess: Callable[[Turn, Tensor, LossOf], Losses] = guess_at_end  # which states are scored
    reward: Reward | None = None  # or else it learns from the game's loss
    samples_choice: bool = True
    entropy_weight: float = 0.0

    @classmethod
    def from_settings(cls, settings: Learning) -> "ListenerLoss":
        guesses = {"end": guess_at_end, "every_symbol": guess_after_every_symbol}
        rewards = {
            "game": None,
            "reward": Reward(among_options, settings.listener_baseline),
            "batch_reward": Reward(across_batch, settings.listener_baseline),
        }
        return cls(
            guesses[settings.listener_guesses],
            rewards[settings.listener_loss],
            settings.listener_choice == "sample",
            settings.listener_entropy,
        )

    def of(self, games: Sequence[Game], dealt: Sequence[Any], widths: Sequence[int] = ()) -> LossOf:
        """The loss of one round, in which each listener has its own game, and state's width."""
        return _MeanOverListeners(self, games, dealt, widths)

    def loss(self, game: Game, heard: Tensor, dealt: Any) -> Tensor:
        if self.reward or self.entropy_weight:
            return self.loss_and_reward(game, heard, dealt)[0]
        return _game_loss(game, heard, dealt)

    def loss_and_reward(self, game: Game, heard: Tensor, dealt: Any) -> tuple[Tensor, Tensor]:
        """Report the game's loss, but backpropagate what the listener learns from."""
        logits, target = questions(game, heard, dealt)
        log_p = logits.log_softmax(2)
        choice = choose(log_p.detach(), self.samples_choice)
        reward = (choice == target).flatten(1).all(1).to(log_p.dtype)
        if self.reward:
            loss = -log_p.gather(2, target).mean((1, 2))
            objective = self.reward.objective(logits, choice, reward)
        else:
            loss = objective = _game_loss(game, heard, dealt)
        if self.entropy_weight:
            objective = objective + self.entropy_weight * (log_p.exp() * log_p).sum((1, 2))
        return loss.detach() + (objective - objective.detach()), reward


@dataclass(frozen=True)
class _MeanOverListeners:
    listener_loss: ListenerLoss
    games: Sequence[Game]
    dealt: Sequence[Any]
    widths: Sequence[int]

    def __call__(self, heard: Tensor) -> Tensor:
        return _mean([self.listener_loss.loss(*each) for each in self._each(heard)])

    def with_reward(self, heard: Tensor) -> tuple[Tensor, Tensor]:
        found = [self.listener_loss.loss_and_reward(*each) for each in self._each(heard)]
        losses, rewards = zip(*found, strict=True)
        return _mean(losses), _mean(rewards)

    def accuracy(self, heard: Tensor) -> Tensor:
        with torch.no_grad():
            return _mean([accuracy(*each) for each in self._each(heard)])

    def _each(self, heard: Tensor) -> list[tuple[Game, Tensor, Any]]:
        """An audience's state is its listeners' states side by side."""
        states = [heard] if len(self.games) == 1 else heard.split(list(self.widths), dim=1)
        return list(zip(self.games, states, self.dealt, strict=True))


def _game_loss(game: Game, heard: Tensor, dealt: Any) -> Tensor:
    return per_item(game, "loss", game.loss(heard, dealt), len(heard))


def _mean(values: Sequence[Tensor]) -> Tensor:
    return values[0] if len(values) == 1 else torch.stack(list(values)).mean(0)
