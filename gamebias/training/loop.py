"""The training loop. Transfer is this loop too, with frozen languages as the speakers."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gamebias import optimisers
from gamebias.agents import Listener
from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.games import Batch, Game
from gamebias.measures import Measure
from gamebias.protocols import Imitate, Play, Protocol, Seat
from gamebias.protocols.pair import Pair
from gamebias.protocols.timeline import named_by, phases_of
from gamebias.sections import Learning, Train
from gamebias.seeds import derive, stream
from gamebias.training import rules, state
from gamebias.training.engine import Engine
from gamebias.training.evaluation import Evaluator, Row
from gamebias.training.machine import seed_torch
from gamebias.training.players import Company, Player
from gamebias.training.speakers import Frozen, Learner, Speech
from gamebias.training.tasks import Scene, task_of


@dataclass
class Place:
    """How far a run has come, between two passes."""

    epoch: int = 0  # of joint play, the last that is complete
    generation: int = 0
    phase: int = 0
    passes: int = 0  # of that phase
    is_playing: bool = True  # whether the last pass was joint play
    steps_aside: int = 0
    skipped_steps: int = 0  # of imitation, for an empty lesson
    ends: list[int] = field(default_factory=list)  # the epochs at which a generation ended
    stopped: rules.Rule | None = None


@dataclass
class Midway:
    """How far a pass has come."""

    items: int
    loss: Tensor  # summed over those items
    dealing: np.random.Generator


class Loop:
    """Each pass's random streams follow from `seed` and its place, whatever came before.

    `measures` are those beyond the usual ones, or None in a transfer, which measures no language.
    """

    def __init__(
        self,
        protocol: Protocol,
        hire: Callable[[Seat], Player],
        dataset: Dataset,
        settings: Learning,
        seed: int,
        device: torch.device,
        measures: Sequence[Measure] | None,
        engine: Engine | None = None,
    ) -> None:
        self.protocol, self.dataset, self.settings, self.seed = protocol, dataset, settings, seed
        self.players, self.everything = Company(hire), Batch.whole(dataset, device)
        frequencies = dataset.frequencies if isinstance(settings, Train) else None
        self.engine = engine or Engine()
        scene = (self.players, dataset, self.everything, settings, frequencies, self.engine)
        self.scene = Scene(*scene)
        self.evaluator = Evaluator(self.players, dataset, self.everything, measures, self.scene.met)
        self.midway: Midway | None = None
        self.rows: list[Row] = []
        self.loss: float | None = None  # of the last epoch
        self.go_to(Place())

    def steps(self) -> Iterator[bool]:
        """Train to the end. Yields True after each epoch of joint play, and False after a step."""
        while self.epoch < self.settings.epochs and not self.place.stopped:
            if self.place.passes >= self.task.passes:
                self._next_phase()
            task, place = self.task, self.place
            self.scene.epoch = place.epoch + 1
            order = task.order(stream(self.seed, "order", *self._pass))
            so_far = self.midway = self.midway or self.begin_pass()

            while so_far.items < len(order):
                items = order[so_far.items :][: task.batch_size]
                so_far.loss += task.step(items, so_far.dealing)
                so_far.items += len(items)
                place.steps_aside += not task.phase.is_joint
                yield False

            loss = _finite(float(so_far.loss) / max(len(order), 1), "loss", place.epoch + 1)
            if isinstance(task.phase, Imitate) and not len(order):
                place.skipped_steps += task.phase.steps
            place.passes += 1
            place.is_playing, self.midway = task.phase.is_joint, None
            if place.is_playing:
                self._end_epoch(loss)
                yield True

    def _end_epoch(self, loss: float) -> None:
        place, settings = self.place, self.settings
        place.epoch, self.loss = place.epoch + 1, loss
        is_over = place.passes == self.task.passes
        if ends := is_over and not any(p.is_joint for p in self.phases[place.phase + 1 :]):
            place.ends.append(place.epoch)
        is_due = ends or place.epoch % settings.eval_every == 0
        if is_due or place.epoch == settings.epochs:
            self.rows.append({"epoch": place.epoch, "train_loss": loss} | self.evaluate())
        # A rule never reads the last epoch's extra evaluation, which a longer run would not have.
        is_endless = math.isinf(self.task.passes)
        if settings.stops and (ends or (is_due and is_endless)):
            place.stopped = rules.rule_met(settings, self._rows_for_rules(is_endless))

    def _rows_for_rules(self, is_endless: bool) -> list[Row]:
        """The ends of generations, so that a new player's first scores never end a run.

        A play that lasts to the end of the run has no such end, and all of its own rows count.
        """
        place = self.place
        if is_endless:
            return [row for row in self.rows if row["epoch"] > place.epoch - place.passes]
        ends = set(place.ends)
        return [row for row in self.rows if row["epoch"] in ends]

    def _next_phase(self) -> None:
        place = self.place
        place.phase, place.passes = place.phase + 1, 0
        if place.phase == len(self.phases):
            place.generation, place.phase = place.generation + 1, 0
            self.go_to(place)
        else:
            self.task = task_of(self.phases[place.phase], self.scene)

    def go_to(self, place: Place) -> None:
        self.place, self.phases = place, phases_of(self.protocol, place.generation)
        self.players.seat(named_by(self.phases))
        met = self.scene.met
        met -= {pair for pair in met if not all(seat in self.players for seat in pair)}
        self.task = task_of(self.phases[place.phase], self.scene)

    def begin_pass(self) -> Midway:
        device = self.everything.device
        seed_torch(derive(self.seed, "channel", *self._pass), device)
        return Midway(0, torch.zeros((), device=device), stream(self.seed, "deal", *self._pass))

    @property
    def _pass(self) -> tuple[int, ...]:
        place = self.place
        is_joint = self.task.phase.is_joint
        return (place.epoch + 1,) if is_joint else (place.generation, place.phase, place.passes)

    @property
    def epoch(self) -> int:
        return self.place.epoch

    @property
    def play(self) -> Play:
        """The joint play that is under way or has just ended, or else the generation's first."""
        phases = [self.task.phase, *self.phases]
        return next(phase for phase in phases if isinstance(phase, Play) and phase.is_joint)

    def evaluate(self) -> Row:
        """A row of the curve, less its epoch and its loss."""
        play, epoch = self.play, max(self.epoch, 1)
        with torch.no_grad():
            sums = [p.sum() for seat in play.players for p in self.players[seat].parameters]
        _finite(float(sum(sums)), "sum of the weights", epoch)
        self.scene.epoch = epoch
        for seat in play.senders:
            self.scene.ready(seat)
        row = self.evaluator.row(play) | self.players[play.senders[0]].schedule
        row |= rules.schedule_at(self.settings, epoch)
        is_transfer = self.evaluator.measures is None
        return row if is_transfer else row | {"generation": self.place.generation}

    def state(self) -> dict[str, Any]:
        return state.of(self)

    def can_continue(self, saved: Mapping[str, np.ndarray]) -> bool:
        """Not from past the last epoch, nor from the last epoch unless that was evaluated."""
        place, last = Place(**state.place_in(saved)), self.settings.epochs
        is_evaluated = last in [row["epoch"] for row in state.rows_in(saved)]
        is_at_rest = place.is_playing and "midway" not in saved
        return place.epoch < last or (place.epoch == last and is_evaluated and is_at_rest)

    def restore(self, saved: Mapping[str, np.ndarray]) -> None:
        """Raises ValueError if the state is not of these players. The loop is then of no use."""
        state.restore(self, Place(**state.place_in(saved)), saved)

    # The first sender and listener of `play`, which in a pair are all there is.

    @property
    def speaker(self) -> Learner | Frozen:
        return self.players[self.play.senders[0]].speaker

    @property
    def listener(self) -> Listener:
        return self.players[self.play.listeners[0]].listener

    @property
    def game(self) -> Game:
        return self.players[self.play.listeners[0]].game

    @property
    def model(self) -> nn.ModuleDict:
        parts = {"speaker": self.speaker, "listener": self.listener, "game": self.game}
        return nn.ModuleDict(parts)

    @property
    def splits(self) -> dict[str, Batch]:
        return self.evaluator.splits

    @torch.no_grad()
    def speech(self) -> Speech:
        """The first sender's messages. This leaves `model` in evaluation mode."""
        self.model.eval()
        return self.speaker.speak(self.everything)


class Trainer(Loop):
    """The loop for one pair whose modules are made already, with Adam."""

    def __init__(
        self,
        speaker: Learner | Frozen,
        listener: Listener,
        game: Game,
        dataset: Dataset,
        settings: Learning,
        seed: int,
        device: torch.device,
    ) -> None:
        game.prepare(settings.batch_size, stream(seed, "prepare"))
        parts = {"sender": {"speaker": speaker}, "listener": {"listener": listener, "game": game}}

        def hire(seat: Seat) -> Player:
            module = nn.ModuleDict(parts[seat.role]).to(device)  # type: ignore[arg-type]
            return Player(module, optimisers.adam, settings.lr_of(seat.role), settings.clip)

        measures = () if isinstance(speaker, Learner) else None
        super().__init__(Pair(), hire, dataset, settings, seed, device, measures)


def _finite(value: float, what: str, epoch: int) -> float:
    if not math.isfinite(value):
        raise GamebiasError(
            f"Training diverged: the {what} is {value} at epoch {epoch}. "
            "A lower learning rate or a higher temperature may help."
        )
    return value
