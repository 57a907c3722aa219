"""The commands that reproduce a study and its report."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gamebias.analysis.collect import Result, is_outside
from gamebias.analysis.conditions import Condition
from gamebias.analysis.results import Analysis, Choices
from gamebias.config import Transfer, literal
from gamebias.runs import TransferRecord

Overrides = dict[str, str]


def commands(study: Analysis) -> list[str]:
    """In an empty folder, they make these runs and then this report."""
    notes, lines = [], []
    for overrides in _merged(_launches(study, "trained")):
        lines.append(shlex.join(["gamebias", "launch", "-m", *_words(overrides)]))
    for overrides in _launches(study, "imported"):
        lines.append(shlex.join(["gamebias", "transfer", *_words(overrides), *_labels(study)]))
    results = [result for condition in study.requested for result in condition.results]
    parts = [part for result in results for part in result.config.values()]
    parts += [t.settings["game"] for result in results for t in result.record.transfers.values()]
    if any(map(is_outside, parts)):
        notes.append("# Some parts come from outside gamebias: add their --config-dir.")
    if _labels(study):
        notes.append(
            "# Put each language's file in place of its label, with the flags that read it."
        )
    if absent := {
        path for c in study.requested for path in _files(c).values() if not path.exists()
    }:
        notes.append(f"# The data must be in this folder: {shlex.join(sorted(map(str, absent)))}")
    folder = Path("outputs", _name(study))
    choices = replace(study.choices, paths=[folder], margins=study.margins, plan=study.plan)
    return [*(" ".join(note.splitlines()) for note in notes), *lines, report_command(choices)]


def report_command(choices: Choices) -> str:
    words = ["gamebias", "report", *map(str, choices.paths)]
    words += [f"--where={key}={v}" for key, values in choices.where.items() for v in values]
    words += [f"--baseline={choices.baseline}"] if choices.baseline else []
    words += [f"--margin={name}={margin}" for name, margin in choices.margins.items()]
    words += [f"--level={choices.level}"] if choices.level != 0.95 else []
    plan, rule = choices.plan, choices.plan.sequential
    words += [f"--primary={name}" for name in plan.primary]
    words += [f"--claim={claim}" for claim in plan.claims]
    words += [f"--sequential={rule.first},{rule.step},{rule.max}"] if rule else []
    return shlex.join(words)


def _name(study: Analysis) -> str:
    return str(study.conditions[0].results[0].config.get("study", "default"))


def _files(condition: Condition) -> dict[str, Path]:
    """The data that it names by a relative path, which an empty folder does not have."""
    keys = ("dataset.path", "dataset.labels", "dataset.table", "language.path", "train.warm_start")
    named = {key: condition.settings.get(key) for key in keys if condition.kind == "trained"}
    paths = {key: Path(path) for key, path in named.items() if isinstance(path, str)}
    return {key: path for key, path in paths.items() if not path.is_absolute()}


def _launches(study: Analysis, kind: str) -> list[Overrides]:
    references, seeds = defaultdict(set), defaultdict(set)
    for condition in study.requested:
        if condition.kind == "reference":
            references[condition.data].add(condition.settings["language"])
    for condition in study.requested:
        for result in condition.results if condition.kind == kind else ():
            for overrides in _overrides(result):
                if kind == "imported":
                    overrides = _without_files(overrides)
                for key, path in _files(condition).items():
                    overrides[key] = literal(str(path.resolve() if path.exists() else path))
                if study.choices.where and kind == "trained":  # or fewer runs would rename it
                    overrides["condition"] = literal(condition.name)
                if names := references.get(condition.data):
                    overrides["references"] = literal(sorted(names))
                seeds[tuple(overrides.items())].add(result.record.seed)
    name = literal(_name(study))
    return [dict(words) | {"seed": _seeds(s), "study": name} for words, s in seeds.items()]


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
            alone += labels
        else:
            grouped += ["--group", condition.name, *labels]
    return alone + grouped


def _words(overrides: Overrides) -> list[str]:
    return [f"{key}={value}" for key, value in overrides.items()]


def _overrides(result: Result) -> Iterator[Overrides]:
    """One launch for each set of transfer settings, in the order in which they were asked for."""
    own = {key: value for key, _, value in (w.partition("=") for w in result.record.overrides)}
    for key, value in result.settings.items():
        if "." in key and is_outside(result.config[key.partition(".")[0]]):
            own[key] = literal(value)  # its YAML file may not hold the class's defaults
    used = result.config | {"threads": result.record.threads or result.config.get("threads", 1)}
    for key, default in (
        ("condition", None),
        ("headline", "topsim"),
        ("threads", 1),
        ("compile", False),
    ):
        if used.get(key, default) != default:
            own[key] = literal(used[key])
    if used.get("measures"):
        own["measures"] = literal(used["measures"])
    games = defaultdict(set)
    earlier: dict[tuple, set[int]] = defaultdict(set)
    for transfer in sorted(result.record.transfers.values(), key=lambda t: t.requested):
        listener = tuple(
            (f"transfer.{key}", literal(transfer.settings[key]))
            for key, default in Transfer().to_dict().items()
            if key != "at" and transfer.settings.get(key, default) != default
        )
        games[listener].add(_game(transfer))
        earlier[listener].update(filter(None, [transfer.at]))
    for listener, entries in games.items():
        at = {"transfer.at": literal(sorted(earlier[listener]))} if earlier[listener] else {}
        yield own | dict(listener) | at | {"transfer.games": f"[{','.join(sorted(entries))}]"}
    if not games:
        yield own | {"transfer.epochs": "0"}


def _game(transfer: TransferRecord) -> str:
    game = transfer.settings["game"]
    if transfer.target in (game["name"], f"{game['name']}-{game.get('candidates')}"):
        return literal(transfer.target)
    options = {key: value for key, value in game.items() if key not in ("name", "_target_")}
    return literal({"game": game["name"], **options})


def _seeds(seeds: set[int]) -> str:
    if len(seeds) > 2 and sorted(seeds) == list(range(len(seeds))):
        return f"range({len(seeds)})"
    return ",".join(map(str, sorted(seeds)))


def _merged(launches: list[Overrides]) -> list[Overrides]:
    """Launches that differ in one value become one sweep over it."""
    for key in dict.fromkeys(key for launch in launches for key in launch):
        if key in ("seed", "references", "compile") or key.startswith("transfer."):
            continue
        merged: dict[tuple, Overrides] = {}
        for launch in launches:
            rest = tuple((k, None if k == key else v) for k, v in launch.items())
            if (first := merged.setdefault(rest, launch)) is not launch:
                first[key] += f",{launch[key]}"
        launches = list(merged.values())
    return launches
