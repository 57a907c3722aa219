"""Neural iterated learning (Ren et al. 2020)."""

from typing import Annotated, Literal

from pydantic import Field

from gamebias.options import Count, Natural
from gamebias.protocols.base import Cast, Protocol
from gamebias.protocols.phases import BatchSize, Filter, Imitate, Phase, Play, Transmit


class Iterated(Protocol):
    """In each generation after the first, a new sender imitates a lesson from its elder, a new
    listener warms up on the sender, and then they play for `every` epochs.

    In the Methods:
        One sender and one listener played together for {{ count(every, "epoch") }} a generation.
        % set new_sender = run.generations > 1 and replace in ("both", "sender")
        % set new_listener = run.generations > 1 and replace in ("both", "listener")
        % if new_sender and new_listener
        Each generation after the first had a new sender and a new listener.
        % elif new_sender
        Each generation after the first had a new sender, and kept the listener.
        % elif new_listener
        Each generation after the first had a new listener, and kept the sender.
        % else
        Neither agent was ever replaced, and there were no lessons.
        % endif
        % if new_sender and imitation_steps
        % set size = [(bottleneck * run.train_items) | round | int, 1] | max
        A lesson had {{ count(size, "item") }}, drawn
        {{ "with" if bottleneck > 1 or run.has_frequencies else "without" }} replacement from
        {{ "all items, including any that were held out" if held_out else "the training items" }}.
        Each item of a lesson came with the previous sender's {{ lesson }} message for it.
        % if filter == "drop"
        A message that the previous listener got wrong was dropped from the lesson.
        % elif filter == "randomise"
        A message that the previous listener got wrong was replaced in the lesson by a random one.
        % endif
        % if noisy_lesson
        The lessons went through the channel's noise too.
        % endif
        The new sender first imitated the lesson by cross-entropy,
        {{ "with" if teacher_forcing else "without" }} teacher forcing, for
        {{ count(imitation_steps, "update") }} on batches of
        {{ "up to" if filter == "drop" else "" }}
        {{ [imitation_batch_size or run.batch_size, size] | min }}.
        % elif new_sender
        The new sender had no lesson.
        % endif
        % if new_listener and warm_up_steps
        The new listener had {{ count(warm_up_steps, "update") }} with the sender frozen, before
        both learned together.
        % endif
    """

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
