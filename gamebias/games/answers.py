"""What a game's methods give, checked, and the listener's choice among its answers."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor

from gamebias.channels.symbols import gumbel_noise
from gamebias.errors import GamebiasError
from gamebias.games.base import Game

ABSENT = -1e9  # in place of a logit of −inf, whose share of the entropy would be NaN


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


def is_right(game: Game, heard: Tensor, dealt: Any) -> Tensor:
    """(batch,) whether the listener's likeliest answers are all right."""
    logits, target = questions(game, heard, dealt)
    return (choose(logits.log_softmax(2), sampled=False) == target).flatten(1).all(1)


def accuracy(game: Game, heard: Tensor, dealt: Any) -> Tensor:
    """(batch,) the chance of `is_right`, which is below 1 on a tie. It draws no noise."""
    logits, target = questions(game, heard, dealt)
    is_best = logits == logits.amax(2, keepdim=True)
    return (is_best.gather(2, target).squeeze(2) / is_best.sum(2)).prod(1)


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
