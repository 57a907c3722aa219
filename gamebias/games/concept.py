"""The concept game."""

from dataclasses import replace
from functools import cache, partial
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.games.base import Batch
from gamebias.games.choice import BLOCK, Pool, WinChances
from gamebias.games.referential import Referential
from gamebias.options import Depth, Several, suggest


class Concept(Referential):
    """The listener's target is another item of the sender's class, among items of other classes.
    So a message has to name the class, and not the picture.

    A class is a value of the first attribute, or a combination of values of `attributes`.

    In the Methods:
        The listener had to pick another item of the sender's class from among {{ candidates }}
        candidates, of which the rest were random training items of other classes (the concept
        game).
        A class was a value of {{ listed(attributes) if attributes else "the first attribute" }}.
        % set candidate_encoder = phrase("gamebias.layers.encoder_for", layers=layers)
        % include "gamebias.games.choice.Choice"
    """

    def __init__(
        self,
        dataset: Dataset,
        hidden_size: int,
        *,
        candidates: Several = 2,
        attributes: list[str] | None = None,
        score_candidates: Several | None = None,
        score_pool: Pool = "split",
        layers: Depth = 3,
    ) -> None:
        classes = _classes(dataset, attributes)
        super().__init__(
            classes,
            hidden_size,
            candidates=candidates,
            score_candidates=score_candidates,
            score_pool=score_pool,
            layers=layers,
        )
        # Sorted by class and then by input, so that an item's copies are one block to step over.
        self.input_ids = dataset.input_ids
        self.keys = self.meaning_ids * len(dataset) + self.input_ids
        self.mates = dataset.train[np.argsort(self.keys[dataset.train], kind="stable")]
        self.mate_keys = self.keys[self.mates]

    def _targets(self, items: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        ids, keys = self.meaning_ids[items], self.keys[items]
        start, end = (self.pool_ids.searchsorted(ids, side) for side in ("left", "right"))
        own, past = (self.mate_keys.searchsorted(keys, side) for side in ("left", "right"))
        others = end - start - (past - own)
        picks = start + rng.integers(np.maximum(others, 1))
        picks += (picks >= own) * (past - own)
        # Only an item of a held-out class, in a leaking lesson, has none.
        return np.where(others > 0, self.mates[picks % len(self.mates)], items)

    def evaluate(self, heard: Tensor, split: Batch) -> Tensor:
        """The exact accuracy over all targets in the pool, and over uniform distractors."""
        pool = self._pool(split.items)
        shown = np.append(pool, self._further_targets(split.items, pool))
        queries, candidates = self.query(heard), self.encoder(split.of(shown).inputs)
        classes, inputs = self.meaning_ids[shown], self.input_ids[shown]
        chances_among = cache(partial(WinChances, distractors=self.scored_candidates - 1))
        blocks = ((block @ candidates.t()).detach().cpu().numpy() for block in queries.split(BLOCK))
        accuracies = []
        for item, scores in zip(split.items, chain.from_iterable(blocks), strict=True):
            is_alike = classes == self.meaning_ids[item]
            rivals = np.sort(scores[: len(pool)][~is_alike[: len(pool)]])
            # The search is several times as quick for targets that are in order too.
            targets = np.sort(scores[is_alike & (inputs != self.input_ids[item])])
            beaten = rivals.searchsorted(targets)
            tied = rivals.searchsorted(targets, side="right") - beaten
            accuracies.append(chances_among(len(rivals)).of(beaten, tied).mean())
        return torch.tensor(accuracies, dtype=torch.float64)

    def _further_targets(self, items: np.ndarray, pool: np.ndarray) -> np.ndarray:
        """An item that is alone of its class in the pool gets one from outside it."""
        sizes = np.bincount(np.unique(self.keys[pool]) // len(self.keys))
        found = []
        for item in items[sizes[self.meaning_ids[items]] == 1]:
            is_alike = self.meaning_ids == self.meaning_ids[item]
            others = np.flatnonzero(is_alike & (self.keys != self.keys[item]))
            found.append(others[self.held_out[others].argmin()])
        return np.unique(np.array(found, dtype=np.int64))

    def ceiling(self, messages: np.ndarray, split: Batch) -> None:  # type: ignore[override]
        return None


def _classes(dataset: Dataset, attributes: list[str] | None) -> Dataset:
    """The same items, with their class as their whole meaning."""
    names = [str(name) for name in dataset.meanings]
    if dataset.individuals == "unlabelled":
        raise GamebiasError("game=concept needs classes, and this dataset has no labels.")
    for name in set(attributes or ()) - set(names):
        raise GamebiasError(f"game.attributes has no '{name}'. {suggest(name, names)}")
    columns = [names.index(name) for name in attributes or names[:1]]
    meanings, codes = dataset.meanings.iloc[:, columns], dataset.codes[:, columns]
    classes = replace(dataset, meanings=meanings, codes=codes, individuals=None)
    ids = classes.meaning_ids
    for items, where in ((np.arange(len(ids)), "item"), (dataset.train, "training item")):
        distinct = np.unique(np.column_stack([ids, dataset.input_ids])[items], axis=0)
        for lone in np.flatnonzero(np.bincount(distinct[:, 0]) == 1)[:1]:
            name = ", ".join(f"{k}={v}" for k, v in meanings[ids == lone].iloc[0].items())
            raise GamebiasError(
                f"The class {name} has only one {where}, but game=concept needs another as its "
                "target. Add items to it, or delete it."
            )
    return classes
