"""Lessons: drawing one from a sender, and the loss of another that imitates it."""

from collections.abc import Callable
from copy import copy
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gamebias.channels import Channel
from gamebias.channels.base import END, hard_sample, one_hot
from gamebias.errors import GamebiasError
from gamebias.games import Batch
from gamebias.training.players import Player
from gamebias.training.speakers import Learner, Speaker
from gamebias.training.step import choose, questions


class Lesson(NamedTuple):
    items: np.ndarray  # (size,) rows of the dataset
    tokens: np.ndarray  # (size, channel.length); what follows an end symbol means nothing


def spoken(elder: Player, batch: Batch, sampled: bool) -> Lesson:
    """Call it in evaluation mode."""
    speaker = _learner(elder)
    channel = _drawing(speaker.channel, hard_sample) if sampled else speaker.channel
    return Lesson(batch.items, speaker.tokens(batch, channel))


def understood(
    lesson: Lesson,
    elder: Player,
    judge: Player,
    everything: Batch,
    batch_size: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """(size,) whether the listener's argmax is right, in a round as in training."""
    speech, right = _learner(elder).speech(lesson.tokens), []
    for rows in np.array_split(np.arange(len(lesson.items)), -(-len(lesson.items) // batch_size)):
        batch = everything.of(lesson.items[rows])
        heard = judge.listener.read(speech.tokens[rows], speech.last[rows], batch.device)
        logits, target = questions(judge.game, heard, judge.game.deal(batch, rng))
        right.append((choose(logits.log_softmax(2), sampled=False) == target).flatten(1).all(1))
    return torch.cat(right).cpu().numpy()


def filtered(
    lesson: Lesson, right: np.ndarray, rule: str, elder: Player, rng: np.random.Generator
) -> Lesson:
    if rule == "drop":
        return Lesson(lesson.items[right], lesson.tokens[right])
    noise = rng.integers(_learner(elder).vocab_size, size=lesson.tokens.shape)
    return Lesson(lesson.items, np.where(right[:, None], lesson.tokens, noise))


def imitation(pupil: Speaker, batch: Batch, wanted: Tensor, teacher_forcing: bool) -> Tensor:
    """(batch,) the mean cross-entropy of a message's places. Those after its end count as 0.

    Its scale matters, since the pupil's Adam remembers these gradients when it goes on to play.
    """
    assert isinstance(pupil, Learner)
    to_come = list(wanted.unbind(1))

    def dictated(logits: Tensor) -> Tensor:
        return one_hot(to_come.pop(0), logits)

    channel = _drawing(pupil.channel, dictated if teacher_forcing else hard_sample)
    logits = pupil.sender(batch.inputs, channel).logits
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


def _learner(player: Player) -> Learner:
    assert isinstance(player.speaker, Learner)
    return player.speaker
