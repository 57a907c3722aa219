"""One run: whatever is still missing of its training and its transfers."""

import os
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import torch

from gamebias.config import RunConfig
from gamebias.dataset import Dataset
from gamebias.datasets import forget_datasets, load_dataset
from gamebias.errors import GamebiasError, describe
from gamebias.games.base import scored_items
from gamebias.language import Language
from gamebias.metrics import measure_language
from gamebias.seeds import stream
from gamebias.store import FORMAT_VERSION, DamagedError, Record, Run, Score, Training, now
from gamebias.training import provenance
from gamebias.training.assemble import training_for, transfer_for
from gamebias.training.changes import warn_of_changes
from gamebias.training.checks import check
from gamebias.training.loop import Trainer
from gamebias.training.machine import resolve_device, tuned
from gamebias.training.speakers import Learner

PROGRESS_SECONDS = 0.5
SAMPLES = 12


def train(
    config: RunConfig,
    *,
    wait: bool = True,
    should_stop: Callable[[], bool] = lambda: False,
    slot: int = 0,
) -> Run:
    """Train and transfer one run, continuing from whatever its folder already holds.

    If another process has the run, wait for it, or without `wait` raise `filelock.Timeout`.
    Once `should_stop()` is true, save a checkpoint and raise KeyboardInterrupt.
    Processes that train side by side take the GPUs in turn by their `slot`.
    """
    forget_datasets()
    return complete_run(config, wait, should_stop, slot)


def complete_run(config: RunConfig, wait: bool, should_stop: Callable[[], bool], slot: int) -> Run:
    """`train` for a sweep's worker, whose runs share the dataset that it has already read."""
    dataset, device = load_dataset(config), resolve_device(config.device, slot)
    run = Run.of(config, dataset)
    with tuned(config.threads):
        check(config, dataset)
        provenance.warn_of_edits([(config, run)])
        warn_of_changes([(config, run)])
        with run.lock(wait=wait):
            record = run.request(config, dataset)
            if record.status != "done":
                _Job(config, dataset, device, run, record, should_stop).complete()
    return run


