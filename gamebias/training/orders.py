"""Which training items a pass goes through, and in what order."""

from dataclasses import dataclass

import numpy as np

from gamebias.sections import Learning

Rng = np.random.Generator


class Shuffled:
    """One permutation after another."""

    def draw(self, items: np.ndarray, count: int, rng: Rng) -> np.ndarray:
        permutations = -(-count // len(items))
        return np.concatenate([rng.permutation(items) for _ in range(permutations)])[:count]

    def draw_lesson(self, items: np.ndarray, count: int, repeats: bool, rng: Rng) -> np.ndarray:
        return rng.choice(items, count, replace=repeats)


class Uniform(Shuffled):
    """With replacement, every item alike."""

    def draw(self, items: np.ndarray, count: int, rng: Rng) -> np.ndarray:
        return items[rng.integers(len(items), size=count)]


@dataclass(frozen=True)
class ByFrequency:
    """With replacement, each item as often as it is talked about."""

    frequencies: np.ndarray  # (items of the dataset,)

    def draw(self, items: np.ndarray, count: int, rng: Rng) -> np.ndarray:
        weights = self.frequencies[items]
        return rng.choice(items, count, p=weights / weights.sum())

    def draw_lesson(self, items: np.ndarray, count: int, repeats: bool, rng: Rng) -> np.ndarray:
        return self.draw(items, count, rng)


Order = Shuffled | ByFrequency


def order_for(settings: Learning, frequencies: np.ndarray | None) -> Order:
    """Items are drawn with replacement where they have frequencies, or the batches are counted.

    In the Methods:
        % set size = batch_size if batches else [batch_size, run.train_items] | min
        % set how = "by their frequencies" if run.has_frequencies else "uniformly"
        % set unless = ", unless the protocol set another size" if run.has_own_protocol else ""
        % if batches
        An epoch was {{ batches }} {{ "batch" if batches == 1 else "batches" }} of
        {{ count(size, "training item") }}, drawn {{ how }} with replacement{{ unless }}.
        % elif run.has_frequencies
        An epoch was as many draws as there were training items, by their frequencies and with
        replacement, in batches of up to {{ size }}{{ unless }}.
        % elif size == run.train_items
        An epoch was one batch of all the training items{{ unless }}.
        % else
        An epoch was one shuffled pass through the training items, in batches of up to
        {{ size }}{{ unless }}.
        % endif
    """
    if frequencies is not None:
        return ByFrequency(frequencies)
    return Uniform() if settings.batches else Shuffled()
