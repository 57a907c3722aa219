"""The phases that a generation is made of."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, get_args

from pydantic import Field

from gamebias.errors import GamebiasError

MAX_DRAW = 65_536  # rounds in a step: every pair of the largest population
MAX_BATCH_SIZE = 100_000  # that a phase sets for itself

Filter = Literal["none", "drop", "randomise"]
Draws = Annotated[int, Field(strict=True, ge=1, le=MAX_DRAW)]
BatchSize = Annotated[int, Field(strict=True, ge=1, le=MAX_BATCH_SIZE)]


class Seat(NamedTuple):
    """A player's name."""

    role: Literal["sender", "listener"]
    number: int

    def __str__(self) -> str:
        return f"{self.role}-{self.number}"

    @property
    def other_half(self) -> "Seat":
        """The seat of the same number in the other role. Among peers the two are one agent."""
        return Seat("listener" if self.role == "sender" else "sender", self.number)


class RoundSeats(NamedTuple):
    """One sender's messages, and all who hear them."""

    sender: Seat
    listeners: tuple[Seat, ...]


Seats = Seat | Iterable[Seat]


class Phase:
    """The base of the five kinds of phase. Training carries out only those and their subclasses."""

    players: tuple[Seat, ...]  # all that it names
    steps: int | None = None  # its length, where that is not in epochs
    is_joint = False  # whether its epochs count towards `train.epochs`


class Play(Phase):
    """Senders and listeners play the game.

    By default each sender in turn speaks to all the listeners at once. `pairing` may list the
    rounds instead, each as (sender, listener) or (sender, listeners). A step plays all rounds on
    one batch, or with `draw` that many, picked at random.

    Only `learners` move, each with its `chance` in a round. The play is joint if both a sender and
    a listener are among them. Joint play lasts for `epochs`, or else to the end of the run, and
    any other, such as a warm-up, for `epochs` or `steps`.
    """

    def __init__(
        self,
        senders: Seats,
        listeners: Seats,
        pairing: Iterable[tuple[Seat, Seats]] | None = None,
        learners: Seats | None = None,
        *,
        epochs: int | None = None,
        steps: int | None = None,
        batch_size: int | None = None,
        draw: int | None = None,
        chance: Mapping[Seat, float] | None = None,
    ) -> None:
        self.senders, self.listeners = _seats(senders, "sender"), _seats(listeners, "listener")
        self.players = (*self.senders, *self.listeners)
        pairs = [(s, self.listeners) for s in self.senders] if pairing is None else pairing
        self.rounds = [
            RoundSeats(sender, _seats(heard_by, "listener")) for sender, heard_by in pairs
        ]
        self.learners = frozenset(self.players if learners is None else _seats(learners))
        self.chance = dict(chance or {})
        self.epochs, self.steps, self.batch_size, self.draw = epochs, steps, batch_size, draw
        self.is_joint = len({seat.role for seat in self.learners}) == 2
        _check_count("Play's epochs", epochs)
        _check_count("Play's steps", steps)
        _check_count("Play's batch_size", batch_size, MAX_BATCH_SIZE)
        _check_count("Play's draw", draw, MAX_DRAW)
        paired = {seat for sender, heard_by in self.rounds for seat in (sender, *heard_by)}
        if paired != set(self.players) or not paired >= {*self.learners, *self.chance}:
            raise GamebiasError(
                "Play's pairing must use all of its senders and listeners, and its pairing, "
                "learners and chances can name no others."
            )
        if not all(0 <= share <= 1 for share in self.chance.values()):
            raise GamebiasError("A chance of updating is between 0 and 1.")
        if self.is_joint and steps is not None:
            raise GamebiasError("Joint play is counted in epochs. Give Play epochs, not steps.")
        if not self.is_joint and (epochs is None) == (steps is None):
            raise GamebiasError("A Play in which only one side learns needs epochs or steps.")

    @cached_property
    def pairs(self) -> list[tuple[Seat, Seat]]:
        """Each sender with each listener that it can meet."""
        return list(dict.fromkeys((s, each) for s, heard_by in self.rounds for each in heard_by))

    def updates_in_step(self) -> dict[str, float]:
        """How many updates a step gives the senders together, and the listeners, on average."""
        totals = {"sender": 0.0, "listener": 0.0}
        for sender, listeners in self.rounds:
            for seat in self.learners.intersection((sender, *listeners)):
                totals[seat.role] += self.chance.get(seat, 1)
        share = self.draw / len(self.rounds) if self.draw else 1
        return {role: share * total for role, total in totals.items()}


