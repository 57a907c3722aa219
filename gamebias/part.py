"""A part of a run: a class or a function, with its checked options."""

import hashlib
import json
import pkgutil
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from gamebias.defaults import differing, target_of
from gamebias.errors import GamebiasError
from gamebias.options import check_keys, check_options, check_passed_on, frozen_options, options_of


class Part:
    """A game, dataset, agent, channel or any other group's option: a factory and its options.

    >>> from gamebias.games.referential import Referential
    >>> Part(Referential, candidates=8).options["candidates"]
    8
    """

    def __init__(self, target: Callable | str, group: str = "", /, **options: Any) -> None:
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
        options = {key: value for key, value in data.items() if key != "_target_"}
        return cls(data["_target_"], group, **options)

    def build(self, *arguments: Any) -> Any:
        return self.factory(*arguments, **self.options)

    def to_dict(self) -> dict[str, Any]:
        return {"_target_": self.target, **json.loads(json.dumps(self.options, default=str))}

    @property
    def is_builtin(self) -> bool:
        return self.target.startswith("gamebias.")

    def changed(self) -> dict[str, Any]:
        """The options that differ from today's defaults."""
        known, plain = options_of(self.factory), self.to_dict()
        return {k: plain[k] for k, v in self.options.items() if v != known[k].default}

    def distinctive(self) -> dict[str, Any]:
        """The options that differ from their reference values.

        An option that a user declares has its default for that, which counts as part of the code.
        """
        frozen, plain = frozen_options(self.factory), self.to_dict()
        own = {key: value for key, value in self.changed().items() if key not in frozen}
        return own | differing({key: plain[key] for key in frozen}, frozen)

    def identity(self, content: str | None = None) -> list[Any]:
        """What decides this part's behaviour. A file counts by `content`, or else by its bytes."""
        files = {
            k: content or hashlib.sha256(p.read_bytes()).hexdigest() for k, p in self.paths.items()
        }
        return [self.name if self.is_builtin else self.target, self.distinctive() | files]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Part) and (self.factory, self.options) == (
            other.factory,
            other.options,
        )

    def __hash__(self) -> int:
        return hash((self.target, repr(self.options)))

    def __repr__(self) -> str:
        options = "".join(f", {key}={value!r}" for key, value in self.changed().items())
        return f"Part({self.target!r}{options})"


def literal(value: Any) -> str:
    """A value in the grammar of command-line overrides."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{k}:{literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(literal, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    if re.fullmatch(r"(?!(?i:true|false|null|inf|nan)$)[A-Za-z_/][\w./-]*", value, re.ASCII):
        return value
    return "'" + value.replace("'", "\\'") + "'"
