"""Digests of a user's own code as it is loaded, whether from a file, a notebook or a closure.

Only what the code reaches counts: its base classes, and the functions, classes and values that it
names. Comments, docstrings, layout and the rest of its file do not.
"""

import copyreg
import hashlib
import importlib
import importlib.util
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from gamebias import bytecode
from gamebias.defaults import REFERENCE, target_of

PLAIN = (bool, int, float, complex, str, bytes, range, type(None), np.generic)
_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_NEVER_OWN = {"gamebias", "torch", "numpy", "scipy", "pandas", *sys.stdlib_module_names}
_HALF = 8  # an entry's digest is that of its bytecode, and then that of its values

# What running has made of an entry, such as a cache that filled, with the digest that it began at.
_before_running: dict[tuple[str, str], str] = {}


class Fingerprint:
    """`entries` has a digest for each of the `roots`, and for each global name that they reach."""

    def __init__(self, roots: Mapping[str, Any]) -> None:
        self.roots = roots
        self.modules: set[str] = set()  # those of the user's functions and classes
        self.built_in: set[str] = set()  # the targets of the built-in parts that it reaches
        self._packages = {_package(getattr(root, "__module__", None)) for root in roots.values()}
        self._waiting, self._met = list(roots.items()), {(k, id(v)) for k, v in roots.items()}
        self._is_in_library = False
        self._raw: dict[str, str] = {}
        while self._waiting:
            self._add(*self._waiting.pop(0))
        self.entries = {k: _before_running.get((k, v), v) for k, v in sorted(self._raw.items())}

    def forgive_running(self) -> None:
        """Take what has changed since this was made as the code's own doing, and as no edit."""
        for name, now in Fingerprint(self.roots)._raw.items():
            if self._raw.get(name, now) != now:
                _before_running[name, now] = self.entries[name]

    def _add(self, name: str, thing: Any) -> None:
        self._seen: dict[int, tuple[int, Any]] = {}  # holds each object, so its id is not reused
        self._code: list[Any] = []
        values, namesake = self._of(thing), self._raw.get(name, "")
        halves = [(namesake[:_HALF], self._code), (namesake[_HALF:], values)]
        self._raw[name] = "".join(digest(repr(half)) for half in halves)

    def _of(self, thing: Any) -> Any:
        """Plain data that is the same in every process."""
        if isinstance(thing, PLAIN) and type(thing).__module__ in ("builtins", "numpy"):
            return repr(thing.item() if isinstance(thing, np.generic) else thing)
        if isinstance(thing, frozenset | set):
            return sorted(repr(self._of(each)) for each in sorted(thing, key=repr))
        if type(thing) is tuple:
            return [self._of(each) for each in thing]
        if id(thing) in self._seen:
            return self._seen[id(thing)][0]
        self._seen[id(thing)] = len(self._seen), thing
        return self._of_object(thing)

    def _of_object(self, thing: Any) -> Any:
        if type(thing) in (list, dict):
            return self._of(tuple(thing.items() if isinstance(thing, dict) else thing))
        if (data := _of_data(thing)) is not None:
            return data
        if isinstance(thing, partial):
            return self._of((thing.func, thing.args, thing.keywords))
        if isinstance(thing, staticmethod | classmethod | MethodType):
            return self._of((thing.__func__, getattr(thing, "__self__", None)))
        if isinstance(thing, property):
            return self._of((thing.fget, thing.fset))
        if isinstance(thing, cached_property):
            return self._of(thing.func)
        if isinstance(thing, ModuleType):
            return self._of(_members(thing)) if self._is_own(thing.__name__) else thing.__name__
        if isinstance(thing, FunctionType) and self._is_own(thing.__globals__.get("__name__")):
            return self._of_function(thing)
        if isinstance(thing, type) and self._is_own(thing.__module__):
            return self._of((thing.__bases__, _members(thing)))
        return self._of_other(thing)

    def _of_other(self, thing: Any) -> Any:
        """A library's function or class, or an instance of any class."""
        attributes = {} if isinstance(thing, type) else getattr(thing, "__dict__", {})
        if "__wrapped__" in attributes:
            return self._of((type(thing), attributes["__wrapped__"]))
        if isinstance(name := getattr(thing, "__qualname__", None), str):
            module = getattr(thing, "__module__", None)
            if module and target_of(thing) in REFERENCE:
                self.built_in.add(target_of(thing))
            owner = thing.__self__ if isinstance(thing, BuiltinMethodType) else None
            return (
                _package(module),
                name,
                None if isinstance(owner, ModuleType) else self._of(owner),
            )
        if self._is_own(type(thing).__module__) and attributes:
            content = tuple(thing.items()) if isinstance(thing, dict) else None
            return self._of((type(thing), attributes, content))
        if self._is_in_library:
            return self._of(_state(thing))
        self._is_in_library = True
        try:
            return self._of(_state(thing))
        except Exception:  # it cannot be pickled, as an open file or a logger's writer cannot
            return self._of(type(thing))
        finally:
            self._is_in_library = False

    def _of_function(self, function: FunctionType) -> Any:
        code, scope = function.__code__, function.__globals__
        self._code.append(bytecode.steps(code))
        cells = {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # not yet bound
                cells[name] = cell.cell_contents
        found = []
        for use in bytecode.uses(code):
            if use.is_global and use.name in scope and not _is_special(use.name):
                self._reach(f"{scope.get('__name__')}.{use}", _follow(scope[use.name], use))
                found.append(use.name)
            elif not use.is_global and use.name in cells:
                found.append(self._of(_follow(cells[use.name], use)))
        for name, imported in self._imported_in(function):
            self._reach(name, imported)
        return found, self._of((function.__defaults__, function.__kwdefaults__))

    def _imported_in(self, function: FunctionType) -> Iterator[tuple[str, Any]]:
        """What the import statements inside a function take from the user's modules."""
        for relative, names in bytecode.imports(function.__code__):
            with suppress(ImportError, ValueError):  # that line may never run
                name = importlib.util.resolve_name(
                    relative, function.__globals__.get("__package__")
                )
                spec = importlib.util.find_spec(_package(name))
                if spec and self._is_own_file(name, spec.origin):
                    importlib.__import__(name, fromlist=names)
                    module = sys.modules[name]
                    yield from ((f"{name}.{each}", getattr(module, each, None)) for each in names)
                    if not names:
                        yield name, module

    def _reach(self, name: str, thing: Any) -> None:
        if (name, id(thing)) not in self._met:
            self._met.add((name, id(thing)))
            self._waiting.append((name, thing))

    def _is_own(self, module: str | None) -> bool:
        if is_own := bool(module and self._is_own_file(module, file_of(module))):
            self.modules.add(str(module))
        return is_own

    def _is_own_file(self, module: str, file: str | None) -> bool:
        """An installed package is the user's too, if the part itself comes from it."""
        if _package(module) in _NEVER_OWN and module != "__main__":
            return False
        return _package(module) in self._packages or not (file or "").startswith(_LIBRARIES)


def values_in(entry: str) -> str:
    """The half of an entry's digest that is the same under every version of Python."""
    return entry[_HALF:]


def digest(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()[:8]


def digest_of_path(path: Path) -> str:
    """Of a file's bytes, or of the names and bytes of a folder's files but for hidden ones."""
    if not path.is_dir():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    names = sorted(each.relative_to(path).parts for each in path.rglob("*") if each.is_file())
    shown = [n for n in names if not any(part.startswith((".", "__pycache__")) for part in n)]
    files = [(name, digest_of_path(path.joinpath(*name))) for name in shown]
    return hashlib.sha256(repr(files).encode()).hexdigest()


def file_of(module: str) -> str | None:
    return getattr(sys.modules.get(module), "__file__", None)


def _of_data(thing: Any) -> Any:
    """None for anything but an array, a table, a path, or an object of torch's that holds data."""
    torch = sys.modules.get("torch")  # nothing is torch's unless that has been imported
    if torch and isinstance(thing, torch.Tensor):
        dense = thing.detach().cpu().to_dense()
        return str(thing.dtype), _of_data((dense if dense.is_complex() else dense.double()).numpy())
    if torch and isinstance(thing, torch.device):
        return "device"  # where it runs is no edit
    if torch and isinstance(thing, torch.jit.ScriptFunction):
        return thing.code
    if isinstance(thing, pd.DataFrame | pd.Series):
        return digest(thing.to_csv())
    if isinstance(thing, np.ndarray):
        content = str(thing.tolist()) if thing.dtype == object else thing.tobytes()
        return thing.shape, str(thing.dtype), digest(content)
    if isinstance(thing, Path):
        return digest_of_path(thing) if thing.is_file() else thing.name
    if thing is np.random.get_state.__self__:  # type: ignore[attr-defined]
        return "NumPy's global generator"
    return None


def _state(thing: Any) -> tuple[Any, ...]:
    """What pickle would store of it."""
    reduce = copyreg.dispatch_table.get(type(thing))
    parts: Any = reduce(thing) if reduce else thing.__reduce_ex__(4)
    if isinstance(parts, str):
        return (parts,)
    return tuple(tuple(part) if isinstance(part, Iterator) else part for part in parts)


def _follow(thing: Any, use: bytecode.Use) -> Any:
    """`args.scale` and `OPTIONS["scale"]` depend on that one value, and not on those beside it."""
    for is_item, key in use.steps:
        if isinstance(thing, Mapping) and (is_item or not hasattr(type(thing), key)):
            members = thing
        elif is_item or isinstance(thing, type):
            break
        else:
            members = getattr(thing, "__dict__", {})
        if key not in members or _is_library_module(thing):
            break
        thing = members[key]
    return thing


def _is_library_module(thing: Any) -> bool:
    return isinstance(thing, ModuleType) and _package(thing.__name__) in _NEVER_OWN - {"gamebias"}


def _members(owner: type | ModuleType) -> dict[str, Any]:
    """By name, so that their order is no edit, and without what Python adds for its own use."""
    return {
        name: value
        for name, value in sorted(vars(owner).items())
        if not _is_special(name) or isinstance(value, FunctionType | staticmethod | classmethod)
    }


def _is_special(name: str) -> bool:
    is_dunder = name.startswith("__") and name.endswith("__")
    return name == "_abc_impl" or (is_dunder and name != "__pydantic_fields__")


def _package(module: Any) -> str:
    return str(module).partition(".")[0]
