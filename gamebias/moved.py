"""Modules keep answering to the names that an earlier release gave them."""

import importlib
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_PROSE = ("answers", "cautions", "flags", "latex", "methods", "reproduce", "tables", "wording")
_FIGURES = ("", ".curves", ".grids", ".order", ".points", ".style")
MOVED = {
    f"gamebias.analysis.{name}": f"gamebias.report.{name}"
    for name in (*_PROSE, "study", *(f"figures{module}" for module in _FIGURES))
} | {"gamebias.analysis.report": "gamebias.report.files"}


class Forwarder(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(MOVED[module.__name__])
