"""The training loop. A transfer is this loop too, with fixed languages as the speakers."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.games import Batch
from gamebias.protocols import Imitate, Play, Seat
from gamebias.protocols.timeline import named_by, phases_of
from gamebias.seeds import derive, stream
from gamebias.training.evaluation import Evaluation, Evaluator, Row
from gamebias.training.noise import Noise
from gamebias.training.phases import Context, task_of
from gamebias.training.players import Player, Players
from gamebias.training.stage import Stage
from gamebias.training.step import Eager


@dataclass
class Progress:
    """How far a stage has come, between two passes."""

    epoch: int = 0  # of joint play, the last that is complete
    generation: int = 0
    phase: int = 0
    passes: int = 0  # of that phase
    is_playing: bool = True  # whether the last pass was joint play
    steps_aside: int = 0  # of imitation and warm-ups
    skipped_steps: int = 0  # of imitation, for an empty lesson
    ends: list[int] = field(default_factory=list)  # the epochs at which a generation ended
    stopped: str | None = None  # the name of the rule that ended it


@dataclass
class Pass:
    """The pass that is under way."""

    items: int  # that it has done
    loss: Tensor  # summed over those items
    dealing: np.random.Generator
    noise: Noise


class Loop:
    """Each pass's random streams follow from the seed and its place, whatever came before."""

    def __init__(
        self,
        stage: Stage,
        build_player: Callable[[Seat], Player],
        dataset: Dataset,
        device: torch.device,
    ) -> None:
        self.stage, self.dataset, self.device = stage, dataset, device
        self.players, everything = Players(build_player), Batch.whole(dataset, device)
        self.context = Context(stage, self.players, dataset, everything)
        self.evaluator = Evaluator(self.context)
        self.current: Pass | None = None
        self.rows: list[Row] = []  # the curve
        self.loss: float | None = None  # of the last epoch
        self.go_to(Progress())

    def steps(self) -> Iterator[bool]:
        """Train to the end. Yields True after each epoch of joint play, and False after a step."""
        while self.epoch < self.stage.epochs and not self.progress.stopped:
            if self.progress.passes >= self.task.passes:
                self._next_phase()
            task, progress = self.task, self.progress
            self.context.epoch = progress.epoch + 1
            order = task.order(stream(self.stage.seed, "order", *self._pass_name))
            current = self.current = self.current or self.begin_pass()

            while current.items < len(order):
                items = order[current.items :][: task.batch_size]
                with current.noise:
                    current.loss += task.step(items, current.dealing, current.noise)
                current.items += len(items)
                if not task.phase.is_joint:
                    progress.steps_aside += 1
                yield False

            loss = _finite(float(current.loss) / max(len(order), 1), "loss", progress.epoch + 1)
            if isinstance(task.phase, Imitate) and not len(order):
                progress.skipped_steps += task.phase.steps
            progress.passes += 1
            progress.is_playing, self.current = task.phase.is_joint, None
            if progress.is_playing:
                self._end_epoch(loss)
                yield True

    def _end_epoch(self, loss: float) -> None:
        progress, stage = self.progress, self.stage
        progress.epoch, self.loss = progress.epoch + 1, loss
        plays_again = any(phase.is_joint for phase in self.phases[progress.phase + 1 :])
        ends_generation = progress.passes == self.task.passes and not plays_again
        if ends_generation:
            progress.ends.append(progress.epoch)
        is_due = ends_generation or progress.epoch % stage.eval_every == 0
        if is_due or progress.epoch == stage.epochs:
            self.rows.append({"epoch": progress.epoch, "train_loss": loss} | self.evaluate())
        # A rule never reads the last epoch's extra evaluation, which a longer run would not have.
        if stage.rules and (ends_generation or (is_due and math.isinf(self.task.passes))):
            rows = self._rows_for_rules()
            progress.stopped = next((rule.name for rule in stage.rules if rule.is_met(rows)), None)

    def _rows_for_rules(self) -> list[Row]:
        """The ends of generations, so that a new player's first scores never end a run.

        A play that lasts to the end of the run has no such end, and all of its own rows count.
        """
        progress = self.progress
        if math.isinf(self.task.passes):
            return [row for row in self.rows if row["epoch"] > progress.epoch - progress.passes]
        ends = set(progress.ends)
        return [row for row in self.rows if row["epoch"] in ends]

    def _next_phase(self) -> None:
        progress = self.progress
        progress.phase, progress.passes = progress.phase + 1, 0
        if progress.phase == len(self.phases):
            progress.generation, progress.phase = progress.generation + 1, 0
            self.go_to(progress)
        else:
            self.task = task_of(self.phases[progress.phase], self.context)

    def go_to(self, progress: Progress) -> None:
        self.progress, self.phases = progress, phases_of(self.stage.protocol, progress.generation)
        self.players.replace_with(named_by(self.phases))
        met = self.context.met
        met -= {pair for pair in met if not all(seat in self.players for seat in pair)}
        self.task = task_of(self.phases[progress.phase], self.context)

    def begin_pass(self) -> Pass:
        seed, name = self.stage.seed, self._pass_name
        noise = Noise(derive(seed, "channel", *name), self.device)
        return Pass(0, torch.zeros((), device=self.device), stream(seed, "deal", *name), noise)

    @property
    def _pass_name(self) -> tuple[int, ...]:
        progress = self.progress
        if self.task.phase.is_joint:
            return (progress.epoch + 1,)
        return progress.generation, progress.phase, progress.passes

    @property
    def engine(self) -> Eager:
        return self.context.engine

    @property
    def epoch(self) -> int:
        return self.progress.epoch

    @property
    def play(self) -> Play:
        """The joint play that is under way or has just ended, or else the generation's first."""
        phases = [self.task.phase, *self.phases]
        return next(phase for phase in phases if isinstance(phase, Play) and phase.is_joint)

    @property
    def sender(self) -> Player:
        """The first of `play`."""
        return self.players[self.play.senders[0]]

    @property
    def listener(self) -> Player:
        """The first of `play`."""
        return self.players[self.play.listeners[0]]

    def evaluation(self) -> Evaluation:
        """The players of `play` as they are now, with their argmax languages."""
        self.context.epoch = max(self.epoch, 1)
        return Evaluation(self.evaluator, self.play)

    def evaluate(self) -> Row:
        """A row of the curve, less its epoch and its loss."""
        epoch = max(self.epoch, 1)
        players = [self.players[seat] for seat in self.play.players]
        with torch.no_grad():
            total = sum(weight.sum() for player in players for weight in player.updater.weights)
        _finite(float(total), "sum of the weights", epoch)
        row = self.evaluation().row() | self.sender.schedule | self.stage.schedule.columns(epoch)
        return row if self.stage.is_transfer else row | {"generation": self.progress.generation}


def _finite(value: float, what: str, epoch: int) -> float:
    if not math.isfinite(value):
        raise GamebiasError(
            f"Training diverged: the {what} is {value} at epoch {epoch}. "
            "A lower learning rate or a higher temperature may help."
        )
    return value
