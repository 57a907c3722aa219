"""trained_items.npz: what a run's weights have trained on, so that no warm start holds it out.

An item is known by a hash of its input. Where no two inputs share a meaning, it is also known by a
hash of that, which outlasts a change of encoding.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from gamebias.config import RunConfig
from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.store import checkpoint
from gamebias.store.ancestry import named_source, source_of, stored_source
from gamebias.store.damage import DamagedError
from gamebias.store.folder import Folder
from gamebias.store.identity import data_of
from gamebias.store.record import Data, Record

TRAINED_ITEMS = "trained_items.npz"
_OTHER_SPLIT = "The warm start comes from a run with another split"  # a note of format 2
_MAX_ANCESTORS = 100

_latest: dict[str, np.ndarray] = {}  # the hashes of one dataset's items, by its content


class Leak(NamedTuple):
    is_certain: bool
    reason: str


def refuse_leak(config: RunConfig, dataset: Dataset) -> None:
    """Refuse a warm start that would score an item as held out that an ancestor trained on."""
    if (source := source_of(config)) is None or not dataset.held_out.any():
        return
    where, trained = f"train.warm_start: {source.run.path}", _trained_by(source.run, dataset)
    if trained is None:
        raise GamebiasError(
            f"{where} has other items or another split, and no record of what it and its ancestors "
            "trained on. Launch those again, oldest first: that adds it, and trains nothing."
        )
    hashes = _hashes(dataset)
    # A copy of one of its own training items is the split's matter, and not the warm start's.
    foreign = np.setdiff1d(trained, hashes[dataset.train])
    if leaked := int(np.isin(hashes[dataset.held_out], foreign).any(axis=1).sum()):
        way = "Start from a run that held them out too"
        if not source.is_own_seed and source.run.record().seed != config.seed:
            way = "Name its condition's folder, so that each seed keeps its source's split"
        raise GamebiasError(
            f"{where} or an ancestor trained on {leaked:,} of the {dataset.held_out.sum():,} items "
            f"that seed={config.seed} holds out. {way}, fix the split with split=file, or hold "
            "out nothing with split=none."
        )
    if _has_the_same_file(source.run, config) and not np.isin(trained, hashes).any():
        raise GamebiasError(
            f"{where} read this data file in another way, so the items that it trained on cannot "
            "be told from those held out here. Use its dataset's settings, or split=none."
        )


def keep(run: Folder, record: Record, config: RunConfig, dataset: Dataset) -> None:
    """A run has the file while it has final weights, if its ancestry is known."""
    if not (run.path / checkpoint.OWN).exists():
        (run.path / TRAINED_ITEMS).unlink(missing_ok=True)
        return
    if not record.training or _read(run) is not None:
        return
    hashes, source = _hashes(dataset), source_of(config)
    inherited = _trained_by(source.run, dataset) if source else hashes[:0]
    if inherited is None:
        return
    trained = np.union1d(hashes[dataset.train], inherited)
    items = {"trained": trained, "held_out": np.unique(hashes[dataset.held_out])}
    checkpoint.write_checkpoint(run.path / TRAINED_ITEMS, items, None)


def leak_of(run: Folder, record: Record) -> Leak | None:
    """Why a stored warm start's held-out scores cannot be taken as such, if they cannot.

    From format 3 a launch checks that. Before, only the same split of the same items shows it.
    """
    if record.start or named_source(run) is None or not record.data.test + record.data.validation:
        return None
    if any(note.startswith(_OTHER_SPLIT) for note in record.notes):
        return Leak(True, "its warm start trained on another split of these items")
    return _leak_through(run, record.data)


def _leak_through(run: Folder, data: Data) -> Leak | None:
    for _ in range(_MAX_ANCESTORS):
        if named_source(run) is None or run.record().start:
            return None
        source = stored_source(run)
        if source is None or (theirs := source.run.sound_record()) is None or not theirs.training:
            return Leak(False, f"its warm start, {named_source(run)}, cannot be found")
        if theirs.training.teaches_held_out:
            return Leak(True, "an ancestor had held-out items in its lessons")
        if theirs.data.fingerprint != data.fingerprint:
            return Leak(False, "an ancestor had other data, which may have included these items")
        if theirs.data.split != data.split:
            return Leak(True, "an ancestor trained on another split of these items")
        run = source.run
    return Leak(False, "its ancestors cannot be followed to a first one")


def _trained_by(run: Folder, dataset: Dataset) -> np.ndarray | None:
    """The hashes of all that a run and its ancestors trained on, where that is known."""
    record, ours = run.record(), data_of(dataset)
    has_seen_all = bool(record.training and record.training.teaches_held_out)
    if (items := _read(run)) is not None:
        return np.union1d(*items.values()) if has_seen_all else items["trained"]
    if record.data.fingerprint != ours.fingerprint:
        return None
    if has_seen_all:
        return np.unique(_hashes(dataset))
    if record.data.split != ours.split or record.start or _leak_through(run, ours):
        return None
    return np.unique(_hashes(dataset)[dataset.train])


def _has_the_same_file(run: Folder, config: RunConfig) -> bool:
    theirs, ours = run.config()["dataset"].get("path"), config.dataset.paths.get("path")
    return bool(theirs and ours and PurePath(theirs) == ours)


def _read(run: Folder) -> checkpoint.State | None:
    with suppress(DamagedError):
        items = checkpoint.read_checkpoint(run.path / TRAINED_ITEMS, None)
        return items if items and items.keys() == {"trained", "held_out"} else None
    return None


def _hashes(dataset: Dataset) -> np.ndarray:
    """(items, 1 or 2) uint64."""
    if (key := f"{dataset.content} {dataset.individuals}") not in _latest:
        # Adding 0 makes -0.0 and 0.0 the same bytes.
        columns = [_hashed((row + 0).tobytes() for row in dataset.inputs)]
        if not dataset.individuals and dataset.meaning_ids.max() == dataset.input_ids.max():
            names = sorted(dataset.meanings, key=str)
            rows = dataset.meanings[names].astype(str).itertuples(index=False, name=None)
            columns.append(_hashed(repr((names, row)).encode() for row in rows))
        _latest.clear()
        _latest[key] = np.stack(columns, axis=1)
    return _latest[key]


def _hashed(items: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(hashlib.sha256(item).digest()[:8] for item in items), "<u8")
