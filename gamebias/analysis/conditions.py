"""Conditions: which runs pool together, how two differ, and what each is called."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations
from pathlib import PurePath
from typing import Any, Literal

import numpy as np
import pandas as pd

from gamebias.analysis.collect import AS_THE_AGENT
from gamebias.analysis.editions import ConditionRuns, Edition, find_editions
from gamebias.analysis.run_result import Result
from gamebias.analysis.short_names import MAX_NAME, short_name
from gamebias.analysis.statistics import mean
from gamebias.analysis.study_measures import StudyMeasure, game_order
from gamebias.config import LINK
from gamebias.store import Score

Sample = dict[tuple[Any, ...], float]  # by (seed, data, split), or by (language,)


@dataclass(eq=False)
class Condition:
    results: list[Result]  # finished or not
    name: str = ""
    edition: Edition | None = None  # of its data file, if that was edited between launches

    @cached_property
    def finished(self) -> list[Result]:
        return [result for result in self.results if result.is_trained]

    @cached_property
    def settings(self) -> dict[str, Any]:
        if self.kind == "trained":
            return self.results[0].settings
        own = ("language.path", "language.label")
        settings = {k: v for k, v in self.results[0].settings.items() if k not in own}
        # Each language may bring its own split, in a file named by its content.
        for key in [key for key in settings if key.startswith("split")]:
            values = {shown(key, result.settings.get(key)) for result in self.results}
            if len(values) > 1 or key == "split.path":
                settings[key] = values.pop() if len(values) == 1 else "differing by language"
        return settings

    @cached_property
    def changed(self) -> set[str]:
        """The options that are not at their defaults."""
        keys = {word.partition("=")[0] for word in self.results[0].record.overrides}
        return {key for key in keys if "." in key}

    @property
    def data(self) -> str:
        return self.results[0].record.data.fingerprint

    @cached_property
    def kind(self) -> Literal["trained", "imported", "reference"]:
        """A listener that is taught a fixed language is trained too."""
        settings = self.results[0].settings
        if "train.epochs" in settings:
            return "trained"
        return "imported" if settings["language"] == "imported" else "reference"

    @property
    def is_taught(self) -> bool:
        return self.kind == "trained" and "language" in self.settings

    @property
    def has_vector_messages(self) -> bool:
        return any(r.record.training and r.record.training.vector_messages for r in self.results)

    @property
    def has_test_split(self) -> bool:
        return any(result.record.data.test for result in self.results)

    @cached_property
    def generation_ends(self) -> set[int]:
        """The epochs at which they end, if there are several."""
        curves = (r.curves[None][r.generation_ends] for r in self.finished if None in r.curves)
        return {epoch for curve in curves for epoch in curve["epoch"]}

    @property
    def has_generations(self) -> bool:
        return bool(self.generation_ends)

    @cached_property
    def unit(self) -> Literal["seed", "language"]:
        languages = set(map(_language_of, self.finished)) if self.kind == "imported" else ()
        return "language" if len(languages) > 1 else "seed"

    @cached_property
    def transfer_keys(self) -> set[str]:
        return {key for result in self.results for key in result.record.transfers}

    def unit_of(self, result: Result) -> tuple[Any, ...]:
        record = result.record
        if self.unit == "language":
            return (_language_of(result),)
        return record.seed, self.data, record.data.split

    def sample(self, measure: StudyMeasure) -> Sample:
        """One number for each unit in which the measure is defined."""
        values = defaultdict(list)
        for result in self.finished:
            if not math.isnan(value := measure.of(result)):
                values[self.unit_of(result)].append(value)
        return {unit: mean(each) for unit, each in values.items()}

    def censored(self, measure: StudyMeasure) -> set[tuple[Any, ...]]:
        """The units of which some run never reached the threshold."""
        never = (r for r in self.finished if r.finals.get(measure.key, {}).get("acquired") == 0)
        return set(map(self.unit_of, never))

    def curves(self, measure: StudyMeasure) -> pd.DataFrame:
        """Epochs by units, at the epochs when every run was evaluated or had been stopped."""
        runs = [r for r in self.finished if measure.column in r.curves.get(measure.key, ())]
        if not runs:
            return pd.DataFrame()
        curves = [run.curves[measure.key] for run in runs]
        has_stops = any(measure.key in run.stopped for run in runs)
        join = np.union1d if has_stops else np.intersect1d
        epochs = reduce(join, (curve["epoch"].to_numpy() for curve in curves))
        values = defaultdict(list)
        for run, curve in zip(runs, curves, strict=True):
            rows = curve["epoch"].to_numpy().searchsorted(epochs, side="right") - 1
            values[self.unit_of(run)].append(curve[measure.column].to_numpy()[rows])
        means = np.array([np.mean(each, axis=0) for each in values.values()])
        return pd.DataFrame(means.T, epochs, pd.Index(list(values), tupleize_cols=False))

    def by_generation(self, measure: StudyMeasure) -> pd.DataFrame:
        """Generations by units, at each generation's end."""
        ends = {
            self.unit_of(r): r.curves[None][r.generation_ends].set_index("generation")[column]
            for r in self.finished
            if (column := measure.column) in r.curves.get(None, ())
        }
        return pd.DataFrame(dict(enumerate(ends.values())))

    def scores(self, key: str | None) -> list[Score]:
        return [score for result in self.finished if (score := result.score(key))]

    def score_level(
        self, key: str | None, which: Literal["baseline", "weighted_baseline", "ceiling"]
    ) -> float:
        return mean([v for s in self.scores(key) if (v := getattr(s, which)) is not None])