@dataclass(frozen=True)
class Transmit(Phase):
    """Draw a lesson from a sender's language: some items, each with a message.

    `bottleneck` is its size as a share of the training items, drawn with replacement if above 1.
    With a `filter`, a message that `listener` gets wrong is dropped, or replaced by a random one.
    With `held_out`, any item can be drawn, and the held-out scores are then not held out.
    With `noisy`, the messages go through the link of the sender's channel, after any filter.
    """

    sender: Seat
    listener: Seat | None = None
    _: KW_ONLY
    bottleneck: float = 1.0
    sampled: bool = True
    filter: Filter = "none"
    held_out: bool = False
    noisy: bool = False

    def __post_init__(self) -> None:
        judges = () if self.listener is None else _seats(self.listener, "listener")
        object.__setattr__(self, "players", (*_seats(self.sender, "sender"), *judges))
        if self.filter not in get_args(Filter) or (self.filter != "none" and not judges):
            raise GamebiasError("Transmit's filter is none, or drop or randomise with a listener.")
        if not 0 < self.bottleneck <= 1000:
            raise GamebiasError("Transmit's bottleneck is above 0, and at most 1000.")


@dataclass(frozen=True)
class Imitate(Phase):
    """A sender learns the last lesson by cross-entropy.

    With `teacher_forcing` it is fed the lesson's symbols, and otherwise its own samples.
    """

    sender: Seat
    _: KW_ONLY
    steps: int = 100
    batch_size: int | None = None
    teacher_forcing: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "players", _seats(self.sender, "sender"))
        if self.steps is None:
            raise GamebiasError("Imitate's steps must be a whole number from 1, not None.")
        _check_count("Imitate's steps", self.steps)
        _check_count("Imitate's batch_size", self.batch_size, MAX_BATCH_SIZE)


class Restart(Phase):
    """These players' optimisers forget their history. The weights stay."""

    def __init__(self, players: Seats) -> None:
        self.players = _seats(players)


class Rest(Phase):
    """These players sit the generation out, and are not retired."""

    def __init__(self, players: Seats) -> None:
        self.players = _seats(players)


KINDS = (Play, Transmit, Imitate, Restart, Rest)


def _seats(given: Any, role: str | None = None) -> tuple[Seat, ...]:
    is_one = isinstance(given, Seat) or not isinstance(given, Iterable)
    seats: Sequence[Any] = (given,) if is_one else tuple(given)
    if not seats or not all(isinstance(s, Seat) and role in (None, s.role) for s in seats):
        example = f"cast.{role or 'sender'}(0)"
        raise GamebiasError(f"A phase needs {role or 'player'}s such as {example}, not {given!r}.")
    if len(set(seats)) < len(seats):
        raise GamebiasError(f"A phase names a player twice in {', '.join(map(str, seats))}.")
    return tuple(seats)


def _check_count(name: str, count: int | None, limit: int | None = None) -> None:
    if count is None:
        return
    if not isinstance(count, int) or count < 1:
        raise GamebiasError(f"{name} must be a whole number from 1, not {count!r}.")
    if limit is not None and count > limit:
        raise GamebiasError(f"{name} is {count:,}, and the limit is {limit:,}. Lower it.")
