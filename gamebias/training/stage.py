"""A stage of a run: its own training, or one of its transfers."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gamebias.dataset import Dataset
from gamebias.measures import Measure
from gamebias.protocols import Protocol
from gamebias.sections import Learning, Train, Transfer
from gamebias.training.listener_loss import ListenerLoss
from gamebias.training.orders import Order, order_for
from gamebias.training.schedules import Constant, Schedule, schedule_for
from gamebias.training.stopping import Rule, rules_for


@dataclass(frozen=True, kw_only=True)
class Stage:
    """The parts that its settings describe, built once. The loop reads nothing else.

    In the Methods:
        % include "gamebias.training.listener_loss.ListenerLoss"
        % if clip
        Each player's gradient was clipped to a norm of {{ clip }}.
        % endif
        % include "gamebias.training.orders.order_for"
        Evaluations came every {{ "epoch" if eval_every == 1 else count(eval_every, "epoch") }}, and
        at the end of {{ "each generation and of" if run.generations > 1 else "" }} training.
        % include "gamebias.training.stopping.rules_for"
    """

    seed: int
    protocol: Protocol
    epochs: int
    eval_every: int
    batch_size: int
    batches: int | None  # in an epoch, or None for as many as the training items fill
    order: Order
    listener_loss: ListenerLoss
    rules: Sequence[Rule]
    schedule: Schedule = field(default_factory=Constant)
    measures: Sequence[Measure] = ()  # of the languages, beyond the usual ones
    is_transfer: bool = False  # in which the languages are given, and so are not measured

    @classmethod
    def of_training(
        cls,
        train: Train,
        protocol: Protocol,
        dataset: Dataset,
        seed: int,
        measures: Sequence[Measure] = (),
    ) -> "Stage":
        return cls(
            seed=seed,
            protocol=protocol,
            order=order_for(train, dataset.frequencies),
            schedule=schedule_for(train),
            measures=measures,
            **_shared(train),
        )

    @classmethod
    def of_transfer(cls, transfer: Transfer, protocol: Protocol, seed: int) -> "Stage":
        order = order_for(transfer, None)
        return cls(seed=seed, protocol=protocol, order=order, is_transfer=True, **_shared(transfer))


def _shared(settings: Learning) -> dict:
    return {
        "epochs": settings.epochs,
        "eval_every": settings.eval_every,
        "batch_size": settings.batch_size,
        "batches": settings.batches,
        "listener_loss": ListenerLoss.from_settings(settings),
        "rules": rules_for(settings),
    }
