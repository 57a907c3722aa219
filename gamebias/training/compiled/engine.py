"""The engine that runs each step as a compiled graph."""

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
from gamebias.sections import Learning
from gamebias.training import lessons
from gamebias.training.adam import Adam
from gamebias.training.compiled import purity
from gamebias.training.compiled.graph import Graph
from gamebias.training.engine import Engine, same_for_each, scale_of
from gamebias.training.players import Player
from gamebias.training.precision import products_in
from gamebias.training.speakers import Frozen, Recited
from gamebias.training.step import step

# From a batch and its cards to the objective, the loss and what the channel is to remember.
Objective = Callable[[Batch, Sequence[Tensor]], tuple[Tensor, Tensor, Tensor | None]]


class Held:
    """A player's tensors, listed once. It must not refer to the player, which may retire."""

    def __init__(self, player: Player) -> None:
        self.obstacle = purity.obstacle(player.module)
        self.tensors = [*player.module.parameters(), *player.module.buffers()]
        self.detached = [tensor.detach() for tensor in self.tensors]
        self.shapes = str([(tensor.shape, tensor.requires_grad) for tensor in self.tensors])


class Plan(NamedTuple):
    """One step's work. A learner without an Adam gets its gradients back, and applies them."""

    objective: Objective
    players: Sequence[Player]
    learners: dict[Player, Adam | None]
    batch: Batch
    cards: list[Tensor]

    @property
    def scheduled(self) -> list[str]:
        """The channel's attributes that follow a schedule, and so are inputs of the graph."""
        sender = self.players[0]
        return [name for name in sender.schedule if name in vars(sender.speaker.channel)]

    @property
    def outside(self) -> list[Tensor]:
        """What the graph gives the gradients of."""
        weights = [w for p, adam in self.learners.items() if not adam for w in p.parameters]
        return weights + [card for card in self.cards if card.requires_grad]


class Compiled(Engine):
    def __init__(self, precision: str = "fp32") -> None:
        super().__init__(precision)
        self.held: WeakKeyDictionary[Player, Held] = WeakKeyDictionary()
        self.graphs: dict[Hashable, Graph | None] = {}

    def play(
        self,
        players: Sequence[Player],
        learners: Sequence[Player],
        batch: Batch,
        rng: np.random.Generator,
        settings: Learning,
    ) -> Tensor:
        if not self._are_pure(players):
            return super().play(players, learners, batch, rng, settings)
        speaker, games = players[0].speaker, [player.game for player in players[1:]]
        with products_in(self.precision):
            streams = same_for_each(rng, len(games))
            hands = [game.deal_cards(batch, own) for game, own in zip(games, streams, strict=True)]
        said = speaker.recite(batch) if isinstance(speaker, Frozen) else ()

        def objective(batch: Batch, cards: Sequence[Tensor]) -> Any:
            left = iter(cards)
            voice = Recited(*islice(left, len(said))) if said else speaker
            dealt = [game.lay_out(batch, tuple(islice(left, len(hands[0])))) for game in games]
            return step(voice, [p.listener for p in players[1:]], games, batch, dealt, settings)

        loss, memory = self._run("play", objective, players, learners, batch, chain(said, *hands))
        if players[0] in learners:
            speaker.remember(memory, batch)
        return loss

    def imitate(self, pupil: Player, batch: Batch, tokens: np.ndarray, forced: bool) -> Tensor:
        if not self._are_pure([pupil]):
            return super().imitate(pupil, batch, tokens, forced)

        def objective(batch: Batch, cards: Sequence[Tensor]) -> Any:
            loss = lessons.imitation(pupil.speaker, batch, cards[0], forced)
            return loss, loss, None

        cards = [on_device(tokens, batch.device)]
        return self._run(("imitate", forced), objective, [pupil], [pupil], batch, cards)[0]

    def _are_pure(self, players: Sequence[Player]) -> bool:
        for player in players:
            if player not in self.held:
                self.held[player] = Held(player)
            if obstacle := self.held[player].obstacle:
                self._note(obstacle)
                return False
        return True

    def _run(
        self,
        name: Hashable,
        objective: Objective,
        players: Sequence[Player],
        learners: Sequence[Player],
        batch: Batch,
        dealt: Any,
    ) -> tuple[Tensor, Tensor | None]:
        cards, held = list(dealt), [self.held[player] for player in players]
        has_own_gradients = any(card.requires_grad for card in cards)
        adams = {
            player: None if has_own_gradients else player.adam()
            for player in learners
            if player.parameters
        }
        plan = Plan(objective, players, adams, batch, cards)
        numbers = [getattr(players[0].speaker.channel, key) for key in plan.scheduled]
        given = []
        for player, adam in adams.items():
            if adam:
                numbers += adam.advance(player.rate)
                given += adam.means + adam.squares
        given += [batch.rows, on_device(np.array(numbers, np.float32), batch.device)]

        roles = [(h.shapes, p in adams, bool(adams.get(p))) for p, h in zip(players, held)]  # noqa: B905
        key = (name, len(batch), *roles, *(card.shape for card in cards))
        if key not in self.graphs or self.graphs[key] is None:
            inputs = [*(tensor for each in held for tensor in each.tensors), *given]
            inputs += [card.detach().requires_grad_(card.requires_grad) for card in cards]
            function = self._function(plan)
            if key not in self.graphs:
                self.graphs[key] = self._graph(function, inputs, fresh=2 + len(cards))
        if graph := self.graphs[key]:
            weights = chain.from_iterable(each.detached for each in held)
            loss, memory, *gradients = graph([*weights, *given, *map(Tensor.detach, cards)])
        else:
            loss, memory, *gradients = function(*inputs)
        if gradients:
            _apply(plan, gradients)
        return loss, memory

    def _function(self, plan: Plan) -> Callable[..., list[Any]]:
        """The modules and Adam hold most of its inputs themselves."""

        def function(*inputs: Tensor) -> list[Any]:
            first_card = len(inputs) - len(plan.cards)
            numbers, cards = iter(inputs[first_card - 1].unbind()), inputs[first_card:]
            schedule = {name: next(numbers) for name in plan.scheduled}
            with _setting(plan.players[0], schedule), products_in(self.precision):
                objective, loss, memory = plan.objective(plan.batch.as_rows(), cards)
            outside = plan._replace(cards=list(cards)).outside
            wanted = [
                w for p, adam in plan.learners.items() if adam for w in p.parameters
            ] + outside
            found = wanted and torch.autograd.grad(objective.mean(), wanted, allow_unused=True)
            gradients = {w: g for w, g in zip(wanted, found, strict=True) if g is not None}
            for player, adam in plan.learners.items():
                if adam:
                    scale = scale_of(player, plan.players)
                    own = {w: gradients[w] * scale for w in player.parameters if w in gradients}
                    adam.update(own, list(islice(numbers, 3)), player.clip)
            return [loss.detach().sum(), memory, *map(gradients.get, outside)]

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


def _apply(plan: Plan, gradients: Sequence[Tensor | None]) -> None:
    pairs = [(t, g) for t, g in zip(plan.outside, gradients, strict=True) if g is not None]
    torch.autograd.backward([tensor for tensor, _ in pairs], [gradient for _, gradient in pairs])
    for player, adam in plan.learners.items():
        if not adam:
            player.learn(scale_of(player, plan.players))


@contextmanager
def _setting(sender: Player, schedule: dict[str, Tensor]) -> Iterator[None]:
    attributes = vars(sender.speaker.channel) if schedule else {}
    before = {name: attributes[name] for name in schedule}
    attributes.update(schedule)
    try:
        yield
    finally:
        attributes.update(before)
