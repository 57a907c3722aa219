"""Lessons: drawing one from a sender, and the loss of another that imitates it."""

from collections.abc import Callable
from copy import copy
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gamebias.channels import Channel
from gamebias.channels.symbols import END, Tokens, hard_sample, one_hot
from gamebias.errors import GamebiasError
from gamebias.games import Batch
from gamebias.games.answers import is_right
from gamebias.training.players import Player
from gamebias.training.speakers import LearningSpeaker, as_in_training, with_end_symbol


class Lesson(NamedTuple):
    items: np.ndarray  # (size,) rows of the dataset
    tokens: np.ndarray  # (size, channel.length); what follows an end symbol means nothing


def spoken(elder: Player, batch: Batch, sampled: bool) -> Lesson:
    """Call it in evaluation mode."""
    channel = _drawing(elder.channel, hard_sample) if sampled else elder.channel
    return Lesson(batch.items, _speaker(elder).tokens(batch, channel))


def through_link(lesson: Lesson, elder: Player, device: torch.device) -> Lesson:
    """The lesson as it arrives. The pupil guesses a symbol that the link left in doubt."""
    channel, size = elder.channel, elder.channel.vocab_size
    delivered = as_in_training(channel, list(Tokens(lesson.tokens, None, size, device)))
    guesses = [hard_sample(symbol.log()).argmax(1) for symbol in delivered[: channel.length]]
    return Lesson(lesson.items, torch.stack(guesses, dim=1).cpu().numpy())


def understood(
    lesson: Lesson,
    elder: Player,
    listener: Player,
    everything: Batch,
    batch_size: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """(size,) whether the listener's argmax is right, in a round as in training."""
    numbers, last = with_end_symbol(lesson.tokens, elder.channel.eos)
    size, right = len(lesson.items), []
    for rows in np.array_split(np.arange(size), -(-size // batch_size)):
        batch = everything.of(lesson.items[rows])
        tokens = Tokens(numbers[rows], last[rows], elder.channel.vocab_size, batch.device)
        heard = listener.read(None, tokens)
        right.append(is_right(listener.game, heard, listener.game.deal(batch, rng)))
    return torch.cat(right).cpu().numpy()


def filtered(
    lesson: Lesson, right: np.ndarray, rule: str, elder: Player, rng: np.random.Generator
) -> Lesson:
    if rule == "drop":
        return Lesson(lesson.items[right], lesson.tokens[right])
    random_tokens = rng.integers(elder.channel.vocab_size, size=lesson.tokens.shape)
    return Lesson(lesson.items, np.where(right[:, None], lesson.tokens, random_tokens))


def imitation_loss(pupil: Player, batch: Batch, wanted: Tensor, teacher_forcing: bool) -> Tensor:
    """(batch,) the mean cross-entropy of a message's places. Those after its end count as 0.

    Its scale matters, since the pupil's Adam remembers these gradients when it goes on to play.
    """
    to_come = list(wanted.unbind(1))

    def dictated(logits: Tensor) -> Tensor:
        return one_hot(to_come.pop(0), logits)

    channel = _drawing(pupil.channel, dictated if teacher_forcing else hard_sample)
    logits = _speaker(pupil).sender(batch.inputs, channel).logits
    if not len(logits):
        raise GamebiasError("To imitate a lesson, a sender's Message must have its logits.")
    if teacher_forcing and to_come:
        raise GamebiasError(
            "This sender does not draw its symbols with channel.draw, so it cannot be fed those "
            "of a lesson. Add protocol.teacher_forcing=false."
        )
    log_p = torch.stack(list(logits), dim=1).float().log_softmax(2)
    losses = -log_p.gather(2, wanted[:, :, None]).squeeze(2)
    if channel.eos:
        ends = wanted == END
        losses = losses * (ends.cumsum(1) - ends.long() == 0)
    return losses.mean(1)


def _drawing(channel: Channel, draw: Callable[[Tensor], Tensor]) -> Channel:
    """A channel like this one, whose symbols come from `draw`. Any sender takes it."""
    other: Any = copy(channel)
    other.draw, other.training = draw, True
    return other


def _speaker(player: Player) -> LearningSpeaker:
    assert isinstance(player.speaker, LearningSpeaker)
    return player.speaker
