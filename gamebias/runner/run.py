"""One run: whatever is still missing of its training and its transfers."""

import traceback
from collections.abc import Callable
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import torch

from gamebias.config import RunConfig
from gamebias.dataset import Dataset
from gamebias.datasets import forget_datasets, load_dataset
from gamebias.errors import GamebiasError, describe
from gamebias.games.base import scored_items
from gamebias.language import Language
from gamebias.loggers import Logger, opened
from gamebias.measures import Measure
from gamebias.metrics import measure_language
from gamebias.protocols.course import course_of
from gamebias.runner import checkpoints, own_code, provenance
from gamebias.runner.agent_measures import measure_agents
from gamebias.runner.changes import warn_of_changes
from gamebias.runner.checks import check
from gamebias.runner.conclusions import conclude
from gamebias.runner.fitting import Fitting
from gamebias.runner.gallery import gallery, save_pictures
from gamebias.runner.machine import resolve_device, tuned, unused_gpu_note
from gamebias.runner.transcripts import transcripts
from gamebias.runner.upgrade import refuse_other_reading
from gamebias.runner.warm import started_training
from gamebias.store import (
    FORMAT_VERSION,
    DamagedError,
    Record,
    Run,
    Stop,
    Training,
    now,
    trained_items,
)
from gamebias.store.older_formats.checkpoints import current_checkpoint
from gamebias.store.run import lacking_measures
from gamebias.store.settings import settings_of
from gamebias.training.build import given_language, transfer_for
from gamebias.training.evaluation import measure_all
from gamebias.training.loop import Loop

if TYPE_CHECKING:
    from gamebias.training.compiled.stack import Stack


def train(
    config: RunConfig,
    *,
    wait: bool = True,
    should_stop: Callable[[], bool] = lambda: False,
    slot: int = 0,
) -> Run:
    """Train and transfer one run in this process, continuing from whatever its folder holds.

    It returns the stored run, whose `curve()` is its metrics.csv and whose `language()` is its
    final language.

    If another process has the run, this waits for it. With `wait=False` it raises
    `filelock.Timeout` instead. Once `should_stop()` is true, it saves a checkpoint and raises
    KeyboardInterrupt. Processes that train side by side take the GPUs in turn by their `slot`.
    """
    forget_datasets()
    course_of.cache_clear()  # a notebook may have changed a value that a protocol names
    refuse_other_reading(config)
    return complete_run(config, wait, should_stop, slot)


def complete_run(
    config: RunConfig,
    wait: bool,
    should_stop: Callable[[], bool],
    slot: int,
    stack: "Stack | None" = None,
) -> Run:
    """`train` for a sweep's worker, whose runs share the dataset that it has already read."""
    with own_code.running([config]) as code:
        dataset, device = load_dataset(config), resolve_device(config.device, slot)
        run = Run.of(config, dataset)
        with nullcontext() if stack else tuned(config.threads):  # a stack is tuned as a whole
            code.check(config, run)  # first, since edited code may fail on the old code's runs
            check(config, dataset)
            warn_of_changes([(config, run)])
            with run.lock(wait=wait):
                record = run.request(config, dataset, code.check(config, run))
                if record.status != "done":
                    _Job(config, dataset, device, run, record, should_stop, stack).complete()
    return run


