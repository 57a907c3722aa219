"""Our epochs, and the floor under them: the same matrix products and Adam, and nothing else."""

from collections.abc import Callable
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from gamebias.config import RunConfig
from gamebias.datasets import load_dataset
from gamebias.runner.engines import engine_for
from gamebias.sweep.composing.compose import composer
from gamebias.training.build import training_for, transfer_for
from gamebias.training.loop import Loop

CPU = torch.device("cpu")
FLOOR = ("mm", "addmm", "addmm_", "_fused_adam_")
NEVER = "eval_every=1000000"


def config_for(*overrides: str) -> RunConfig:
    with composer(overrides) as composed:
        return composed.configs(multirun=False)[0]


def epoch_of(trainer: Loop) -> Callable[[], None]:
    steps = trainer.steps()

    def epoch() -> None:
        while not next(steps):
            pass

    return epoch


def trainer_for(*overrides: str) -> Loop:
    config = config_for(*overrides)
    return _with_engine(training_for(config, load_dataset(config), CPU), config)


def _with_engine(loop: Loop, config: RunConfig) -> Loop:
    """It is compiled only where a benchmark says so."""
    loop.context.engine = engine_for(config.precision, config.compile is True)
    return loop


def training(*overrides: str) -> Callable[[], None]:
    return epoch_of(trainer_for(f"train.{NEVER}", *overrides))


def training_with_measures(game: str) -> Callable[[], None]:
    return epoch_of(trainer_for(f"game={game}", "train.eval_every=1"))


def transfer(game: str, *overrides: str) -> Callable[[], None]:
    """On the language of 200 epochs of the same game: the prefix tree's gain depends on it."""
    source = trainer_for(f"game={game}", "train.epochs=200", f"train.{NEVER}")
    for _ in source.steps():
        pass
    language = source.evaluation().languages[0]
    config = config_for(f"transfer.{NEVER}", *overrides)
    return epoch_of(_with_engine(transfer_for(config, game, language, source.dataset, CPU), config))


class _Recorder(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.calls: list[tuple[Callable, tuple, dict]] = []

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if not func.is_view:
            self.calls.append((func, args, kwargs or {}))
        return func(*args, **(kwargs or {}))


def replay_of(epoch: Callable[[], None], *, floor: bool) -> Callable[[], None]:
    """One real epoch's kernels, with no modules and no autograd. The floor has only the matrix
    products and Adam."""
    with _Recorder() as recorder:
        epoch()
    calls = [call for call in recorder.calls if not floor or str(call[0]).split(".")[1] in FLOOR]

    @torch.no_grad()
    def replay() -> None:
        for function, args, kwargs in calls:
            function(*args, **kwargs)

    return replay
