"""A protocol's phases over a whole run, checked and counted."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from gamebias.errors import GamebiasError
from gamebias.part import Part
from gamebias.protocols.base import Cast, Protocol
from gamebias.protocols.phases import Imitate, Phase, Play, Seat, Transmit

MAX_GENERATIONS = 20_000


def phases_of(protocol: Protocol, n: int) -> list[Phase]:
    phases = protocol.generation(n, Cast())
    where = f"Generation {n} of {type(protocol).__name__}"
    if not isinstance(phases, list | tuple) or not all(isinstance(p, Phase) for p in phases):
        raise GamebiasError(f"{where} must be a list of phases, such as [Play(...)].")
    if not any(phase.is_joint for phase in phases):
        raise GamebiasError(f"{where} needs a Play in which a sender and a listener both learn.")
    return list(phases)


def named_by(phases: list[Phase]) -> list[Seat]:
    return list(dict.fromkeys(seat for phase in phases for seat in phase.players))


@dataclass
class Course:
    """What a run of some epochs will do."""

    ends: list[int] = field(default_factory=list)  # the epochs at which a generation is complete
    steps_aside: int = 0  # of imitation and warm-ups, beside `epochs_aside`
    epochs_aside: int = 0
    longest_steps: int = 0  # of one phase
    most_senders: int = 0  # alive at once
    most_listeners: int = 0
    most_playing: int = 1  # senders in one Play
    most_hearers: int = 0  # of one round
    batch_sizes: set[int] = field(default_factory=set)  # those that a Play sets for itself
    transmissions: set[tuple[str, bool]] = field(default_factory=set)  # each filter and held_out
    imitations: set[bool] = field(default_factory=set)  # with teacher forcing, or without
    has_other_senders: bool = False  # than the first

    @property
    def teaches_held_out(self) -> bool:
        return any(held_out for _, held_out in self.transmissions)

    def aside(self, steps_in_epoch: int) -> float:
        """The work that comes on top of joint play, in epochs."""
        return self.epochs_aside + self.steps_aside / steps_in_epoch


@lru_cache(maxsize=64)
def course_of(part: Part, epochs: int) -> Course:
    """Refuses a protocol that could not be carried out."""
    protocol = part.build()
    if not isinstance(protocol, Protocol):
        raise GamebiasError(f"{part.target} must derive from gamebias's Protocol class.")
    course = Course()
    for phase in _walk(protocol, epochs, course):
        if isinstance(phase, Transmit):
            course.transmissions.add((phase.filter, phase.held_out))
        elif isinstance(phase, Imitate):
            if not course.transmissions:
                raise GamebiasError(f"In {part.name}, Imitate needs a Transmit before it.")
            course.imitations.add(phase.teacher_forcing)
        elif isinstance(phase, Play):
            course.most_hearers = max(course.most_hearers, *(len(r[1]) for r in phase.rounds))
            course.most_playing = max(course.most_playing, len(phase.senders))
            course.batch_sizes |= {phase.batch_size} if phase.batch_size else set()
            course.epochs_aside += 0 if phase.is_joint else phase.epochs or 0
        course.steps_aside += phase.steps or 0
        course.longest_steps = max(course.longest_steps, phase.steps or 0)
    return course


def _walk(protocol: Protocol, epochs: int, course: Course) -> Iterator[Phase]:
    played: float = 0
    living: set[Seat] = set()
    retired: set[Seat] = set()
    for n in range(MAX_GENERATIONS):
        phases = phases_of(protocol, n)
        named = set(named_by(phases))
        if back := named & retired:
            raise GamebiasError(
                f"Generation {n} of {type(protocol).__name__} names {min(back)}, which was retired "
                "when an earlier one did not. Keep it with Rest, or give the new player a number "
                "of its own."
            )
        retired |= living - named
        living = named
        senders = [seat.number for seat in named if seat.role == "sender"]
        course.most_senders = max(course.most_senders, len(senders))
        course.most_listeners = max(course.most_listeners, len(named) - len(senders))
        course.has_other_senders |= any(senders)
        last = max(i for i, phase in enumerate(phases) if phase.is_joint)
        for i, phase in enumerate(phases):
            yield phase
            if isinstance(phase, Play) and phase.is_joint:
                played += phase.epochs or math.inf
            if i == last and played <= epochs:
                course.ends.append(int(played))
            if played >= epochs:
                return
    raise GamebiasError(
        f"train.epochs={epochs:,} makes over {MAX_GENERATIONS:,} generations, which is the limit. "
        "Lower it, or make the generations longer."
    )