@dataclass
class _Job:
    config: RunConfig
    dataset: Dataset
    device: torch.device
    run: Run
    record: Record
    should_stop: Callable[[], bool]
    stack: "Stack | None"
    logger: Logger | None = None

    def complete(self) -> None:
        try:
            with ExitStack() as loggers:
                self._start()
                if self.config.logger:
                    settings = settings_of(self.config)
                    logger = opened(self.config.logger.build(), self.run.path, settings)
                    self.logger = loggers.enter_context(logger)
                if not (self.run.is_trained(self.config, self.record) and self._has_its_language()):
                    self._make_language()
                self._add_measures()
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
            "versions": dict(provenance.versions()),
            "commit": provenance.commit(),
            "device": self.device.type,
            "threads": self.config.threads,
            "cpu": provenance.cpu(),
        }
        previous = {key: getattr(record, key) for key in current}
        if record.started and previous != current and previous not in record.earlier:
            record.earlier.append(previous)
        vars(record).update(current, status="running", started=record.started or now())
        record.format_version = FORMAT_VERSION
        if note := unused_gpu_note(self.config.device):
            self.run.log(note)
            record.note(note)
        self.run.save_record(record)

    def _has_its_language(self) -> bool:
        """Format 1 has no digest, but its last row of measures is nearly as good as one."""
        assert self.record.training is not None
        try:
            language = self.run.language_on(self.dataset)
        except DamagedError as error:
            self.record.note(self.run.relative(f"{error} It was made again."))
            return False
        if self.record.training.digests:
            return True
        found, last = measure_language(language, repeats="keep").values, self.run.curve().iloc[-1]
        return np.allclose(list(found.values()), last[list(found)], atol=1e-6, equal_nan=True)

    def _make_language(self) -> None:
        config = self.config
        if not config.trains:
            languages = {0: given_language(config, self.dataset)}
            training, values = self._described(languages)
            values |= self._of_agents(None, config.further_measures, training)
            return self.run.finish_training(
                config, self.record, training, [{"epoch": 0, **values}], languages
            )
        fitting = self._fitted(partial(started_training, config, self.dataset, self.device), None)
        loop, progress = fitting.loop, fitting.loop.progress
        if fitting.began_at == loop.epoch:  # its last row may lack what is now asked for
            loop.rows[-1] |= loop.evaluate()
        if config.checkpoint.keep:
            fitting.save_checkpoint()
        evaluation = loop.evaluation()
        languages = evaluation.languages
        training, _ = self._described(languages)
        training.seconds = fitting.seconds
        training.score = conclude(loop, evaluation, self.run, None)
        training.digests, training.generations = dict(fitting.history), len(progress.ends)
        training.stopped = Stop(progress.epoch, progress.stopped) if progress.stopped else None
        training.teaches_held_out = course_of(config.protocol, progress.epoch).teaches_held_out
        training.protocol = fitting.protocol_summary()
        pairs = evaluation.cross_play() if len(loop.play.players) > 2 else []
        cross_play = [{"epoch": progress.epoch} | pair for pair in pairs]
        if sheet := gallery(self.dataset, next(iter(languages.values()))):
            self.run.save_gallery(*sheet)
        save_pictures(self.run.path, self.dataset)
        spoken = self._transcripts(loop)
        # Last, so that a measure that changes the agents changes nothing else that is stored.
        last = loop.rows[-1] | self._of_agents(loop, config.further_measures, training)
        self.run.finish_training(
            config, self.record, training, [*loop.rows[:-1], last], languages, cross_play, spoken
        )
        if not config.checkpoint.keep:
            self.run.drop_checkpoint()
        trained_items.keep(self.run, self.record, config, self.dataset)

    def _transcripts(self, loop: Loop) -> pd.DataFrame | None:
        if (found := transcripts(loop)) is None:
            return None
        table, items = found
        if items < len(self.dataset):
            self.record.note(
                f"The transcripts are of a fixed sample: {items:,} of {len(self.dataset):,} items."
            )
        return table

    def _described(self, languages: dict[int, Language]) -> tuple[Training, dict[str, float]]:
        further = self.config.further_measures
        found = measure_all(list(languages.values()), further)
        self._note_samples(found.topsim_items)
        first = next(iter(languages.values()))
        symbols = [] if first.has_vector_messages else list(first.vocabulary)
        training = Training(self.config.epochs, 0, symbols, None, found.undefined, "once")
        training.vector_messages = first.has_vector_messages
        training.senders = list(languages) if len(languages) > 1 else []
        training.measures, training.columns = [m.name for m in further], found.columns
        return training, found.values

    def _add_measures(self) -> None:
        """A measure that is asked for after the training costs no second training."""
        training = self.record.training
        assert training is not None
        if not (lacking := lacking_measures(self.config, training)):
            return
        found = measure_all(self.run.languages_on(self.dataset), lacking)
        training.measures += [measure.name for measure in lacking]
        training.columns |= found.columns
        training.undefined |= {k: why for k, why in found.undefined.items() if k in found.columns}
        values = {name: found.values[name] for name in found.columns}
        if of_agents := [measure for measure in lacking if measure.takes == "agents"]:
            values |= self._of_agents(self._final_loop(), of_agents, training)
        for measure in lacking if training.epochs else ():
            if measure in of_agents:
                continue
            self.record.note(
                f"{measure.name} was added after the training, so it is of the last language only."
            )
        self.run.add_to_last_row(self.record, values)

    def _of_agents(
        self, loop: Loop | None, measures: list[Measure], training: Training
    ) -> dict[str, float]:
        found = measure_agents(loop, measures)
        for name in found.columns.keys() & training.columns.keys():
            raise GamebiasError(f"Two measures give the column {name}. Rename one of them.")
        training.columns |= found.columns
        training.undefined |= found.undefined
        return found.values

    def _final_loop(self) -> Loop | None:
        """The players as the training left them, if there was any."""
        if not self.config.trains:
            return None
        loop = started_training(self.config, self.dataset, self.device)
        checkpoints.restore(loop, current_checkpoint(self.run.weights()))
        return loop

    def _note_samples(self, topsim_items: int) -> None:
        dataset = self.dataset
        sizes = {"Topsim": (topsim_items, len(dataset))}
        for name, split in dataset.splits.items():
            sizes[f"The {name} score"] = (len(scored_items(dataset, split)), len(split))
        for measure, (used, items) in sizes.items():
            note = f"{measure} is that of a fixed sample: {used:,} of {items:,} items."
            if 0 < used < items:
                self.record.note(note)

    def _transfer(self, key: str) -> None:
        training, transfer = self.record.training, self.record.transfers[key]
        assert training is not None
        # A run that a rule stopped earlier still has its final language at that time.
        epoch = transfer.at if (transfer.at or 0) <= training.last_epoch else None
        languages = self.run.languages_on(self.dataset, epoch)
        arguments = (self.config, transfer.target, languages, self.dataset, self.device)
        if self.run.finished_curve(self.record, key) is None:
            fitting = self._fitted(partial(transfer_for, *arguments), key)
            loop, transfer.seconds = fitting.loop, fitting.seconds
            transfer.digest = self.run.save_curve(loop.rows, key)
        else:
            loop = transfer_for(*arguments)
        transfer.language = training.digests.get("language.csv")
        transfer.score = conclude(loop, loop.evaluation(), self.run, key)
        self.run.save_record(self.record)
        self.run.drop_checkpoint(key)

    def _fitted(self, make: Callable[[], Loop], key: str | None) -> Fitting:
        fitting = Fitting(make, key, self.config, self.run, self.record, self.logger)
        fitting.complete(self.should_stop, self.stack)
        return fitting
