"""A loop, run to its end in a run's folder: resuming, checkpoints, progress, history and logs."""

import json
import math
import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from gamebias.config import RunConfig, Target
from gamebias.loggers import Logger
from gamebias.protocols.summary import summarise
from gamebias.runner import checkpoints, engines
from gamebias.store import DamagedError, Record, Run
from gamebias.store.checkpoint import State
from gamebias.store.folder import epochs_among, language_name
from gamebias.store.older_formats.checkpoints import current_checkpoint
from gamebias.store.record import ProtocolSummary
from gamebias.training.loop import Loop

if TYPE_CHECKING:
    from gamebias.training.compiled.stack import Stack

PROGRESS_SECONDS = 0.5


class Fitting:
    """`key` names a transfer, and None stands for the run's own training."""

    def __init__(
        self,
        make: Callable[[], Loop],
        key: str | None,
        config: RunConfig,
        run: Run,
        record: Record,
        logger: Logger | None,
    ) -> None:
        self.key, self.config, self.run, self.record, self.logger = key, config, run, record, logger
        self.label = "training"
        if key is not None:
            transfer = record.transfers[key]
            self.label = f"transfer to {Target(transfer.target, transfer.at)}"
        self.kept = config.kept_epochs(config.epochs) if key is None else set()
        self.history: dict[str, str] = {}  # the digest of each language written, by file name
        self.earlier = 0.0  # seconds, before this resume
        self.began_compiled: bool | None = None  # known only where it resumes
        self.loop = self._resumed(make)
        self.is_compiled = engines.compiles(config.compile, self.loop, self.began_compiled)
        self.began, self.began_at = time.monotonic(), self.loop.epoch
        self.ended: float | None = None

    @property
    def seconds(self) -> float:
        return round(self.earlier + (self.ended or time.monotonic()) - self.began, 2)

    def complete(self, should_stop: Callable[[], bool], stack: "Stack | None") -> None:
        loop, run, config = self.loop, self.run, self.config
        # The record may list transfers that an earlier launch asked for, and other seeds lack.
        position = [None, *config.transfers(), self.key].index(self.key)
        loop.context.engine = engines.engine_for(
            config.precision, self.is_compiled, stack, position, self.key or ""
        )
        how = (", compiled" if self.is_compiled else "") + (", in a stack" if stack else "")
        run.log(f"{self.label} from epoch {loop.epoch} to {loop.stage.epochs}{how}")
        if self.logger:
            self.logger.begin(self.key or "training", loop.epoch)
        saved, shown = self.began, -math.inf
        for has_ended_epoch in loop.steps():
            if has_ended_epoch:
                self._after_epoch()
            if (clock := time.monotonic()) - shown > PROGRESS_SECONDS:
                shown = clock
                self._save_progress()
            if (stop := should_stop()) or clock - saved >= self.config.checkpoint.seconds:
                self.save_checkpoint()
                if self.key is None and loop.rows and not run.has_results:
                    run.save_curve(loop.rows)
                if stop:
                    run.log(f"interrupted after epoch {loop.epoch}")
                    raise KeyboardInterrupt
                saved = time.monotonic()
        if loop.progress.stopped:
            run.log(f"{self.label} stopped by {loop.progress.stopped} at epoch {loop.epoch}")
        if loop.progress.skipped_steps:
            self._note(
                "A lesson was empty, since its filter dropped every message. The imitation was "
                "skipped, so the pupil learned nothing from its elder."
            )
        for note in loop.engine.notes:
            self._note(note)
        self.ended = time.monotonic()

    def protocol_summary(self) -> ProtocolSummary:
        config, loop = self.config, self.loop
        return summarise(
            config.protocol,
            loop.epoch,
            items=len(loop.dataset.train),
            batch_size=config.train.batch_size,
            batches=config.train.batches,
            has_fixed_language=config.language is not None,
            skipped_steps=loop.progress.skipped_steps,
        )

    def save_checkpoint(self) -> None:
        if self.logger:
            self.logger.flush()
        more = {"seconds": self.seconds, "history": json.dumps(self.history).encode()}
        more["compiled"] = self.is_compiled
        self.run.save_checkpoint(checkpoints.state_of(self.loop) | more, self.key)

    def _after_epoch(self) -> None:
        loop, epoch = self.loop, self.loop.epoch
        if epoch in self.kept or loop.progress.ends[-1:] == [epoch]:
            for i, (sender, language) in enumerate(loop.evaluation().languages.items()):
                name = language_name(epoch, sender if i else None)
                self.history[name] = self.run.save_language(language, name)
        if self.logger and loop.rows and loop.rows[-1]["epoch"] == epoch:
            self.logger.log(self.key or "training", loop.rows[-1])

    def _save_progress(self) -> None:
        loop = self.loop
        self.run.save_progress(
            stage=self.label,
            key=self.key,
            pid=os.getpid(),
            loss=loop.loss,
            epoch=loop.epoch,
            epochs=loop.stage.epochs,
            generation=loop.progress.generation,
            steps_aside=loop.progress.steps_aside,
        )

    def _resumed(self, make: Callable[[], Loop]) -> Loop:
        loop = make()
        for saved in self.run.checkpoints(self.key):
            try:
                if isinstance(saved, DamagedError):
                    raise saved
                saved = dict(current_checkpoint(saved))
                if not checkpoints.can_continue(loop, saved):
                    continue
                if (history := self._history_in(saved)) is not None:
                    checkpoints.restore(loop, saved)
                    self.earlier, self.history = float(saved["seconds"]), history
                    self.began_compiled = bool(saved.get("compiled", False))
                    if checkpoints.counted_copies(loop, saved):
                        self._note(
                            "An earlier release began this run, and its measures counted every "
                            "copy of an item. Those rows' measures are left empty."
                        )
                    break
            except (DamagedError, ValueError, KeyError) as error:
                self._note(f"A checkpoint was unusable, so its work was redone: {error}")
                loop = make()
        return loop

    def _history_in(self, saved: State) -> dict[str, str] | None:
        """None if an earlier epoch's language is lacking, which only training again gives."""
        history = json.loads(saved["history"].item()) if "history" in saved else {}
        asked = {epoch for epoch in self.kept if epoch <= int(saved["epoch"])}
        if asked <= set(epochs_among(history)) and self.run.has_languages(history):
            return history
        self.run.log("training from the start, for languages of earlier epochs that are lacking")
        return None

    def _note(self, text: str) -> None:
        self.run.log(text := self.run.relative(text))
        self.record.note(text)
        self.run.save_record(self.record)
