"""Carries each step out as a compiled graph: the same `step`, traced with its update."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from textwrap import shorten
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from gamebias.errors import GamebiasError, describe
from gamebias.games import Batch
from gamebias.layers.batch import on_device
from gamebias.training.adam import DirectAdam
from gamebias.training.compiled import purity
from gamebias.training.compiled.graph import Graph
from gamebias.training.compiled.rows import Holder
from gamebias.training.compiled.trace import Outputs, Trace
from gamebias.training.lessons import imitation_loss
from gamebias.training.listener_loss import ListenerLoss
from gamebias.training.noise import Noise
from gamebias.training.players import Player
from gamebias.training.precision import products_in
from gamebias.training.step import Eager, Outcome, Round, remember, same_deal_for_each, step

# From a batch, and the tensors that were dealt for it, to the outcome.
PlayBatch = Callable[[Batch, Sequence[Tensor]], Outcome]
Built = TypeVar("Built")


class PlayerTensors:
    """A player's tensors, listed once. It must not refer to the player, which may retire."""

    def __init__(self, player: Player, obstacle: str | None) -> None:
        self.obstacle = obstacle
        self.tensors: list[Tensor] = [*player.parameters(), *player.buffers()]
        shapes = [(tensor.shape, tensor.requires_grad) for tensor in self.tensors]
        # Two players may compute different things with weights of the same shapes.
        kinds = [(type(module), getattr(module, "eos", None)) for module in player.modules()]
        self.signature = f"{player.agent} {kinds} {shapes}"


class Work(NamedTuple):
    """One step. A learner without an Adam gets its gradients back, and applies them itself."""

    play: PlayBatch
    round_: Round
    adams: dict[Player, DirectAdam | None]
    cards: list[Tensor]

    @property
    def scheduled(self) -> list[tuple[Player, str]]:
        """The channels' attributes that follow a schedule, and so are inputs of the graph."""
        players = self.round_.players
        return [(p, name) for p in players for name in p.schedule if name in vars(p.channel)]

    @property
    def differentiated_outside(self) -> list[Tensor]:
        """What the graph gives the gradients of."""
        weights = [w for p, adam in self.adams.items() if not adam for w in p.updater.weights]
        return weights + [card for card in self.cards if card.requires_grad]


class Call(NamedTuple):
    """A step as a function of tensors: those of the `holders`, and then the `fresh` ones."""

    key: Hashable  # equal for calls that one graph serves
    function: Callable[..., Outputs]
    holders: list[Holder]  # each player's weights, and then each Adam's moments
    fresh: list[Tensor]  # the inputs' scaling, the batch's rows, the numbers and the cards

    def inputs(self) -> list[Tensor]:
        return [*(tensor for holder in self.holders for tensor in holder.tensors), *self.fresh]


