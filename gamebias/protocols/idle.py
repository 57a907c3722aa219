"""When a protocol first acts, and which of its options change nothing.

Both are read off its phases, so they hold for a user's own protocol too.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import zip_longest
from typing import Any

from gamebias.options import REQUIRED, options_of
from gamebias.part import Part
from gamebias.protocols.phases import Imitate, Play, Restart, Seat, Transmit
from gamebias.protocols.timeline import build, timeline


@lru_cache(maxsize=64)
def acts_after(part: Part) -> int | None:
    """The epochs of joint play before it first replaces, teaches, restarts or regroups anyone.

    None for a protocol that keeps to one kind of play, such as a pair, a population or a control.
    """
    protocol, first_play = build(part), None
    if protocol.is_control:
        return None
    # This looks past the run's end, where a user's protocol may have no more generations to give.
    with suppress(Exception):
        for timed in timeline(protocol):
            phase = timed.phase
            if isinstance(phase, Play) and phase.is_joint:
                first_play = first_play or _arrangement(phase)
                if _arrangement(phase) != first_play:
                    return int(timed.start)
            elif isinstance(phase, Play | Imitate) or (isinstance(phase, Restart) and timed.start):
                return int(timed.start)
    return None


@lru_cache(maxsize=64)
def idle_options(part: Part, epochs: int, has_fixed_language: bool) -> tuple[str, ...]:
    """The options that were set, and without which a run would go through the same phases.

    A whole number that only spells out what its default comes to, as `pairs=1` does under random
    pairing, is not idle, since the next number would change the run.
    """
    if build(part).is_control:
        return ()

    def is_same_with(key: str, value: Any) -> bool:
        with suppress(Exception):  # the other options may not allow this value
            other = Part(part.factory, **part.options | {key: value})
            ours, theirs = (_actions(each, epochs, has_fixed_language) for each in (part, other))
            return all(a == b for a, b in zip_longest(ours, theirs))
        return False

    idle = []
    for key in part.changed():
        value, default = part.options[key], options_of(part.factory)[key].default
        if default is REQUIRED or not is_same_with(key, default):
            continue
        if type(value) is not int or is_same_with(key, value + 1):
            idle.append(key)
    return tuple(idle)


def _actions(part: Part, epochs: int, has_fixed_language: bool) -> Iterator[Any]:
    """Each phase as plain data, without what it asks of a sender that has no weights."""

    def can_learn(seat: Seat) -> bool:
        return seat.role == "listener" or not has_fixed_language

    for timed in timeline(build(part), epochs):
        phase = timed.phase
        if isinstance(phase, Play):
            rounds, draw, batch_size, chances = _arrangement(phase)
            chances = {seat: chance for seat, chance in chances.items() if can_learn(seat)}
            lengths = (phase.epochs, phase.steps, timed.generation_end)
            yield rounds, draw, batch_size, chances, lengths, timed.living
        elif isinstance(phase, Transmit | Imitate):
            yield phase
        elif isinstance(phase, Restart) and any(map(can_learn, phase.players)):
            yield set(filter(can_learn, phase.players))


def _arrangement(play: Play) -> tuple[Any, ...]:
    """All of a play but its length."""
    chances = {seat: play.chance.get(seat, 1) for seat in play.learners}
    return play.rounds, play.draw, play.batch_size, chances
