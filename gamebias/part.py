"""A part of a run: a class or a function, with its checked options."""

import json
import pkgutil
import re
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gamebias.defaults import as_reference, built_in_parts, differing, target_of
from gamebias.errors import GamebiasError
from gamebias.fingerprint import PLAIN, Fingerprint, digest, digest_of_path
from gamebias.options import (
    check_keys,
    check_options,
    check_passed_on,
    frozen_options,
    options_of,
    suggest,
)

ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class Part:
    """A game, dataset, agent, channel or any other group's option: a factory and its options.

    The factory is a class or a function, its import path, or the name of a built-in option.

    >>> Part("referential", candidates=8).options["candidates"]
    8
    """

    is_default = False  # whether it stands in for a choice that the user did not make

    def __init__(self, target: Callable | str, group: str = "", /, **options: Any) -> None:
        if isinstance(target, str) and not re.search(r"[.:]", target):
            group, target = _built_in(target)
        self.factory = self.locate(target, group) if isinstance(target, str) else target
        if not hasattr(self.factory, "__qualname__"):
            raise GamebiasError(
                f"A Part takes a class or a function, and then its options, not {target!r}. "
                "Write Part(Referential, candidates=8), not Part(Referential(...))."
            )
        self.target = target_of(self.factory)
        self.name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", self.factory.__name__).lower()
        prefix = f"{group or self.name}."
        owner = f" for {group}={self.name}" if group else ""
        if not self.is_builtin:
            check_passed_on(self.factory, options, prefix)
        check_keys(options, options_of(self.factory), prefix, owner)
        self.options = check_options(self.factory, options, prefix)
        self.paths = {k: v.expanduser() for k, v in self.options.items() if isinstance(v, Path)}
        self.options.update(self.paths)
        for key, path in self.paths.items():
            kind = "folder" if options_of(self.factory)[key].is_folder else "file"
            if not (path.is_dir() if kind == "folder" else path.is_file()):
                raise GamebiasError(f"{prefix}{key}={path}: there is no such {kind}.")
        self._plain = {key: as_data(key, value) for key, value in self.options.items()}

    @staticmethod
    def locate(target: str, key: str) -> Callable:
        try:
            factory = pkgutil.resolve_name(target)
        except (ImportError, AttributeError, ValueError, SyntaxError) as error:
            if not key:
                raise GamebiasError(
                    f"Cannot import '{target}' ({error}). A Part takes a class or a function, or "
                    "its whole name, as in Part('gamebias.agents.recurrent.GRU')."
                ) from error
            raise GamebiasError(f"Cannot import {key}._target_={target}: {error}.") from error
        if not callable(factory):
            raise GamebiasError(f"{key}._target_={target} is neither a class nor a function.")
        return factory

    @classmethod
    def from_dict(cls, data: Any, group: str) -> "Part":
        if not isinstance(data, Mapping) or "_target_" not in data:
            raise GamebiasError(f"{group} needs a _target_, the class or function that makes it.")
        factory = data["_target_"]
        factory = cls.locate(factory, group) if isinstance(factory, str) else factory
        # A default such as a function comes back from `to_dict` as text, and stands for itself.
        known = options_of(factory) if callable(factory) else {}
        as_text = {k: as_data(k, o.default) for k, o in known.items() if not _is_plain(o.default)}
        options = {
            key: value
            for key, value in data.items()
            if key != "_target_"
            and not (key in as_text and _is_plain(value) and value == as_text[key])
        }
        return cls(factory, group, **options)

    def build(self, *arguments: Any) -> Any:
        return self.factory(*arguments, **self.options)

    def to_dict(self) -> dict[str, Any]:
        return {"_target_": self.target, **deepcopy(self._plain)}

    @property
    def is_builtin(self) -> bool:
        return self.target.startswith("gamebias.")

    @cached_property
    def own_factories(self) -> list[Callable]:
        """The factories from outside gamebias, with any that an option names as a `_target_`."""
        inner = [v for v in self.options.values() if isinstance(v, dict) and "_target_" in v]
        targets = [v["_target_"] for v in inner]
        if self.is_builtin:  # such as the members of a mixed agent
            targets = list(targets_in(list(self.options.values())))
        factories = [self.factory, *(self.locate(target, self.name) for target in targets)]
        return [each for each in factories if not each.__module__.startswith("gamebias.")]

    @property
    def unusual_options(self) -> dict[str, Any]:
        """The options that config.yaml can hold only as text, such as an array or a function."""
        return {k: v for k, v in self.options.items() if k not in self.paths and not _is_plain(v)}

    @property
    def digested(self) -> list[str]:
        """The options that config.yaml and the id know by a digest of their content."""
        return [key for key, value in self.unusual_options.items() if not _has_complete_text(value)]

    def changed(self) -> dict[str, Any]:
        """The options that differ from today's defaults."""
        known, plain = options_of(self.factory), self.to_dict()
        return {k: plain[k] for k, v in self.options.items() if not _are_equal(v, known[k].default)}

    def distinctive(self) -> dict[str, Any]:
        """The options that differ from their reference values.

        A user's own option has no reference value, so it is compared with its default.
        """
        frozen, plain = frozen_options(self.factory), as_reference(self.to_dict())
        own = {key: value for key, value in self.changed().items() if key not in frozen}
        return own | differing({key: plain[key] for key in frozen}, frozen)

    def identity(self, content: str | None = None) -> list[Any]:
        """What decides its behaviour. A file or a folder counts by `content`, or by its bytes."""
        files = {key: content or digest_of_path(path) for key, path in self.paths.items()}
        return [self.name if self.is_builtin else self.target, self.distinctive() | files]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Part) or self.factory != other.factory:
            return False
        return self._plain == other._plain and _are_equal(self.options, other.options)

    def __hash__(self) -> int:
        return hash((self.target, repr(self._plain)))

    def __repr__(self) -> str:
        options = "".join(f", {key}={value!r}" for key, value in self.changed().items())
        return f"Part({self.target!r}{options})"


