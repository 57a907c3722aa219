"""The names of `gamebias.store`, for programs that import them from here."""

from gamebias.store import *  # noqa: F403
from gamebias.store import __all__ as __all__
