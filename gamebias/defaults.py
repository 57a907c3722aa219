"""Today's defaults, which may change, and the frozen reference values that ids are hashed against.

Both are read from YAML files, so no part is imported. An `owner` is a built-in part's `_target_`,
a section such as "train", or "run" for the keys at the top.
"""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml

_PACKAGE = Path(__file__).parent
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf/config.yaml").exists() else _PACKAGE.parent / "conf"


def _read(path: Path) -> Any:
    return yaml.load(path.read_text("utf-8"), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


REFERENCE: dict[str, dict[str, Any]] = _read(_PACKAGE / "reference_values.yaml")


def reference_values(owner: str) -> dict[str, Any]:
    values = dict(REFERENCE.get(owner, {}))
    values.pop("same_as", None)
    reading, in_content = values.pop("reading", {}), values.pop("in_content", {})
    return values | reading | in_content


def reading_options(owner: str) -> list[str]:
    """The options of a dataset that say only how to find the data in a file."""
    return list(REFERENCE.get(owner, {}).get("reading", {}))


def content_options(owner: str) -> list[str]:
    """The options of a dataset that are in no id, since the data that they give is."""
    return list(REFERENCE.get(owner, {}).get("in_content", {}))


def as_reference(part: Mapping[str, Any]) -> dict[str, Any]:
    """A part as data, with the reference value for each that is listed as being the same as it."""
    owner = str(part.get("_target_"))
    listed, frozen = REFERENCE.get(owner, {}).get("same_as", {}), reference_values(owner)
    same = [k for k, v in listed.items() if k in part and repr(part[k]) == repr(v)]
    return {**part, **{key: frozen[key] for key in same}}


def target_of(factory: Callable) -> str:
    return f"{factory.__module__}.{factory.__qualname__}"


@cache
def built_in_parts() -> dict[str, str]:
    """The `_target_` of each built-in part, by its YAML file's name, as in "game/referential"."""
    files = {f"{path.parent.name}/{path.stem}": _read(path) for path in CONF.glob("*/*.yaml")}
    return {name: data["_target_"] for name, data in sorted(files.items()) if "_target_" in data}


@cache
def default_options(target: str) -> dict[str, Any]:
    """Those of a built-in part. One that has no YAML file is never named on a command line."""
    for path in CONF.glob("*/*.yaml"):
        if f"_target_: {target}" in path.read_text("utf-8").splitlines():
            return {k: v for k, v in _read(path).items() if k not in ("_target_", "defaults")}
    return reference_values(target)


def differing(values: Mapping[str, Any], others: Mapping[str, Any]) -> dict[str, Any]:
    """The values that `others` lacks, or has otherwise."""
    return {key: value for key, value in values.items() if (key, value) not in others.items()}