@dataclass
class _Job:
    config: RunConfig
    dataset: Dataset
    device: torch.device
    run: Run
    record: Record
    should_stop: Callable[[], bool]

    def complete(self) -> None:
        try:
            self._start()
            missing = self.run.missing(self.config)
            if None in missing or (missing and not self._has_its_language()):
                self._make_language()
            for key in filter(None, self.run.missing(self.config)):
                self._transfer(key)
            self.record.status, self.record.finished = "done", now()
            self.run.save_record(self.record)
            self.run.log("done")
        except Exception as error:
            details = "" if isinstance(error, GamebiasError) else traceback.format_exc()
            with suppress(GamebiasError):  # on a full disk the caller still hears the cause
                self.run.fail(describe(error), details)
            raise
        finally:
            self.run.drop_progress()

    def _start(self) -> None:
        record = self.record
        current = {
            "versions": provenance.versions(self.config),
            "commit": provenance.commit(),
            "device": self.device.type,
            "threads": self.config.threads,
        }
        previous = {key: getattr(record, key) for key in current}
        if record.started and previous != current and previous not in record.earlier:
            record.earlier.append(previous)
        vars(record).update(current, status="running", started=record.started or now())
        record.format_version = FORMAT_VERSION
        self.run.save_record(record)

    def _has_its_language(self) -> bool:
        """Format 1 has no digest, but its last row of measures is nearly as good as one."""
        assert self.record.training is not None
        try:
            language = self.run.language_on(self.dataset)
        except DamagedError as error:
            self.record.note(self._relative(f"{error} It was made again."))
            return False
        if self.record.training.digests:
            return True
        found, last = measure_language(language, repeats="keep").values, self.run.curve().iloc[-1]
        return np.allclose(list(found.values()), last[list(found)], atol=1e-6, equal_nan=True)

    def _make_language(self) -> None:
        if self.config.language is not None:
            rng = stream(self.config.seed, "language")
            return self._adopt(self.config.language.build(self.dataset, rng).on(self.dataset))
        trainer = training_for(self.config, self.dataset, self.device)
        seconds = self._fit(trainer, None)
        if self.config.checkpoint.keep:
            self.run.save_checkpoint(trainer.state() | {"seconds": seconds})
        assert isinstance(trainer.speaker, Learner)
        self._adopt(trainer.speaker.language(trainer.speech()), trainer, seconds)
        if not self.config.checkpoint.keep:
            self.run.drop_checkpoint()

    def _adopt(
        self, language: Language, trainer: Trainer | None = None, seconds: float = 0
    ) -> None:
        measures = measure_language(language)
        self._note_samples(measures.topsim_items)
        rows = trainer.rows if trainer else [{"epoch": 0, **measures.values}]
        score = self._conclude(trainer, None) if trainer else None
        symbols = list(language.vocabulary)
        training = Training(self.config.epochs, seconds, symbols, score, measures.undefined, "once")
        self.run.finish_training(self.config, self.record, training, rows, language)

    def _note_samples(self, topsim_items: int) -> None:
        dataset = self.dataset
        sizes = {"Topsim": (topsim_items, len(dataset))}
        for name, split in (("train", dataset.train), ("test", dataset.test)):
            sizes[f"The {name} score"] = (len(scored_items(dataset, split)), len(split))
        for measure, (used, items) in sizes.items():
            note = f"{measure} is that of a fixed sample: {used:,} of {items:,} items."
            if 0 < used < items:
                self.record.note(note)

    def _transfer(self, key: str) -> None:
        assert self.record.training is not None
        transfer = self.record.transfers[key]
        language = self.run.language_on(self.dataset)
        trainer = transfer_for(self.config, transfer.target, language, self.dataset, self.device)
        if self.run.finished_curve(self.record, key) is None:
            transfer.seconds = self._fit(trainer, key)
            transfer.digest = self.run.save_curve(trainer.rows, key)
        transfer.language = self.record.training.digests.get("language.csv")
        transfer.score = self._conclude(trainer, key)
        self.run.save_record(self.record)
        self.run.drop_checkpoint(key)

    def _fit(self, trainer: Trainer, key: str | None) -> float:
        """Run the loop from the checkpoint on. Returns the seconds spent, before it too."""
        stage = "training" if key is None else f"transfer to {self.record.transfers[key].target}"
        earlier = self._resume(trainer, key)
        self.run.log(f"{stage} from epoch {trainer.epoch} to {trainer.settings.epochs}")
        began = saved = time.monotonic()
        shown = -np.inf
        for _ in trainer.steps():
            clock = time.monotonic()
            if clock - shown > PROGRESS_SECONDS:
                shown = clock
                where = {"stage": stage, "key": key, "pid": os.getpid(), "loss": trainer.loss}
                self.run.save_progress(**where, epoch=trainer.epoch, epochs=trainer.settings.epochs)
            if (stop := self.should_stop()) or clock - saved >= self.config.checkpoint.seconds:
                saved = clock
                self.run.save_checkpoint(
                    trainer.state() | {"seconds": earlier + clock - began}, key
                )
                if key is None and trainer.rows and not self.run.has_results:
                    self.run.save_curve(trainer.rows)
                if stop:
                    self.run.log(f"interrupted after epoch {trainer.epoch}")
                    raise KeyboardInterrupt
        return round(earlier + time.monotonic() - began, 2)

    def _resume(self, trainer: Trainer, key: str | None) -> float:
        for state in self.run.checkpoints(key):
            try:
                if isinstance(state, DamagedError):
                    raise state
                if trainer.can_continue(state):
                    trainer.restore(state)
                    return float(state["seconds"])
            except (DamagedError, ValueError, KeyError) as error:
                note = self._relative(f"A checkpoint was unusable, so its work was redone: {error}")
                self.run.log(note)
                self.record.note(note)
                self.run.save_record(self.record)
        return 0.0

    def _relative(self, text: str) -> str:
        """A run's files do not say where it is kept."""
        return text.replace(f"{self.run.path}{os.sep}", "")

    @torch.no_grad()
    def _conclude(self, trainer: Trainer, key: str | None) -> Score:
        """Store sample pictures, and say how the held-out score is to be read."""
        game, test, speech = trainer.game, trainer.splits["test"], trainer.speech()
        shown = test.of(test.items[:: max(len(test) // SAMPLES, 1)][:SAMPLES])
        drawn = game.pictures(speech.heard_by(trainer.listener, shown))
        if drawn is not None and trainer.epoch:
            rows = [torch.cat(list(images), dim=2) for images in (shown.inputs, drawn)]
            picture = (255 * torch.cat(rows, dim=1)).round().byte().permute(1, 2, 0).squeeze(2)
            self.run.save_samples(picture.cpu().numpy(), key)
        messages = np.unique(speech.tokens[test.items], axis=0, return_inverse=True)[1].ravel()
        bounds = game.baseline(test), game.ceiling(messages, test)
        baseline, ceiling = (None if bound is None else round(float(bound), 7) for bound in bounds)
        return Score(game.score_name, game.margin, game.scored_candidates, baseline, ceiling)
