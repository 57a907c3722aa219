"""Expand a command line into one typed config per run."""

import difflib
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from itertools import product
from pathlib import Path
from typing import Any

from hydra import initialize_config_dir
from hydra.types import RunMode
from omegaconf import DictConfig

from gamebias import study_description, study_plan
from gamebias.config import RunConfig
from gamebias.defaults import CONF, differing, reference_values
from gamebias.errors import GamebiasError
from gamebias.options import suggest
from gamebias.part import literal
from gamebias.store.older_formats.settings import check_study_name
from gamebias.study_description import Description
from gamebias.study_plan import StudyPlan
from gamebias.sweep.composing.hydra_node import flat, with_job
from gamebias.sweep.composing.internals import hydra_set_aside
from gamebias.sweep.composing.overrides import MAX_RUNS, Overrides, Setting
from gamebias.sweep.composing.references import reference_for
from gamebias.sweep.composing.resolve import Resolver, built_in
from gamebias.sweep.composing.search import PRIMARY, plain_errors, searching

Axes = dict[str, list[Setting]]


@contextmanager
def composer(
    words: Sequence[str], config_dir: Path | None = None, config_name: str | None = None
) -> Iterator["Composer"]:
    """`config_dir` holds more YAML files, in the layout of conf/, and their Python files."""
    name = (config_name or PRIMARY).removesuffix(".yaml")
    theirs = config_dir / f"{name}.yaml" if config_dir and config_name else None
    if name == PRIMARY and theirs and theirs.exists() and not theirs.parent.samefile(CONF):
        raise GamebiasError(f"{theirs} has the name of the built-in config. Rename it.")
    with (
        searching(config_dir),
        hydra_set_aside(),
        initialize_config_dir(str(CONF), version_base="1.3"),
        plain_errors(),
    ):
        yield Composer(words, name)


