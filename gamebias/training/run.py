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
from gamebias.runs import Record, Run, Score, Training, now
from gamebias.seeds import stream
from gamebias.training import provenance
from gamebias.training.assemble import training_for, transfer_for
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
            for key in self.run.missing(self.config):
                if key is not None:
                    self._transfer(key)
                elif self.config.language is None:
                    self._learn()
                else:
                    rng = stream(self.config.seed, "language")
                    self._adopt(self.config.language.build(self.dataset, rng))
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
        self.run.save_record(record)

    def _learn(self) -> None:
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
        """Store the run's language. Transfers of a shorter training's language go with that one."""
        record, asked = self.record, self.config.transfer_keys()
        record.training = None
        record.transfers = {key: t for key, t in record.transfers.items() if key in asked}
        for transfer in record.transfers.values():
            transfer.score = None
        self.run.save_record(record)
        self.run.drop_transfers()

        measures = measure_language(language)
        self._note_samples(measures.topsim_items)
        self.run.save_curve(trainer.rows if trainer else [{"epoch": 0, **measures.values}])
        self.run.save_language(language)
        score = self._conclude(trainer, None) if trainer else None
        symbols = list(language.vocabulary)
        record.training = Training(self.config.epochs, seconds, symbols, score, measures.undefined)
        self.run.save_record(record)

    def _note_samples(self, topsim_items: int) -> None:
        dataset = self.dataset
        sizes = {"Topsim": (topsim_items, len(dataset))}
        for name, split in (("train", dataset.train), ("test", dataset.test)):
            sizes[f"The {name} score"] = (len(scored_items(dataset, split)), len(split))
        for measure, (used, items) in sizes.items():
            note = f"{measure} is that of a fixed sample: {used:,} of {items:,} items."
            if 0 < used < items and note not in self.record.notes:
                self.record.notes.append(note)

    def _transfer(self, key: str) -> None:
        assert self.record.training is not None
        transfer = self.record.transfers[key]
        language = self.run.language(self.record.training.symbols)
        trainer = transfer_for(self.config, transfer.target, language, self.dataset, self.device)
        transfer.seconds = self._fit(trainer, key)
        self.run.save_curve(trainer.rows, key)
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
                where = {"stage": stage, "key": key, "pid": os.getpid()}
                self.run.save_progress(**where, epoch=trainer.epoch, epochs=trainer.settings.epochs)
            if (stop := self.should_stop()) or clock - saved >= self.config.checkpoint.seconds:
                saved = clock
                self.run.save_checkpoint(
                    trainer.state() | {"seconds": earlier + clock - began}, key
                )
                if key is None and self.record.training is None and trainer.rows:
                    self.run.save_curve(trainer.rows)
                if stop:
                    self.run.log(f"interrupted after epoch {trainer.epoch}")
                    raise KeyboardInterrupt
        return round(earlier + time.monotonic() - began, 2)

    def _resume(self, trainer: Trainer, key: str | None) -> float:
        try:
            state = self.run.checkpoint(key)
            if state is None or not trainer.can_continue(state):
                return 0.0
            trainer.restore(state)
            return float(state["seconds"])
        except (GamebiasError, ValueError, KeyError) as error:
            note = f"The checkpoint was unusable, so this stage started again: {error}"
            note = note.replace(f"{self.run.path}{os.sep}", "")
            self.run.log(note)
            self.record.notes.append(note)
            self.run.save_record(self.record)
            return 0.0

    @torch.no_grad()
    def _conclude(self, trainer: Trainer, key: str | None) -> Score:
        """Store sample pictures, and say how the held-out score is to be read."""
        game, test, speech = trainer.game, trainer.splits["test"], trainer.speech()
        shown = test.of(test.items[:: max(len(test) // SAMPLES, 1)][:SAMPLES])
        if (drawn := game.pictures(speech.heard_by(trainer.listener, shown))) is not None:
            rows = [torch.cat(list(images), dim=2) for images in (shown.inputs, drawn)]
            picture = (255 * torch.cat(rows, dim=1)).round().byte().permute(1, 2, 0).squeeze(2)
            self.run.save_samples(picture.cpu().numpy(), key)
        messages = np.unique(speech.tokens[test.items], axis=0, return_inverse=True)[1].ravel()
        bounds = game.baseline(test), game.ceiling(messages, test)
        baseline, ceiling = (None if bound is None else round(float(bound), 7) for bound in bounds)
        return Score(game.score_name, game.margin, game.scored_candidates, baseline, ceiling)
