"""Drawing distractors without replacement, for many rounds at once."""

import numpy as np

FEW = 64  # up to here, comparing each draw with those before it is quicker than a call a round


def distinct_draws(sizes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """(rounds, count) different numbers below each round's size.

    Which numbers a generator gives is part of what a seed means. A round is first drawn with
    replacement, and if that repeats a number, again as by `rng.choice`.
    """
    picks = rng.integers(sizes[:, None], size=(len(sizes), count))
    if count == 1:
        return picks
    ordered = np.sort(picks)
    (again,) = (ordered[:, 1:] == ordered[:, :-1]).any(axis=1).nonzero()
    if count > FEW:
        for row in again:
            picks[row] = rng.choice(sizes[row], count, replace=False, shuffle=False)
    elif len(again):
        picks[again] = _floyd(sizes[again], count, rng)
    return picks


def _floyd(sizes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Floyd's algorithm: a draw that is taken already becomes the top of its own range."""
    tops = sizes[:, None] - count + np.arange(count)
    picks, tops = rng.integers(tops + 1).T.copy(), tops.T
    for i in range(1, count):
        np.copyto(picks[i], tops[i], where=(picks[:i] == picks[i]).any(axis=0))
    return picks.T
