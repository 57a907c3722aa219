"""The columns of cross_play.csv that say who the two players of a row are."""

from collections.abc import Mapping

from gamebias.agents.mixed import label_of
from gamebias.protocols import Seat
from gamebias.training.phases import Context
from gamebias.training.players import Player


def acquaintance(sender: Seat, listener: Seat, context: Context) -> dict[str, int]:
    """Two peers have trained together whichever of them spoke, and so have the halves of one."""
    have_met = (sender, listener) in context.met
    if context.stage.protocol.has_peers:
        have_met |= (listener.other_half, sender.other_half) in context.met
        have_met |= sender.other_half == listener
    return {"trained_together": int(have_met)}


def agent_labels(players: Mapping[Seat, Player]) -> dict[Seat, dict[str, str]]:
    """For each seat, the agent that made its player. Nothing, where each role has one agent."""
    agents = {seat: player.agent for seat, player in players.items() if player.agent}
    if len({(seat.role, agent) for seat, agent in agents.items()}) <= 2:
        return {seat: {} for seat in players}
    return {seat: {f"{seat.role}_agent": label_of(agent)} for seat, agent in agents.items()}
