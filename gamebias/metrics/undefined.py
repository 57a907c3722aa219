"""How a measure says that it has no value."""

from gamebias.measures import Undefined

__all__ = ["Undefined"]
