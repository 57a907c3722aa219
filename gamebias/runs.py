"""Runs on disk. No other module knows the format, which docs/outputs.md describes.

Reading a run executes nothing from it: there is no pickle, and no `_target_` is imported.
"""

import hashlib
import json
import re
import shutil
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import yaml
from filelock import FileLock, Timeout
from PIL import Image
from pydantic import TypeAdapter

from gamebias.config import RunConfig
from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.files import atomic, read_text_csv, write_csv, write_text
from gamebias.language import Language

FORMAT_VERSION = 1
PUBLISHED_MARKER = ".published"

Status = Literal["pending", "running", "interrupted", "failed", "done"]


class NewerFormatError(GamebiasError):
    pass


@dataclass
class Score:
    """How to read a game's held-out score."""

    name: str  # "accuracy", "1−MSE"
    margin: float  # the default margin of equivalence
    candidates: int | None  # how many the listener chose from when scored
    baseline: float | None  # a listener that ignores the message
    ceiling: float | None  # the best that any listener can do, given the message collisions


@dataclass
class Training:
    """Exists once language.csv and metrics.csv are complete."""

    epochs: int  # 0 for a given language
    seconds: float
    symbols: list[str]
    score: Score | None  # None for a given language
    undefined: dict[str, str]  # why a measure of the final language is empty


@dataclass
class TransferRecord:
    target: str  # the label: "referential", "referential-8"
    settings: dict[str, Any]  # the transfer.* keys, and under "game" the target's own options
    requested: str  # when it was last asked for
    seconds: float = 0.0
    score: Score | None = None  # set once its curve is complete


@dataclass
class Data:
    fingerprint: str  # equal where the datasets are equal
    split: str  # equal where the same items are held out
    train: int
    test: int
    images: bool


@dataclass
class Record:
    """The content of run.json."""

    format_version: int
    status: Status
    id: str
    seed: int
    overrides: list[str]
    data: Data
    training: Training | None = None
    transfers: dict[str, TransferRecord] = field(default_factory=dict)  # by key
    error: str | None = None
    notes: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    commit: str | None = None
    device: str | None = None
    threads: int | None = None
    earlier: list[dict[str, Any]] = field(default_factory=list)  # the four above, before a resume
    started: str | None = None
    finished: str | None = None


_RECORD = TypeAdapter(Record)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def find_runs(folder: Path) -> list["Run"]:
    """The runs of a study, or of one condition's or one run's folder."""
    if not folder.is_dir():
        raise GamebiasError(f"{folder} is not a folder. Give a study, such as outputs/default.")
    for pattern in ("*/seed-*/run.json", "seed-*/run.json", "run.json"):
        if found := [Run(path.parent) for path in folder.glob(pattern)]:
            return sorted(found, key=lambda r: (r.path.parent, len(r.path.name), r.path.name))
    inside = sorted({str(p.parents[2]) for p in folder.glob("*/*/seed-*/run.json")})
    hint = f"Give one of its studies: {', '.join(inside)}." if inside else "Launch some first."
    raise GamebiasError(f"{folder} holds no runs. {hint}")


