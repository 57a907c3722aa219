"""Settings that were stored before some of today's keys existed."""

from collections.abc import Mapping
from typing import Any

from gamebias.config import ALL_GROUPS, NEWER_GROUPS, RunConfig
from gamebias.defaults import reference_values
from gamebias.errors import GamebiasError
from gamebias.sections import SECTIONS, Train


def completed_settings(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A stored run's settings, with every newer key, option and group at its reference value."""
    sections = {key: reference_values(key) | stored[key] for key in SECTIONS if key in stored}
    if "train" in sections and sections["train"]["frequencies"] != "zipf":
        sections["train"]["ranks"] = Train.ranks  # as `Train` has it, since it decides nothing
    groups = {
        group: target and {"name": target.rpartition(".")[2].lower(), "_target_": target}
        for group, target in NEWER_GROUPS.items()
        if "train" in stored and group not in stored
    }
    settings = {**reference_values("run"), **stored, **sections, **groups}
    return settings | {g: _completed_part(settings[g]) for g in ALL_GROUPS if settings.get(g)}


def completed_transfer(stored: dict[str, Any]) -> dict[str, Any]:
    """A stored transfer's settings, with every newer key and option at its reference value."""
    newer = {k: v for k, v in reference_values("transfer").items() if k not in {*stored, "at"}}
    return stored | newer | {"game": _completed_part(stored["game"])}


def _completed_part(stored: Mapping[str, Any]) -> dict[str, Any]:
    reference = reference_values(str(stored.get("_target_")))
    # Release 1 lacked `numeric` and read every column as categories, unlike the reference value.
    reference.pop("numeric", None)
    return {**stored, **{key: value for key, value in reference.items() if key not in stored}}


def check_study_name(config: RunConfig, as_number: str) -> None:
    """Release 1 read study=2024_01 as a number, and kept its runs in the folder 202401."""
    old = config.study_dir.with_name(as_number)
    if not config.study_dir.exists() and any(old.glob("*/seed-*")):
        raise GamebiasError(
            f"study={config.study} used to mean {old}, which holds runs. To continue them, "
            f"rename that folder to {config.study}, or write study={as_number}. For a "
            f"new study, write \"study='{config.study}'\"."
        )