class Composer:
    def __init__(self, words: Sequence[str], config_name: str = PRIMARY) -> None:
        self.resolver = Resolver(words, config_name)
        self.given = self.resolver.given
        self.has_conditions = bool(self.resolver.data.get("conditions"))
        self.condition_names: list[str] = []  # of the experiment, also those that are left out
        self.multirun = False
        self.plans: list[StudyPlan] = []  # one, once the runs are composed
        self.descriptions: list[Description] = []  # likewise
        self._first: tuple[RunConfig, list[Setting]] | None = None

    def configs(self, multirun: bool) -> list[RunConfig]:
        """Every run asked for, seed by seed, so that an unfinished study is already paired."""
        self.multirun = multirun or self.resolver.base.hydra.mode == RunMode.MULTIRUN
        axes = self._axes()
        seeds = [[seed] for seed in axes.pop("seed", ())] or [[]]
        conditions = self._conditions(axes)
        if (count := len(seeds) * len(conditions) * math.prod(map(len, axes.values()))) > MAX_RUNS:
            raise GamebiasError(f"That is {count:,} runs or more. The limit is {MAX_RUNS:,}.")
        grid = [
            [*condition, *asked]
            for asked in product(*axes.values())
            for condition in self._fitting(conditions, asked)
        ]
        configs = [c for seed in seeds for c in self._with_references(g + seed for g in grid)]
        self._first = configs[0], grid[0] + seeds[0]
        for setting in self._first[1]:
            if setting.key == "study" and setting.number and setting.value == configs[0].study:
                check_study_name(configs[0], setting.number)
        if "train.ranks" in self.given and not any("ranks" in c.train.of_items for c in configs):
            raise GamebiasError("train.ranks has no effect without train.frequencies=zipf.")
        rule = self.plans[0].sequential
        if rule and {config.seed for config in configs} != set(range(rule.max)):
            asked = [s.value for s in self.given.get("seeds", ())] + [*self.given]
            if any(str(word).startswith("sequential") for word in asked):
                raise GamebiasError(
                    "A sequential study chooses its own seeds. Write -m seeds=sequential, with "
                    "sequential.first, .step and .max in place of seed."
                )
            self.plans = [replace(self.plans[0], sequential=None)]  # seeds override an experiment
        return configs

    def hydra_config(self) -> DictConfig:
        """The launcher's settings, beside the first run's, to which they may refer."""
        config = with_job(self.resolver.base, self._first[0].to_dict() if self._first else {})
        config.hydra.mode = RunMode.MULTIRUN if self.multirun else RunMode.RUN
        self.resolver.share_clock(config)
        return config

    def first_words(self) -> list[str]:
        """The overrides from which Hydra itself would compose the first run."""
        assert self._first, "configs() comes first"
        return self.resolver.words(self._first[1])

    def _axes(self) -> Axes:
        """The values of each key, with those that `hydra.sweeper.params` adds to a sweep."""
        axes = dict(self.resolver.axes)
        if not self.multirun:
            if several := [key for key, values in axes.items() if len(values) > 1]:
                raise GamebiasError(f"{several[0]} has several values. Add -m to sweep over them.")
            if typed := [k for k in self.given.for_hydra if k.startswith("hydra.sweeper.params")]:
                raise GamebiasError(f"{typed[0]} describes a sweep. Add -m.")
            return axes
        params = self.resolver.data["hydra"]["sweeper"].get("params") or {}
        if "${" in repr(params):
            fixed = [values[0] for values in axes.values() if len(values) == 1]
            params = self.resolver.config(fixed, _params=params)["_params"]
        swept = self._read([f"{k}={v}" for k, v in params.items()], "hydra.sweeper.params")
        return swept | axes

    def _read(self, words: Sequence[str], where: str) -> Axes:
        """Read overrides from a file, and refuse the keys that hold for a whole launch."""
        overrides = Overrides(words, self.resolver.options)
        for key in (*overrides.for_hydra, *overrides):
            if re.match(r"(hydra|experiment|seeds|conditions)\b", key):
                raise GamebiasError(
                    f"{where} sets {key}, which holds for a whole launch. Set it in the "
                    "experiment's file, or on the command line."
                )
        return overrides

    def _conditions(self, axes: Axes) -> list[list[Setting]]:
        """The settings of each named condition that `condition=` leaves in."""
        listed = self.resolver.data.get("conditions") or {}
        if not isinstance(listed, dict):
            raise GamebiasError("conditions takes a name for each, and a list of its overrides.")
        if not listed:
            return [[]]
        listed = {str(name): words or [] for name, words in listed.items()}
        self.condition_names = list(listed)
        # YAML reads a name such as 007 as a number, as the command line would.
        picked = [
            s.number if s.number in listed and s.value not in listed else str(s.value)
            for s in axes.pop("condition", ())
        ]
        if not picked and (chosen := self.resolver.data.get("condition")) is not None:
            picked = [str(chosen)]
        conditions = []
        for name in picked or listed:
            if name not in listed:
                raise GamebiasError(f"There is no condition={name}. {suggest(str(name), listed)}")
            words = _listed(listed[name])
            if not all(isinstance(word, str) for word in words):
                raise GamebiasError(f"conditions.{name} must be a list of KEY=VALUE overrides.")
            overrides = self._read(words, f"The condition {name}")
            if any(len(values) > 1 for values in overrides.values()):
                raise GamebiasError(f"The condition {name} must give each key one value.")
            if shared := overrides.keys() & {"seed", "condition"}:
                raise GamebiasError(f"The condition {name} cannot set {min(shared)}. Remove it.")
            own = [values[0] for values in overrides.values()]
            conditions.append([*own, Setting("condition", name, literal(name))])
        return conditions

    def _fitting(
        self, conditions: list[list[Setting]], asked: Sequence[Setting]
    ) -> list[list[Setting]]:
        """Keep the conditions that use the groups asked for, where conditions set those groups."""
        choices = [{s.key: s.value for s in condition if s.is_group} for condition in conditions]
        named = {group for chosen in choices for group in chosen}
        picked = {s.key: s.value for s in asked if s.is_group and s.key in named}
        defaults = dict.fromkeys(named) | self.resolver.data["hydra"]["runtime"]["choices"]
        fitting = [
            condition
            for condition, chosen in zip(conditions, choices, strict=True)
            if picked.items() <= (defaults | chosen).items()
        ]
        if not fitting:
            words = " ".join(f"{key}={value}" for key, value in picked.items())
            raise GamebiasError(f"No condition of this experiment has {words}.")
        return fitting if self.multirun else fitting[:1]

    def _with_references(self, grid: Iterable[Sequence[Setting]]) -> list[RunConfig]:
        """The runs of this grid, and one run of each reference for each dataset and transfer."""
        runs, references = [], {}
        for settings in grid:
            data = self.resolver.config(settings)
            _check_keys(data)
            self._expand_targets(data)
            self._take_plan(data)
            self._take_description(data)
            names = _listed(data.pop("references", None))
            runs.append(config := RunConfig.from_dict(data))
            is_chosen = any(s.key in ("split", "split.test_fraction") for s in settings)
            config.split.is_default = not is_chosen and config.split.name in ("random", "items")
            for name in names:
                given = config.with_language(reference_for(name, config), condition=None)
                setting = (config.dataset, config.split, config.precision)
                items = config.train.of_items.values()
                references[given.language, *setting, *items, *given.transfer_keys()] = given
        return [*runs, *references.values()]

    def _take_plan(self, data: dict[str, Any]) -> None:
        plan = StudyPlan.of({key: data.pop(key, None) for key in study_plan.KEYS})
        self.plans = self.plans or [plan]
        for key in plan.differences(self.plans[0]):
            raise GamebiasError(f"{key} holds for a whole study, so it cannot differ between runs.")

    def _take_description(self, data: dict[str, Any]) -> None:
        description = Description.of({key: data.pop(key, None) for key in study_description.KEYS})
        # A condition that the command line deletes takes its sentence with it.
        deleted = {key for key, settings in self.given.items() if settings[0].prefix == "~"}
        about = {
            name: sentence
            for name, sentence in description.about.items()
            if not deleted & {"conditions", f"conditions.{name}"}
        }
        description = replace(description, about=about)
        self.descriptions = self.descriptions or [description]
        for key in description.differences(self.descriptions[0]):
            raise GamebiasError(f"{key} holds for a whole study, so it cannot differ between runs.")

    def _expand_targets(self, data: dict[str, Any]) -> None:
        if isinstance(data.get("transfer"), dict) and "games" in data["transfer"]:
            targets = [self._target(entry) for entry in _listed(data["transfer"]["games"])]
            data["transfer"]["games"] = dict(targets)
            if len(dict(targets)) < len(targets):
                raise GamebiasError("transfer.games lists a game twice.")

    def _target(self, entry: Any) -> tuple[str, dict[str, Any]]:
        """From `referential`, `referential-8` or `{game: referential, distractors: hard}`."""
        options = dict(entry) if isinstance(entry, dict) else {"game": entry}
        name = str(options.pop("game", ""))
        if counted := re.fullmatch(r"(.+)-(\d+)", name):
            name, options = counted[1], {"candidates": int(counted[2])} | options
        game = self.resolver.game(name)
        # A transfer's seed derives from its label, so a new default must leave old labels alone.
        unusual = differing(differing(options, game), reference_values(game.get("_target_", "")))
        words = [_word(key, unusual[key]) for key in sorted(unusual)]
        return "-".join([name, *words]), game | options


