"""From run folders to tables of numbers. `report` has the prose and the figures."""

import importlib
import sys
from typing import Any

from gamebias.moved import Forwarder

sys.meta_path.insert(0, Forwarder())

__all__ = ["Study", "load_study"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(importlib.import_module("gamebias.report"), name)
    raise AttributeError(f"module 'gamebias.analysis' has no attribute {name!r}")
