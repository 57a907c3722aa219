"""The measures that take the agents, which a run takes once, when it has finished training."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch

from gamebias.measures import Column, Measure, Undefined
from gamebias.metrics import own
from gamebias.runner.loading import Agents
from gamebias.training.evaluation import scored_pairs
from gamebias.training.loop import Loop
from gamebias.training.noise import Noise
from gamebias.training.players import evaluating
from gamebias.training.scoring import mean_of


class OfAgents(NamedTuple):
    values: dict[str, float]
    undefined: dict[str, str]  # the reason for each NaN
    columns: dict[str, Column]


def measure_agents(loop: Loop | None, measures: Sequence[Measure]) -> OfAgents:
    """Each one's mean over the pairs that play together. A run that trains nobody has no loop."""
    found = OfAgents({}, {}, {})
    pairs = [] if loop is None else _pairs(loop)
    for measure in (measure for measure in measures if measure.takes == "agents"):
        rows, reason = (
            [],
            "its function gave no finite number" if pairs else "no agents were trained",
        )
        for agents in pairs:
            players = agents.sender_player, agents.listener_player
            with evaluating(players), torch.enable_grad(), Noise(0, agents.device):
                try:
                    row = own.call(measure, agents)
                except Undefined as error:
                    row, reason = {}, str(error) or "its function says so"
            rows.append(
                {key: value if math.isfinite(value) else math.nan for key, value in row.items()}
            )
        means = mean_of(rows) or {"": math.nan}
        for key in dict.fromkeys([*means, *measure.parts]):
            name = measure.column_name(key)
            found.values[name], found.columns[name] = means.get(key, math.nan), measure.column(key)
            if math.isnan(found.values[name]):
                found.undefined[name] = reason
    return found


def _pairs(loop: Loop) -> list[Agents]:
    living = {
        role: sorted(seat.number for seat in loop.players if seat.role == role)
        for role in ("sender", "listener")
    }
    return [
        Agents(
            sender_player=loop.players[sender],
            listener_player=loop.players[listener],
            dataset=loop.dataset,
            senders=living["sender"],
            listeners=living["listener"],
            device=loop.device,
        )
        for sender, listener in scored_pairs(loop.play)
    ]
