"""Agents that both speak and listen."""

from itertools import permutations
from typing import Annotated, Literal

from pydantic import Field

from gamebias.protocols.base import Cast, Protocol
from gamebias.protocols.phases import Draws, Phase, Play
from gamebias.protocols.population import Chances, chance_of_each


class Peers(Protocol):
    """A step draws a speaker and another agent to listen at `random`, or plays every such pair of
    a graph: `all` of them, or a `ring` in which agent i speaks to i - 1 and to i + 1. `pairs` draws
    that many a step from the graph.

    An agent that plays is updated with its `chance`, which is one number or one for each agent.

    In the Methods:
        Each of {{ agents }} agents was both a sender and a listener, with one core of shared
        weights and one optimiser.
        % if pairing == "ring"
        Each agent could speak only to its neighbours in a ring.
        % else
        Each agent could speak to every other.
        % endif
        % if pairs or pairing == "random"
        Each batch was played by {{ count(pairs or 1, "such pair") }}, drawn at random.
        % else
        Each batch was played by every such pair.
        % endif
        % if chance is iterable
        The agents, in order, were updated with chances of {{ listed(chance) }} when they played.
        % elif chance < 1
        An agent that played was updated with a chance of {{ chance }}.
        % endif
    """

    has_peers = True

    def __init__(
        self,
        *,
        agents: Annotated[int, Field(strict=True, ge=2, le=256)] = 4,
        pairing: Literal["random", "all", "ring"] = "random",
        pairs: Draws | None = None,
        chance: Chances = 1.0,
    ) -> None:
        self.agents = range(agents)
        self.graph = list(permutations(self.agents, 2))
        if pairing == "ring":
            self.graph = [(i, j) for i, j in self.graph if (j - i) % agents in (1, agents - 1)]
        self.draw = pairs or (1 if pairing == "random" else None)
        self.chances = chance_of_each(chance, agents, "chance", "agents")

    def generation(self, n: int, cast: Cast) -> list[Phase]:
        senders = [cast.sender(i) for i in self.agents]
        listeners = [cast.listener(i) for i in self.agents]
        pairing = [(senders[i], listeners[j]) for i, j in self.graph]
        chance = {seat: self.chances[seat.number] for seat in (*senders, *listeners)}
        return [Play(senders, listeners, pairing, draw=self.draw, chance=chance)]
