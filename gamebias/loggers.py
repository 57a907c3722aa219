"""Watching a run as it trains, through TensorBoard or Weights & Biases."""

import importlib
import math
import secrets
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from gamebias.errors import GamebiasError
from gamebias.files import write_text


class Logger(ABC):
    """Making one checks that it can work, and writes nothing."""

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

    @abstractmethod
    def close(self) -> None: ...


class Tensorboard(Logger):
    def __init__(self) -> None:
        self.library = _extra("torch.utils.tensorboard", "tensorboard")
        self.writer: Any = None

    def open(self, folder: Path, settings: Mapping[str, Any]) -> None:
        self.folder = folder / "tensorboard"

    def begin(self, stage: str, epoch: int) -> None:
        self.close()
        self.writer = self.library.SummaryWriter(
            str(self.folder / stage), purge_step=epoch + 1, flush_secs=10
        )

    def log(self, stage: str, row: Mapping[str, float]) -> None:
        for name, value in _values(row).items():
            self.writer.add_scalar(name, value, row["epoch"])

    def flush(self) -> None:
        self.writer.flush()

    def close(self) -> None:
        if self.writer:
            self.writer.close()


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
        self.options = {"project": project, "entity": entity, "mode": mode}
        self.run: Any = None

    def open(self, folder: Path, settings: Mapping[str, Any]) -> None:
        study, condition, seed = folder.resolve().parts[-3:]
        kept = folder / "wandb-id"  # a resumed run continues under it, wherever it has moved
        if not kept.exists():
            write_text(kept, secrets.token_hex(8))
        try:
            self.run = self.library.init(
                **self.options,
                id=kept.read_text(),
                resume="allow",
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
        self.run.define_metric(f"{stage}/*", step_metric=f"{stage}/epoch")

    def log(self, stage: str, row: Mapping[str, float]) -> None:
        values = {"epoch": row["epoch"]} | _values(row)
        self.run.log({f"{stage}/{name}": value for name, value in values.items()})

    def close(self) -> None:
        if self.run:
            self.run.finish()


def _values(row: Mapping[str, float]) -> dict[str, float]:
    return {name: value for name, value in row.items() if name != "epoch" and math.isfinite(value)}


def _extra(module: str, name: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise GamebiasError(
            f"logger={name} needs its library: pip install 'gamebias[{name}]'."
        ) from error
