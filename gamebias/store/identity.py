"""Which folder a run has, and whether what is stored there was made by the same settings.

An id hashes only what differs from the reference values, and is fixed for good. What it cannot
cover is stored beside the results, and compared here.
"""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from gamebias.config import GROUPS, NEWER_GROUPS, RunConfig
from gamebias.dataset import Dataset
from gamebias.defaults import as_reference, content_options, reading_options
from gamebias.errors import GamebiasError
from gamebias.files import write_text
from gamebias.part import ADDRESS, Part
from gamebias.store.ancestry import source_of, stored_source
from gamebias.store.folder import Folder
from gamebias.store.record import Data, Record
from gamebias.store.settings import named, read_settings, settings_of

FREE = {"epochs", "snapshot_every", "warm_start"}  # of `train`, from one launch to the next
ALSO = "also-"  # begins the name of a file that gives a condition's folder a second id
NEW_STUDY = "add study=NAME to start a new study"

_first_settings: dict[Path, dict[str, Any]] = {}  # of each condition's folder that has been seen


def condition_folder(config: RunConfig, dataset: Dataset) -> Path:
    """The folder that the condition's id names, unless the study has it under another id.

    That happens if its data file was read in another way, or for a warm start of format 2.
    """
    source = source_of(config)
    origin = source.start().origin if source else None
    if not (own := _folder(config, dataset, origin)).exists():
        plain = config.condition_id(dataset.content, origin, as_read=False)
        marked = sorted(config.study_dir.glob(f"*/{ALSO}{plain}"))
        own = marked[0].parent if marked else _as_read_before(config, dataset, origin)
    for earlier in source.origins_in_format_2() if source and not own.exists() else ():
        folder = _as_read_before(config, dataset, earlier)
        if folder.exists() and _comes_from(folder, origin):
            return folder
    return own


def plain_id(config: RunConfig, dataset: Dataset) -> str:
    """Equal for two configs that are one condition, however they read their file."""
    source = source_of(config)
    return config.condition_id(dataset.content, source and source.start().origin, as_read=False)


def mark_other_reading(condition: Path, config: RunConfig, dataset: Dataset) -> None:
    """Mark a folder whose id no longer follows from the reading options in its config.yaml."""
    source = source_of(config)
    if condition != _folder(config, dataset, source.start().origin if source else None):
        marker = condition / f"{ALSO}{plain_id(config, dataset)}"
        if not marker.exists():
            write_text(marker, "Keep this file. A launch finds the condition by its name.\n")


def _as_read_before(config: RunConfig, dataset: Dataset, origin: list[Any] | None) -> Path:
    own = _folder(config, dataset, origin)
    if own.exists() or not _reading_of(config.dataset):
        return own
    ways = {repr(way): way for _, s in _siblings(own) if (way := _reading_in(s))}
    for way in ways.values():
        with suppress(GamebiasError):
            if (other := _folder(_read_as(config, way), dataset, origin)).exists():
                return other
    return own


def _comes_from(condition: Path, origin: list[Any] | None) -> bool:
    """Whether its warm starts have this origin, as far as their sources are there to tell."""
    for run in map(Folder, sorted(condition.glob("seed-*"))):
        with suppress(GamebiasError):
            source = stored_source(run)
            if start := run.record().start or (source and source.start()):
                return start.origin == origin
    return True


def check_start(record: Record, config: RunConfig, run: Path) -> None:
    """Refuse a warm start whose source now has other weights, as after a rerun elsewhere."""
    source = source_of(config)
    if source and record.start and record.start.weights != source.start().weights:
        raise GamebiasError(
            f"train.warm_start: {source.run.path} has other weights than those that {run} started "
            f"from. Name that source, or {NEW_STUDY}."
        )


def earlier_data(config: RunConfig, folder: Path) -> Path | None:
    """A condition with these very settings and another id: its data file has since changed."""
    if folder.exists() or not any(part.paths for part in config.parts.values()):
        return None
    asked = settings_of(config)
    return next((f for f, stored in _siblings(folder) if _is_alike(stored, asked, config)), None)


