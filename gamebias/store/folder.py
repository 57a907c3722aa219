"""A run's files, each checked as it is read."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.files import atomic, check_contents, unshare, write_text
from gamebias.language import Language
from gamebias.language_columns import FREQUENCY, added_column
from gamebias.store import checkpoint, tables
from gamebias.store.damage import DamagedError, reading
from gamebias.store.language_text import language_text
from gamebias.store.locks import is_locked, locked
from gamebias.store.older_formats.languages import may_have_copies
from gamebias.store.record import RECORD, Record, Repeats, Status, now, read_record, write_record
from gamebias.store.settings import read_settings

SETTINGS, METRICS, LANGUAGE = "config.yaml", "metrics.csv", "language.csv"
CROSS_PLAY, TRANSCRIPTS, GALLERY = "cross_play.csv", "transcripts.csv", "messages.png"
LOG = "run.log"
_UNUSED_LINKS = ["wandb/*/logs/debug-core.log"]  # W&B leaves one, to its cache, for each session
_HISTORY = re.compile(r"history/epoch-(\d+)\.csv")
_OTHER_LANGUAGE = re.compile(r"(?:history/epoch-(\d+)-?|senders/)(?:sender-(\d+))?\.csv")


def language_name(epoch: int | None = None, sender: int | None = None) -> str:
    """The final language, or an epoch's. `sender` is None for the first of those who played."""
    if epoch is None:
        return LANGUAGE if sender is None else f"senders/sender-{sender}.csv"
    return f"history/epoch-{epoch:06}{'' if sender is None else f'-sender-{sender}'}.csv"


def epochs_among(names: Iterable[str]) -> list[int]:
    """Those whose language has a file of these."""
    return sorted(int(found[1]) for name in names if (found := _HISTORY.fullmatch(name)))


def languages_among(names: Iterable[str]) -> Iterator[tuple[str, int | None, int | None]]:
    """Those of an earlier epoch or another sender, each with what `language_name` takes."""
    for name in names:
        if found := _OTHER_LANGUAGE.fullmatch(name):
            epoch, sender = (None if part is None else int(part) for part in found.groups())
            yield name, epoch, sender


def curve_name(key: str | None) -> str:
    return METRICS if key is None else f"transfer/{key}.csv"


def samples_name(key: str | None) -> str:
    return "samples.png" if key is None else f"transfer/{key}.png"


