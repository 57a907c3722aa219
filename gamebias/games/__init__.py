"""Games: what the listener has to do with a message."""

from gamebias.games.base import Game
from gamebias.layers.batch import Batch

__all__ = ["Batch", "Game"]
