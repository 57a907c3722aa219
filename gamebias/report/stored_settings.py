"""What of a stored run's settings may go into a command, since they may be someone else's."""

import json
import re
from functools import cache
from typing import Any, NamedTuple

import yaml

from gamebias.analysis.run_result import Result, is_outside
from gamebias.config import ALL_GROUPS, LISTENERS
from gamebias.defaults import CONF
from gamebias.measures import BUILTIN, OF_CURVES
from gamebias.part import targets_in
from gamebias.words import escaped


class Checked(NamedTuple):
    """Plain data, in which every name is one word and no text is an interpolation."""

    config: dict[str, Any]
    transfers: list[tuple[str, dict[str, Any]]]  # labels and settings, in the order asked for


def checked(result: Result) -> Checked | None:
    """None if the run has a name or a key that no launch writes."""
    ordered = sorted(result.record.transfers.values(), key=lambda transfer: transfer.requested)
    stored = [result.config, [[transfer.target, transfer.settings] for transfer in ordered]]
    config, transfers = escaped(json.loads(json.dumps(stored, default=str, skipkeys=True)))
    parts = [config[group] for group in ALL_GROUPS if config.get(group)]
    parts += [settings["game"] for _, settings in transfers]
    names = [config["precision"], *config.get("train", ())]
    for part in parts:
        if not isinstance(part, dict):
            return None
        names += [part.get("name"), *part]
    if not all(isinstance(name, str) and re.fullmatch(r"\w+", name) for name in names):
        return None
    for group in (group for group in ALL_GROUPS if config.get(group)):
        config[group]["_target_"] = str(
            config[group].get("_target_") or _named(group, config[group]["name"])
        )
    if "train" in config:  # A run keeps its results until a longer training ends.
        config["train"]["epochs"] = result.epochs
    return Checked(config, [(label, settings) for label, settings in transfers])


@cache
def _named(group: str, name: str) -> str:
    """The built-in part of this name, for settings that give no `_target_`."""
    path = CONF / group / f"{name}.yaml"
    return yaml.safe_load(path.read_bytes())["_target_"] if path.exists() else f"gamebias.{name}"


def outside_code(stored: Checked) -> set[str]:
    """The dotted names that a launch of this run imports from outside gamebias."""
    config, found = stored.config, set()
    parts = [config.get(group) or {} for group in ALL_GROUPS if group != "logger"]
    for part in (*parts, *(settings["game"] for _, settings in stored.transfers)):
        if is_outside(part):
            found.add(str(part["_target_"]))
        found.update(map(str, targets_in(list(part.values()))))
    measures = config.get("measures") or []
    named = set(map(str, measures if isinstance(measures, list) else [measures]))
    listeners = {str(settings.get("listener", "lstm")) for _, settings in stored.transfers}
    return found | (named - {*BUILTIN, *OF_CURVES}) | (listeners - set(LISTENERS))
