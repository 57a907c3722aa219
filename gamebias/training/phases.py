"""How each kind of phase is carried out: which items it takes, and what it does with a batch."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gamebias.dataset import Dataset
from gamebias.games import Batch
from gamebias.layers.batch import on_device
from gamebias.protocols.phases import Imitate, Phase, Play, Rest, Restart, Seat, Transmit
from gamebias.training import lessons
from gamebias.training.lessons import Lesson
from gamebias.training.noise import Noise
from gamebias.training.orders import Shuffled
from gamebias.training.players import Player, Players, buffers_kept, evaluating
from gamebias.training.stage import Stage
from gamebias.training.step import Eager, Round

Rng = np.random.Generator


@dataclass
class Context:
    """All that the phases of one stage work on."""

    stage: Stage
    players: Players
    dataset: Dataset
    everything: Batch
    engine: Eager = field(default_factory=Eager)  # a run may choose a faster one
    lesson: Lesson | None = None
    epoch: int = 1  # of joint play: the one under way, or the next
    # Each living sender with each living listener that it has trained with.
    met: set[tuple[Seat, Seat]] = field(default_factory=set)

    def player(self, seat: Seat) -> Player:
        """Schedules are advanced on demand, so that an epoch costs the same in any population."""
        player = self.players[seat]
        if player.epoch != self.epoch:
            player.start_epoch(self.epoch, self.stage.schedule.share(self.epoch))
        return player


class Task:
    """A phase is done in passes. A pass cuts `order` into batches, and makes a step of each."""

    passes: float = 1
    batch_size = 1

    def __init__(self, phase: Any, context: Context) -> None:
        self.phase, self.context = phase, context

    def order(self, rng: Rng) -> np.ndarray:
        return np.arange(0)

    def step(self, items: np.ndarray, rng: Rng, noise: Noise) -> Tensor | float:
        """Gives the loss, summed over the items."""
        return 0.0


class Playing(Task):
    phase: Play

    def __init__(self, phase: Play, context: Context) -> None:
        super().__init__(phase, context)
        self.passes = 1 if phase.steps else phase.epochs or np.inf
        self.batch_size = phase.batch_size or context.stage.batch_size
        if context.stage.batches is None:
            self.batch_size = min(self.batch_size, len(context.dataset.train))

    def order(self, rng: Rng) -> np.ndarray:
        stage, train = self.context.stage, self.context.dataset.train
        batches = self.phase.steps or stage.batches
        return stage.order.draw(train, batches * self.batch_size if batches else len(train), rng)

    def step(self, items: np.ndarray, rng: Rng, noise: Noise) -> Tensor:
        batch, rounds, draw = self.context.everything.of(items), self.phase.rounds, self.phase.draw
        if draw and len(rounds) > 1:
            rounds = [rounds[i] for i in rng.integers(len(rounds), size=draw)]
        elif draw:
            rounds = rounds * draw
        losses = [self._play(each.sender, each.listeners, batch, rng, noise) for each in rounds]
        return losses[0] if len(losses) == 1 else torch.stack(losses).mean()

    def _play(
        self, sender: Seat, listeners: tuple[Seat, ...], batch: Batch, rng: Rng, noise: Noise
    ) -> Tensor:
        context, seats = self.context, (sender, *listeners)
        players = [context.player(seat) for seat in seats]
        learners = [p for p, seat in zip(players, seats, strict=True) if self._learns(seat, rng)]
        others = [player for player in players if player not in learners]
        if learners:
            context.met.update((sender, listener) for listener in listeners)
        with buffers_kept(others):
            round_ = Round(players, learners, batch)
            loss = context.engine.play(round_, context.stage.listener_loss, rng, noise)
        for player in others:
            player.updater.clear_gradients()
        return loss

    def _learns(self, seat: Seat, rng: Rng) -> bool:
        chance = self.phase.chance.get(seat, 1)
        return seat in self.phase.learners and (chance == 1 or rng.random() < chance)


class Transmitting(Task):
    phase: Transmit

    def __init__(self, phase: Transmit, context: Context) -> None:
        super().__init__(phase, context)
        self.batch_size = max(round(phase.bottleneck * len(context.dataset.train)), 1)

    def order(self, rng: Rng) -> np.ndarray:
        dataset, repeats = self.context.dataset, self.phase.bottleneck > 1
        pool = np.arange(len(dataset)) if self.phase.held_out else dataset.train
        return self.context.stage.order.draw_lesson(pool, self.batch_size, repeats, rng)

    def step(self, items: np.ndarray, rng: Rng, noise: Noise) -> float:
        context, phase, everything = self.context, self.phase, self.context.everything
        elder, *listeners = players = [context.player(seat) for seat in phase.players]
        with evaluating(players):
            lesson = lessons.spoken(elder, everything.of(items), phase.sampled)
            if phase.filter != "none":
                size = context.stage.batch_size
                right = lessons.understood(lesson, elder, listeners[0], everything, size, rng)
                lesson = lessons.filtered(lesson, right, phase.filter, elder, rng)
            if phase.noisy:
                lesson = lessons.through_link(lesson, elder, everything.device)
        context.lesson = lesson
        return 0.0


class Imitating(Task):
    """Its order is of rows of the lesson."""

    phase: Imitate

    def __init__(self, phase: Imitate, context: Context) -> None:
        super().__init__(phase, context)
        assert context.lesson is not None
        self.lesson, self.size = context.lesson, len(context.lesson.items)
        self.batch_size = max(min(phase.batch_size or context.stage.batch_size, self.size), 1)

    def order(self, rng: Rng) -> np.ndarray:
        if not self.size:
            return np.arange(0)
        return Shuffled().draw(np.arange(self.size), self.phase.steps * self.batch_size, rng)

    def step(self, items: np.ndarray, rng: Rng, noise: Noise) -> Tensor:
        pupil = self.context.player(self.phase.sender)
        batch = self.context.everything.of(self.lesson.items[items])
        wanted = on_device(self.lesson.tokens[items], batch.device)
        return self.context.engine.imitate(pupil, batch, wanted, self.phase.teacher_forcing)


class Restarting(Task):
    def order(self, rng: Rng) -> np.ndarray:
        return np.arange(1)

    def step(self, items: np.ndarray, rng: Rng, noise: Noise) -> float:
        for seat in self.phase.players:
            self.context.players[seat].updater.restart()
        return 0.0


TASKS = {Play: Playing, Transmit: Transmitting, Imitate: Imitating, Restart: Restarting, Rest: Task}


def task_of(phase: Phase, context: Context) -> Task:
    kind = next(task for of, task in TASKS.items() if isinstance(phase, of))
    return kind(phase, context)
