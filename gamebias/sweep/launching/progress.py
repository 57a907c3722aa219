"""One progress display for all workers, from the files that they write."""

import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import cached_property
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.table import Column

from gamebias.errors import GamebiasError
from gamebias.protocols.course import Course, course_of
from gamebias.sweep.launching.plan import Job

TRANSFER_COST = 0.35  # of a transfer epoch, in training epochs
RATE_SECONDS = 300.0  # the time left follows the pace of this last stretch
LINE_SECONDS = 30.0  # between plain lines, when the output is not a terminal


class Tracker:
    """How much of one job is left. It reads run.json again only when that has changed."""

    def __init__(self, job: Job) -> None:
        self.job, self.stamp, self.failed = job, 0, False
        self.missing = job.missing()
        self.stale = job.run.progress()  # what a killed worker left behind
        self.loss: tuple[str, float] | None = None  # the stage under way, and its latest loss

    def left(self) -> float:
        self.loss = None
        if not self.missing:
            return 0.0
        with suppress(OSError, GamebiasError):
            if (stamp := (self.job.run.path / "run.json").stat().st_mtime_ns) != self.stamp:
                self.stamp, self.missing = stamp, self.job.missing()
                self.failed = self.job.run.record().status == "failed"
        progress = self.job.run.progress()
        work = {key: self._work(key) for key in self.missing}
        if progress and (key := progress["key"]) in work:
            work[key] -= min(self._work(key, progress), work[key])
            if progress != self.stale and progress.get("loss") is not None and not self.failed:
                generation = f", generation {n}" if (n := progress.get("generation")) else ""
                self.loss = (progress["stage"] + generation, progress["loss"])
        return 0.0 if self.failed else sum(work.values())

    def _work(self, key: str | None, progress: Mapping[str, Any] | None = None) -> float:
        """The work of a stage, or of its part up to `progress`, in one pair's epochs."""
        config = self.job.config
        course = course_of(config.protocol, config.epochs) if config.trains else Course()
        if key is not None:
            listeners = course.most_playing * config.transfer.listeners
            return (
                (progress["epoch"] if progress else config.transfer.epochs)
                * listeners
                * TRANSFER_COST
            )
        if progress:
            return progress["epoch"] + progress.get("steps_aside", 0) / self.steps_in_epoch
        return config.epochs + course.aside(self.steps_in_epoch)

    @cached_property
    def steps_in_epoch(self) -> int:
        train, record = self.job.config.train, self.job.run.sound_record()
        return train.batches_in_epoch(record.data.train if record else 1)


class Display:
    def __init__(self, jobs: Sequence[Job], labels: Mapping[Job, str]) -> None:
        self.trackers, self.labels = [Tracker(job) for job in jobs], labels
        self.total = sum(tracker.left() for tracker in self.trackers)
        self.history: deque[tuple[float, float]] = deque()  # (when, work left)
        self.console = Console(stderr=True)
        text = TextColumn("{task.description}", markup=False, table_column=Column())
        columns = BarColumn(bar_width=20), TaskProgressColumn(), text
        shown = self.console.is_terminal
        self.bar = Progress(*columns, console=self.console, auto_refresh=False, disable=not shown)
        self.task = self.bar.add_task("", total=1)
        self.printed = (time.monotonic(), 0)  # when the last plain line came, and the runs ended

    def __enter__(self) -> "Display":
        if self.console.is_terminal:
            self.bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self.console.is_terminal:
            self.bar.stop()

    def update(self) -> None:
        left, now = sum(tracker.left() for tracker in self.trackers), time.monotonic()
        done = sum(not tracker.missing for tracker in self.trackers)
        failed = sum(tracker.failed for tracker in self.trackers)
        text = f"{done}/{len(self.trackers)} runs done" + (f", {failed} failed" if failed else "")
        if left and (seconds := self._seconds_left(left, now)) is not None:
            text += f", about {timedelta(seconds=round(seconds))} left"
        text += self._loss()
        share = max(1 - left / self.total, 0) if self.total else 1
        self.bar.update(self.task, completed=share, description=text, refresh=True)
        due = now - self.printed[0] > LINE_SECONDS or done + failed != self.printed[1]
        if due and not self.console.is_terminal:
            self.printed = (now, done + failed)
            self.console.out(f"{share:4.0%} {text}", highlight=False)

    def say_waiting(self, held: Sequence[Job]) -> None:
        more = f" and {len(held) - 1} more" if len(held) > 1 else ""
        text = f"Waiting for another launch, which is working on {self.labels[held[0]]}{more}."
        self.console.out(text, highlight=False)

    def _loss(self) -> str:
        """The loss of the first run under way. Those of different games cannot be averaged."""
        for tracker in self.trackers:
            if tracker.loss:
                stage, loss = tracker.loss
                return f"; loss {loss:.4g} ({self.labels[tracker.job]}, {stage})"
        return ""

    def _seconds_left(self, left: float, now: float) -> float | None:
        if left < self.total:
            self.history.append((now, left))
        while self.history and now - self.history[0][0] > RATE_SECONDS:
            self.history.popleft()
        if not self.history or self.history[0][1] <= left:
            return None
        then, before = self.history[0]
        return left * (now - then) / (before - left)
