"""The scores and the languages of the players of a phase, from their argmax messages."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gamebias.games.base import scored_items
from gamebias.language import Language
from gamebias.measures import Measure
from gamebias.metrics import measure_language
from gamebias.metrics.language_measures import Measures
from gamebias.metrics.synchronisation import synchronisation
from gamebias.protocols import Play, Seat
from gamebias.seeds import derive
from gamebias.training.members import acquaintance, agent_labels
from gamebias.training.noise import Noise
from gamebias.training.orders import ByFrequency
from gamebias.training.phases import Context
from gamebias.training.players import Player, evaluating
from gamebias.training.scoring import Row, item_scores, mean_of, score_through_noise
from gamebias.training.weighted import WeightedSplit

MAX_PAIRS = 100  # scored at each evaluation; the final cross-play has them all


class Evaluator:
    """What all evaluations of a stage share."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.splits = {
            name: context.everything.of(scored_items(context.dataset, items))
            for name, items in context.dataset.splits.items()
        }
        self.weighted: WeightedSplit | None = None  # a transfer's listener meets all items alike
        if isinstance(context.stage.order, ByFrequency):
            self.weighted = WeightedSplit.of(context.dataset, context.everything)
        self._last: tuple[list[Language], Row] = ([], {})

    def scores(self, sender: Player, listener: Player) -> Row:
        """Call it in evaluation mode. Any noise is the same at every evaluation."""
        row = {"train_score": math.nan, "test_score": math.nan}
        with Noise(derive(self.context.stage.seed, "evaluation"), self.context.everything.device):
            for name, split in self.splits.items():
                scores = item_scores(sender, listener, split)
                row |= {f"{name}_{kind}": float(values.mean()) for kind, values in scores.items()}
                if sender.channel.is_noisy:
                    row[f"{name}_channel_score"] = score_through_noise(sender, listener, split)
            if self.weighted:
                row["weighted_score"] = self.weighted.score(sender, listener)
        return row

    def measures(self, languages: list[Language]) -> Row:
        stage = self.context.stage
        if stage.is_transfer:
            return {}
        if languages != self._last[0]:  # a fixed language is the same object each time
            self._last = languages, measure_all(languages, stage.measures).values
        return self._last[1]


class Evaluation:
    """The players of a `Play` at one moment."""

    def __init__(self, evaluator: Evaluator, play: Play) -> None:
        self.evaluator, self.play, context = evaluator, play, evaluator.context
        self.players = {seat: context.player(seat) for seat in play.players}
        self.senders: dict[Seat, Player] = {}  # each says its argmax messages
        self.languages: dict[int, Language] = {}  # by the sender's number
        first_partner = dict(reversed(play.pairs))
        with evaluating(self.players.values()):
            for seat in play.senders:
                partner = self.players[first_partner[seat]]
                sender, language = self.players[seat].evaluated(
                    context.dataset, context.everything, partner
                )
                self.senders[seat], self.languages[seat.number] = sender, language

    def row(self) -> Row:
        """Means over the pairs that play together, and over the senders."""
        with evaluating(self.players.values()):
            means = mean_of(self._scores(*pair) for pair in scored_pairs(self.play))
        scores = {name: means.pop(name) for name in SCORES if name in means}
        return scores | self.evaluator.measures(list(self.languages.values())) | means

    def cross_play(self) -> list[dict[str, float | str]]:
        """Every sender with every listener. `partners` are the pairs that this play can draw."""
        partners, labels = set(self.play.pairs), agent_labels(self.players)
        with evaluating(self.players.values()):
            return [
                {"sender": s.number, "listener": r.number, "partners": int((s, r) in partners)}
                | {name: score for name, score in self._scores(s, r).items() if name in SCORES}
                | acquaintance(s, r, self.evaluator.context)
                | labels[s]
                | labels[r]
                for s in self.play.senders
                for r in self.play.listeners
            ]

    def _scores(self, sender: Seat, listener: Seat) -> Row:
        return self.evaluator.scores(self.senders[sender], self.players[listener])


SCORES = ("train_score", "test_score", "validation_score")
ZERO_WITH_ONE_MESSAGE = {
    *("topsim", "topsim_spearman", "topsim_self_pairs", "topsim_self_pairs_spearman"),
    *("posdis", "bosdis"),
}


def measure_all(languages: Sequence[Language], further: Sequence[Measure]) -> Measures:
    """Each measure's mean over the languages that have it, and their synchronisation."""
    further = [measure for measure in further if measure.takes == "language"]
    with Noise(0):  # a user's measure may draw from torch
        each = [measure_language(language, measures=further) for language in languages]
    values = mean_of(found.values for found in each)
    # Leaving out the senders that collapsed would favour a population in which more of them do.
    for name in ZERO_WITH_ONE_MESSAGE & values.keys():
        if not math.isnan(values[name]):
            values |= mean_of({name: _zero_if_collapsed(found, name)} for found in each)
    if len(languages) > 1 and not languages[0].has_vector_messages:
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
