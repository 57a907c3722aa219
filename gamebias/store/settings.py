"""config.yaml: every setting of a run, as plain data."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

import yaml

from gamebias.config import RunConfig
from gamebias.files import write_text
from gamebias.part import Part
from gamebias.store.damage import reading
from gamebias.store.older_formats.settings import completed_settings

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_DIGEST = re.compile(r"^# digest: (\w+)", re.MULTILINE)


def named(part: Part) -> dict[str, Any]:
    return {"name": part.name, **part.to_dict()}


def settings_of(config: RunConfig) -> dict[str, Any]:
    """The content of config.yaml, which does not say where the study is kept."""
    data = config.to_dict() | {group: named(part) for group, part in config.parts.items()}
    if config.logger:
        data["logger"] = named(config.logger)
    data["transfer"]["games"] = list(config.targets)
    del data["output_dir"]
    return data


def read_settings(path: Path) -> dict[str, Any]:
    with reading(path):
        text = path.read_text("utf-8")
        data = yaml.load(text, _LOADER)
        # Format 1 has no digest, but its last key is `headline`.
        if not isinstance(data, dict) or not data.get("headline") or text[-1] not in "\n}":
            raise ValueError("it is cut short")
        if (digest := _DIGEST.search(text)) and digest[1] != _digest_of(data):
            raise ValueError("its content is not what the run wrote")
        return completed_settings(data)


def write_settings(path: Path, data: dict[str, Any]) -> None:
    text = yaml.dump(data, Dumper=_DUMPER, sort_keys=False, allow_unicode=True)
    write_text(path, f"# digest: {_digest_of(data)}\n{text}")


def _digest_of(data: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(data, default=str).encode()).hexdigest()[:16]
