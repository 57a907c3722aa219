"""A protocol's phases in the order of a run, each with its epochs, checked as they come."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from gamebias.errors import GamebiasError
from gamebias.part import Part
from gamebias.protocols.base import Cast, Protocol
from gamebias.protocols.phases import KINDS, Phase, Play, Rest, Seat

MAX_GENERATIONS = 20_000
# These two are summed over a run's generations.
MAX_PLAYERS = 250_000
MAX_ROUNDS = 1_000_000


class Timed(NamedTuple):
    """A phase, with the epochs of joint play that are complete before it and after it."""

    phase: Phase
    start: float
    end: float  # infinite for a play that lasts to the end of the run
    generation_end: float
    living: list[Seat]


def build(part: Part) -> Protocol:
    protocol = part.build()
    if not isinstance(protocol, Protocol):
        raise GamebiasError(f"{part.target} must derive from gamebias's Protocol class.")
    return protocol


def phases_of(protocol: Protocol, n: int) -> list[Phase]:
    phases = protocol.generation(n, Cast())
    where = f"Generation {n} of {type(protocol).__name__}"
    if not isinstance(phases, list | tuple) or not all(isinstance(p, Phase) for p in phases):
        raise GamebiasError(f"{where} must be a list of phases, such as [Play(...)].")
    for phase in phases:
        if not isinstance(phase, KINDS):
            raise GamebiasError(
                f"{where} has a phase {type(phase).__name__}, which training cannot carry out. "
                f"Build it from {', '.join(kind.__name__ for kind in KINDS)}."
            )
    if not any(phase.is_joint for phase in phases):
        raise GamebiasError(f"{where} needs a Play in which a sender and a listener both learn.")
    return _of_peers(list(phases), where) if protocol.has_peers else list(phases)


def _of_peers(phases: list[Phase], where: str) -> list[Phase]:
    """A peer lives as a whole, so a half that no phase names rests."""
    pairs = (pair for phase in phases if isinstance(phase, Play) for pair in phase.pairs)
    for sender, listener in pairs:
        if sender.other_half == listener:
            raise GamebiasError(
                f"{where} has peer {sender.number} play with itself. Give Play a pairing in which "
                "each sender has listeners of other numbers."
            )
    named = set(named_by(phases))
    resting = sorted({seat.other_half for seat in named} - named)
    return [*phases, Rest(resting)] if resting else phases


def named_by(phases: list[Phase]) -> list[Seat]:
    return list(dict.fromkeys(seat for phase in phases for seat in phase.players))


def timeline(protocol: Protocol, epochs: float = math.inf) -> Iterator[Timed]:
    """The phases that a run of so many epochs begins."""
    start: float = 0
    for phases, living in _generations(protocol):
        lengths = [_joint_epochs(phase) for phase in phases]
        generation_end = start + sum(lengths)
        for phase, length in zip(phases, lengths, strict=True):
            yield Timed(phase, start, start + length, generation_end, living)
            start += length
            if start >= epochs:
                return


def _joint_epochs(phase: Phase) -> float:
    if isinstance(phase, Play) and phase.is_joint:
        return phase.epochs or math.inf
    return 0


def _generations(protocol: Protocol) -> Iterator[tuple[list[Phase], list[Seat]]]:
    """Each generation's phases and players."""
    previous: set[Seat] = set()
    retired: set[Seat] = set()
    players = rounds = 0
    for n in range(MAX_GENERATIONS):
        phases = phases_of(protocol, n)
        living = named_by(phases)
        if back := retired.intersection(living):
            raise GamebiasError(
                f"Generation {n} of {type(protocol).__name__} names {min(back)}, which was retired "
                "when an earlier one did not. Keep it with Rest, or give the new player a number "
                "of its own."
            )
        retired |= previous.difference(living)
        previous = set(living)
        players += len(living)
        rounds += sum(len(phase.rounds) for phase in phases if isinstance(phase, Play))
        if players > MAX_PLAYERS:
            raise _over_the_limit(f"{MAX_PLAYERS:,} players, summed over its generations")
        if rounds > MAX_ROUNDS:
            raise _over_the_limit(f"{MAX_ROUNDS:,} pairings, summed over its generations")
        yield phases, living
    raise _over_the_limit(f"{MAX_GENERATIONS:,} generations")


def _over_the_limit(limit: str) -> GamebiasError:
    return GamebiasError(
        f"The run would have over {limit}, which is the limit. "
        "Lower train.epochs, or make the generations longer."
    )
