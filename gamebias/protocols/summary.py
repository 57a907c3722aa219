"""What a run's record says of its protocol."""

import math

from gamebias.part import Part
from gamebias.protocols.course import course_of
from gamebias.protocols.idle import acts_after
from gamebias.store.record import ProtocolSummary


def summarise(
    protocol: Part,
    epochs: int,
    *,
    items: int,
    batch_size: int,
    batches: int | None,
    has_fixed_language: bool,
    skipped_steps: int = 0,
) -> ProtocolSummary:
    """For a run of `epochs` on so many training `items`. `skipped_steps` are of imitation."""
    course = course_of(protocol, epochs)

    def steps_in_epoch(own_batch_size: int | None) -> int:
        return batches or math.ceil(items / (own_batch_size or batch_size))

    of_senders = course.updates_of("sender", steps_in_epoch) - skipped_steps
    of_listeners = course.updates_of("listener", steps_in_epoch)
    return ProtocolSummary(
        acts_after=acts_after(protocol),
        next_end=course.next_end,
        sender_updates=None if has_fixed_language else round(of_senders / course.most_playing, 6),
        listener_updates=round(of_listeners / course.most_listening, 6),
        skipped_steps=skipped_steps,
    )
