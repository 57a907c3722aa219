"""Typed options: the keyword-only parameters of a game, agent, channel, dataset or split."""

import difflib
import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args, get_type_hints

from pydantic import ConfigDict, Field, PydanticSchemaGenerationError, TypeAdapter, ValidationError

from gamebias.defaults import reference_values, target_of
from gamebias.errors import GamebiasError

Count = Annotated[int, Field(strict=True, ge=1)]
"""A whole number from 1."""
Several = Annotated[int, Field(strict=True, ge=2)]
"""A whole number from 2."""
Natural = Annotated[int, Field(strict=True, ge=0)]
"""A whole number from 0."""
Width = Annotated[int, Field(strict=True, ge=1, le=8192)]
"""The number of units in a layer, from 1 to 8,192."""
Depth = Annotated[int, Field(strict=True, ge=1, le=64)]
"""A number of layers, from 1 to 64."""
Crowd = Annotated[int, Field(strict=True, ge=1, le=256)]
"""A number of players, from 1 to 256."""
Positive = Annotated[float, Field(strict=True, gt=0, allow_inf_nan=False)]
"""A finite number above 0."""
NonNegative = Annotated[float, Field(strict=True, ge=0, allow_inf_nan=False)]
"""A finite number from 0."""
Probability = Annotated[float, Field(strict=True, ge=0, le=1)]
"""A number from 0 to 1."""
Fraction = Annotated[float, Field(strict=True, gt=0, lt=1)]
"""A number strictly between 0 and 1."""
Folder = Annotated[Path, "folder"]
"""The path of a folder. Any other `Path` must be a file."""

REQUIRED = inspect.Parameter.empty


class Option(NamedTuple):
    type: TypeAdapter
    default: Any
    is_folder: bool
    owner: str  # the class or function that declares it


@cache
def options_of(target: Callable) -> dict[str, Option]:
    """A class that passes `**options` on to its base class has the base's options too."""
    declaring = (
        [(base, vars(base)["__init__"]) for base in target.__mro__ if "__init__" in vars(base)]
        if isinstance(target, type)
        else [(target, target)]
    )
    found: dict[str, Option] = {}
    for owner, function in declaring:
        hints = get_type_hints(function, include_extras=True)
        parameters = inspect.signature(function).parameters.values()
        for p in parameters:
            if p.kind is p.KEYWORD_ONLY:
                hint = hints.get(p.name, Any)
                is_folder = Folder in (hint, *get_args(hint))
                option = Option(_checker(hint), p.default, is_folder, target_of(owner))
                found.setdefault(p.name, option)
        if not any(p.kind is p.VAR_KEYWORD for p in parameters):
            break
    return found


def _checker(hint: Any) -> TypeAdapter:
    try:
        return TypeAdapter(hint)
    except PydanticSchemaGenerationError:  # a class such as np.ndarray, checked by isinstance
        return TypeAdapter(hint, config=ConfigDict(arbitrary_types_allowed=True))


def frozen_options(target: Callable) -> dict[str, Any]:
    """The reference values of the options that `target` has from a built-in part."""
    values: dict[str, Any] = {}
    for base in reversed(getattr(target, "__mro__", [target])):
        values |= reference_values(target_of(base))
    inherited = [k for k, o in options_of(target).items() if o.owner.startswith("gamebias.")]
    return {key: values[key] for key in inherited if key in values}


def check_options(target: Callable, given: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    """Every option of `target`, checked against its annotation, with defaults filled in."""
    known = options_of(target)
    check_keys(given, known, prefix)
    checked = {}
    for name, option in known.items():
        value = given.get(name, option.default)
        if value is REQUIRED or (isinstance(value, str) and value == "???"):
            raise GamebiasError(f"{prefix}{name} is required. Add {prefix}{name}=...")
        checked[name] = check_value(option.type, value, prefix + name)
    return checked


def check_value(kind: TypeAdapter, value: Any, key: str) -> Any:
    try:
        return kind.validate_python(value)
    except ValidationError as error:
        reason = error.errors()[0]["msg"].replace("Input", "it", 1)
        raise GamebiasError(f"{key}={value}: {reason}.") from None


def check_keys(given: Iterable[str], known: Iterable[str], prefix: str, owner: str = "") -> None:
    for key in given:
        if key not in known:
            hint = suggest(str(key), known, prefix)
            raise GamebiasError(f"Unknown key {prefix}{key}{owner}. {hint}")


def check_passed_on(target: Callable, given: Iterable[str], prefix: str) -> None:
    """Say why a subclass lacks an option of its base."""
    for base in target.__bases__ if isinstance(target, type) else ():
        for key in (key for key in given if key not in options_of(target)):
            if base.__module__.startswith("gamebias.") and key in options_of(base):
                raise GamebiasError(
                    f"Unknown key {prefix}{key}. To keep the options of {base.__name__}, "
                    f"{target.__name__}.__init__ must pass **options on to super().__init__."
                )


def suggest(word: str, known: Iterable[str], prefix: str = "") -> str:
    """A sentence that names the closest of the known words, or else all of them."""
    choices = sorted(known)
    if close := difflib.get_close_matches(word, choices, n=1):
        return f"Did you mean {prefix}{close[0]}?"
    return f"Choose from: {', '.join(choices)}." if choices else "It has no options."
