"""Many senders and listeners (Chaabouni et al. 2022; Rita et al. 2022)."""

from itertools import product
from typing import Literal

from gamebias.errors import GamebiasError
from gamebias.options import Crowd, Probability
from gamebias.protocols.base import Cast, Protocol
from gamebias.protocols.phases import Draws, Phase, Play

Chances = Probability | tuple[Probability, ...]


class Population(Protocol):
    """A step draws one pair at `random`, or plays every pair of a graph: `all` of them, or a `ring`
    in which sender i meets listeners i and i + 1. `pairs` draws that many a step from the graph.

    An agent that plays is updated with its chance, which is one number or one for each agent.

    In the Methods:
        A population had {{ count(senders, "sender") }} and {{ count(listeners, "listener") }}.
        % if pairing == "ring"
        Each sender i could meet only listeners i and i + 1, in a ring.
        % else
        Each sender could meet every listener.
        % endif
        % if pairs or pairing == "random"
        Each batch was played by {{ count(pairs or 1, "such pair") }}, drawn at random.
        % else
        Each batch was played by every such pair.
        % endif
        % for role, chance in (("sender", sender_chance), ("listener", listener_chance))
        % if chance is iterable
        The {{ role }}s, in order, were updated with chances of {{ listed(chance) }} when they
        played.
        % elif chance < 1
        A {{ role }} that played was updated with a chance of {{ chance }}.
        % endif
        % endfor
    """

    def __init__(
        self,
        *,
        senders: Crowd = 4,
        listeners: Crowd = 4,
        pairing: Literal["random", "all", "ring"] = "random",
        pairs: Draws | None = None,
        sender_chance: Chances = 1.0,
        listener_chance: Chances = 1.0,
    ) -> None:
        if pairing == "ring" and senders != listeners:
            raise GamebiasError(
                f"protocol.pairing=ring needs as many senders as listeners, not {senders} and "
                f"{listeners}."
            )
        self.senders, self.listeners = range(senders), range(listeners)
        self.graph = list(product(self.senders, self.listeners))
        if pairing == "ring":
            self.graph = [(i, j) for i, j in self.graph if (j - i) % listeners < 2]
        self.draw = pairs or (1 if pairing == "random" else None)
        self.chances = [
            *chance_of_each(sender_chance, senders, "sender_chance", "senders"),
            *chance_of_each(listener_chance, listeners, "listener_chance", "listeners"),
        ]

    def generation(self, n: int, cast: Cast) -> list[Phase]:
        senders = [cast.sender(i) for i in self.senders]
        listeners = [cast.listener(j) for j in self.listeners]
        pairing = [(senders[i], listeners[j]) for i, j in self.graph]
        chance = dict(zip([*senders, *listeners], self.chances, strict=True))
        return [Play(senders, listeners, pairing, draw=self.draw, chance=chance)]


def chance_of_each(chances: Chances, agents: int, key: str, noun: str) -> tuple[float, ...]:
    if not isinstance(chances, tuple):
        return (chances,) * agents
    if len(chances) != agents:
        raise GamebiasError(
            f"protocol.{key} lists {len(chances)} chances for {agents} {noun}. "
            "Give one for each, or a single number."
        )
    return chances
