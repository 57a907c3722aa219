"""Topsim and the Mantel test on random languages whose meanings repeat as Zipf's law has it.

python benchmarks/copies.py [LANGUAGES]
"""

import sys
from itertools import product
from typing import get_args

import numpy as np
import pandas as pd

from gamebias import Language
from gamebias.metrics import measure_language
from gamebias.metrics.copies import Repeats

MEANINGS = pd.DataFrame(product(range(6), range(4)), columns=["size", "shape"])
ROWS = 150
# The chance that a row has a message of its own, and whether the rare meanings are the extremes of
# a numeric attribute. Both together are the hardest case for a test that permutes groups.
CASES = {
    "one message a meaning": (0.0, False),
    "30% of rows differ": (0.3, False),
    "every row differs": (1.0, False),
    "every row differs, extremes are rare": (1.0, True),
}


def random_language(rng: np.random.Generator, noise: float, graded: bool) -> Language:
    ranks = rng.permutation(len(MEANINGS))
    if graded:
        ranks = np.lexsort([ranks, np.abs(MEANINGS["size"] - 2.5)]).argsort()
    shares = 1 / (1 + ranks)
    rows = rng.choice(len(MEANINGS), ROWS, p=shares / shares.sum())
    words = [rng.integers(6, size=rng.integers(2, 6)) for _ in range(len(MEANINGS) + ROWS)]
    said = np.where(rng.random(ROWS) < noise, len(MEANINGS) + np.arange(ROWS), rows)
    return Language.from_messages(MEANINGS.iloc[rows], [words[i] for i in said])


def main(languages: int = 1000) -> None:
    print("case, repeats, mean topsim, share with p <= 0.05")
    for case, (noise, graded) in CASES.items():
        for repeats in get_args(Repeats):
            count = languages if repeats == "once" else languages // 10
            rng, numeric = np.random.default_rng(0), ["size"] if graded else []
            found = pd.DataFrame(
                measure_language(
                    random_language(rng, noise, graded),
                    numeric=numeric,
                    permutations=39,
                    seed=seed,
                    repeats=repeats,
                ).values
                for seed in range(count)
            )
            share = (found["mantel_p"] <= 0.05).mean()
            print(f"{case}, {repeats}, {found['topsim'].mean():.3f}, {share:.3f}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
