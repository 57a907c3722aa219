"""Digest a user's own code as format 2 did, to tell whether it was edited since such a run.

The digests must come out as they did then, so nothing that goes into them may change.
"""

import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gamebias import bytecode
from gamebias.fingerprint import digest as _digest
from gamebias.fingerprint import file_of as _file_of

_PLAIN = (bool, int, float, complex, str, bytes, range, type(None), np.generic)
_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


class Digests(NamedTuple):
    loaded: str  # of the code and the values that it holds
    files: dict[str, str]  # of the bytes of each of its modules
    is_complete: bool  # whether `loaded` covers all that the code reaches, even without the files


def format_2_digests(own: list[Any], options: dict[str, Any]) -> Digests:
    walk = _Walk({code.__module__ for code in own if hasattr(code, "__qualname__")})
    loaded, files = _digest(repr(list(walk.of([own, options])))), {}
    for name in sorted(walk.modules):
        with suppress(OSError, TypeError):  # a notebook has no file
            files[name] = _digest(Path(_file_of(name)).read_bytes())  # type: ignore[arg-type]
    return Digests(loaded, files, walk.is_complete)


class _Walk:
    """Describes objects in words that are the same in every process of one Python version."""

    def __init__(self, modules: set[str]) -> None:
        self.modules = modules  # the user's, as far as they have been met
        self.seen: dict[int, Any] = {}  # holds each object, so that its id is not used again
        self.is_complete = True

    def of(self, thing: Any) -> Iterator[Any]:
        if isinstance(thing, _PLAIN):
            yield repr(thing)
        elif isinstance(thing, frozenset | set):
            yield sorted(repr(list(self.of(each))) for each in thing)
        elif isinstance(thing, tuple):
            yield [list(self.of(each)) for each in thing]
        elif id(thing) not in self.seen:
            self.seen[id(thing)] = thing
            yield from self._content(thing)

    def _content(self, thing: Any) -> Iterator[Any]:
        torch = sys.modules.get("torch")  # Nothing is a tensor unless torch has been imported.
        if isinstance(thing, list | Mapping):
            yield from self.of(tuple(thing.items() if isinstance(thing, Mapping) else thing))
        elif torch and isinstance(thing, torch.Tensor):
            yield from self.of(thing.detach().cpu().double().numpy())
        elif isinstance(thing, pd.DataFrame | pd.Series):
            yield _digest(thing.to_csv().encode())
        elif isinstance(thing, np.ndarray):
            is_objects = thing.dtype == object
            yield (
                thing.shape,
                _digest(str(thing.tolist()).encode() if is_objects else thing.tobytes()),
            )
        elif isinstance(thing, Path):
            yield _digest(thing.read_bytes()) if thing.is_file() else None
        elif isinstance(thing, CodeType):
            yield from self.of((thing.co_code, thing.co_consts, thing.co_names))
        elif isinstance(thing, partial):
            yield from self.of((thing.func, thing.args, thing.keywords))
        elif isinstance(thing, staticmethod | classmethod | MethodType):
            yield from self.of(thing.__func__)
        elif isinstance(thing, property | cached_property):
            yield from self.of(thing.fget if isinstance(thing, property) else thing.func)
        elif isinstance(thing, ModuleType):
            self.is_complete &= not self._is_own(thing.__name__)
            yield self._is_own(thing.__name__), thing.__name__
        elif hasattr(thing, "__wrapped__"):
            wrapper = getattr(thing, "__globals__", {}).get("__name__")
            self.is_complete &= not (wrapper and _is_users(wrapper))
            yield from self.of(thing.__wrapped__)
        elif isinstance(thing, FunctionType) and self._is_own(thing.__module__):
            yield from self._function(thing)
        elif isinstance(thing, type) and self._is_own(thing.__module__):
            members = {k: v for k, v in vars(thing).items() if self._counts(k, v, thing.__module__)}
            yield from self.of((thing.__bases__, members))
        elif hasattr(thing, "__qualname__"):
            yield thing.__qualname__
        else:
            self.is_complete = False
            yield from self.of(type(thing))
            if torch and isinstance(thing, torch.nn.Module):
                yield from self.of((repr(thing), thing.state_dict()))
            elif self._is_own(type(thing).__module__):
                yield from self.of(getattr(thing, "__dict__", None))

    def _function(self, function: FunctionType) -> Iterator[Any]:
        cells = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # not yet bound
                cells.append(cell.cell_contents)
        scope = function.__globals__
        named = {
            name: scope[name]
            for name in sorted(set(_names(function.__code__)) & scope.keys())
            if self._counts(name, scope[name], function.__module__)
        }
        self.is_complete &= not any(bytecode.imports(function.__code__))
        defaults = function.__defaults__, function.__kwdefaults__
        yield from self.of((function.__code__, defaults, cells, named))

    def _is_own(self, module: str | None) -> bool:
        if module and _is_users(module):
            self.modules.add(module)
        return module in self.modules

    def _counts(self, name: str, value: Any, module: str) -> bool:
        if name in ("__doc__", "__module__", "__firstlineno__", "__annotations__", "_abc_impl"):
            return False
        is_left_to_its_file = bool(isinstance(value, list | dict | set) and _file_of(module))
        self.is_complete &= not is_left_to_its_file
        return not is_left_to_its_file


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


@cache
def _is_users(module: str) -> bool:
    if module.partition(".")[0] in ("gamebias", *sys.stdlib_module_names):
        return False
    return not (_file_of(module) or "").startswith(_LIBRARIES)
