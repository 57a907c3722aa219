"""Scores and measures of the players of a phase, on their argmax messages."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from gamebias.dataset import Dataset
from gamebias.games import Batch
from gamebias.games.base import scored_items
from gamebias.language import Language
from gamebias.measures import Measure
from gamebias.metrics import measure_language
from gamebias.metrics.measures import Measures
from gamebias.metrics.synchronisation import synchronisation
from gamebias.protocols import Play, Seat
from gamebias.training.players import Company, Player, evaluating
from gamebias.training.speakers import Speech
from gamebias.training.step import per_item

SHUFFLES = 8
MAX_PAIRS = 100  # scored at each evaluation; the final cross-play has them all

Row = dict[str, float]


class Evaluator:
    """`measures` are those beyond the usual ones, or None where languages are not measured.

    `met` holds the pairs that have trained together, and the loop keeps it up to date.
    """

    def __init__(
        self,
        players: Company,
        dataset: Dataset,
        everything: Batch,
        measures: Sequence[Measure] | None,
        met: Collection[tuple[Seat, Seat]],
    ) -> None:
        self.met = met
        self.players, self.everything, self.measures = players, everything, measures
        self.splits = {
            name: everything.of(scored_items(dataset, items))
            for name, items in dataset.splits.items()
        }
        self._fixed: tuple[list[Language], Row] = ([], {})

    def row(self, play: Play) -> Row:
        """Means over the pairs that play together, and over the senders."""
        speeches = self.speeches(play)
        with evaluating(self.players[seat] for seat in play.listeners):
            scored = [self.scores(speeches[s], self.players[r]) for s, r in scored_pairs(play)]
        means = mean_of(scored)
        scores = {name: means.pop(name) for name in list(means) if name in SCORES}
        return scores | self._measured(speeches) | means

    def speeches(self, play: Play) -> dict[Seat, Speech]:
        with evaluating(self.players[seat] for seat in play.senders):
            return {s: self.players[s].speaker.speak(self.everything) for s in play.senders}

    def languages(self, speeches: Mapping[Seat, Speech]) -> dict[int, Language]:
        """By the sender's number."""
        return {s.number: self.players[s].speaker.language(said) for s, said in speeches.items()}

    def scores(self, speech: Speech, player: Player) -> Row:
        """Call it in evaluation mode."""
        game = player.game
        details: Row = {}
        scores = {"train_score": math.nan, "test_score": math.nan}
        for name, split in self.splits.items():
            heard = speech.heard_by(player.listener, split)
            score = per_item(game, "evaluate", game.evaluate(heard, split), len(split))
            scores[f"{name}_score"] = _mean(score)
            details |= {f"{name}_{k}": _mean(v) for k, v in game.details(heard, split).items()}
        return scores | details

    def chance(self, play: Play) -> float:
        """The score on the training items where the message tells the listener nothing.

        For a game that does not state it, it is the score with the messages shuffled.
        """
        sender, seat = play.pairs[0]
        player, split = self.players[seat], self.splits["train"]
        with evaluating([player]):
            if (stated := player.game.baseline(split)) is not None:
                return float(stated)
        speech, rng = self.speeches(play)[sender], np.random.default_rng(0)
        with evaluating([player]):
            heard = speech.heard_by(player.listener, split)
            shuffles = (heard[rng.permutation(len(split))] for _ in range(SHUFFLES))
            return float(np.mean([_mean(player.game.evaluate(each, split)) for each in shuffles]))

    def cross_play(self, play: Play) -> list[Row]:
        """Every sender with every listener. `partners` are the pairs that this play can draw."""
        speeches, partners = self.speeches(play), set(play.pairs)
        with evaluating(self.players[seat] for seat in play.listeners):
            return [
                {"sender": s.number, "listener": r.number, "partners": int((s, r) in partners)}
                | {k: v for k, v in self.scores(said, self.players[r]).items() if k in SCORES}
                | {"trained_together": int((s, r) in self.met)}
                for s, said in speeches.items()
                for r in play.listeners
            ]

    def _measured(self, speeches: Mapping[Seat, Speech]) -> Row:
        if self.measures is None:
            return {}
        languages = list(self.languages(speeches).values())
        if languages != self._fixed[0]:  # a fixed language is the same object each time
            self._fixed = languages, measure_all(languages, self.measures).values
        return self._fixed[1]


SCORES = ("train_score", "test_score", "validation_score")
ZERO_WITH_ONE_MESSAGE = {
    *("topsim", "topsim_spearman", "topsim_self_pairs", "topsim_self_pairs_spearman"),
    *("posdis", "bosdis"),
}


def measure_all(languages: Sequence[Language], further: Sequence[Measure]) -> Measures:
    """Each measure's mean over the languages that have it, and their synchronisation."""
    with torch.random.fork_rng(devices=[]):  # a user's measure may draw from torch
        each = [measure_language(language, measures=further) for language in languages]
    values = mean_of(found.values for found in each)
    # Leaving out the senders that collapsed would favour a population in which more of them do.
    for name in ZERO_WITH_ONE_MESSAGE & values.keys():
        if not math.isnan(values[name]):
            values |= mean_of({name: _zero_if_collapsed(found, name)} for found in each)
    if len(languages) > 1:
        values["synchronisation"] = synchronisation(languages)
    reasons = {name: why for found in each for name, why in found.undefined.items()}
    return replace(
        each[0],
        values=values,
        undefined={name: why for name, why in reasons.items() if math.isnan(values[name])},
        columns={name: column for found in each for name, column in found.columns.items()},
    )


def _zero_if_collapsed(found: Measures, name: str) -> float:
    return 0.0 if found.values["distinct_messages"] == 1 else found.values[name]


def scored_pairs(play: Play) -> list[tuple[Seat, Seat]]:
    """All of them, or in a large graph a fixed few that give each player a partner."""
    if len(play.pairs) <= MAX_PAIRS:
        return play.pairs
    chosen, covered = [], set[Seat]()
    mixed = [play.pairs[i] for i in np.random.default_rng(0).permutation(len(play.pairs))]
    for already in (0, 1):
        for pair in mixed:
            if len(covered.intersection(pair)) == already:
                chosen.append(pair)
                covered.update(pair)
    return chosen


def mean_of(rows: Iterable[Mapping[str, float]]) -> Row:
    values: dict[str, list[float]] = {}
    for row in rows:
        for name, value in row.items():
            values.setdefault(name, []).extend([] if math.isnan(value) else [value])
    return {name: math.fsum(v) / len(v) if v else math.nan for name, v in values.items()}


def _mean(values: Tensor) -> float:
    return float(values.cpu().double().mean())