def _check_keys(data: Mapping[str, Any]) -> None:
    """Refuse an unknown top-level key here, where the keys that are not a run's are known too."""
    ours, transfer = built_in(), data.get("transfer")
    for key in transfer if isinstance(transfer, dict) else ():
        if str(key).startswith("reference"):
            raise GamebiasError(f"Unknown key transfer.{key}. Did you mean references?")
    for key in data.keys() - ours.keys() - {field.name for field in fields(RunConfig)}:
        if key in ("experiment", "seeds"):
            raise GamebiasError(f"A file in {key}/ must begin with the line '# @package _global_'.")
        top = {*ours, *ours["hydra"]["runtime"]["choices"]} - {"hydra"}
        keys = [k for k in (*top, *flat(ours)) if not k.startswith("hydra.") or ".launcher." in k]
        close = [k for k in keys if re.split("[./]", k)[-1] == key]
        close = sorted(close) or difflib.get_close_matches(str(key), keys, n=1)
        known = [name for name in top if "/" not in name]
        hint = f"Did you mean {' or '.join(close)}?" if close else suggest(str(key), known)
        raise GamebiasError(f"Unknown key {key}. {hint}")


def _word(key: str, value: Any) -> str:
    """How an option appears in a transfer target's label."""
    text = "+".join(map(str, _listed(value)))
    return text if key == "candidates" or isinstance(value, str | list) else f"{key}_{text.lower()}"


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
