"""What the training loop needs from a protocol."""

from abc import ABC, abstractmethod

from gamebias.protocols.phases import Phase, Seat


class Cast:
    """Gives a protocol the names of players, as in `cast.sender(0)`.

    A player is made when a phase first names it. Its first weights follow from the seed, its role
    and its number, so a new number is a new player.
    """

    def sender(self, number: int) -> Seat:
        return Seat("sender", int(number))

    def listener(self, number: int) -> Seat:
        return Seat("listener", int(number))


class Protocol(ABC):
    """Who plays whom, who learns, and who is replaced.

    A subclass writes `generation`, and is made as `Protocol(**options)`. It must keep no state
    between calls, so that a run can resume in any generation.
    """

    # A control leaves its treatment out on purpose. It may keep the treatment's options, which
    # would otherwise be refused as idle, so that the two conditions differ in one setting.
    is_control = False
    # Sender i and listener i are the two halves of one agent: they share weights and an optimiser.
    has_peers = False

    @abstractmethod
    def generation(self, n: int, cast: Cast) -> list[Phase]:
        """The phases of generation `n`, which counts from 0.

        A player that none of them names is removed for good. `Rest` keeps one without playing.
        """
