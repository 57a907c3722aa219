"""The noise of a step: the random numbers that its parts draw from torch."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

CPU = torch.device("cpu")

_entered: list["Noise"] = []  # the innermost is last


class Noise:
    """A stream of its own. Inside `with noise:`, torch's random functions draw from it.

    So a part just calls `torch.rand`, while nothing outside a step can change what the step draws,
    and a step leaves the caller's random numbers as they were.
    """

    def __init__(self, seed: int, device: torch.device = CPU) -> None:
        # A part that runs on a GPU may still draw on the CPU.
        self.devices = [CPU] if device.type in ("cpu", "meta") else [CPU, device]
        self.states = [torch.Generator(each).manual_seed(seed).get_state() for each in self.devices]

    def __enter__(self) -> None:
        if self not in _entered[-1:]:  # it may be entered again from inside
            self._swap()
        _entered.append(self)

    def __exit__(self, *error: object) -> None:
        _entered.pop()
        if self not in _entered[-1:]:
            self._swap()

    @property
    def state(self) -> Tensor:
        """How far the stream has come on the run's device."""
        return self.states[-1]

    def restore(self, state: Tensor) -> None:
        """A run that resumes on another kind of device keeps the stream that it has."""
        if state.shape == self.state.shape:
            self.states[-1] = state

    def _swap(self) -> None:
        """Exchange its states with those of torch's default generators."""
        for i, device in enumerate(self.devices):
            if device.type == "cpu":
                theirs = torch.get_rng_state()
                torch.set_rng_state(self.states[i])
            else:
                backend = torch.get_device_module(device)
                theirs = backend.get_rng_state(device)
                backend.set_rng_state(self.states[i], device)
            self.states[i] = theirs


@contextmanager
def outside_noise() -> Iterator[None]:
    """Leave every stream for a while, so that another seed's code can run."""
    entered = list(_entered)
    for noise in reversed(entered):
        noise.__exit__()
    try:
        yield
    finally:
        for noise in entered:
            noise.__enter__()
