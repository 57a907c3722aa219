"""Fingerprints of a user's own code, as it is loaded: in a file, a notebook or a closure."""

import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
import torch

from gamebias.config import Part
from gamebias.measures import Measure

_PLAIN = (bool, int, float, complex, str, bytes, range, type(None), np.generic)
_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


def fingerprints(part: Part) -> dict[str, str]:
    """By name: of the part's code and the values that it holds, and of each file that has some.

    That follows its base classes, its closures, and the functions and constants that it names,
    as far as they are the user's. Nothing is given for a built-in part with plain options.
    """
    inner = [v for v in part.options.values() if isinstance(v, dict) and "_target_" in v]
    factories = [part.factory, *(Part.locate(v["_target_"], part.name) for v in inner)]
    own = [factory for factory in factories if not factory.__module__.startswith("gamebias.")]
    if not own:
        return {}
    # An id holds an option as text, which says too little of an array, a function or a file.
    unusual = {key: value for key, value in part.options.items() if key not in part.paths}
    unusual = {key: value for key, value in unusual.items() if not _is_plain(value)}
    return _fingerprints(part.target, own, unusual)


def measure_fingerprints(measure: Measure) -> dict[str, str]:
    if measure.is_builtin:
        return {}
    return _fingerprints(f"the measure {measure.name}", [measure.function], {})


def _fingerprints(title: str, own: list[Any], values: dict[str, Any]) -> dict[str, str]:
    walk = _Walk({code.__module__ for code in own if hasattr(code, "__qualname__")})
    found = {title: _digest(repr(list(walk.of([own, values]))).encode())}
    for name in sorted(walk.modules):
        with suppress(OSError, TypeError):  # a notebook has no file
            found[name] = _digest(Path(_file_of(name)).read_bytes())  # type: ignore[arg-type]
    return found


class _Walk:
    """Describes objects in words that are the same in every process of one Python version."""

    def __init__(self, modules: set[str]) -> None:
        self.modules = modules  # the user's, as far as they have been met
        self.seen: dict[int, Any] = {}  # holds each object, so that its id is not used again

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
        if isinstance(thing, list | Mapping):
            yield from self.of(tuple(thing.items() if isinstance(thing, Mapping) else thing))
        elif isinstance(thing, torch.Tensor):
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
            yield self._is_own(thing.__name__), thing.__name__
        elif hasattr(thing, "__wrapped__"):
            yield from self.of(thing.__wrapped__)
        elif isinstance(thing, FunctionType) and self._is_own(thing.__module__):
            yield from self._function(thing)
        elif isinstance(thing, type) and self._is_own(thing.__module__):
            members = {
                k: v for k, v in vars(thing).items() if _is_behaviour(k, v, thing.__module__)
            }
            yield from self.of((thing.__bases__, members))
        elif hasattr(thing, "__qualname__"):
            yield thing.__qualname__
        else:
            yield from self.of(type(thing))
            if isinstance(thing, torch.nn.Module):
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
            if _is_behaviour(name, scope[name], function.__module__)
        }
        defaults = function.__defaults__, function.__kwdefaults__
        yield from self.of((function.__code__, defaults, cells, named))

    def _is_own(self, module: str | None) -> bool:
        if module and _is_users(module):
            self.modules.add(module)
        return module in self.modules


def _is_behaviour(name: str, value: Any, module: str) -> bool:
    """A container in a file is covered by that file's hash, and may be a cache that fills."""
    if name in ("__doc__", "__module__", "__firstlineno__", "__annotations__", "_abc_impl"):
        return False
    return not (isinstance(value, list | dict | set) and _file_of(module))


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple | dict):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return isinstance(value, _PLAIN)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _file_of(module: str) -> str | None:
    return getattr(sys.modules.get(module), "__file__", None)


@cache
def _is_users(module: str) -> bool:
    if module.partition(".")[0] in ("gamebias", *sys.stdlib_module_names):
        return False
    return not (_file_of(module) or "").startswith(_LIBRARIES)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:8]
