"""Several seeds of one condition, trained side by side as one model."""

from collections.abc import Callable, Sequence
from functools import partial

from gamebias.config import RunConfig
from gamebias.runner.machine import tuned
from gamebias.runner.run import complete_run
from gamebias.training.compiled.stack import Stack


def complete_stack(
    configs: Sequence[RunConfig], wait: bool, should_stop: Callable[[], bool], slot: int
) -> list[BaseException | None]:
    """Each run is completed as `complete_run` does it. Gives what each raised, if anything."""
    stack = Stack()
    errors: list[BaseException | None] = [None] * len(configs)

    def complete(number: int) -> None:
        try:
            complete_run(configs[number], wait, should_stop, slot, stack)
        except (Exception, KeyboardInterrupt) as error:
            errors[number] = error

    # Locks are taken in the order of the seeds, so two launches never wait for each other.
    order = sorted(range(len(configs)), key=lambda number: configs[number].seed)
    with tuned(configs[0].threads):
        stack.run([partial(complete, number) for number in order])
    return errors
