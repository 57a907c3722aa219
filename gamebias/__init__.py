"""Measure how the game that agents play shapes the language they invent.

Each name is imported when it is first used, so that reading a study never loads torch.
"""

import importlib.util
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gamebias.agents import Agent, Listener
    from gamebias.channels import Channel, Message, VectorChannel
    from gamebias.config import RunConfig
    from gamebias.dataset import Dataset
    from gamebias.errors import GamebiasError, GamebiasWarning
    from gamebias.games import Batch, Game
    from gamebias.games.conversation import Conversation
    from gamebias.language import Language
    from gamebias.measures import Measure
    from gamebias.part import Part
    from gamebias.protocols import Cast, Imitate, Phase, Play, Protocol, Rest, Restart, Transmit
    from gamebias.readers.dictionary import dictionary
    from gamebias.readers.measuring import measure
    from gamebias.report import Study, load_study
    from gamebias.runner.loading import Agents, load_agents
    from gamebias.runner.run import train
    from gamebias.sections import Checkpoint, Train, Transfer
    from gamebias.sweep.launch import launch

__all__ = [
    "Agent",
    "Agents",
    "Batch",
    "Cast",
    "Channel",
    "Checkpoint",
    "Conversation",
    "Dataset",
    "Game",
    "GamebiasError",
    "GamebiasWarning",
    "Imitate",
    "Language",
    "Listener",
    "Measure",
    "Message",
    "Part",
    "Phase",
    "Play",
    "Protocol",
    "Rest",
    "Restart",
    "RunConfig",
    "Study",
    "Train",
    "Transfer",
    "Transmit",
    "VectorChannel",
    "dictionary",
    "launch",
    "load_agents",
    "load_study",
    "measure",
    "train",
]

_HOMES = {
    "agents": ("Agent", "Listener"),
    "report": ("Study", "load_study"),
    "channels": ("Channel", "Message", "VectorChannel"),
    "config": ("RunConfig",),
    "part": ("Part",),
    "sections": ("Checkpoint", "Train", "Transfer"),
    "dataset": ("Dataset",),
    "errors": ("GamebiasError", "GamebiasWarning"),
    "games": ("Batch", "Game"),
    "games.conversation": ("Conversation",),
    "language": ("Language",),
    "measures": ("Measure",),
    "protocols": ("Cast", "Imitate", "Phase", "Play", "Protocol", "Rest", "Restart", "Transmit"),
    "runner.loading": ("Agents", "load_agents"),
    "readers.dictionary": ("dictionary",),
    "readers.measuring": ("measure",),
    "runner.run": ("train",),
    "sweep.launch": ("launch",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"gamebias.{module}"), name)
    if not name.startswith("_") and importlib.util.find_spec(f"gamebias.{name}"):
        return importlib.import_module(f"gamebias.{name}")
    raise AttributeError(f"module 'gamebias' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
