"""Measure how the game that agents play shapes the language they invent.

Each name is imported when it is first used, so that reading a study never loads torch.
"""

import importlib.util
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gamebias.agents import Agent, Listener
    from gamebias.analysis import Study, load_study
    from gamebias.channels import Channel, Message
    from gamebias.config import Checkpoint, Part, RunConfig, Train, Transfer
    from gamebias.dataset import Dataset
    from gamebias.errors import GamebiasError, GamebiasWarning
    from gamebias.games import Batch, Game
    from gamebias.language import Language
    from gamebias.readers.measure import measure
    from gamebias.training.run import train

__all__ = [
    "Agent",
    "Batch",
    "Channel",
    "Checkpoint",
    "Dataset",
    "Game",
    "GamebiasError",
    "GamebiasWarning",
    "Language",
    "Listener",
    "Message",
    "Part",
    "RunConfig",
    "Study",
    "Train",
    "Transfer",
    "load_study",
    "measure",
    "train",
]

_HOMES = {
    "agents": ("Agent", "Listener"),
    "analysis": ("Study", "load_study"),
    "channels": ("Channel", "Message"),
    "config": ("Checkpoint", "Part", "RunConfig", "Train", "Transfer"),
    "dataset": ("Dataset",),
    "errors": ("GamebiasError", "GamebiasWarning"),
    "games": ("Batch", "Game"),
    "language": ("Language",),
    "readers.measure": ("measure",),
    "training.run": ("train",),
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
