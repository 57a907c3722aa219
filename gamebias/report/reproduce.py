"""The commands that reproduce a study and its report."""

import os
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from gamebias.analysis.conditions import Condition
from gamebias.analysis.results import Analysis, Choices
from gamebias.analysis.run_result import Result, is_outside
from gamebias.config import RunConfig, stored_overrides
from gamebias.defaults import default_options, differing
from gamebias.part import literal
from gamebias.report.stored_settings import Checked, checked, outside_code
from gamebias.sections import Transfer
from gamebias.words import count, escaped, listed

Overrides = dict[str, str]


class _Request(NamedTuple):
    """What a launch must ask for to give one run and one set of its transfers."""

    condition: Condition
    result: Result
    overrides: Overrides


def commands(study: Analysis) -> list[str]:
    """In an empty folder, they make these runs and then this report."""
    choices = replace(study.choices, margins=study.margins, plan=study.plan)
    study = study.unselected  # the runs that the report dropped for their outcome are made too
    stored = {r: checked(r) for condition in study.requested for r in condition.results}
    requests = [
        _Request(condition, result, overrides | _of_condition(condition, study))
        for condition in study.requested
        for result in condition.results
        if (settings := stored[result])
        for overrides in _overrides(settings, result.record.threads)
    ]
    requests = _with_references(requests)
    lines = _notes(study, stored)
    folders = _folders(study)
    for overrides in _merged(_launches(folders, requests, "trained", "reference")):
        lines.append(shlex.join(["gamebias", "launch", "-m", *_words(overrides)]))
    for overrides in _launches(folders, requests, "imported"):
        lines.append(shlex.join(["gamebias", "transfer", *_words(overrides), *_labels(study)]))
    paths = [Path("outputs", name) for name in dict.fromkeys(folders.values())]
    lines.append(report_command(replace(choices, paths=paths)))
    # A terminal obeys a control character that is pasted, even within quotes.
    return [re.sub(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]", "\ufffd", line) for line in lines]


def report_command(choices: Choices) -> str:
    words = ["gamebias", "report", *map(str, choices.paths)]
    words += [f"--where={key}={v}" for key, values in choices.where.items() for v in values]
    words += [f"--where={bound}" for bound in choices.bounds]
    words += [f"--baseline={choices.baseline}"] if choices.baseline else []
    words += [f"--margin={name}={margin}" for name, margin in choices.margins.items()]
    words += [f"--level={choices.level}"] if choices.level != 0.95 else []
    plan, rule = choices.plan, choices.plan.sequential
    words += [f"--primary={name}" for name in plan.primary]
    words += [f"--claim={claim}" for claim in plan.claims]
    words += [f"--sequential={rule.first},{rule.step},{rule.max}"] if rule else []
    return shlex.join(words)


def _notes(study: Analysis, stored: dict[Result, Checked | None]) -> list[str]:
    """What comes from the study is quoted, since zsh takes a pasted # for a command."""
    notes, sound = [], [settings for settings in stored.values() if settings]
    if odd := [str(result.run) for result, settings in stored.items() if settings is None]:
        notes.append(
            f"# No command is given for {count(len(odd), 'run')} with names that a launch cannot "
            f"take: {listed([shlex.quote(name) for name in odd])}"
        )
    if code := sorted({name for settings in sound for name in outside_code(settings)}):
        notes.append(
            "# These commands run code from outside gamebias. If you trust it, add its "
            f"--config-dir: {shlex.join(code)}"
        )
    encoders = [settings.config["dataset"].get("encoder") for settings in sound]
    if models := sorted({str(encoder) for encoder in encoders if encoder}):
        notes.append(f"# These commands fetch and run a pretrained model: {shlex.join(models)}")
    if _labels(study):
        notes.append("# Put the file of each language in place of its label, with its flags.")
    paths = {path for condition in study.requested for path in _files(condition).values()}
    if absent := sorted(str(path) for path in paths if not os.path.exists(path)):
        notes.append(f"# The data must be in this folder: {shlex.join(absent)}")
    return notes


def _name(study: Analysis) -> str:
    """The report is written into the folder of this name, so it must be no path."""
    name = str(study.conditions[0].results[0].config.get("study", "default"))
    return name if re.fullmatch(r"[^./\\:][^/\\:]*", name) else "default"


def _folders(study: Analysis) -> dict[Condition, str]:
    """The study that each condition is launched into.

    Merged studies may have one training at two lengths. In one folder the longer would continue
    the shorter, so each further length has a folder of its own.
    """
    name, found = _name(study), {}
    lengths: Counter[str] = Counter()
    for condition in study.requested:
        training = condition.results[0].record.id
        lengths[training] += condition.kind == "trained"
        found[condition] = f"{name}-{lengths[training]}" if lengths[training] > 1 else name
    return found


def _files(condition: Condition) -> dict[str, Path]:
    """The data that it names by a relative path, which an empty folder does not have."""
    keys = ("dataset.path", "dataset.labels", "dataset.table", "language.path", "train.warm_start")
    if condition.settings["dataset"] == "meanings":  # `gamebias transfer` writes those files itself
        return {}
    named = {key: condition.settings.get(key) for key in keys}
    paths = {key: Path(path) for key, path in named.items() if isinstance(path, str)}
    return {key: path for key, path in paths.items() if not path.is_absolute()}


def _of_condition(condition: Condition, study: Analysis) -> Overrides:
    values = {
        key: os.path.realpath(path) if os.path.exists(path) else str(path)
        for key, path in _files(condition).items()
    }
    is_filtered = study.choices.where or study.choices.bounds
    if is_filtered and condition.kind == "trained":  # or fewer runs would rename it
        values["condition"] = condition.name
    return {key: literal(escaped(value)) for key, value in values.items()}


def _with_references(requests: list[_Request]) -> list[_Request]:
    """A reference's run comes with the runs that share its setting, or else is launched alone."""
    references = [request for request in requests if request.condition.kind == "reference"]
    others = [request for request in requests if request.condition.kind != "reference"]
    names = defaultdict(set)
    # Those that took their options from a sender's channel would take them from every sender's.
    with_options = [
        request
        for request in references
        if request.overrides["language"] in ("optimal", "random_typing")
        and request.overrides["dataset"] != "meanings"
    ]
    for request in (request for request in references if request not in with_options):
        names[_setting(request)].add(request.overrides["language"])
    found = []
    for request in others:
        shared = sorted(names.get(_setting(request), ()))
        more = {"references": f"[{','.join(shared)}]"} if shared else {}
        found.append(request._replace(overrides=request.overrides | more))
    taken = set(map(_setting, others))
    for request in references:
        if _setting(request) not in taken or request in with_options:
            found.append(request._replace(overrides=request.overrides | {"teach": "false"}))
    return found


def _setting(request: _Request) -> tuple[Any, ...]:
    """What a reference takes over from the run that it is launched with."""
    record, taken = request.result.record, ("dataset", "split", "precision", "transfer")
    words = [
        (key, value)
        for key, value in request.overrides.items()
        if key.split(".")[0] in taken or key in ("train.frequencies", "train.ranks")
        if key not in ("transfer.at", "dataset.frequencies")
    ]
    return record.data.fingerprint, record.seed, *sorted(words)


def _launches(
    folders: dict[Condition, str], requests: list[_Request], *kinds: str
) -> list[Overrides]:
    seeds = defaultdict(set)
    for condition, result, overrides in requests:
        if condition.kind in kinds:
            words = _without_files(overrides) if condition.kind == "imported" else overrides
            seeds[tuple(words.items()), folders[condition]].add(result.record.seed)
    return [
        dict(words) | {"seed": _seeds(own), "study": literal(escaped(folder))}
        for (words, folder), own in seeds.items()
    ]


def _without_files(overrides: Overrides) -> Overrides:
    """The files bring their language, their meanings and perhaps their split."""
    brought = {"language", "dataset", "condition"}
    if "split.path" in overrides:
        brought.add("split")
    return {key: value for key, value in overrides.items() if key.split(".")[0] not in brought}


def _labels(study: Analysis) -> list[str]:
    alone, grouped = [], []
    for condition in (c for c in study.requested if c.kind == "imported"):
        labels = sorted({str(r.settings.get("language.label")) for r in condition.results})
        if labels == [condition.name]:
            alone.append(_as_file(condition.name))
        else:
            grouped += ["--group", re.sub("^-", "_", condition.name), *map(_as_file, labels)]
    return alone + grouped


def _as_file(label: str) -> str:
    """A word that `gamebias transfer` takes neither for a flag nor for an override."""
    return re.sub("^-|=", "_", label)


def _words(overrides: Overrides) -> list[str]:
    return [f"{key}={value}" for key, value in overrides.items()]


def _overrides(stored: Checked, threads: int | None) -> Iterator[Overrides]:
    """One launch for each set of transfer settings, in the order in which they were asked for."""
    own = {
        key: value for key, _, value in (w.partition("=") for w in stored_overrides(stored.config))
    }
    used = stored.config | {"threads": threads or stored.config.get("threads", 1)}
    for key in ("condition", "headline", "threads", "compile", "stack"):
        if key in used and used[key] != getattr(RunConfig, key):
            own[key] = literal(used[key])
    if used.get("measures"):
        own["measures"] = literal(used["measures"])
    games = defaultdict(set)
    earlier: dict[tuple, set[int]] = defaultdict(set)
    for label, settings in stored.transfers:
        listener = tuple(
            (f"transfer.{key}", literal(settings[key]))
            for key, default in Transfer().to_dict().items()
            if key != "at" and settings.get(key, default) != default
        )
        games[listener].add(_game(label, settings["game"]))
        if settings.get("at"):
            earlier[listener].add(settings["at"])
    for listener, entries in games.items():
        at = {"transfer.at": literal(sorted(earlier[listener]))} if earlier[listener] else {}
        yield own | dict(listener) | at | {"transfer.games": f"[{','.join(sorted(entries))}]"}
    if not games:
        yield own | {"transfer.epochs": "0"}


def _game(label: str, game: dict[str, Any]) -> str:
    """Its label, if that gives its options under today's defaults."""
    name = game["name"]
    options = {key: value for key, value in game.items() if key not in ("name", "_target_")}
    changed = {}
    if "_target_" in game and not is_outside(game):
        changed = differing(options, default_options(game["_target_"]))
    is_counted = label == f"{name}-{game.get('candidates')}" and changed.keys() <= {"candidates"}
    if is_counted or (label == name and not changed):
        return literal(label)
    return literal({"game": name, **(options if is_outside(game) else changed)})


def _seeds(seeds: set[int]) -> str:
    if len(seeds) > 2 and sorted(seeds) == list(range(len(seeds))):
        return f"range({len(seeds)})"
    return ",".join(map(str, sorted(seeds)))


def _merged(launches: list[Overrides]) -> list[Overrides]:
    """Launches that differ in one value become one sweep over it."""
    for key in dict.fromkeys(key for launch in launches for key in launch):
        is_of_launch = key in ("seed", "study", "references", "compile", "stack")
        if is_of_launch or key.startswith("transfer."):
            continue
        merged: dict[tuple, Overrides] = {}
        for launch in launches:
            rest = tuple((k, None if k == key else v) for k, v in launch.items())
            if (first := merged.setdefault(rest, launch)) is not launch:
                first[key] += f",{launch[key]}"
        launches = list(merged.values())
    return launches
