"""How a stage's steps are carried out: eagerly, compiled, or in a stack of seeds."""

import math
import sys
from typing import TYPE_CHECKING, Literal

from gamebias.runner.speed import missing_for_compiling
from gamebias.training.compiled import purity
from gamebias.training.loop import Loop
from gamebias.training.step import Eager

if TYPE_CHECKING:
    from gamebias.training.compiled.stack import Stack

# Compiling saves about 3 ms a step. It costs a minute once, and then seconds in each process.
STEPS_WORTH_COMPILING = 15_000


def compiles(asked: bool | Literal["auto"], loop: Loop, began_compiled: bool | None = None) -> bool:
    """`auto` depends on no other run, and a stage that resumes keeps the way that it began."""
    if asked != "auto":
        return bool(asked)
    is_wanted = _pays(loop) if began_compiled is None else began_compiled
    is_known_to_work = sys.platform == "linux" and loop.device.type == "cpu"
    return is_wanted and is_known_to_work and missing_for_compiling() is None


def engine_for(
    precision: str,
    is_compiled: bool,
    stack: "Stack | None" = None,
    position: int = 0,
    transfer: str = "",
) -> Eager:
    """`position` and `transfer` tell a stack which stage this is."""
    # These import torch's tracer, which takes seconds.
    if stack:
        from gamebias.training.compiled.stack import Stacked, StageName

        return Stacked(precision, stack, StageName(position, transfer), is_compiled)
    if is_compiled:
        from gamebias.training.compiled.engine import Compiled

        return Compiled(precision)
    return Eager(precision)


def _pays(loop: Loop) -> bool:
    """A rule may stop a stage at any time, and convolutions gain next to nothing."""
    stage, play = loop.stage, loop.play
    if stage.rules or loop.dataset.is_images or any(map(purity.obstacle, loop.players.values())):
        return False
    batches = stage.batches or math.ceil(len(loop.dataset.train) / stage.batch_size)
    return stage.epochs * batches * (play.draw or len(play.rounds)) >= STEPS_WORTH_COMPILING
