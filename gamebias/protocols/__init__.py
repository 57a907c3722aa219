"""Protocols: who plays whom, who learns, and who is replaced.

A protocol gives plain descriptions, which `training` carries out. So a run's whole course can be
checked, and its work counted, before any weights exist.
"""

from gamebias.protocols.base import Cast, Protocol
from gamebias.protocols.phases import Imitate, Phase, Play, Rest, Restart, Seat, Transmit

__all__ = ["Cast", "Imitate", "Phase", "Play", "Protocol", "Rest", "Restart", "Seat", "Transmit"]