def find_conditions(results: Sequence[Result], asked: Collection[str] = ()) -> list[Condition]:
    """Named and in order: trained, imported, then references.

    A long name that was made from settings is shortened, unless it is `asked` for in full.
    """
    ordered = sorted(results, key=lambda r: (r.record.id, r.record.seed))
    conditions = [Condition(group) for group in _grouped(ordered, _identity)]
    _name(conditions)
    full = {condition: condition.name for condition in conditions}
    if long := {c for c in conditions if len(c.name) > MAX_NAME and c.name not in asked}:
        _name(conditions, long)
        for condition in conditions:
            if condition not in long:
                condition.name = full[condition]
        _add_ids(conditions, long)
    return sorted(conditions, key=_order)


def _name(conditions: Sequence[Condition], shortened: Collection[Condition] = ()) -> None:
    for condition in conditions:
        condition.name = _given_name(condition)
    _tell_apart(conditions, shortened)
    for condition in conditions:
        condition.name = condition.name or condition.settings["game"]
    if not shortened:  # equal short names get their ids
        _tell_apart(conditions)  # a name made from settings may equal one that was given
    by_runs = {ConditionRuns(c.settings, c.results): c for c in conditions if c.kind != "imported"}
    for runs, edition in find_editions(list(by_runs)).items():
        condition = by_runs[runs]
        condition.name = _printable(f"{condition.name} ({edition.label})")
        condition.edition = edition
    _add_ids(conditions, conditions)


def _add_ids(conditions: Sequence[Condition], free: Collection[Condition]) -> None:
    """To those of the `free` ones that share their name."""
    for same in _grouped(conditions, lambda c: c.name):
        for condition in same:
            if len(same) > 1 and condition in free:
                condition.name += f" {condition.results[0].record.id}"


def differences(a: Condition, b: Condition) -> list[str]:
    """The ways in which two conditions differ. With more than one, the pair is confounded.

    Where a part differs, an option that only one side's part has belongs to that difference.
    So do the options of a stopping rule, or of a length cost, that only one side has.
    """
    belonging: list[str] = []
    if _has_rule(a) != _has_rule(b):
        belonging += ["train.stop_on", "train.eval_every"]
    if bool(a.settings.get("channel.length_cost")) != bool(b.settings.get("channel.length_cost")):
        belonging.append("channel.length_cost_power")
    return [k for k in _unequal(a, b) if k not in belonging and not _is_own_option(k, a, b)]