class Compiled(Eager):
    """What cannot be compiled, it carries out eagerly."""

    fallback = "without compiling"

    def __init__(self, precision: str = "fp32") -> None:
        super().__init__(precision)
        self.tensors: WeakKeyDictionary[Player, PlayerTensors] = WeakKeyDictionary()
        self.graphs: dict[Hashable, Graph | Exception] = {}

    def play(
        self, round_: Round, listener_loss: ListenerLoss, rng: np.random.Generator, noise: Noise
    ) -> Tensor:
        if not self._are_pure(round_.players):
            return super().play(round_, listener_loss, rng, noise)
        listeners = round_.players[1:]
        with products_in(self.precision):
            hands = [
                listener.game.deal_cards(round_.batch, own_rng)
                for listener, own_rng in same_deal_for_each(listeners, rng)
            ]

        def play(batch: Batch, cards: Sequence[Tensor]) -> Outcome:
            left = iter(cards)
            dealt = [p.game.lay_out(batch, tuple(islice(left, len(hands[0])))) for p in listeners]
            return step(round_._replace(batch=batch), dealt, listener_loss, noise)

        loss, memories = self._run("play", play, round_, list(chain(*hands)))
        remember(round_, memories)
        return loss

    def imitate(self, pupil: Player, batch: Batch, wanted: Tensor, teacher_forcing: bool) -> Tensor:
        if not self._are_pure([pupil]):
            return super().imitate(pupil, batch, wanted, teacher_forcing)

        def play(batch: Batch, cards: Sequence[Tensor]) -> Outcome:
            loss = imitation_loss(pupil, batch, cards[0], teacher_forcing)
            return Outcome(loss, loss, [None])

        round_ = Round([pupil], [pupil], batch)
        return self._run(("imitate", teacher_forcing), play, round_, [wanted])[0]

    def obstacle(self, player: Player) -> str | None:
        return purity.obstacle(player)

    def carry_out(self, call: Call) -> Outputs:
        if call.key not in self.graphs:
            self.graphs[call.key] = self.attempt(_graph_of, call)
        graph = self.graphs[call.key]
        if isinstance(graph, Exception):
            return self.without_graph(call, graph)
        with torch.no_grad():
            return graph(call.inputs())

    def attempt(self, build: Callable[[Call], Built], call: Call) -> Built | Exception:
        try:
            return build(call)
        except GamebiasError:
            raise
        except Exception as error:  # the compiler's faults have no common class
            return error.with_traceback(None)

    def without_graph(self, call: Call, cause: Exception) -> Outputs:
        self.note(self.fallback, cause)
        return call.function(*call.inputs())

    def note(self, how: str, cause: str | Exception) -> None:
        reason = cause if isinstance(cause, str) else shorten(describe(cause), 200).rstrip(".")
        if (note := f"Some steps ran {how}: {reason}.") not in self.notes:
            self.notes.append(note)

    def _are_pure(self, players: Sequence[Player]) -> bool:
        for player in players:
            if player not in self.tensors:
                self.tensors[player] = PlayerTensors(player, self.obstacle(player))
            if obstacle := self.tensors[player].obstacle:
                self.note(self.fallback, obstacle)
                return False
        return True

    def _run(
        self, name: Hashable, play: PlayBatch, round_: Round, cards: list[Tensor]
    ) -> tuple[Tensor, Outputs]:
        players, batch = round_.players, round_.batch
        work = Work(play, round_, self._adams(round_.learners, cards), cards)
        holders: list[Holder] = [self.tensors[player] for player in players]
        numbers = [getattr(player.channel, key) for player, key in work.scheduled]
        for player, adam in work.adams.items():
            if adam:
                numbers += adam.advance(player.updater.rate)
                holders.append(adam)
        fresh = [*batch.scaling, batch.rows, on_device(np.array(numbers, np.float32), batch.device)]
        fresh += [card.detach().requires_grad_(card.requires_grad) for card in cards]

        roles = [
            (self.tensors[player].signature, player in work.adams, bool(work.adams.get(player)))
            for player in players
        ]
        key = (name, len(batch), *roles, *(card.shape for card in cards))
        outputs: Any = self.carry_out(Call(key, self._function(work), holders, fresh))
        loss, memories = outputs[0], outputs[1 : 1 + len(players)]
        if gradients := outputs[1 + len(players) :]:
            _apply(work, gradients)
        return loss, memories

    def _adams(
        self, learners: Sequence[Player], cards: list[Tensor]
    ) -> dict[Player, DirectAdam | None]:
        """Where a card has a gradient, some of the backward pass is outside the graph."""
        learners = [player for player in learners if player.updater.weights]
        if any(card.requires_grad for card in cards):
            return dict.fromkeys(learners)
        return {p: p.updater.adam() for p in learners}

    def _function(self, work: Work) -> Callable[..., list[Any]]:
        """The modules and Adam hold most of its inputs themselves."""

        def function(*inputs: Tensor) -> list[Any]:
            first_card = len(inputs) - len(work.cards)
            numbers, cards = iter(inputs[first_card - 1].unbind()), inputs[first_card:]
            scheduled = {place: next(numbers) for place in work.scheduled}
            with _set_on_channels(scheduled), products_in(self.precision):
                objective, loss, memories = work.play(work.round_.batch.as_rows(), cards)
            inside = [w for p, adam in work.adams.items() if adam for w in p.updater.weights]
            outside = work._replace(cards=list(cards)).differentiated_outside
            wanted = inside + outside
            found = wanted and torch.autograd.grad(objective.mean(), wanted, allow_unused=True)
            gradients = {w: g for w, g in zip(wanted, found, strict=True) if g is not None}
            for player, adam in work.adams.items():
                if adam:
                    scale, updater = work.round_.loss_scale(player), player.updater
                    own = {w: gradients[w] for w in updater.weights if w in gradients}
                    if scale != 1:
                        own = {weight: gradient * scale for weight, gradient in own.items()}
                    adam.update(own, list(islice(numbers, 3)), updater.clip)
            return [loss.detach().sum(), *memories, *map(gradients.get, outside)]

        return function


def _graph_of(call: Call) -> Graph:
    inputs = call.inputs()
    return Graph(Trace(call.function, inputs), inputs)


def _apply(work: Work, gradients: Sequence[Tensor | None]) -> None:
    found = zip(work.differentiated_outside, gradients, strict=True)
    pairs = [(tensor, gradient) for tensor, gradient in found if gradient is not None]
    torch.autograd.backward([tensor for tensor, _ in pairs], [gradient for _, gradient in pairs])
    for player, adam in work.adams.items():
        if not adam:
            player.updater.update(work.round_.loss_scale(player))


@contextmanager
def _set_on_channels(values: dict[tuple[Player, str], Tensor]) -> Iterator[None]:
    before = {(player, name): vars(player.channel)[name] for player, name in values}
    for (player, name), value in values.items():
        vars(player.channel)[name] = value
    try:
        yield
    finally:
        for (player, name), value in before.items():
            vars(player.channel)[name] = value
