import numpy as np
import pandas as pd
import pytest

from benchmarks import halves


@pytest.mark.parametrize(("seeds", "ways"), [(4, 3), (5, 10), (10, 126)])
def test_each_way_to_halve_the_seeds_counts_once(seeds, ways):
    found = halves.splits(seeds)
    assert len({frozenset(map(frozenset, split)) for split in found}) == len(found) == ways
    assert all(sorted(a + b) == list(range(seeds)) for a, b in found)


def test_only_the_released_test_mistakes_the_spread_of_seeds_for_an_effect():
    rng = np.random.default_rng(0)
    counts = []
    for _ in range(5):
        curves = rng.normal(0, 0.03, (10, 1)) + rng.normal(0, 0.003, (10, 100))
        counts.append(halves.false_alarms(curves, curves[:, -10:].mean(axis=1)))
    totals = pd.DataFrame(counts).sum()
    assert totals["released"] / totals["splits"] > 0.9
    assert totals["ours"] / totals["splits"] < 0.07
