"""Measure the memory of a step and of an evaluation by playing them on torch's meta device.

Tensors there have shapes and no values, so nothing is allocated, computed or drawn. A part that
reads a value stops the rehearsal, and what was counted until then stands. So the figure errs low.
"""

import math
import tracemalloc
import warnings
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode

from gamebias.dataset import Dataset
from gamebias.games import Batch
from gamebias.games.base import scored_items
from gamebias.seeds import stream
from gamebias.training.listener_loss import ListenerLoss
from gamebias.training.noise import Noise
from gamebias.training.players import Player
from gamebias.training.scoring import item_scores
from gamebias.training.speakers import SPOKEN_AT_ONCE
from gamebias.training.step import Round, step

STEP, EVALUATION = "a step", "an evaluation"
DEALT_BYTES = 40_000_000  # a game deals in NumPy, for real, so a larger round is extrapolated


class Need(NamedTuple):
    tensors: int  # bytes on the device
    arrays: int  # bytes of NumPy's, which are in the main memory on any device
    task: str
    fleeting: int = 0  # the bytes of `tensors` that are freed when the task ends


class Rehearsal(nn.Module):
    """One pair of a stage. `scored` stands for the sender in an evaluation."""

    def __init__(
        self,
        dataset: Dataset,
        sender: Player,
        listener: Player,
        scored: Player,
        listener_loss: ListenerLoss,
    ) -> None:
        super().__init__()
        self.dataset, self.listener_loss = dataset, listener_loss
        self.sender, self.listener, self.scored = sender, listener, scored

    def needs(self, batch_size: int, enough: float = math.inf) -> list[Need]:
        """Counting stops at `enough` bytes."""
        # The parts get their own tensors back afterwards, since a user's may be shared.
        own = chain(self.named_parameters(), self.named_buffers())
        shapes = {
            name: torch.empty_like(tensor, device="meta", requires_grad=tensor.requires_grad)
            for name, tensor in own
        }
        with warnings.catch_warnings(action="ignore"), torch.enable_grad():
            return torch.func.functional_call(self, shapes, (batch_size, enough))

    def forward(self, batch_size: int, enough: float) -> list[Need]:
        self.everything = Batch.whole(self.dataset, "meta")
        held = self.dataset.inputs.nbytes + sum(buffer.nbytes for buffer in self.buffers())
        for weight in self.parameters():
            weight.grad = torch.empty_like(weight) if weight.requires_grad else None
            held += weight.nbytes * (4 if weight.requires_grad else 1)  # Adam keeps two more
        peak = partial(_peak, held=held, enough=enough)

        self.eval()
        with torch.no_grad():
            evaluation = Need(max(peak(self._speak), peak(self._score)), 0, EVALUATION)
        self.train()
        if evaluation.tensors > enough:
            return [evaluation]

        sizes, dealt = self._affordable_deals(batch_size)
        tensors = [peak(partial(self._step, size)) for size in sizes]
        at_full_size = partial(_extrapolated, sizes, size=batch_size)
        most = at_full_size(tensors)
        return [Need(most, at_full_size(dealt), STEP, most - held), evaluation]

    def _batch(self, size: int) -> Batch:
        train = self.dataset.train
        return self.everything.of(stream(0).choice(train, size, replace=size > len(train)))

    def _step(self, size: int) -> None:
        batch, players = self._batch(size), [self.sender, self.listener]
        dealt = self.listener.game.deal(batch, stream(0))
        self.sender.channel.start_epoch(1)
        outcome = step(Round(players, players, batch), [dealt], self.listener_loss, Noise(0))
        outcome.objective.mean().backward()

    def _speak(self) -> None:
        items = self.everything.items
        block = np.array_split(items, len(items) // SPOKEN_AT_ONCE + 1)[0]
        self.sender.speak(self.sender.start(self.everything.of(block)))

    def _score(self) -> None:
        larger = max(self.dataset.train, self.dataset.test, key=len)
        split = self.everything.of(scored_items(self.dataset, larger))
        item_scores(self.scored, self.listener, split)

    def _affordable_deals(self, batch_size: int) -> tuple[list[int], list[int]]:
        """Batch sizes and the bytes of dealing them: the batch's own, or enough smaller ones to fit
        a line, or a parabola where the bytes grow with the square."""
        sizes = sorted({math.ceil(batch_size / 2**halvings) for halvings in range(20)})
        with suppress(Exception):  # the first round also pays for imports, so it is not counted
            self.listener.game.deal(self._batch(1), stream(0))
        dealt: list[int] = []
        for size in sizes[:-1]:
            dealt.append(self._dealt_bytes(size))
            if dealt[-1] > DEALT_BYTES and len(dealt) >= 3:
                # At twice the size, a line's rise doubles and a parabola's is four times as much.
                earlier, later = np.diff(dealt[-3:])
                points = 3 if later > 3 * earlier else 2
                return sizes[: len(dealt)][-points:], dealt[-points:]
        return [batch_size], [self._dealt_bytes(batch_size)]

    def _dealt_bytes(self, size: int) -> int:
        batch, rng, tracing = self._batch(size), stream(0), tracemalloc.is_tracing()
        if not tracing:
            tracemalloc.start()
        try:
            tracemalloc.reset_peak()
            before = tracemalloc.get_traced_memory()[0]
            with suppress(Exception):
                self.listener.game.deal(batch, rng)
            return tracemalloc.get_traced_memory()[1] - before
        finally:
            if not tracing:
                tracemalloc.stop()


def _extrapolated(sizes: list[int], values: list[int], size: int) -> int:
    curve = np.polyfit(sizes, values, len(sizes) - 1)
    return max(round(float(np.polyval(curve, size))), values[-1])


def _peak(task: Callable[[], None], held: int, enough: float) -> int:
    with suppress(Exception), (tally := _Tally(held, enough)):
        task()
    return tally.peak


class _Tally(TorchDispatchMode):
    """Counts the bytes of the tensors that operations make, for as long as they live."""

    def __init__(self, held: int, enough: float) -> None:
        super().__init__()
        self.live = self.peak = held
        self.enough = enough

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if not any(value.alias_info for value in func._schema.returns):
            given = {id(a.untyped_storage()) for a in args if isinstance(a, Tensor)}
            for made in result if isinstance(result, tuple | list) else [result]:
                if isinstance(made, Tensor) and id(storage := made.untyped_storage()) not in given:
                    self.live += storage.nbytes()
                    weakref.finalize(storage, self._free, storage.nbytes())
        self.peak = max(self.peak, self.live)
        if self.peak > self.enough:
            raise MemoryError
        return result

    def _free(self, size: int) -> None:
        self.live -= size
