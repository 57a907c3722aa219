"""Watching a run as it trains, through TensorBoard or Weights & Biases."""

import importlib
import json
import math
import os
import re
import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from pydantic import TypeAdapter

from gamebias.errors import GamebiasError
from gamebias.files import write_text

_LOGGED = TypeAdapter(tuple[dict[str, int], dict[str, int]])


class Logger(ABC):
    """Sends a run's evaluations to a tool that shows them while it trains.

    A subclass writes `open`, `log` and `close`. Its constructor should only check that it can work,
    and must write nothing.
    """

    @abstractmethod
    def open(self, folder: Path, settings: Mapping[str, Any]) -> None:
        """Called each time that the run in `folder` is worked on."""

    def begin(self, stage: str, epoch: int) -> None:
        """A stage goes on after this epoch. What it logged for later ones is about to be redone."""
        return

    @abstractmethod
    def log(self, stage: str, row: Mapping[str, float]) -> None:
        """One evaluation, with its `epoch`. The stage is `training`, or a transfer's key."""

    def flush(self) -> None:
        """A checkpoint follows, and rows from before it are not logged again."""
        return

    def abort(self, error: BaseException) -> None:
        """The run has failed, or was interrupted with a KeyboardInterrupt. `close` follows."""
        return

    @abstractmethod
    def close(self) -> None: ...


@contextmanager
def opened(logger: Logger, folder: Path, settings: Mapping[str, Any]) -> Iterator[Logger]:
    """Open a logger, and close it however the work ends."""
    logger.open(folder, settings)
    try:
        yield logger
    except BaseException as error:
        logger.abort(error)
        raise
    finally:
        logger.close()


class Tensorboard(Logger):
    """Writes each event at once. TensorBoard's own writer fails in a thread, with a traceback."""

    def __init__(self) -> None:
        self.events = _extra("tensorboard.compat.proto.event_pb2", "tensorboard")
        self.records = _extra("tensorboard.summary.writer.record_writer", "tensorboard")

    def open(self, folder: Path, settings: Mapping[str, Any]) -> None:
        self.folder = folder / "tensorboard"

    def begin(self, stage: str, epoch: int) -> None:
        # TensorBoard reads the files in the order of their names, and at a session's start it
        # drops the events of that step and later ones.
        self.path = self.folder / stage / f"events.out.tfevents.{time.time():.6f}"
        start = {"status": self.events.SessionLog.START}
        self._write(step=epoch + 1, file_version="brain.Event:2")
        self._write(step=epoch + 1, session_log=start)

    def log(self, stage: str, row: Mapping[str, float]) -> None:
        values = [{"tag": name, "simple_value": value} for name, value in _values(row).items()]
        self._write(step=int(row["epoch"]), summary={"value": values})

    def close(self) -> None:
        return

    def _write(self, **fields: Any) -> None:
        event = self.events.Event(wall_time=time.time(), **fields)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:
                self.records.RecordWriter(file).write(event.SerializeToString())
        except OSError as error:
            raise GamebiasError(
                f"logger=tensorboard could not write to {self.path.parent}: "
                f"{error.strerror or error}. Mend that, then repeat the command."
            ) from error


class Wandb(Logger):
    """A null `mode` leaves it to wandb's own settings, such as WANDB_MODE."""

    def __init__(
        self,
        *,
        project: str = "gamebias",
        entity: str | None = None,
        mode: Literal["online", "offline"] | None = None,
    ) -> None:
        self.library = _extra("wandb", "wandb")
        if os.environ.get("WANDB_SWEEP_ID"):  # There, wandb gives every run the trial's id.
            raise GamebiasError(
                "logger=wandb cannot make a run of its own inside a W&B sweep. Leave it out, and "
                "log what gamebias.train(config).curve() gives to the sweep's run."
            )
        self.options = {"project": project, "entity": entity, "mode": mode}
        self.run: Any = None
        self.exit_code = 0

    def open(self, folder: Path, settings: Mapping[str, Any]) -> None:
        study, condition, seed = folder.resolve().parts[-3:]
        self.logged = _Logged(folder / "wandb-logged.json")
        try:
            self.run = self.library.init(
                **self.options,
                id=_wandb_id(folder / "wandb-id"),
                resume="allow",
                reinit="create_new",  # or it would return a run that the user's script has open
                dir=folder,
                name=f"{settings.get('condition') or condition}/{seed}",
                group=f"{study}/{condition}",
                settings=self.library.Settings(silent=True, console="off"),
            )
        except self.library.errors.Error as error:
            raise GamebiasError(
                f"logger=wandb could not start: {error} Run `wandb login`, or add "
                "logger.mode=offline."
            ) from error
        self.run.config.update(dict(settings), allow_val_change=True)

    def begin(self, stage: str, epoch: int) -> None:
        self.series = self.logged.series_of(stage)
        self.run.define_metric(f"{self.series}/*", step_metric=f"{self.series}/epoch")

    def log(self, stage: str, row: Mapping[str, float]) -> None:
        if self.logged.add(self.series, int(row["epoch"])):
            values = {"epoch": row["epoch"]} | _values(row)
            self.run.log({f"{self.series}/{name}": value for name, value in values.items()})

    def abort(self, error: BaseException) -> None:
        self.exit_code = 255 if isinstance(error, KeyboardInterrupt) else 1  # as wandb's own hook

    def close(self) -> None:
        if self.run:
            self.run.finish(exit_code=self.exit_code)


class _Logged:
    """What W&B has had of a run. It cannot take rows back, so redone epochs are left out."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.last: dict[str, int] = {}  # the epoch, by series
        self.trained: dict[str, int] = {}  # the training's last epoch when each transfer began
        with suppress(OSError, ValueError):
            self.last, self.trained = _LOGGED.validate_json(path.read_bytes())

    def series_of(self, stage: str) -> str:
        """A transfer that is redone after a longer training is of another language."""
        now = self.last.get("training", 0)
        if stage == "training" or self.trained.setdefault(stage, now) == now:
            return stage
        return f"{stage}-after-{now}"

    def add(self, series: str, epoch: int) -> bool:
        """Whether this epoch is new."""
        if epoch <= self.last.get(series, -1):
            return False
        self.last[series] = epoch
        write_text(self.path, json.dumps([self.last, self.trained]), durable=False)
        return True


def _wandb_id(path: Path) -> str:
    """A resumed run continues under it, wherever it has moved. wandb makes it part of paths."""
    with suppress(OSError, ValueError):
        if re.fullmatch(r"[\w-]+", kept := path.read_text()):
            return kept
    write_text(path, made := secrets.token_hex(8))
    return made


def _values(row: Mapping[str, float]) -> dict[str, float]:
    return {name: value for name, value in row.items() if name != "epoch" and math.isfinite(value)}


def _extra(module: str, name: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise GamebiasError(
            f"logger={name} needs its library: pip install 'gamebias[{name}]'."
        ) from error
