"""Neural iterated learning (Ren et al. 2020)."""

from typing import Annotated, Literal

from pydantic import Field

from gamebias.options import Count, Natural
from gamebias.protocols.base import Cast, Protocol
from gamebias.protocols.phases import BatchSize, Filter, Imitate, Phase, Play, Transmit


class Iterated(Protocol):
    """In each generation after the first, a new sender imitates a lesson from its elder, a new
    listener warms up on the sender, and then they play for `every` epochs."""

    def __init__(
        self,
        *,
        every: Count = 100,
        replace: Literal["both", "sender", "listener", "neither"] = "both",
        bottleneck: Annotated[float, Field(strict=True, gt=0, le=1000)] = 0.5,
        lesson: Literal["sampled", "argmax"] = "sampled",
        filter: Filter = "none",
        held_out: bool = False,
        noisy_lesson: bool = False,
        imitation_steps: Natural = 100,
        imitation_batch_size: BatchSize | None = None,
        teacher_forcing: bool = True,
        warm_up_steps: Natural = 50,
    ) -> None:
        self.every, self.warm_up_steps = every, warm_up_steps
        self.new_sender = replace in ("both", "sender")
        self.new_listener = replace in ("both", "listener")
        self.is_control = replace == "neither"
        self.bottleneck, self.sampled = bottleneck, lesson == "sampled"
        self.filter, self.held_out, self.noisy_lesson = filter, held_out, noisy_lesson
        self.imitation_steps, self.imitation_batch_size = imitation_steps, imitation_batch_size
        self.teacher_forcing = teacher_forcing

    def generation(self, n: int, cast: Cast) -> list[Phase]:
        sender, listener = cast.sender(n * self.new_sender), cast.listener(n * self.new_listener)
        phases: list[Phase] = []
        if n and self.new_sender and self.imitation_steps:
            judge = None if self.filter == "none" else cast.listener((n - 1) * self.new_listener)
            phases += [
                Transmit(
                    cast.sender(n - 1),
                    judge,
                    bottleneck=self.bottleneck,
                    sampled=self.sampled,
                    filter=self.filter,
                    held_out=self.held_out,
                    noisy=self.noisy_lesson,
                ),
                Imitate(
                    sender,
                    steps=self.imitation_steps,
                    batch_size=self.imitation_batch_size,
                    teacher_forcing=self.teacher_forcing,
                ),
            ]
        if n and self.new_listener and self.warm_up_steps:
            phases.append(Play(sender, listener, learners=listener, steps=self.warm_up_steps))
        return [*phases, Play(sender, listener, epochs=self.every)]
