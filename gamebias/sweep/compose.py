"""Expand a command line into one typed config per run.

Hydra takes about 0.1 s to compose, so it composes once per combination of groups, and the other
overrides are set on copies.
"""

import math
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gamebias.config import GROUPS, Part, RunConfig
from gamebias.errors import GamebiasError
from gamebias.options import suggest
from gamebias.sweep.overrides import MAX_RUNS, Overrides, assign

_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf/config.yaml").exists() else _PACKAGE.parent / "conf"
REFERENCES = ("compositional", "holistic", "constant")


@contextmanager
def composer(words: Sequence[str], config_dir: Path | None = None) -> Iterator["Composer"]:
    """`config_dir` holds more YAML files, in the layout of conf/, and their Python files."""
    if config_dir and not config_dir.is_dir():
        raise GamebiasError(f"--config-dir {config_dir} is not a folder.")
    for path in config_dir.glob("*/*.yaml") if config_dir else ():
        if (ours := CONF / path.parent.name / path.name).exists() and not ours.samefile(path):
            raise GamebiasError(f"{path} has the name of a built-in option. Rename it.")
    for folder in (config_dir, Path.cwd()):
        if folder and str(folder.resolve()) not in sys.path:
            sys.path.append(str(folder.resolve()))
    with initialize_config_dir(str(CONF), version_base="1.3"):
        try:
            yield Composer(words, config_dir)
        except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
            cause = " ".join(f"{error}\n\n".split("\n\n")[0].split())
            if "submitit" in cause:
                cause = "That launcher needs the slurm extra: in a clone, pip install '.[slurm]'."
            raise GamebiasError(cause) from error


