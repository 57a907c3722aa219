"""The commands that reproduce a study and its report."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence

from gamebias.analysis.collect import Result
from gamebias.analysis.study import Choices, Study
from gamebias.config import Transfer, _literal
from gamebias.runs import TransferRecord

Overrides = dict[str, str]


def commands(study: Study) -> list[str]:
    name = _literal(str(study.conditions[0].results[0].config.get("study", "default")))
    references: dict[str, set[str]] = defaultdict(set)  # by data
    for condition in study.requested:
        if condition.kind == "reference":
            references[condition.data].add(condition.settings["language"])
    seeds = defaultdict(list)
    for condition in study.requested:
        for result in condition.results if condition.kind == "trained" else ():
            for overrides in _overrides(result):
                if names := references.get(condition.data):
                    overrides["references"] = _literal(sorted(names))
                seeds[tuple(overrides.items())].append(result.record.seed)
    launches = [dict(words) | {"seed": _seeds(s), "study": name} for words, s in seeds.items()]
    lines = [
        shlex.join(["gamebias", "launch", "-m", *(f"{k}={v}" for k, v in overrides.items())])
        for overrides in _merged(launches)
    ]
    targets = [
        str(part.get("_target_", "gamebias."))
        for condition in study.requested
        for part in condition.results[0].config.values()
        if isinstance(part, dict)
    ]
    if not all(target.startswith("gamebias.") for target in targets):
        lines.insert(0, "# Some parts come from outside gamebias: add their --config-dir.")
    imported = [r for c in study.requested if c.kind == "imported" for r in c.results]
    if labels := dict.fromkeys(str(r.settings.get("language.label")) for r in imported):
        lines.append("# Put each language's file in place of its label, and add your other flags.")
        lines.append(shlex.join(["gamebias", "transfer", *labels]))
    return [*lines, report_command(study.choices)]


def report_command(choices: Choices) -> str:
    words = ["gamebias", "report", *map(str, choices.paths)]
    words += [f"--where={key}={v}" for key, values in choices.where.items() for v in values]
    words += [f"--baseline={choices.baseline}"] if choices.baseline else []
    words += [f"--margin={name}={margin}" for name, margin in choices.margins.items()]
    words += [f"--level={choices.level}"] if choices.level != 0.95 else []
    return shlex.join(words)


def versions(study: Study) -> dict[str, list[str]]:
    found = defaultdict(set)
    for record in (r.record for condition in study.conditions for r in condition.finished):
        for stage in (vars(record), *record.earlier):
            others = {key: stage.get(key) for key in ("commit", "device", "threads")}
            for key, value in (stage.get("versions", {}) | others).items():
                if value is not None:
                    found[key].add(str(value))
    return {key: sorted(values) for key, values in found.items()}


def _overrides(result: Result) -> Iterator[Overrides]:
    """One launch for each set of transfer settings, in the order in which they were asked for."""
    own = {key: value for key, _, value in (w.partition("=") for w in result.record.overrides)}
    for key, default in (("condition", None), ("headline", "topsim"), ("threads", 1)):
        if result.config.get(key, default) != default:
            own[key] = _literal(result.config[key])
    games = defaultdict(list)
    for transfer in sorted(result.record.transfers.values(), key=lambda t: t.requested):
        listener = tuple(
            (f"transfer.{key}", _literal(transfer.settings[key]))
            for key, default in vars(Transfer()).items()
            if transfer.settings.get(key, default) != default
        )
        games[listener].append(_game(transfer))
    for listener, entries in games.items():
        yield own | dict(listener) | {"transfer.games": f"[{','.join(sorted(entries))}]"}
    if not games:
        yield own | {"transfer.epochs": "0"}


def _game(transfer: TransferRecord) -> str:
    game = transfer.settings["game"]
    if transfer.target in (game["name"], f"{game['name']}-{game.get('candidates')}"):
        return _literal(transfer.target)
    options = {key: value for key, value in game.items() if key not in ("name", "_target_")}
    return _literal({"game": game["name"], **options})


def _seeds(seeds: Sequence[int]) -> str:
    if len(seeds) > 2 and sorted(seeds) == list(range(len(seeds))):
        return f"range({len(seeds)})"
    return ",".join(map(str, sorted(seeds)))


def _merged(launches: list[Overrides]) -> list[Overrides]:
    """Launches that differ in one value become one sweep over it."""
    for key in dict.fromkeys(key for launch in launches for key in launch):
        if key in ("seed", "references") or key.startswith("transfer."):
            continue
        merged: dict[tuple, Overrides] = {}
        for launch in launches:
            rest = tuple((k, None if k == key else v) for k, v in launch.items())
            if (first := merged.setdefault(rest, launch)) is not launch:
                first[key] += f",{launch[key]}"
        launches = list(merged.values())
    return launches
