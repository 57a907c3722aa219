"""Hard distractors: the items that differ from a target in the fewest attributes.

Ties are broken by one uniform draw for every pair of a target and an item of the pool, in that
order. That is part of what a seed means. Only the draws of the tied items matter, so in a large
pool an index finds those items, and the generator jumps over the other draws.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

SMALL_POOL = 3000  # up to here, it is quicker to compare with every item
PAIRS = 1 << 20  # compared at a time
BUNDLES = 6  # the index joins the attributes into this many, which bounds its size
REACH = 3  # the greatest distance that the index covers
JUMP = 500  # a jump takes about as long as this many draws


class Groups(NamedTuple):
    """The pool, grouped by the values of some attributes."""

    members: np.ndarray  # (pool,) places in the pool, group after group
    starts: np.ndarray  # (groups + 1,) where each group starts in `members`
    group: np.ndarray  # (items,) of every item of the dataset

    def beside(self, item: int) -> np.ndarray:
        group = self.group[item]
        return self.members[self.starts[group] : self.starts[group + 1]]


class Nearest:
    """Draws `count` items of `pool` for each target, never one with the target's own meaning."""

    def __init__(self, codes: np.ndarray, pool: np.ndarray, count: int) -> None:
        self.codes, self.pool, self.count = codes, pool, count
        self.columns = np.ascontiguousarray(codes[pool].T)  # (attributes, pool)
        attributes = codes.shape[1]
        self.bundles = np.array_split(np.arange(attributes), min(attributes, BUNDLES))
        self.index: dict[int, list[Groups]] = {}  # by distance, made when first needed

    def __call__(self, targets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """(targets, count) rows of the dataset."""
        bits = rng.bit_generator
        if len(self.pool) <= SMALL_POOL or not isinstance(bits, np.random.PCG64):
            blocks = np.array_split(targets, len(targets) * len(self.pool) // PAIRS + 1)
            places = [self._scan(block, rng) for block in blocks]
        else:
            before = bits.state
            places = [self._look_up(target, rng, bits) for target in targets]
            # A jump drops the unused half of the last 64 bits, which drawing floats would keep.
            bits.state = {**before, "state": bits.state["state"]}
        return self.pool[np.sort(np.vstack(places))]

    def _scan(self, targets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        distance = rng.random((len(targets), len(self.pool)))
        for own, others in zip(self.codes[targets].T, self.columns, strict=True):
            distance += own[:, None] != others
        distance[distance < 1] = np.inf
        return distance.argpartition(self.count - 1)[:, : self.count]

    def _look_up(self, target: int, rng: np.random.Generator, bits: np.random.PCG64) -> np.ndarray:
        for reach in range(1, min(REACH + 1, len(self.bundles))):
            found = np.concatenate([groups.beside(target) for groups in self._groupings(reach)])
            if len(found) > len(self.pool) // 8:
                break
            places = np.unique(found)
            distance = (self.columns[:, places] != self.codes[target, :, None]).sum(0)
            nearer, tied = places[(distance > 0) & (distance < reach)], places[distance == reach]
            if len(nearer) + len(tied) >= self.count:
                order = self._draws_at(tied, rng, bits).argsort()
                return np.append(nearer, tied[order[: self.count - len(nearer)]])
        return self._scan(np.array([target]), rng)

    def _draws_at(
        self, places: np.ndarray, rng: np.random.Generator, bits: np.random.PCG64
    ) -> np.ndarray:
        """`rng.random(len(pool))[places]`, for ascending places."""
        if len(places) * JUMP > len(self.pool):
            return rng.random(len(self.pool))[places]
        draws, passed = [], 0
        for place in places.tolist():
            bits.advance(place - passed)
            draws.append(rng.random())
            passed = place + 1
        bits.advance(len(self.pool) - passed)
        return np.array(draws)

    def _groupings(self, reach: int) -> list[Groups]:
        """An item within `reach` of a target agrees with it in all but `reach` of the bundles."""
        if reach not in self.index:
            kept = combinations(self.bundles, len(self.bundles) - reach)
            self.index[reach] = [self._grouped(np.concatenate(bundles)) for bundles in kept]
        return self.index[reach]

    def _grouped(self, attributes: np.ndarray) -> Groups:
        table = pd.DataFrame(self.codes[:, attributes])
        group = table.groupby(list(table), sort=False).ngroup().to_numpy(np.int32)
        sizes = np.bincount(group[self.pool], minlength=group.max() + 1)
        members = group[self.pool].argsort().astype(np.int32)
        return Groups(members, np.append(0, sizes.cumsum()), group)
