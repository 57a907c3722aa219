"""What a protocol does over a whole run, counted before any weights exist."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

from gamebias.errors import GamebiasError
from gamebias.part import Part
from gamebias.protocols.phases import Imitate, Play, Seat, Transmit
from gamebias.protocols.timeline import Timed, build, timeline

# How many updates all players of a role get, by role, unit and batch size. The unit is "step", or
# "epoch" for as many steps as an epoch has. A batch size of None is the training's.
Updates = dict[tuple[str, str, int | None], float]


@dataclass
class Course:
    """What a run of some epochs will do."""

    ends: list[int] = field(default_factory=list)  # the epochs at which a generation is complete
    next_end: int | None = None  # of the generation that the run leaves unfinished, if any
    steps_aside: int = 0  # of imitation and warm-ups, beside `epochs_aside`
    epochs_aside: int = 0
    longest_steps: int = 0  # of one phase
    most_senders: int = 0  # alive at once
    most_listeners: int = 0
    most_playing: int = 1  # senders in one Play
    most_listening: int = 1  # listeners in one Play
    most_hearers: int = 0  # of one round
    largest_bottleneck: float = 0.0
    batch_sizes: set[int] = field(default_factory=set)  # those that a phase sets for itself
    transmissions: set[tuple[str, bool]] = field(default_factory=set)  # each filter and held_out
    imitations: set[bool] = field(default_factory=set)  # with teacher forcing, or without
    has_noisy_lessons: bool = False
    has_other_senders: bool = False  # than the first
    has_peers: bool = False
    seats: set[Seat] = field(default_factory=set)  # of all who ever live
    updates: Updates = field(default_factory=lambda: defaultdict(float))

    @property
    def teaches_held_out(self) -> bool:
        return any(held_out for _, held_out in self.transmissions)

    def aside(self, steps_in_epoch: int) -> float:
        """The work that comes on top of joint play, in epochs."""
        return self.epochs_aside + self.steps_aside / steps_in_epoch

    def trains(self, role: str) -> bool:
        return any(count for (whose, *_), count in self.updates.items() if whose == role)

    def updates_of(self, role: str, steps_in_epoch: Callable[[int | None], int]) -> float:
        """The updates of all players of a role. `steps_in_epoch` takes a phase's batch size."""
        return math.fsum(
            count * steps_in_epoch(batch_size) if unit == "epoch" else count
            for (whose, unit, batch_size), count in self.updates.items()
            if whose == role
        )


@lru_cache(maxsize=64)
def course_of(part: Part, epochs: int) -> Course:
    """Refuses a protocol that could not be carried out."""
    protocol = build(part)
    course = Course(has_peers=protocol.has_peers)
    for timed in timeline(protocol, epochs):
        phase = timed.phase
        if isinstance(phase, Transmit):
            course.transmissions.add((phase.filter, phase.held_out))
            course.has_noisy_lessons |= phase.noisy
            course.largest_bottleneck = max(course.largest_bottleneck, phase.bottleneck)
        elif isinstance(phase, Imitate):
            if not course.transmissions:
                raise GamebiasError(f"In {part.name}, Imitate needs a Transmit before it.")
            course.imitations.add(phase.teacher_forcing)
            course.updates["sender", "step", None] += phase.steps
        elif isinstance(phase, Play):
            _add_play(course, phase, min(timed.end, epochs) - timed.start)
        if isinstance(phase, Play | Imitate) and phase.batch_size:
            course.batch_sizes.add(phase.batch_size)
        course.steps_aside += phase.steps or 0
        course.longest_steps = max(course.longest_steps, phase.steps or 0)
        if phase.is_joint:
            _add_generation(course, timed, epochs)
    return course


def _add_play(course: Course, play: Play, joint_epochs: float) -> None:
    course.most_hearers = max(course.most_hearers, *(len(r.listeners) for r in play.rounds))
    course.most_playing = max(course.most_playing, len(play.senders))
    course.most_listening = max(course.most_listening, len(play.listeners))
    if not play.is_joint:
        course.epochs_aside += play.epochs or 0
    unit = "step" if play.steps else "epoch"
    length = joint_epochs or play.steps or play.epochs or 0
    for role, count in play.updates_in_step().items():
        course.updates[role, unit, play.batch_size] += length * count


def _add_generation(course: Course, timed: Timed, epochs: int) -> None:
    """Count the players, and the end, of the generation that this joint play is in."""
    senders = [seat.number for seat in timed.living if seat.role == "sender"]
    course.most_senders = max(course.most_senders, len(senders))
    course.most_listeners = max(course.most_listeners, len(timed.living) - len(senders))
    course.has_other_senders |= any(senders)
    course.seats.update(timed.living)
    if timed.end == timed.generation_end <= epochs:
        course.ends.append(int(timed.end))
    elif epochs < timed.generation_end < math.inf:
        course.next_end = int(timed.generation_end)
