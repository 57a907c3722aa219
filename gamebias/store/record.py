"""run.json: what a run has finished, and what made it."""

import json
import re
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from gamebias.errors import GamebiasError
from gamebias.files import write_text
from gamebias.measures import Column
from gamebias.store.damage import reading
from gamebias.store.older_formats.settings import completed_transfer

FORMAT_VERSION = 3
RECORD = "run.json"

Status = Literal["pending", "running", "interrupted", "failed", "done"]
Repeats = Literal["once", "keep"]

# A field that format 1 lacks has a default, which says what was true of that format.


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
    train_baseline: float | None = None  # the baseline on the training items; older runs lack it
    weighted_baseline: float | None = None  # `weighted_score` with shuffled messages


@dataclass
class Stop:
    """Where a rule ended the training."""

    epoch: int
    rule: str
    asked: int | None = None  # the epochs asked for at that time, if they were raised later


@dataclass
class ProtocolSummary:
    """What the protocol did in a run. A player's successor goes on with its count of updates."""

    acts_after: int | None  # the epochs before it first acts, or None if it keeps to one play
    next_end: int | None  # where the last generation would have ended, if it is unfinished
    sender_updates: float | None  # the mean for each player; None for a fixed language
    listener_updates: float
    skipped_steps: int  # of imitation, for an empty lesson


@dataclass
class Training:
    """Exists once language.csv and metrics.csv are complete."""

    epochs: int  # as asked; 0 for a language that is only transferred
    seconds: float
    symbols: list[str]
    score: Score | None  # None for a given language
    undefined: dict[str, str]  # why a measure of the final language is empty
    repeats: Repeats = "keep"  # how its measures counted the copies of an item
    digests: dict[str, str] = field(default_factory=dict)  # of its tables, by file name
    stopped: Stop | None = None
    generations: int = 0  # how many have ended
    senders: list[int] = field(default_factory=list)  # their numbers, where there are several
    measures: list[str] = field(default_factory=list)  # the further ones that were taken
    columns: dict[str, Column] = field(default_factory=dict)  # what those gave
    teaches_held_out: bool = False  # whether a lesson could hold items that are held out
    protocol: ProtocolSummary | None = None  # from format 3, where anyone trained
    vector_messages: bool = False  # then it has no `symbols`, and no measure of symbols

    @property
    def last_epoch(self) -> int:
        return self.stopped.epoch if self.stopped else self.epochs


@dataclass
class TransferRecord:
    target: str  # the label: "referential", "referential-8"
    settings: dict[str, Any]  # the transfer.* keys, and under "game" the target's own options
    requested: str  # when it was last asked for
    seconds: float = 0.0
    score: Score | None = None  # set once its curve is complete
    digest: str | None = None  # of that curve
    language: str | None = None  # the digest of the language that it learned

    @property
    def at(self) -> int | None:
        """The epoch of its language, where that is not the final one."""
        return self.settings.get("at") or None


@dataclass
class Data:
    fingerprint: str  # equal where the datasets are equal
    split: str  # equal where the same items are held out
    train: int
    test: int
    images: bool
    copies: int | None = None  # the items whose input an earlier one has; None where not recorded
    validation: int = 0
    quantities: list[str] = field(default_factory=list)  # the attributes that are measurements


@dataclass
class Code:
    """The version of a user's own code that made one part of a run."""

    name: str  # the part's target, or "the measure NAME"
    version: str  # runs that share this, or any of `same_as`, were made by the same code
    same_as: list[str]
    python: str  # each minor version has its own bytecode
    loaded: dict[str, str]  # a digest of each function, class and value that it reaches, by name
    source: str | None  # a digest of their files and values for another Python, if all have files
    sentences: list[str] = field(default_factory=list)  # what the part says of itself, if anything


@dataclass
class Start:
    """Where a warm start came from. It exists only if no ancestor trained on a held-out item."""

    origin: list[Any]  # what stands for the source in the id
    weights: str  # a digest of the source's weights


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
    cpu: str | None = None  # its kind, which decides the rounding
    earlier: list[dict[str, Any]] = field(default_factory=list)  # the four above, before a resume
    started: str | None = None
    finished: str | None = None
    # By use: "game", "transfer/KEY/game", "measure/NAME". Before format 3, `versions` had these.
    code: dict[str, Code] = field(default_factory=dict)
    start: Start | None = None

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


_RECORD = TypeAdapter(Record)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def read_record(path: Path) -> Record:
    with reading(path):
        data = json.loads(path.read_bytes())
        if data["format_version"] > FORMAT_VERSION:
            raise NewerFormatError(
                f"{path} has format version {data['format_version']}, and this gamebias reads "
                f"up to version {FORMAT_VERSION}. Upgrade gamebias to open this study."
            )
        record = _RECORD.validate_python(data)
        if any(re.search(r"[/\\]", key) for key in record.transfers):
            raise ValueError("a transfer's key is not a file name")
        for transfer in record.transfers.values():
            transfer.settings = completed_transfer(transfer.settings)
        for name in record.training.digests if record.training else ():
            if not re.fullmatch(r"((history|senders)/)?[\w-]+\.csv", name):
                raise ValueError(f"{name} is not one of a run's files")
        return record


def write_record(path: Path, record: Record) -> None:
    text = json.dumps(asdict(record), indent=1, ensure_ascii=False, allow_nan=False)
    write_text(path, text + "\n")