@dataclass(frozen=True)
class Run:
    """A run's folder. A `key` names one of its transfers; None stands for its own training."""

    path: Path

    @classmethod
    def of(cls, config: RunConfig, dataset: Dataset) -> "Run":
        study = config.study_dir
        if any((up / PUBLISHED_MARKER).exists() for up in (study, *study.resolve().parents)):
            raise GamebiasError(
                f"{study} is reserved for published results. Choose another study or output_dir."
            )
        name = (config.language or config.game).name
        return cls(study / f"{name}-{config.condition_id(dataset.content)}/seed-{config.seed}")

    def __str__(self) -> str:
        return f"{self.path.parent.name}/{self.path.name}"

    # Reading

    @property
    def exists(self) -> bool:
        return (self.path / "run.json").exists()

    def record(self) -> Record:
        with self._reading("run.json") as path:
            data = json.loads(path.read_bytes())
            if data["format_version"] > FORMAT_VERSION:
                raise NewerFormatError(
                    f"{path} has format version {data['format_version']}, and this gamebias reads "
                    f"up to version {FORMAT_VERSION}. Upgrade gamebias to open this study."
                )
            record = _RECORD.validate_python(data)
            if any(re.search(r"[/\\]", key) for key in record.transfers):
                raise ValueError("a transfer's key is not a file name")
            return record

    def config(self) -> dict[str, Any]:
        """The resolved settings as plain data. Each part has its `name` beside its options."""
        with self._reading("config.yaml") as path:
            return dict(yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)))

    def status(self, record: Record | None = None) -> Status:
        """As recorded, except that a running run whose lock nobody holds is interrupted."""
        if (status := (record or self.record()).status) != "running":
            return status
        if not (self.path / ".lock").exists():
            return "interrupted"
        try:
            with self.lock(wait=False):
                status = self.record().status
        except (Timeout, GamebiasError):
            return "running"
        return "interrupted" if status == "running" else status

    def curve(self, key: str | None = None) -> pd.DataFrame:
        """metrics.csv, or a transfer's CSV: one row per evaluation."""
        with self._reading(_curve_name(key)) as path:
            curve = pd.read_csv(path, dtype=float)
            return curve.astype({"epoch": int})

    def language(self, symbols: Sequence[str] | None = None) -> Language:
        with self._reading("language.csv") as path:
            return Language.from_frame(read_text_csv(path), symbols)

    def samples(self, key: str | None = None) -> Path | None:
        """A PNG of held-out images above their reconstructions, where the game makes any."""
        path = self.path / _samples_name(key)
        return path if path.is_file() else None

    def progress(self) -> dict[str, Any]:
        """The `stage`, `epoch`, `epochs` and `pid` that a worker last reported, if any."""
        with suppress(OSError, ValueError):
            return json.loads((self.path / ".progress").read_bytes())
        return {}

    def checkpoint(self, key: str | None = None) -> dict[str, np.ndarray] | None:
        if not (self.path / _checkpoint_name(key)).exists():
            return None
        with self._reading(_checkpoint_name(key)) as path, path.open("rb") as file:
            state = dict(np.load(file, allow_pickle=False))
            return state if state.pop("key") == (key or "") else None

    def missing(self, config: RunConfig) -> list[str | None]:
        """The stages that `config` still needs. Refuses a config that contradicts stored work."""
        keys = list(config.transfer_keys())
        if not self.exists:
            return [None, *keys]
        record = self.record()
        if record.started and self._has("config.yaml"):
            self._check_settings(config)
        trained = record.training.epochs if record.training else -1
        if trained > config.epochs:
            raise GamebiasError(
                f"train.epochs={config.epochs}, but {self.path} has already trained for {trained}. "
                "Ask for at least that many, or add study=NAME to start a new study."
            )
        if trained < config.epochs or not self._has("metrics.csv", "language.csv"):
            return [None, *keys]
        done = {key for key, transfer in record.transfers.items() if transfer.score}
        return [key for key in keys if key not in done or not self._has(_curve_name(key))]

    # Writing, with the lock held

    @contextmanager
    def lock(self, *, wait: bool) -> Iterator[None]:
        """Raises `filelock.Timeout` if another process has the run and `wait` is false."""
        lock = FileLock(self.path / ".lock", blocking=wait)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise
        except OSError as error:
            raise GamebiasError(f"Could not write to {self.path}: {error.strerror}.") from error
        try:
            yield
        finally:
            lock.release()

    def request(self, config: RunConfig, dataset: Dataset) -> Record:
        """Store what is asked of this run, keeping all that it has finished."""
        missing = self.missing(config)
        record = self.record() if self.exists else _new_record(config, dataset)
        before, keys = asdict(record), config.transfer_keys()
        record.transfers = {k: t for k, t in record.transfers.items() if t.score or k in keys}
        for key, label in keys.items():
            settings = asdict(config.transfer) | {"game": _named(config.targets[label])}
            transfer = record.transfers.setdefault(key, TransferRecord(label, settings, now()))
            rivals = [t.requested for t in record.transfers.values() if t.target == label]
            if transfer.requested < max(rivals):
                transfer.requested = now()
            if not self._has(_curve_name(key)):
                transfer.score = None
        record.status = "pending" if missing else "done"
        record.overrides, record.error = config.overrides(), None
        stored = _stored(config)
        if not self._has("config.yaml") or self.config() != stored:
            text = yaml.dump(stored, Dumper=_DUMPER, sort_keys=False, allow_unicode=True)
            write_text(self.path / "config.yaml", text)
        if asdict(record) != before or not self.exists:
            self.save_record(record)
        for partial in self.path.rglob(".*.partial"):
            partial.unlink()
        return record

    def save_record(self, record: Record) -> None:
        text = json.dumps(asdict(record), indent=1, ensure_ascii=False, allow_nan=False)
        write_text(self.path / "run.json", text + "\n")

    def save_curve(self, rows: Sequence[Mapping[str, float]], key: str | None = None) -> None:
        write_csv(self.path / _curve_name(key), pd.DataFrame(rows), float_format="%.9g")

    def save_language(self, language: Language) -> None:
        write_csv(self.path / "language.csv", language.to_frame())

    def save_samples(self, picture: np.ndarray, key: str | None = None) -> None:
        with atomic(self.path / _samples_name(key)) as file:
            Image.fromarray(picture).save(file, format="png")

    def save_checkpoint(self, state: Mapping[str, Any], key: str | None = None) -> None:
        with atomic(self.path / _checkpoint_name(key)) as file:
            np.savez(file, key=key or "", **state)

    def save_progress(self, **progress: Any) -> None:
        write_text(self.path / ".progress", json.dumps(progress), durable=False)

    def drop_checkpoint(self, key: str | None = None) -> None:
        (self.path / _checkpoint_name(key)).unlink(missing_ok=True)

    def drop_progress(self) -> None:
        (self.path / ".progress").unlink(missing_ok=True)

    def drop_transfers(self) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.path / "transfer")

    def log(self, text: str) -> None:
        """Add to run.log. A log that cannot be written must not hide the fault being logged."""
        with suppress(OSError), (self.path / "run.log").open("a", encoding="utf-8") as file:
            file.write(f"{now()} {text}\n")

    def fail(self, cause: str, details: str = "") -> None:
        self.log(f"failed: {cause}\n{details}".rstrip())
        record = self.record()
        record.status, record.error = "failed", cause
        self.save_record(record)

    def _has(self, *names: str) -> bool:
        return all((self.path / name).exists() for name in names)

    def _check_settings(self, config: RunConfig) -> None:
        """Catch what the id cannot: other evaluation times, or a default that has changed."""
        stored, asked = self.config(), _stored(config)
        for group in (*config.parts, "train"):
            paths = config.parts[group].paths if group in config.parts else ()
            for key, value in asked.get(group, {}).items():
                was = stored.get(group, {}).get(key, value)
                free = key == "_target_" or key in paths or (group, key) == ("train", "epochs")
                if was != value and not free:
                    raise GamebiasError(
                        f"{group}.{key}={value}, but {self.path} was run with {was}. "
                        "Use that value, or add study=NAME to start a new study."
                    )

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        path = self.path / name
        try:
            yield path
        except OSError as error:
            raise GamebiasError(f"Could not read {path}: {error.strerror or error}.") from error
        except (ValueError, LookupError, TypeError, EOFError, *_FORMAT_ERRORS) as error:
            cause = str(error).partition("\n")[0]
            raise GamebiasError(f"{path} is damaged ({cause}).") from error


