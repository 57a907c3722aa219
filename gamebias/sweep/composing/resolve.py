"""The config of one run, as Hydra would compose it from the same overrides.

Hydra takes about 0.1 s to compose, so it composes once for each combination of groups, and the
other overrides are applied to copies.
"""

import re
from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cache
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from gamebias.config import ALL_GROUPS
from gamebias.defaults import CONF
from gamebias.errors import GamebiasError
from gamebias.options import suggest
from gamebias.part import literal
from gamebias.sweep.composing.hydra_node import check_node, check_typed, differences
from gamebias.sweep.composing.internals import group_options
from gamebias.sweep.composing.overrides import Overrides, Setting, apply, plain
from gamebias.sweep.composing.search import PRIMARY, adopt_folders, composed

# The rest of Hydra's node describes a job, which does not exist until its config does.
_UNKNOWN_YET = re.compile(r"\$\{hydra:(?!runtime\.(cwd|choices\.|version)|job\.name)([^}]*)")


@cache
def built_in() -> dict[str, Any]:
    """The package's own config, with nothing overridden."""
    return plain(composed(PRIMARY, []))


def _game(name: str, searchpath: list[str]) -> dict[str, Any]:
    words = [f"+game={literal(name)}", f"hydra.searchpath={literal(searchpath)}"]
    return plain(composed(None, words).game)


@cache
def _built_in_game(name: str) -> dict[str, Any]:
    return _game(name, [])


class Resolver:
    """`base` has what holds for a whole launch: its experiment, conditions and Hydra settings."""

    def __init__(self, words: Sequence[str], config_name: str) -> None:
        self.config_name = config_name
        self._search = [word for word in words if word.lstrip("+").startswith("hydra.searchpath=")]
        self._options: dict[str, list[str]] = {}
        self._composed: dict[tuple[str, ...], DictConfig] = {}
        self._plain: dict[tuple[str, ...], dict[str, Any]] = {}
        self._games: dict[str, dict[str, Any]] = {}
        self._clock = OmegaConf.create()  # holds what ${now:...} gave, for the whole launch
        if self._search:  # so that a missing folder is named before any option in it
            self._compose(self._search)

        self.given = Overrides(words, self.options)
        check_typed(self.given.for_hydra)
        framing = [values[0] for key, values in self.given.items() if self._frames(key, values)]
        self.axes = {k: v for k, v in self.given.items() if k not in {s.key for s in framing}}
        self.frame = [
            *(self._word(setting, self._search) for setting in framing),
            *self.given.for_hydra.values(),
        ]
        self.base = self._compose(self.frame)
        self.data = plain(self.base)
        if "study" not in self.data:
            raise GamebiasError(f"{config_name}.yaml must start with defaults: [config, _self_].")
        adopt_folders(self.base)
        check_node(self.data["hydra"], built_in()["hydra"])

    def options(self, key: str) -> list[str]:
        """The options of a group, and none for any other key."""
        if key not in self._options:
            found = [] if "." in key else group_options(key, self.config_name, self._search)
            self._options[key] = found
        return self._options[key]

    def words(self, settings: Sequence[Setting]) -> list[str]:
        """The overrides from which Hydra itself would compose this run."""
        return [*self._group_words(settings), *(s.word for s in settings if not s.is_group)]

    def config(self, settings: Sequence[Setting], **more: Any) -> dict[str, Any]:
        """One run's resolved config, as plain data. `more` adds keys that may refer to it."""
        words = self._group_words(settings)
        if words not in self._plain:
            self._plain[words] = self._within_frame(words)
        data = deepcopy(self._plain[words])
        for setting in settings:
            if not setting.is_group:
                apply(replace(setting, value=deepcopy(setting.value)), data)
        data |= more
        return self._interpolate(data, self._composed[words]) if "${" in repr(data) else data

    def game(self, name: str) -> dict[str, Any]:
        """The content of a game's YAML file, which no override touches."""
        if name not in self._games:
            if name not in (known := self.options("game")):
                raise GamebiasError(f"There is no transfer.games={name}. {suggest(name, known)}")
            is_ours = (CONF / f"game/{name}.yaml").exists()
            search = self.data["hydra"]["searchpath"]
            self._games[name] = _built_in_game(name) if is_ours else _game(name, search)
        return deepcopy(self._games[name])

    def share_clock(self, config: DictConfig) -> None:
        OmegaConf.copy_cache(self._clock, config)

    @staticmethod
    def _frames(key: str, values: Sequence[Setting]) -> bool:
        if key in ("experiment", "seeds") or key.split(".")[0] == "conditions":
            if len(values) > 1:
                raise GamebiasError(f"{key} takes one value. Launch them one after the other.")
            return True
        return len(values) == 1 and values[0].is_group and key.partition("@")[0] not in ALL_GROUPS

    def _compose(self, words: Iterable[str]) -> DictConfig:
        if (key := tuple(words)) not in self._composed:
            self._composed[key] = composed(self.config_name, key)
        return self._composed[key]

    def _group_words(self, settings: Sequence[Setting]) -> tuple[str, ...]:
        chosen = {setting.key: setting for setting in settings if setting.is_group}
        return (*self.frame, *(self._word(setting, self.frame) for setting in chosen.values()))

    def _word(self, setting: Setting, before: Sequence[str]) -> str:
        """A group that is in the defaults list already needs no +, and Hydra would refuse one."""
        if setting.is_group and setting.prefix.startswith("+"):
            listed = setting.key in self._compose(before).hydra.runtime.choices
            return replace(setting, prefix="" if listed else "+").word
        if setting.prefix == "~" and setting.key in ALL_GROUPS and built_in().get(setting.key):
            options = ", ".join(self.options(setting.key))
            raise GamebiasError(f"Every run has a {setting.key}. Choose from: {options}.")
        return setting.word

    def _within_frame(self, words: Sequence[str]) -> dict[str, Any]:
        data = plain(self._compose(words))
        frame = {key: data.pop(key, None) for key in ("hydra", "conditions")}
        changed = [f"hydra.{key}" for key in differences(frame["hydra"], self.data["hydra"])]
        if frame["conditions"] != self.data.get("conditions"):
            changed.append("conditions")
        if changed:
            raise GamebiasError(
                f"{' '.join(words[len(self.frame) :])} sets {changed[0]}, which holds for a whole "
                "launch. Set it in the experiment's file, or on the command line."
            )
        if frame["hydra"]["runtime"]["choices"].get("language"):
            data.setdefault("teach", True)
        return data

    def _interpolate(self, data: dict[str, Any], source: DictConfig) -> dict[str, Any]:
        if unknown := _UNKNOWN_YET.search(repr(data)):
            raise GamebiasError(
                f"${{hydra:{unknown[2]}}} is not known when the runs are planned. Refer to "
                "another key, or to hydra:runtime.cwd or hydra:runtime.choices.GROUP."
            )
        config, current = OmegaConf.create(data), HydraConfig.instance()
        before = current.cfg
        self.share_clock(config)
        try:
            if "${hydra:" in repr(data):
                current.set_config(source)
            resolved = plain(config, resolve=True)
        finally:
            current.cfg = before
        OmegaConf.copy_cache(config, self._clock)
        return resolved
