"""What the loop does in each kind of phase: which items, and what to do with a batch of them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gamebias.dataset import Dataset
from gamebias.games import Batch
from gamebias.protocols.phases import Imitate, Phase, Play, Rest, Restart, Round, Seat, Transmit
from gamebias.sections import Learning
from gamebias.training import lessons
from gamebias.training.engine import Engine
from gamebias.training.lessons import Lesson
from gamebias.training.players import Company, Player, evaluating, unchanged
from gamebias.training.rules import rate_at

Rng = np.random.Generator


@dataclass
class Scene:
    """All that a task works on."""

    players: Company
    dataset: Dataset
    everything: Batch
    settings: Learning
    frequencies: np.ndarray | None  # (items,), or None where all are alike
    engine: Engine
    lesson: Lesson | None = None
    epoch: int = 1  # of joint play: the one under way, or the next
    # Each living sender with each living listener that it has trained with.
    met: set[tuple[Seat, Seat]] = field(default_factory=set)

    def ready(self, seat: Seat) -> Player:
        player = self.players[seat]
        if player.epoch != self.epoch:
            player.start_epoch(self.epoch, rate_at(self.settings, self.epoch))
        return player


class Task:
    """A phase is done in passes. A pass cuts `order` into batches, and makes a step of each."""

    passes: float = 1
    batch_size = 1

    def __init__(self, phase: Any, scene: Scene) -> None:
        self.phase, self.scene = phase, scene

    def order(self, rng: Rng) -> np.ndarray:
        return np.arange(0)

    def step(self, items: np.ndarray, rng: Rng) -> Tensor | float:
        """Gives the loss, summed over the items."""
        return 0.0


class Playing(Task):
    phase: Play

    def __init__(self, phase: Play, scene: Scene) -> None:
        super().__init__(phase, scene)
        self.passes = 1 if phase.steps else phase.epochs or np.inf
        self.batch_size = phase.batch_size or scene.settings.batch_size
        if scene.settings.batches is None:
            self.batch_size = min(self.batch_size, len(scene.dataset.train))

    def order(self, rng: Rng) -> np.ndarray:
        train, frequencies = self.scene.dataset.train, self.scene.frequencies
        batches = self.phase.steps or self.scene.settings.batches
        draws = batches * self.batch_size if batches else len(train)
        if frequencies is not None:
            return rng.choice(train, draws, p=frequencies[train] / frequencies[train].sum())
        if self.scene.settings.batches:
            return train[rng.integers(len(train), size=draws)]
        return shuffled(train, draws, rng)

    def step(self, items: np.ndarray, rng: Rng) -> Tensor:
        batch, rounds, draw = self.scene.everything.of(items), self.phase.rounds, self.phase.draw
        if draw and len(rounds) > 1:
            rounds = [rounds[i] for i in rng.integers(len(rounds), size=draw)]
        elif draw:
            rounds = rounds * draw
        losses = [self._round(each, batch, rng) for each in rounds]
        return losses[0] if len(losses) == 1 else torch.stack(losses).mean()

    def _round(self, seats: Round, batch: Batch, rng: Rng) -> Tensor:
        named = (seats.sender, *seats.listeners)
        players = [self.scene.ready(seat) for seat in named]
        learners = [p for p, seat in zip(players, named, strict=True) if self._learns(seat, rng)]
        if learners:
            self.scene.met.update((seats.sender, each) for each in seats.listeners)
        with unchanged([player for player in players if player not in learners]):
            return self.scene.engine.play(players, learners, batch, rng, self.scene.settings)

    def _learns(self, seat: Seat, rng: Rng) -> bool:
        chance = self.phase.chance.get(seat, 1)
        return seat in self.phase.learners and (chance == 1 or rng.random() < chance)


class Transmitting(Task):
    phase: Transmit

    def __init__(self, phase: Transmit, scene: Scene) -> None:
        super().__init__(phase, scene)
        self.batch_size = max(round(phase.bottleneck * len(scene.dataset.train)), 1)

    def order(self, rng: Rng) -> np.ndarray:
        dataset, frequencies = self.scene.dataset, self.scene.frequencies
        pool = np.arange(len(dataset)) if self.phase.held_out else dataset.train
        if frequencies is None:
            return rng.choice(pool, self.batch_size, replace=self.phase.bottleneck > 1)
        return rng.choice(pool, self.batch_size, p=frequencies[pool] / frequencies[pool].sum())

    def step(self, items: np.ndarray, rng: Rng) -> float:
        scene, phase = self.scene, self.phase
        players = [scene.ready(seat) for seat in phase.players]
        with evaluating(players):
            lesson = lessons.spoken(players[0], scene.everything.of(items), phase.sampled)
            if phase.filter != "none":
                (elder, judge), size = players, scene.settings.batch_size
                right = lessons.understood(lesson, elder, judge, scene.everything, size, rng)
                lesson = lessons.filtered(lesson, right, phase.filter, elder, rng)
        scene.lesson = lesson
        return 0.0


class Imitating(Task):
    """Its order is of rows of the lesson."""

    phase: Imitate

    def __init__(self, phase: Imitate, scene: Scene) -> None:
        super().__init__(phase, scene)
        assert scene.lesson is not None
        self.lesson, self.size = scene.lesson, len(scene.lesson.items)
        self.batch_size = max(min(phase.batch_size or scene.settings.batch_size, self.size), 1)

    def order(self, rng: Rng) -> np.ndarray:
        draws = self.phase.steps * self.batch_size
        return shuffled(np.arange(self.size), draws, rng) if self.size else np.arange(0)

    def step(self, items: np.ndarray, rng: Rng) -> Tensor:
        pupil, lesson = self.scene.ready(self.phase.sender), self.lesson
        batch = self.scene.everything.of(lesson.items[items])
        forced = self.phase.teacher_forcing
        return self.scene.engine.imitate(pupil, batch, lesson.tokens[items], forced)


class Restarting(Task):
    def order(self, rng: Rng) -> np.ndarray:
        return np.arange(1)

    def step(self, items: np.ndarray, rng: Rng) -> float:
        for seat in self.phase.players:
            self.scene.players[seat].restart()
        return 0.0


TASKS = {Play: Playing, Transmit: Transmitting, Imitate: Imitating, Restart: Restarting, Rest: Task}


def task_of(phase: Phase, scene: Scene) -> Task:
    kind = next(task for of, task in TASKS.items() if isinstance(phase, of))
    return kind(phase, scene)


def shuffled(items: np.ndarray, draws: int, rng: Rng) -> np.ndarray:
    """One permutation after another."""
    return np.concatenate([rng.permutation(items) for _ in range(-(-draws // len(items)))])[:draws]