def targets_in(data: Any) -> Iterator[Any]:
    """Every `_target_` in some settings, at any depth."""
    if isinstance(data, Mapping):
        yield from [data["_target_"]] if "_target_" in data else ()
        data = list(data.values())
    for each in data if isinstance(data, list | tuple) else ():
        yield from targets_in(each)


def _built_in(name: str) -> tuple[str, str]:
    """The group and the `_target_` of the option called "file", or in full "split/file"."""
    parts = built_in_parts()
    found = [full for full in parts if name in (full, full.partition("/")[2])]
    if len(found) > 1:
        choices = " or ".join(f"Part('{full}')" for full in found)
        raise GamebiasError(f"Several groups have an option called '{name}'. Write {choices}.")
    if not found:
        names = list(parts) if "/" in name else [full.partition("/")[2] for full in parts]
        raise GamebiasError(
            f"No built-in part is called '{name}'. {suggest(name, names)} For one of your own, "
            "give its class or function, or its import path, as in Part('my_games.Mine')."
        )
    return found[0].partition("/")[0], parts[found[0]]


def _as_text(key: str, value: Any) -> str:
    """An option that JSON cannot hold, in words that are the same in every process."""
    if isinstance(value, set | frozenset) and _is_plain(list(value)) and value:
        is_of_numbers = all(isinstance(each, int | float) for each in value)
        return str(value) if is_of_numbers else "{" + ", ".join(sorted(map(repr, value))) + "}"
    if isinstance(value, Path) or _has_complete_text(value):
        return str(value)
    name = getattr(value, "__name__", type(value).__name__)
    return f"{name} {digest(repr(Fingerprint({option_title(key): value}).entries))}"


def _has_complete_text(value: Any) -> bool:
    """Whether its `str` identifies it: no memory address, and nothing left out."""
    is_array = isinstance(value, np.ndarray | pd.DataFrame | pd.Series)
    return not is_array and not ADDRESS.search(text := str(value)) and "..." not in text


def as_data(key: str, value: Any) -> Any:
    return json.loads(json.dumps(value, default=partial(_as_text, key)))


def option_title(key: str) -> str:
    """What a fingerprint calls an option."""
    return f"the option {key}"


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple | dict):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return isinstance(value, PLAIN)


def _are_equal(a: Any, b: Any) -> bool:
    """As `==`, which for an array or a tensor gives no single answer."""
    if a is b:
        return True
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_are_equal(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple) and type(a) is type(b):
        return len(a) == len(b) and all(map(_are_equal, a, b))
    if any(getattr(each, "ndim", 0) for each in (a, b)):
        return Fingerprint({"": a}).entries == Fingerprint({"": b}).entries
    return bool(a == b)


def literal(value: Any) -> str:
    """A value in the grammar of command-line overrides."""
    if isinstance(value, dict):
        escaped = {re.sub(r"([\\()\[\]{}:=, \t])", r"\\\1", str(k)): v for k, v in value.items()}
        return "{" + ",".join(f"{k}:{literal(v)}" for k, v in escaped.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(literal, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    if re.fullmatch(r"(?!(?i:true|false|null|inf|nan)$)[A-Za-z_/][\w./-]*", value, re.ASCII):
        return value
    # Hydra reads backslashes as escapes only before a quote, the closing one too.
    return "'" + re.sub(r"(\\+)(?='|\Z)", r"\1\1", value).replace("'", "\\'") + "'"