class Composer:
    def __init__(self, words: Sequence[str], config_dir: Path | None) -> None:
        self.loader = GlobalHydra.instance().config_loader()
        if config_dir:
            search = self.loader.get_search_path()  # whose last entry must stay Hydra's schemas
            search.append("user", f"file://{config_dir.resolve()}", SearchPathQuery("main"))
            self.loader = type(self.loader)(search)  # type: ignore[call-arg]
            GlobalHydra.instance().hydra.config_loader = self.loader  # type: ignore[union-attr]
        self.given = Overrides(words, self.loader)
        self._composed: dict[tuple[str, ...], dict[str, Any]] = {}
        self._games: dict[str, dict[str, Any]] = {}

    def hydra_config(self) -> DictConfig:
        """The launcher's settings."""
        words = [*self.given.for_hydra, *self.frame()]
        return compose("config", words, return_hydra_config=True)

    def frame(self) -> list[str]:
        """The overrides that choose the experiment and its seeds."""
        for key in ("experiment", "seeds"):
            if len(self.given.get(key, ())) > 1:
                raise GamebiasError(f"{key} takes one value. Launch them one after the other.")
        return [
            self._choice(k, self.given[k][0]) for k in ("experiment", "seeds") if k in self.given
        ]

    def configs(self, multirun: bool) -> list[RunConfig]:
        """Every run asked for, seed by seed, so that an unfinished study is already paired."""
        base = self.hydra_config()
        multirun = multirun or base.hydra.mode == RunMode.MULTIRUN
        axes = {k: v for k, v in self.given.items() if k not in ("experiment", "seeds")}
        if multirun:
            swept = [f"{key}={values}" for key, values in (base.hydra.sweeper.params or {}).items()]
            axes = Overrides(swept, self.loader) | axes
        elif several := [key for key, values in axes.items() if len(values) > 1]:
            raise GamebiasError(f"{several[0]} has several values. Add -m to sweep over them.")
        seeds = axes.pop("seed", [base.seed])
        conditions = self._conditions(base, axes)
        if (count := len(seeds) * len(conditions) * math.prod(map(len, axes.values()))) > MAX_RUNS:
            raise GamebiasError(f"That is {count:,} runs or more. The limit is {MAX_RUNS:,}.")

        named = {group for condition in conditions for group in condition if group in GROUPS}
        defaults = {group: base.hydra.runtime.choices[group] for group in named}
        grid = []
        for values in product(*axes.values()):
            asked = dict(zip(axes, values, strict=True))
            # A group that the conditions name picks among them; any other key overrides them.
            groups = {key: value for key, value in asked.items() if key in named}
            fitting = [c | asked for c in conditions if groups.items() <= (defaults | c).items()]
            if not fitting:
                chosen = " ".join(f"{key}={value}" for key, value in groups.items())
                raise GamebiasError(f"No condition of this experiment has {chosen}.")
            grid += fitting if multirun else fitting[:1]
        return [
            c for seed in seeds for c in self._with_references([g | {"seed": seed} for g in grid])
        ]

    def _conditions(self, base: DictConfig, axes: dict[str, list[Any]]) -> list[dict[str, Any]]:
        """The settings of each named condition that `condition=` leaves in."""
        if "conditions" in axes:
            raise GamebiasError("conditions are listed in an experiment's YAML file.")
        if not base.conditions:
            return [{}]
        listed = {str(name): words for name, words in base.conditions.items()}
        conditions = []
        for name in map(str, axes.pop("condition", listed)):
            if name not in listed:
                raise GamebiasError(f"There is no condition={name}. {suggest(name, listed)}")
            overrides = Overrides(listed[name] or (), self.loader)
            if any(len(values) > 1 for values in overrides.values()):
                raise GamebiasError(f"The condition {name} must give each key one value.")
            conditions.append(
                {key: values[0] for key, values in overrides.items()} | {"condition": name}
            )
        return conditions

    def _with_references(self, grid: list[dict[str, Any]]) -> list[RunConfig]:
        """These runs, and each reference language once for each dataset and transfer among them."""
        runs, references = [], {}
        for settings in grid:
            data = self._resolve(settings)
            names = _listed(data.pop("references", None))
            runs.append(config := RunConfig.from_dict(data))
            for name in names:
                if name not in REFERENCES:
                    raise GamebiasError(
                        f"references has no '{name}'. {suggest(str(name), REFERENCES)}"
                    )
                key = (name, config.dataset, config.split, *config.transfer_keys())
                language = Part(f"gamebias.references.{name}")
                references[key] = replace(config, language=language, condition=None)
        return [*runs, *references.values()]

    def _resolve(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        groups = tuple(f"{group}={settings[group]}" for group in GROUPS if group in settings)
        if groups not in self._composed:
            words = [self._choice(group, settings[group]) for group in GROUPS if group in settings]
            self._composed[groups] = _plain(compose("config", [*self.frame(), *words]))
        data = deepcopy(self._composed[groups])
        del data["conditions"]
        for key, value in settings.items():
            if key not in GROUPS:
                assign(data, key, deepcopy(value))
        if "${" in repr(data):
            data = _plain(OmegaConf.create(data), resolve=True)
        if isinstance(data.get("transfer"), dict) and "games" in data["transfer"]:
            targets = [self._target(entry) for entry in _listed(data["transfer"]["games"])]
            data["transfer"]["games"] = dict(targets)
            if len(dict(targets)) < len(targets):
                raise GamebiasError("transfer.games lists a game twice.")
        return data

    def _target(self, entry: Any) -> tuple[str, dict[str, Any]]:
        """From `referential`, `referential-8` or `{game: referential, distractors: hard}`."""
        options = dict(entry) if isinstance(entry, dict) else {"game": entry}
        name = str(options.pop("game", ""))
        if counted := re.fullmatch(r"(.+)-(\d+)", name):
            name, options = counted[1], {"candidates": int(counted[2])} | options
        if name not in self._games:
            self._choice("game", name, "transfer.games")
            self._games[name] = _plain(compose(f"game/{name}"))["game"]
        game = self._games[name]
        words = [
            _word(key, options[key]) for key in sorted(options) if options[key] != game.get(key)
        ]
        return "-".join([name, *words]), game | options

    def _choice(self, group: str, option: Any, key: str | None = None) -> str:
        if group == "experiment" and option in (None, "none"):
            return "experiment=null"
        if str(option) not in (known := self.loader.get_group_options(group)):
            hint = suggest(str(option), known)
            raise GamebiasError(f"There is no {key or group}={option}. {hint}")
        return f"{group}={option}"


def _word(key: str, value: Any) -> str:
    """An option's share of a transfer target's label."""
    text = "+".join(map(str, _listed(value)))
    return text if key == "candidates" or isinstance(value, str | list) else f"{key}_{text.lower()}"


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _plain(config: DictConfig, resolve: bool = False) -> Any:
    return OmegaConf.to_container(config, resolve=resolve)