def data_of(dataset: Dataset) -> Data:
    validation = dataset.validation
    split = hashlib.sha256(dataset.held_out.tobytes() + validation.tobytes()).hexdigest()[:16]
    sizes = (len(dataset.train), len(dataset.test))
    copies = len(dataset) - int(dataset.input_ids.max()) - 1
    data = Data(dataset.fingerprint, split, *sizes, dataset.is_images, copies, len(validation))
    return replace(data, quantities=[*dataset.numeric, *dataset.circular])


def check_data(record: Record, dataset: Dataset, run: Path) -> None:
    """Refuse other items under the same id, which a user's code or a library can cause."""
    now = data_of(dataset)
    for what, was, value in (
        ("dataset gives other items", record.data.fingerprint, now.fingerprint),
        ("split holds out other items", record.data.split, now.split),
    ):
        if was != value:
            raise GamebiasError(
                f"The {what} than when {run} was run. Undo the change to it, or {NEW_STUDY}."
            )


def check_settings(stored: Mapping[str, Any], config: RunConfig, run: Path) -> None:
    """Catch what the id cannot: other evaluation times, or a changed default of a user's part."""
    asked = settings_of(config)
    for group, part in config.parts.items():
        was, now = (as_reference(each.get(group) or {}) for each in (stored, asked))
        _compare(was, now, f"{group}.", _free(part), run)
    _compare(stored.get("train", {}), asked.get("train", {}), "train.", FREE, run)


def check_transfers(record: Record, config: RunConfig, run: Path) -> None:
    """A transfer's key leaves out the defaults of its game, which the user may have changed."""
    for key, label in config.transfer_keys().items():
        if key in record.transfers:
            game, stored = config.targets[label], record.transfers[key].settings["game"]
            _compare(stored, named(game), f"In transfer.games, {label}'s ", _free(game), run)


def _compare(
    stored: Mapping[str, Any], asked: Mapping[str, Any], prefix: str, free: set[str], run: Path
) -> None:
    for key, value in asked.items():
        was = stored.get(key, value)
        # Release 2 stored a function by its address. The check of own code covers those.
        if key not in free and was != value and not ADDRESS.search(str(was)):
            raise GamebiasError(
                f"{prefix}{key}={value}, but {run} was run with {was}. "
                f"Use that value, or {NEW_STUDY}."
            )


def _free(part: Part) -> set[str]:
    return {"_target_", *part.paths, *_reading_of(part), *content_options(part.target)}


def _is_alike(stored: Mapping[str, Any], asked: Mapping[str, Any], config: RunConfig) -> bool:
    """An option that a user's stored part lacks was added later, and was at its default."""
    for group in ("train", "items", "language", *GROUPS, *NEWER_GROUPS):
        was, now = stored.get(group) or {}, asked.get(group) or {}
        changed = config.parts[group].changed() if group in config.parts else {}
        keys = {*was, *changed, "name"} - {"epochs", "snapshot_every"}
        if any(was.get(key) != now.get(key) for key in keys):
            return False
    return bool(stored["precision"] == config.precision)


def _folder(config: RunConfig, dataset: Dataset, origin: list[Any] | None) -> Path:
    name = (config.game if config.trains else config.parts["language"]).name
    return config.study_dir / f"{name}-{config.condition_id(dataset.content, origin)}"


def _reading_of(dataset: Part) -> list[str]:
    return reading_options(dataset.target)


def _reading_in(settings: Mapping[str, Any]) -> dict[str, Any]:
    dataset = settings["dataset"]
    return {key: dataset[key] for key in reading_options(dataset["_target_"])}


def _read_as(config: RunConfig, way: Mapping[str, Any]) -> RunConfig:
    if not (keys := _reading_of(config.dataset)):
        return config
    others = {key: value for key, value in config.dataset.options.items() if key not in keys}
    return replace(config, dataset=Part(config.dataset.factory, **others, **way))


def _siblings(folder: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """The study's conditions of the same game, each with the settings of one of its runs."""
    for sibling in sorted(folder.parent.glob(f"{folder.name.rpartition('-')[0]}-*")):
        for path in () if sibling in _first_settings else sibling.glob("seed-*/config.yaml"):
            with suppress(GamebiasError):
                _first_settings[sibling] = read_settings(path)
                break
        if sibling in _first_settings:
            yield sibling, _first_settings[sibling]
