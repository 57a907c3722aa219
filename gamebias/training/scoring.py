"""The scores of one sender with one listener. The game plays the round, as it does in training."""

import math
from collections.abc import Iterable, Mapping

import numpy as np
from torch import Tensor

from gamebias.games import Batch
from gamebias.games.answers import per_item
from gamebias.games.round import Delivery, Transcript, as_sent
from gamebias.training.players import Player
from gamebias.training.speakers import as_in_training

NOISY_ROUNDS = 2000  # a score through noise repeats a small split until it has about this many
SHUFFLES = 8  # at least
SHUFFLED_ROUNDS = 4000

Row = dict[str, float]


def heard_in(
    sender: Player, listener: Player, split: Batch, dealt: object, way: Delivery
) -> Tensor:
    game = listener.game
    return game.play(sender, listener, Transcript(way).say, game.views(split, dealt))


def item_scores(
    sender: Player, listener: Player, split: Batch, way: Delivery = as_sent, details: bool = True
) -> dict[str, np.ndarray]:
    """Each item's `score`, and the game's further scores. Call it in evaluation mode."""
    game, rounds = listener.game, []
    for dealt in game.scored_rounds(split):
        heard = heard_in(sender, listener, split, dealt, way)
        scores = {"score": per_item(game, "evaluate", game.evaluate(heard, dealt), len(split))}
        further = game.details(heard, dealt) if details else {}
        rounds.append({name: v.cpu().double().numpy() for name, v in (further | scores).items()})
    return {name: np.mean([each[name] for each in rounds], axis=0) for name in rounds[0]}


def score_through_noise(sender: Player, listener: Player, split: Batch) -> float:
    """The argmax messages go through the link, as they would in training."""
    rounds = len(split) * len(listener.game.scored_rounds(split))
    repeats = [
        item_scores(sender, listener, split, as_in_training, details=False)["score"]
        for _ in range(math.ceil(NOISY_ROUNDS / rounds))
    ]
    return float(np.mean(repeats))


def scores_when_shown(sender: Player, listener: Player, split: Batch, others: Batch) -> np.ndarray:
    """Each item's score when the sender is shown its row of `others` in the item's place."""
    game, rounds = listener.game, []
    for dealt in game.scored_rounds(split):
        deal = game.views(split, dealt)._replace(batch=others)
        heard = game.play(sender, listener, Transcript(as_sent).say, deal)
        rounds.append(game.evaluate(heard, dealt).cpu().double().numpy())
    return np.mean(rounds, axis=0)


def shuffled_score(sender: Player, listener: Player, split: Batch) -> float:
    """The mean score when the sender is shown any item of the split, so that it tells nothing.

    In a small split every item meets every message. An item meets its own once in `len(split)`.
    """
    count = len(split)
    order = np.random.default_rng(0).permutation(count)

    def score(shift: int) -> float:
        others = split.of(split.items[np.roll(order, shift)[np.argsort(order)]])
        return float(scores_when_shown(sender, listener, split, others).mean())

    shifts = range(1, min(count, max(SHUFFLES, SHUFFLED_ROUNDS // count) + 1))
    with_others = np.mean([score(shift) for shift in shifts]) if shifts else 0
    return float((score(0) + (count - 1) * with_others) / count)


def mean_of(rows: Iterable[Mapping[str, float]]) -> Row:
    """Each column's mean over the rows that have a value in it."""
    values: dict[str, list[float]] = {}
    for row in rows:
        for name, value in row.items():
            values.setdefault(name, []).extend([] if math.isnan(value) else [value])
    return {name: math.fsum(v) / len(v) if v else math.nan for name, v in values.items()}