def _has_rule(condition: Condition) -> bool:
    settings = condition.settings
    return settings.get("train.stop_at") is not None or bool(settings.get("train.patience"))


def _is_own_option(key: str, a: Condition, b: Condition) -> bool:
    group, _, option = key.partition(".")
    if not option or a.settings.get(group) == b.settings.get(group):
        return False
    for one, other in ((a, b), (b, a)):
        if group == "listener" and one.settings.get(group) == AS_THE_AGENT:
            # That listener has the agent's options, so both sides have a value for them.
            value = other.settings[key]
            return bool(one.settings.get(f"agent.{option}", value) == value)
    return key not in a.settings or key not in b.settings


def _unequal(a: Condition, b: Condition) -> list[str]:
    """Where a part differs, its options are listed only if they are not at their defaults."""
    is_given = a.kind != "trained" or b.kind != "trained"
    keys = []
    for key in {**a.settings, **b.settings}:
        if a.settings.get(key) == b.settings.get(key):
            continue
        group, _, option = key.partition(".")
        if key in ("train.frequencies", "train.ranks"):
            keys += [key] if _differ_in_frequencies(key, a, b) else []
            continue
        if is_given and group not in ("language", "dataset", "split", "precision"):
            continue
        if group == "channel" and option not in LINK and (a.is_taught or b.is_taught):
            continue
        if group == "dataset" and a.data == b.data and (is_given or option == "path"):
            continue
        if key == "split.path" and a.settings["split"] != b.settings["split"]:
            continue
        same_part = a.settings.get(group) == b.settings.get(group)
        in_both = key in a.settings and key in b.settings
        if not option or (same_part and in_both) or key in a.changed | b.changed:
            keys.append(key)
    if a.data != b.data and not any(key.startswith("dataset") for key in keys):
        keys.append("dataset")
    if a.kind == b.kind == "imported" and a is not b:
        keys.insert(0, "language")
    return keys


def _differ_in_frequencies(key: str, a: Condition, b: Condition) -> bool:
    """A reference has these two keys where it took them from the runs that it came with."""
    if key in a.settings and key in b.settings:
        return True
    return key == "train.frequencies" and a.kind == b.kind


def varying(conditions: Sequence[Condition]) -> list[str]:
    """The settings in which any two of these differ, in the order of config.yaml."""
    keys = {key for a, b in combinations(conditions, 2) for key in _unequal(a, b)}
    return _in_order(keys, conditions)


def crossed(conditions: Sequence[Condition]) -> tuple[list[Condition], list[str]]:
    """The conditions that can be the cells of a grid, and the settings that can be its factors.

    A condition whose part lacks an option that others vary is no level of that option, so it is
    left out: reconstruction has no number of candidates.
    """
    options = [
        key
        for key in _differing(conditions)
        if "." in key and len({repr(c.settings[key]) for c in conditions if key in c.settings}) > 1
    ]
    cells = [c for c in conditions if all(key in c.settings for key in options)]
    return cells, _differing(cells)


def _differing(conditions: Sequence[Condition]) -> list[str]:
    keys = {key for a, b in combinations(conditions, 2) for key in differences(a, b)}
    return _in_order(keys, conditions)


def _in_order(keys: set[str], conditions: Sequence[Condition]) -> list[str]:
    listed = list(dict.fromkeys(key for c in conditions for key in c.settings))
    groups = [key.partition(".")[0] for key in listed]
    return sorted((k for k in listed if k in keys), key=lambda k: groups.index(k.split(".")[0]))