_FORMAT_ERRORS = (yaml.YAMLError, zipfile.BadZipFile, NotImplementedError)
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def _new_record(config: RunConfig, dataset: Dataset) -> Record:
    split = hashlib.sha256(dataset.held_out.tobytes()).hexdigest()[:16]
    data = Data(
        dataset.fingerprint, split, len(dataset.train), len(dataset.test), dataset.is_images
    )
    condition = config.condition_id(dataset.content)
    return Record(FORMAT_VERSION, "pending", condition, config.seed, [], data)


def _named(part: Any) -> dict[str, Any]:
    return {"name": part.name, **part.to_dict()}


def _stored(config: RunConfig) -> dict[str, Any]:
    """The content of config.yaml, which does not say where the study is kept."""
    data = config.to_dict() | {group: _named(part) for group, part in config.parts.items()}
    data["transfer"]["games"] = list(config.targets)
    del data["output_dir"]
    return data


def _curve_name(key: str | None) -> str:
    return "metrics.csv" if key is None else f"transfer/{key}.csv"


def _samples_name(key: str | None) -> str:
    return "samples.png" if key is None else f"transfer/{key}.png"


def _checkpoint_name(key: str | None) -> str:
    return "checkpoint.npz" if key is None else "transfer/checkpoint.npz"