@dataclass(frozen=True)
class Folder:
    """A `key` names one of the run's transfers, and None stands for its own training.

    What reads a file gives its true content, or raises a `GamebiasError` that names it.
    """

    path: Path

    def __str__(self) -> str:
        return f"{self.path.parent.name}/{self.path.name}"

    def relative(self, text: str) -> str:
        """Without this folder's path, since a run's files do not say where it is kept."""
        return text.replace(f"{self.path}{os.sep}", "")

    # Reading

    @property
    def exists(self) -> bool:
        return (self.path / RECORD).exists()

    def record(self) -> Record:
        return read_record(self.path / RECORD)

    def sound_record(self) -> Record | None:
        """None where run.json is missing or damaged."""
        with suppress(DamagedError):
            return self.record()
        return None

    def config(self) -> dict[str, Any]:
        """The resolved settings as plain data. Each part has its `name` beside its options."""
        return read_settings(self.path / SETTINGS)

    def status(self, record: Record | None = None) -> Status:
        """As recorded, except that a running run whose lock nobody holds is interrupted."""
        if (status := (record or self.record()).status) != "running":
            return status
        if is_locked(self.path):
            return "running"
        status = self.record().status  # It may have ended just now.
        return "interrupted" if status == "running" else status

    def curve(self, key: str | None = None) -> pd.DataFrame:
        """metrics.csv, or a transfer's CSV: one row per evaluation."""
        return self._curve(self.record(), key)

    def language(
        self,
        symbols: Sequence[str] | None = None,
        *,
        epoch: int | None = None,
        sender: int | None = None,
    ) -> Language:
        """The final language or that of an epoch in `history`, and of a population's `sender`.

        Its rows are in no promised order: `language_on` gives one.
        """
        record = self.record()
        name = self._stored_name(record, epoch, sender)
        table = self._language(record, name)
        with reading(self.path / name):
            return Language.from_frame(table, symbols)

    def language_columns(self, record: Record, name: str) -> dict[str, tuple[str, ...]]:
        """The text in one of its languages' files, for those who read thousands of them."""
        digest = record.training.digests.get(name) if record.training else None
        with reading(self.path / name):
            if columns := tables.plain_columns(self.path / name, digest):
                return columns
        return {str(column): tuple(cells) for column, cells in self._language(record, name).items()}

    def language_on(self, dataset: Dataset, name: str = LANGUAGE) -> Language:
        """The final language, with a row for each of the dataset's items in turn."""
        record = self.record()
        table = self._language(record, name)
        training = record.training
        symbols = training.symbols if training and not training.vector_messages else None
        with reading(self.path / name):
            table = tables.in_order_of(dataset, table)
        messages = [text.split() for text in table["message"]]
        language = Language.from_messages(dataset.meanings, messages, None, symbols)
        if column := added_column(table, FREQUENCY):  # an imported language has its own
            language = replace(language, frequencies=table[column].to_numpy(float))
        return language.on(dataset)

    def languages_on(self, dataset: Dataset, epoch: int | None = None) -> list[Language]:
        """Every sender's, the first one's first."""
        training, first = self.record().training, language_name(epoch)
        prefix = "senders/" if epoch is None else first.removesuffix(".csv") + "-"
        others = [
            name for name in (training.digests if training else ()) if name.startswith(prefix)
        ]
        return [self.language_on(dataset, name) for name in (first, *others)]

    def history(self) -> list[int]:
        """The epochs whose languages are kept."""
        training = self.record().training
        return epochs_among(training.digests) if training else []

    def cross_play(self) -> pd.DataFrame | None:
        """A row for each final sender and listener, where there is more than one pair."""
        training = self.record().training
        if training is None or CROSS_PLAY not in training.digests:
            return None
        with reading(self.path / CROSS_PLAY):
            labels = ("sender_agent", "listener_agent")
            table = tables.read_curve(self.path / CROSS_PLAY, training.digests[CROSS_PLAY], labels)
        table = table.astype({"sender": int, "listener": int, "partners": bool})
        return table.sort_values(["sender", "listener"], ignore_index=True)

    def transcripts(self) -> pd.DataFrame | None:
        """A row for each item, task and turn, where the game has several. Every cell is text."""
        record = self.record()
        if record.training is None or TRANSCRIPTS not in record.training.digests:
            return None
        return self._language(record, TRANSCRIPTS)

    def weights(self) -> checkpoint.State:
        """The checkpoint behind language.csv."""
        training = self.record().training
        if training is None:
            raise GamebiasError(f"{self.path} has not finished training. Launch it again.")
        if not training.epochs:
            raise GamebiasError(f"{self.path} is of a given language, so it trained no agents.")
        state = self.checkpoint()
        if state is None or int(state["epoch"]) != training.last_epoch or "midway" in state:
            raise GamebiasError(
                f"{self.path} has not kept its final weights. To keep them, train with "
                "checkpoint.keep=true, in a new study=NAME: a seed gives the same agents again."
            )
        return state

    def samples(self, key: str | None = None) -> Path | None:
        """A PNG of held-out images above their reconstructions, where the game makes any."""
        path = self.path / samples_name(key)
        return path if path.is_file() else None

    def gallery(self) -> tuple[np.ndarray, list[str]] | None:
        """Rows of pictures that share a message, and the rows' captions, if it has pictures."""
        if not (path := self.path / GALLERY).is_file():
            return None
        with reading(path), Image.open(path) as image:
            return np.asarray(image.convert("RGB")), json.loads(image.info["captions"])

    def progress(self) -> dict[str, Any]:
        """The `stage`, `epoch`, `epochs`, `loss` and `pid` that a worker last reported, if any."""
        with suppress(OSError, ValueError):
            return json.loads((self.path / ".progress").read_bytes())
        return {}

    def checkpoint(self, key: str | None = None) -> checkpoint.State | None:
        name = checkpoint.OWN if key is None else checkpoint.TRANSFER
        return checkpoint.read_checkpoint(self.path / name, key)

    def repeats(self, record: Record) -> Repeats | None:
        """How the measures counted the copies of an item. None where there are no copies."""
        if record.training is None:
            return None
        copies = record.data.copies
        if copies is None:  # Format 1 did not count them, so only the language can tell.
            try:
                copies = may_have_copies(self._language(record), record.data.images)
            except GamebiasError:
                copies = True
        return record.training.repeats if copies else None

    def damage(self) -> list[str]:
        """A sentence for each file of finished work that is missing or damaged."""
        faults = [_fault(self.record), _fault(self.config)]
        if (record := self.sound_record()) and record.training:
            done = [key for key, transfer in record.transfers.items() if transfer.score]
            faults += [
                *self._training_faults(record),
                *(self._curve_fault(record, k) for k in done),
            ]
        return [fault for fault in faults if fault]

    def _curve(self, record: Record, key: str | None) -> pd.DataFrame:
        path, digest = self.path / curve_name(key), self._digest(record, key)
        with reading(path):
            curve = tables.read_curve(path, digest)
            if digest is None and key is None and record.training:
                tables.check_epochs(curve, record.training.epochs, self._eval_every())
            elif digest is None and key in record.transfers:
                settings = record.transfers[key].settings
                tables.check_epochs(curve, settings["epochs"], settings["eval_every"])
            return curve

    def _stored_name(self, record: Record, epoch: int | None, sender: int | None) -> str:
        training = record.training
        first = training.senders[0] if training and training.senders else None
        name = language_name(epoch, None if sender == first else sender)
        if name != LANGUAGE and not (training and name in training.digests):
            raise GamebiasError(
                f"{self.path} has no {name}. Its history() and record().training.senders say "
                "what is kept, and train.snapshot_every keeps more."
            )
        return name

    def _language(self, record: Record, name: str = LANGUAGE) -> pd.DataFrame:
        path, training, data = self.path / name, record.training, record.data
        with reading(path):
            table = tables.read_language(path, training.digests.get(name) if training else None)
            if training and not training.digests:
                tables.check_language(table, data.train, data.test, training.symbols)
            return table

    def _training_faults(self, record: Record) -> list[str]:
        digests = record.training.digests if record.training else {}
        faults = [self._curve_fault(record, None)]
        for name in dict.fromkeys([LANGUAGE, *digests]):
            read = self.cross_play if name == CROSS_PLAY else partial(self._language, record, name)
            if name != METRICS:
                faults.append(self._table_fault(name, digests.get(name), read))
        return [fault for fault in faults if fault]

    def has_languages(self, digests: Mapping[str, str]) -> bool:
        """Whether these files still hold what was written."""
        with suppress(OSError, ValueError):
            for name, digest in digests.items():
                if not tables.is_as_written(self.path / name, digest):
                    tables.read_language(self.path / name, digest)
            return True
        return False

    def _curve_fault(self, record: Record, key: str | None) -> str | None:
        digest = self._digest(record, key)
        return self._table_fault(curve_name(key), digest, partial(self._curve, record, key))

    def _table_fault(self, name: str, digest: str | None, read: Callable[[], Any]) -> str | None:
        with suppress(OSError, ValueError):
            if tables.is_as_written(self.path / name, digest):
                return None
        return _fault(read)

    def _digest(self, record: Record, key: str | None) -> str | None:
        if key is None:
            return record.training.digests.get(METRICS) if record.training else None
        return record.transfers[key].digest if key in record.transfers else None

    def _eval_every(self) -> int | None:
        with suppress(DamagedError):
            return self.config().get("train", {}).get("eval_every")
        return None

    # Writing, with the lock held

    def check_links(self) -> None:
        """Refuse a run in which a write, by gamebias, Hydra or a logger, could land elsewhere."""
        check_contents(self.path, self.path.parent.parent, _UNUSED_LINKS)

    @contextmanager
    def lock(self, *, wait: bool) -> Iterator[None]:
        """Raises `filelock.Timeout` if another process has the run and `wait` is false."""
        self.check_links()
        with locked(self.path, wait):
            unshare(self.path / LOG)
            yield

    def save_record(self, record: Record) -> None:
        write_record(self.path / RECORD, record)

    def save_curve(self, rows: tables.Rows | pd.DataFrame, key: str | None = None) -> str:
        """Returns the digest, which belongs in the record."""
        write_text(self.path / curve_name(key), text := tables.curve_text(rows))
        return tables.digest_of(text)

    def save_language(self, language: Language, name: str = LANGUAGE) -> str:
        """Returns the digest, which belongs in the record."""
        write_text(self.path / name, text := language_text(language))
        return tables.digest_of(text)

    def save_samples(self, picture: np.ndarray, key: str | None = None) -> None:
        with atomic(self.path / samples_name(key)) as file:
            Image.fromarray(picture).save(file, format="png")

    def save_gallery(self, sheet: np.ndarray, captions: list[str]) -> None:
        info = PngInfo()
        info.add_text("captions", json.dumps(captions))
        with atomic(self.path / GALLERY) as file:
            Image.fromarray(sheet).save(file, format="png", pnginfo=info)

    def save_checkpoint(self, state: Mapping[str, Any], key: str | None = None) -> None:
        """A finished run's weights stay until a new training's results replace its own."""
        name = checkpoint.TRANSFER
        if key is None:
            name = checkpoint.FURTHER if self.has_results else checkpoint.OWN
        checkpoint.write_checkpoint(self.path / name, state, key)

    def save_progress(self, **progress: Any) -> None:
        write_text(self.path / ".progress", json.dumps(progress), durable=False)

    def drop_checkpoint(self, key: str | None = None) -> None:
        for name in (checkpoint.OWN, checkpoint.FURTHER) if key is None else [checkpoint.TRANSFER]:
            (self.path / name).unlink(missing_ok=True)

    def drop_progress(self) -> None:
        (self.path / ".progress").unlink(missing_ok=True)

    def log(self, text: str) -> None:
        """Add to run.log. A log that cannot be written must not hide the fault being logged."""
        with suppress(OSError), (self.path / LOG).open("a", encoding="utf-8") as file:
            file.write(f"{now()} {text}\n")

    def fail(self, cause: str, details: str = "") -> None:
        self.log(f"failed: {cause}\n{details}".rstrip())
        record = self.record()
        record.status, record.error = "failed", cause
        self.save_record(record)

    @property
    def has_results(self) -> bool:
        """Whether a training has ever finished here, by any file that is left to say so."""
        record = self.sound_record()
        left = (self.path / LANGUAGE).exists() or any(self.path.glob("transfer/*.csv"))
        return left or bool(record and record.training)


def _fault(read: Callable[[], Any]) -> str | None:
    try:
        read()
    except DamagedError as error:
        return str(error)
    return None