def shared_start(own: Sequence[Condition], others: Sequence[Condition]) -> str:
    """The first words of all their names, if no other's name begins so. Otherwise it is empty."""
    first = own[0].name
    starts = [first[: sign.end()] for sign in re.finditer("[-_ ]", first)]
    shared = [start for start in starts if all(c.name.startswith(start) for c in own)]
    if not shared or any(c.name.startswith(shared[-1]) for c in others):
        return ""
    return shared[-1][:-1]


def shown(key: str, value: Any) -> str:
    if isinstance(value, bool) or value is None:
        return {True: "true", False: "false", None: "null"}[value]
    if isinstance(value, float):
        return f"{value:.12g}"
    return PurePath(value).name if key.endswith(".path") else str(value)


def _language_of(result: Result) -> str:
    """An imported language's file is named by its content, so it counts once under any label."""
    return PurePath(result.settings.get("language.path") or result.record.id).name


def _identity(result: Result) -> tuple[Any, ...]:
    if result.settings.get("language") == "imported" and result.config.get("condition"):
        # A language's own split stands in for the default one, so a group may mix the two.
        split = [
            w for w in result.record.overrides if w.startswith("split") and w != "split=random"
        ]
        chosen = () if result.settings["split"] == "given" else split
        return str(result.config["condition"]), result.record.data.fingerprint, *chosen
    return result.record.id, result.epochs, result.versions


def _given_name(condition: Condition) -> str:
    names = {str(r.config["condition"]) for r in condition.results if r.config.get("condition")}
    first = condition.results[0].settings
    if len(names) == 1:
        return _printable(names.pop())
    if condition.is_taught:
        return ""
    return _printable(str(first.get("language.label") or first.get("language", "")))


def _tell_apart(conditions: Sequence[Condition], shortened: Collection[Condition] = ()) -> None:
    """Add to each shared name the settings in which its holders differ."""
    for same in _grouped(conditions, lambda c: c.name):
        kinds = {condition.kind for condition in same}
        keys = [key for key in varying(same) if key != "language" or kinds != {"imported"}]
        keys = [key for key in keys if len({repr(c.settings.get(key)) for c in same}) > 1]
        options = [key.partition(".")[2] for key in keys]
        words: dict[Condition, dict[str, str]] = {condition: {} for condition in same}
        for condition in same:
            for key, option in zip(keys, options, strict=True):
                if key in condition.settings:
                    label = option if options.count(option) == 1 else key
                    value = _distinct(key, condition.settings[key], same)
                    words[condition][key] = f"{label}={value}" if option else value
        for condition, own in words.items():
            name = " ".join([condition.name, *own.values()])
            if own and condition in shortened:
                peers, run_id = list(words.values()), condition.results[0].record.id
                name = short_name(condition.name, own, peers, condition.changed, run_id)
            condition.name = _printable(name)


def _distinct(key: str, value: Any, peers: Sequence[Condition]) -> str:
    """A file goes by its name, and by as many of its folders as tell it from the others."""
    if not (key.endswith(".path") and isinstance(value, str)):
        return shown(key, value)
    parts = PurePath(value).parts
    others = {PurePath(str(peer.settings.get(key))).parts for peer in peers} - {parts}
    depth = 1
    while depth < len(parts) and any(other[-depth:] == parts[-depth:] for other in others):
        depth += 1
    return PurePath(*parts[-depth:]).as_posix()


def _printable(name: str) -> str:
    return "".join(c if c.isprintable() else " " for c in name).strip()


def _order(condition: Condition) -> tuple:
    kind = ("trained", "imported", "reference").index(condition.kind)
    # Defaults come first, except that numbers go by size.
    values = [
        (key, 0, abs(v - 1) if key == "channel.decay" else v, "")
        if isinstance(v, int | float)
        else (key, 1 + (key in condition.changed), 0, str(v))
        for key, v in condition.settings.items()
        if condition.kind != "imported"
    ]
    return kind, game_order(condition.settings.get("game", "")), values, condition.name


def _grouped(items: Iterable[Any], key: Callable[[Any], Any]) -> list[list[Any]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
