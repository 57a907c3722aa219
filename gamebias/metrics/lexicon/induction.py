"""Choosing words, after CSAR (Boldt and Mortensen), with a test against chance.

Take the form and the sense with the most mutual information. Strike both out of the items that
have both, count again, and repeat. A word's fragments are struck out with it, so they are not
listed, while a synonym is in other items and stays.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import xlogy

from gamebias.metrics.lexicon.candidates import ANYWHERE, Forms, Senses
from gamebias.metrics.lexicon.chance import Family, Overlaps
from gamebias.metrics.lexicon.text import Text, changes, spans
from gamebias.metrics.lexicon.words import Word, npmi

PAIRS_SHARE = 0.2  # of the error rate; pairs of values are many, and would drown single values
BLOCK = 1_000_000  # counts that are held at once


def find_words(messages: np.ndarray, codes: np.ndarray, alpha: float) -> list[Word]:
    """`codes` is (items, attributes). The items must be distinct."""
    if not codes.size:
        return []
    return _Search(Text.of(messages), codes, alpha).words()


class _Search:
    def __init__(self, text: Text, codes: np.ndarray, alpha: float) -> None:
        self.text, self.codes, self.alpha = text, codes, alpha
        self.forms, self.senses = forms, senses = Forms.of(text), Senses.of(codes)
        self.form_sizes, self.overlaps = forms.sizes.astype(np.int64), Overlaps(text.count)
        tested, pairs = forms.distinct_sizes(), senses.sizes[senses.is_pair]
        share = PAIRS_SHARE if (pairs > 1).any() else 0
        self.singles = Family(self.overlaps, tested, senses.sizes[~senses.is_pair], 1 - share)
        self.pairs = Family(self.overlaps, tested, pairs, PAIRS_SHARE)
        self.cutoffs = np.where(
            senses.is_pair, *(f.cutoff(alpha) for f in (self.pairs, self.singles))
        )
        self.x_log_x = xlogy(*[np.arange(text.count + 1)] * 2)
        self.found: dict[int, list[Word]] = defaultdict(list)  # by sense
        # What has not been struck out. A sense that has been is replaced by `self.struck`.
        self.struck = len(senses.sizes)
        self.is_used = np.zeros(len(text.symbols), bool)
        self.senses_left, self.sizes_left = senses.of_items.copy(), np.append(senses.sizes, 0)

    def words(self) -> list[Word]:
        """A form is counted again only when its last weight is the highest."""
        queue = list(self._first_weights())
        heapq.heapify(queue)
        while queue:
            form = heapq.heappop(queue)[-1]
            if (best := self._best_sense(form)) is None:
                continue
            weight, sense, starts = best
            if not queue or self._rank(weight, form) <= queue[0]:
                self.found[sense].append(self._word(form, sense, starts[0]))
                self._strike_out(form, sense, starts)
            heapq.heappush(queue, self._rank(weight, form))
        return [word for words in self.found.values() for word in words]

    def _rank(self, weight: float, form: int) -> tuple[float, int, bool, int]:
        """Ties go to the longer form, and then to the one with a position."""
        is_free = bool(self.forms.positions[form] == ANYWHERE)
        return -round(float(weight), 6), -int(self.forms.lengths[form]), is_free, int(form)

    def _first_weights(self) -> Iterator[tuple[float, int, bool, int]]:
        """Of the forms that may pass the test with some sense."""
        matrix, work = self.senses.matrix(), self.forms.items.indptr * len(self.senses.slots)
        firsts = np.flatnonzero(changes(work[:-1] // BLOCK))
        for first, end in zip(firsts, [*firsts[1:], len(self.form_sizes)], strict=False):
            counts = (self.forms.items[first:end] @ matrix).tocoo()
            recurs = counts.data > 1
            form, sense, both = counts.row[recurs] + first, counts.col[recurs], counts.data[recurs]
            table = both, self.form_sizes[form], self.senses.sizes[sense]
            kept = self._may_pass(sense, *table)
            weights = np.zeros(end - first)
            np.maximum.at(weights, form[kept] - first, self._weights(*(c[kept] for c in table)))
            yield from (self._rank(weights[i], int(first + i)) for i in np.flatnonzero(weights))

    def _best_sense(self, form: int) -> tuple[float, int, np.ndarray] | None:
        """Its weight, its number, and where the form stands in the items that have it."""
        starts = self.forms.starts_of(form)
        starts = starts[~self.is_used[spans(starts, self.forms.lengths[form])].any(axis=1)]
        if len(starts) < 2:
            return None
        starts = self.text.first_in_each(starts)
        left = self.senses_left[self.text.items[starts]]
        senses, both = np.unique(left[left != self.struck], return_counts=True)
        if not len(senses):
            return None
        kept = self._may_pass(senses, both, len(starts), self.sizes_left[senses])
        senses, both = senses[kept], both[kept]
        weights = self._weights(both, len(starts), self.sizes_left[senses]).round(6)
        for i in np.argsort(-weights, kind="stable"):
            sense = senses[i]
            log_p = self.overlaps.log_p(both[i], len(starts), self.sizes_left[sense])
            if log_p >= self.cutoffs[sense]:
                continue
            with_sense = starts[left[:, self.senses.slot_of[sense]] == sense]
            if not self._is_fragment(form, sense, with_sense[0]) and self._passes(form, sense):
                return weights[i], sense, with_sense
        return None

    def _is_fragment(self, form: int, sense: int, start: int) -> bool:
        """Whether it is part of a word for one of these values, left where that was misspelt."""
        symbols, position = self._symbols(form, start), self.forms.positions[form]
        attributes = self.senses.slots[self.senses.slot_of[sense]]
        values = self.senses.of_items[self.text.items[start], attributes]
        words = (word for each in {sense, *values} for word in self.found[each])
        return any(
            word.contains(symbols, None if position == ANYWHERE else position) for word in words
        )

    def _symbols(self, form: int, start: int) -> tuple[int, ...]:
        return tuple(self.text.symbols[start : start + self.forms.lengths[form]].tolist())

    def _may_pass(self, senses: np.ndarray, *table: Any) -> np.ndarray:
        """A quick first test: p is at least the chance of exactly this overlap."""
        is_rare = self.overlaps.log_chance(*table) < self.cutoffs[senses]
        return is_rare & self.overlaps.is_excess(*table)

    def _passes(self, form: int, sense: int) -> bool:
        """The test on the whole messages, which is the one that bounds the error rate."""
        having, table = self._table(form, sense)
        if (
            not self.overlaps.is_excess(*table)
            or self.overlaps.log_p(*table) >= self.cutoffs[sense]
        ):
            return False
        if not self.senses.is_pair[sense]:
            return True
        # Among the items with either value, the form must also go with the other.
        slot = self.senses.slot_of[sense]
        example = having[having[:, slot] == sense][0]
        for attribute in self.senses.slots[slot]:
            value = example[attribute]
            tests = (~self.senses.is_pair & (self.senses.slot_of != attribute)).sum()
            with_value = (having[:, attribute] == value).sum()
            log_p = self.overlaps.log_p(table[0], with_value, table[2], self.senses.sizes[value])
            if log_p > np.log(self.alpha / tests):
                return False
        return True

    def _table(self, form: int, sense: int) -> tuple[np.ndarray, tuple[int, int, int]]:
        """The senses of the items with the form; and the counts of both, the form and the sense."""
        items = self.forms.items
        having = self.senses.of_items[items.indices[items.indptr[form] : items.indptr[form + 1]]]
        both = int((having[:, self.senses.slot_of[sense]] == sense).sum())
        return having, (both, len(having), int(self.senses.sizes[sense]))

    def _weights(self, both: Any, form: Any, sense: Any) -> np.ndarray:
        """The mutual information of having the form and having the sense, times the items."""
        f, n = self.x_log_x, self.text.count
        cells = f[both] + f[form - both] + f[sense - both] + f[n - form - sense + both]
        return cells - f[form] - f[n - form] - f[sense] - f[n - sense] + f[n]

    def _word(self, form: int, sense: int, start: int) -> Word:
        table, position = self._table(form, sense)[1], int(self.forms.positions[form])
        attributes = self.senses.slots[self.senses.slot_of[sense]]
        family = self.pairs if self.senses.is_pair[sense] else self.singles
        return Word(
            form=self._symbols(form, start),
            position=None if position == ANYWHERE else position,
            attributes=attributes,
            values=tuple(self.codes[self.text.items[start], attributes].tolist()),
            npmi=npmi(*table, self.text.count),
            p=family.adjusted(self.overlaps.log_p(*table)),
            items=table[0],
            form_items=table[1],
        )

    def _strike_out(self, form: int, sense: int, starts: np.ndarray) -> None:
        self.is_used[spans(starts, self.forms.lengths[form])] = True
        told = set(self.senses.slots[self.senses.slot_of[sense]])
        slots = [i for i, attributes in enumerate(self.senses.slots) if told & set(attributes)]
        cells = np.ix_(self.text.items[starts], slots)
        np.subtract.at(self.sizes_left, self.senses_left[cells].ravel(), 1)
        self.senses_left[cells] = self.struck
