"""How often does a test call two halves of one condition different?

    python -m benchmarks.halves [STUDY_DIR]

The halves differ only in their seeds, so a sound test at 5% does that in about 5% of the splits.
"""

import argparse
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from gamebias import Study, load_study
from gamebias.analysis import statistics

POINTS = 29  # of each seed-averaged curve, which the code of Guo et al. (2020) takes as its samples
ALPHA = 0.05


def splits(n: int) -> list[tuple[list[int], list[int]]]:
    """Each way to halve n seeds, once. With an odd n, the second half has one more."""
    firsts = [list(first) for first in combinations(range(n), n // 2) if n % 2 or 0 in first]
    return [(first, [i for i in range(n) if i not in first]) for first in firsts]


def false_alarms(curves: np.ndarray, finals: np.ndarray) -> dict[str, int]:
    """`curves` has a row for each seed, and `finals` has the one number that the report tests."""
    halves, tails = splits(len(finals)), curves[:, -POINTS:]
    released = [stats.ttest_ind(tails[a].mean(0), tails[b].mean(0)).pvalue for a, b in halves]
    ours = [statistics.welch(list(finals[a]), list(finals[b])).p for a, b in halves]
    return {
        "splits": len(halves),
        "released": sum(bool(p < ALPHA) for p in released),
        "ours": sum(p < ALPHA for p in ours),
    }


def count(study: Study) -> pd.DataFrame:
    """One row for each condition and main measure that has four seeds and 29 evaluations."""
    rows = []
    for measure in study.main_measures:
        curves = study.curves(measure.name if measure.is_transfer else None)
        curves = curves.pivot(index="run", columns="epoch", values=measure.column)
        runs = study.runs.dropna(subset=measure.name)
        for condition, own in runs.groupby("condition", sort=False):
            points = curves.loc[own["run"]].dropna(axis="columns").to_numpy()
            if len(own) >= 4 and points.shape[1] >= POINTS:
                counts = false_alarms(points, own[measure.name].to_numpy())
                rows.append({"measure": measure.name, "condition": condition} | counts)
    return pd.DataFrame(rows, columns=["measure", "condition", "splits", "released", "ours"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("study", nargs="?", default="outputs/published/paper")
    table = count(load_study(parser.parse_args().study))
    if table.empty:
        raise SystemExit(f"No condition has 4 seeds with {POINTS} evaluations.")
    print(table.to_string(index=False))
    for test in ("released", "ours"):
        print(f"{test}: {table[test].sum() / table['splits'].sum():.1%} of all splits")


if __name__ == "__main__":
    main()
