"""Carries each step out as a compiled graph: the same `step`, traced with its update."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from textwrap import shorten
from typing import Any, NamedTuple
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
from gamebias.training.lessons import imitation_loss
from gamebias.training.listener_loss import ListenerLoss
from gamebias.training.noise import Noise
from gamebias.training.players import Player
from gamebias.training.precision import products_in
from gamebias.training.step import Eager, Outcome, Round, remember, same_deal_for_each, step

# From a batch, and the tensors that were dealt for it, to the outcome.
Play = Callable[[Batch, Sequence[Tensor]], Outcome]


class PlayerTensors:
    """A player's tensors, listed once. It must not refer to the player, which may retire."""

    def __init__(self, player: Player) -> None:
        self.obstacle = purity.obstacle(player)
        self.tensors = [*player.parameters(), *player.buffers()]
        self.detached = [tensor.detach() for tensor in self.tensors]
        shapes = [(tensor.shape, tensor.requires_grad) for tensor in self.tensors]
        # Two agents may compute different things with weights of the same shapes.
        self.shapes = f"{player.agent} {shapes}"


class Work(NamedTuple):
    """One step. A learner without an Adam gets its gradients back, and applies them itself."""

    play: Play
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


class Compiled(Eager):
    def __init__(self, precision: str = "fp32") -> None:
        super().__init__(precision)
        self.tensors: WeakKeyDictionary[Player, PlayerTensors] = WeakKeyDictionary()
        self.graphs: dict[Hashable, Graph | None] = {}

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

    def _are_pure(self, players: Sequence[Player]) -> bool:
        for player in players:
            if player not in self.tensors:
                self.tensors[player] = PlayerTensors(player)
            if obstacle := self.tensors[player].obstacle:
                self._note(obstacle)
                return False
        return True

    def _run(
        self, name: Hashable, play: Play, round_: Round, cards: list[Tensor]
    ) -> tuple[Tensor, Sequence[Tensor | None]]:
        """The graph's inputs are the weights, Adam's moments, the rows, numbers and the cards."""
        players, batch = round_.players, round_.batch
        held = [self.tensors[player] for player in players]
        work = Work(play, round_, self._adams(round_.learners, cards), cards)
        numbers = [getattr(player.channel, key) for player, key in work.scheduled]
        given = []
        for player, adam in work.adams.items():
            if adam:
                numbers += adam.advance(player.updater.rate)
                given += adam.means + adam.squares
        given += [batch.rows, on_device(np.array(numbers, np.float32), batch.device)]

        roles = [
            (tensors.shapes, player in work.adams, bool(work.adams.get(player)))
            for player, tensors in zip(players, held, strict=True)
        ]
        key = (name, len(batch), *roles, *(card.shape for card in cards))
        if self.graphs.get(key) is None:
            inputs = [*(tensor for each in held for tensor in each.tensors), *given]
            inputs += [card.detach().requires_grad_(card.requires_grad) for card in cards]
            function = self._function(work)
            if key not in self.graphs:
                self.graphs[key] = self._graph(function, inputs, fresh=2 + len(cards))
        if graph := self.graphs[key]:
            weights = chain.from_iterable(each.detached for each in held)
            loss, *others = graph([*weights, *given, *map(Tensor.detach, cards)])
        else:
            loss, *others = function(*inputs)
        memories, gradients = others[: len(players)], others[len(players) :]
        if gradients:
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
                    own = {w: gradients[w] * scale for w in updater.weights if w in gradients}
                    adam.update(own, list(islice(numbers, 3)), updater.clip)
            return [loss.detach().sum(), *memories, *map(gradients.get, outside)]

        return function

    def _graph(
        self, function: Callable[..., list[Any]], inputs: list[Tensor], fresh: int
    ) -> Graph | None:
        try:
            return Graph(function, inputs, fresh)
        except GamebiasError:
            raise
        except Exception as error:  # the compiler's faults have no common class
            self._note(shorten(describe(error), 200).rstrip("."))
            return None

    def _note(self, reason: str) -> None:
        note = f"Some steps ran without compiling: {reason}."
        if note not in self.notes:
            self.notes.append(note)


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
