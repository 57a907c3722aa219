"""Reading the runs of one or more studies, and reducing each curve to one number a measure."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from gamebias.analysis import finals, origins
from gamebias.analysis.protocol_records import stranger_play
from gamebias.analysis.recount import recounted
from gamebias.analysis.run_result import Result, is_outside
from gamebias.analysis.weighted import with_weighted_measures
from gamebias.config import LINK, stored_groups, stored_items
from gamebias.errors import GamebiasError
from gamebias.store import NewerFormatError, Run, find_runs

AS_THE_AGENT = "as the agent"
MACHINERY = ("commit", "device", "threads")  # what a record says of its making, beside its versions


class Problem(NamedTuple):
    run: str
    problem: str
    detail: str


def collect(paths: Sequence[Path]) -> tuple[list[Result], list[Problem]]:
    """Every run whose settings can be read, once, and what was skipped."""
    found: list[Result] = []
    problems: list[Problem] = []
    for run in (run for path in paths for run in find_runs(path)):
        result, damage = describe(run)
        if result is None:
            problems += [Problem(str(run), "damaged", sentence) for sentence in damage]
            continue
        _read_curves(result)
        found.append(result)
    origins.separate_versions(found)
    origins.align_added_measures(found)
    _add_scores_through_no_noise(found)
    results: dict[tuple[Any, ...], Result] = {}
    for result in found:
        identity = (result.record.id, result.epochs, result.record.seed, result.versions)
        if (first := results.get(identity)) is None:
            results[identity] = result
        else:
            results[identity], problem = _merge(first, result)
            other = result if results[identity] is first else first
            problems += [problem, *(Problem(str(run), "damaged copy", s) for s in other.damage)]
    return list(results.values()), problems


def describe(run: Run) -> tuple[Result | None, list[str]]:
    """A run without its curves, if its settings can be read, and a sentence for each bad file."""
    damage: list[str] = []
    try:
        damage = run.damage()
        result = _without_curves(run)
    except NewerFormatError:
        raise
    except GamebiasError as error:
        return None, damage or [str(error)]
    for sentence in damage:
        result.add_damage(sentence)
    return result, damage


def _without_curves(run: Run) -> Result:
    record, config = run.record(), run.config()
    try:
        result = Result(run, record, config, run.status(record), dotted_settings(config))
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise GamebiasError(f"{run.path / 'config.yaml'} is damaged ({error!r}).") from error
    if record.training and record.training.epochs != result.epochs and not record.training.stopped:
        # Its results stand until the longer training ends.
        result.longer, result.settings["train.epochs"] = result.epochs, record.training.epochs
        others = [word for word in record.overrides if not word.startswith("train.epochs=")]
        record.overrides = [*others, f"train.epochs={result.epochs}"]
    return result


def _read_curves(result: Result) -> None:
    """A curve that cannot be read costs only its own numbers."""
    run, record = result.run, result.record
    if record.training is None:
        return
    stored_rule = run.repeats(record)
    result.repeats = "once" if stored_rule else None
    leak = origins.find_leak(result)
    for key in (None, *(key for key, transfer in record.transfers.items() if transfer.score)):
        try:
            curve = run.curve(key)
        except GamebiasError as error:
            result.add_damage(str(error))
            continue
        needs_score = key is not None or record.training.score is not None
        if needs_score and "test_score" not in curve:
            name = f"transfer/{key}.csv" if key else "metrics.csv"
            result.add_damage(f"{run.path / name} is damaged (it has no column test_score).")
            continue
        if key is None and stored_rule == "keep":
            curve, undefined = recounted(run, record, curve)
            record.training.undefined |= undefined
            result.is_recounted = True
        if key is None:
            curve = with_weighted_measures(run, record, result.config, curve)
        curve = origins.without_held_out(curve) if leak else curve
        result.curves[key], result.finals[key] = curve, _finals(result, key, curve)
    if None in result.curves and not leak:
        with suppress(GamebiasError):  # `describe` has named the damage
            result.cross_play = run.cross_play()
        if result.cross_play is not None and record.training.senders:
            result.finals[None] |= finals.cross_play(result.cross_play)
            result.finals[None]["stranger_play"] = stranger_play(result.cross_play, result.config)


def _add_scores_through_no_noise(results: Sequence[Result]) -> None:
    """Beside runs with noise, one without has its plain score as that through noise."""
    trained = [result for result in results if "train_score" in result.finals.get(None, ())]
    columns = {name for result in trained for name in result.finals[None]}
    for result in trained:
        if result.is_noisy or is_outside(result.config.get("channel")):
            continue
        for plain in ("train_score", "test_score"):
            if (name := plain.replace("_", "_channel_")) in columns:
                result.finals[None][name] = result.finals[None][plain]
                result.curves[None][name] = result.curves[None][plain]


def _finals(result: Result, key: str | None, curve: pd.DataFrame) -> dict[str, float]:
    training = result.record.training
    assert training is not None
    if key is None and not training.epochs:
        return finals.final_values(curve)
    settings = result.record.transfers[key].settings if key else result.config["train"]
    settings = settings if key else settings | {"epochs": training.epochs}
    if finals.has_reached(curve, settings) or (key is None and training.stopped):
        result.stopped.add(key)
    rows = finals.window(curve, is_stopped=key in result.stopped, ended=training.generations)
    values = finals.final_values(curve, rows) | {"peak": curve["test_score"].max()}
    for name in curve.columns[curve.columns.str.endswith("_channel_score")]:
        if curve[name][rows].isna().any():  # an older release took some of these evaluations
            del values[name]
    if key is None:  # a measure that was added after the training is only in the last row
        added = [name for name in training.columns if name in curve and curve[name].count() == 1]
        values |= {name: float(curve[name].iloc[-1]) for name in added}
    if key or "language" in result.settings:
        values["ease_of_teaching"] = finals.ease_of_teaching(curve, settings)
    return values | finals.acquisition(curve, settings)


def dotted_settings(config: dict[str, Any]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for group in stored_groups(config):
        if group == "channel" and "language" in config:
            continue
        part = config[group] or {"name": AS_THE_AGENT}  # only a listener can be left out
        options = {k: v for k, v in part.items() if k not in ("name", "_target_")}
        settings[group] = str(part["name"])
        settings |= {f"{group}.{key}": value for key, value in options.items()}
    if "language" in config and "train" in config:  # of a channel it has only the noise
        settings |= {f"channel.{key}": config.get("channel", {}).get(key, 0.0) for key in LINK}
    settings["precision"] = config["precision"]
    if "train" in config:
        train = config["train"]
        has_rule = train["stop_at"] is not None or train["patience"]
        watching = ("snapshot_every", *(() if has_rule else ["eval_every"]))
        settings |= {f"train.{key}": value for key, value in train.items() if key not in watching}
        settings["train.epochs"] = int(config["train"]["epochs"])
    settings |= {f"train.{key}": value for key, value in stored_items(config).items()}
    if settings.get("train.frequencies") != "zipf":
        settings.pop("train.ranks", None)
    return settings


def _merge(first: Result, second: Result) -> tuple[Result, Problem]:
    """Keep the copy that has finished more. It takes the other's transfers of the same language."""
    kept, other = sorted((first, second), key=lambda r: (-len(r.curves), len(r.damage)))
    detail = f"Counted once, from {kept.run.path}."
    for key in kept.curves.keys() & other.curves.keys():
        ours, theirs = (copy.curves[key].iloc[-1] for copy in (kept, other))
        if not ours.equals(theirs):
            detail += f" The copy in {other.run.path} ended with other numbers."
            return kept, Problem(str(kept.run), "conflict", detail)
    for key in other.curves:
        if key is not None and key not in kept.curves:
            kept.record.transfers[key] = other.record.transfers[key]
            kept.curves[key], kept.finals[key] = other.curves[key], other.finals[key]
            kept.stopped |= other.stopped & {key}
    return kept, Problem(str(kept.run), "duplicate", detail)
