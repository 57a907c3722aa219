"""over_time.csv: the difference between two conditions by epoch, with a simultaneous band."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamebias.analysis import failures, ranks, statistics, verdicts
from gamebias.analysis.comparisons import obstacle, paired_units, shared_targets
from gamebias.analysis.conditions import Condition
from gamebias.analysis.evidence import two_sided
from gamebias.analysis.looks import nominal
from gamebias.analysis.selection import ConditionPair
from gamebias.analysis.study_measures import StudyMeasure

MAX_PAIRS = 30
MAX_POINTS = 50  # neighbouring evaluations are averaged down to this many
DRAWS = 2000
FEWEST_TO_FLIP = 8
COLUMNS = ["measure", "a", "b", "epoch", "n", "difference", "band_low", "band_high", "verdict"]


def over_time(
    pairs: Sequence[ConditionPair],
    curved: Sequence[StudyMeasure],
    measures: Sequence[StudyMeasure],
    level: float,
    looks: tuple[int, ...] = (),
) -> pd.DataFrame:
    """`curved` are the measures to follow through training. A transfer is followed over the epochs
    whose languages were transferred."""
    tables, level = [], 1 - 2 * nominal((1 - level) / 2, looks)
    trained = [pair for pair in pairs if pair.a.kind == pair.b.kind == "trained"]
    for pair in trained[:MAX_PAIRS]:
        for measure, a, b in _series(pair, curved, measures):
            if (table := _differences(a, b, level)) is not None:
                tables.append(table.assign(measure=measure.name, a=pair.a.name, b=pair.b.name))
    return (
        pd.concat(tables, ignore_index=True)[COLUMNS] if tables else pd.DataFrame(columns=COLUMNS)
    )


class Timing(NamedTuple):
    """When one pair's verdict on one measure holds. An epoch is None where there is none such."""

    verdict: str  # the final one, or else the latest that the curve shows
    first: int | None = None  # at which the curve shows it
    last: int | None = None
    since: int | None = None  # from which it shows it without a gap, to the end
    opposite: tuple[int, int] | None = None  # the first and last epochs of the opposite verdict
    crossed: int | None = None  # from which the mean difference keeps the verdict's sign


def timing(curve: pd.DataFrame, final: str, margin: float) -> Timing:
    """From one pair's rows of over_time.csv for one measure, and its final verdict."""
    epochs, verdicts = curve["epoch"].to_numpy(), curve["verdict"].to_numpy()
    if final == "equivalent":
        is_inside = (curve["band_low"] > -margin) & (curve["band_high"] < margin)
        return Timing(final, since=_since(epochs, is_inside.to_numpy()))
    decided = verdicts[verdicts != "inconclusive"]
    verdict = final if final != "inconclusive" or not len(decided) else str(decided[-1])
    if verdict == "inconclusive":
        return Timing(verdict)
    same = epochs[verdicts == verdict].tolist()
    opposite = epochs[~np.isin(verdicts, [verdict, "inconclusive"])].tolist()
    sign = 1 if verdict == "higher" else -1
    return Timing(
        verdict,
        first=min(same, default=None),
        last=max(same, default=None),
        since=_since(epochs, verdicts == verdict),
        opposite=(opposite[0], opposite[-1]) if opposite else None,
        crossed=_since(epochs, sign * curve["difference"].to_numpy() > 0),
    )


def _since(epochs: np.ndarray, holds: np.ndarray) -> int | None:
    """The first of the epochs from which it holds to the end."""
    length = int(np.cumprod(holds[::-1]).sum())
    return int(epochs[-length]) if length else None


def half_widths(differences: np.ndarray, level: float) -> np.ndarray:
    """Of a band around the mean of (seeds, times) that covers the whole true curve.

    The seeds' residual curves get random signs, which gives the distribution of the largest t
    (the Rademacher multiplier-t bootstrap). Too few seeds for that get Bonferroni's band.
    """
    n, times = differences.shape
    estimates = [statistics.one_sample(column) for column in differences.T.tolist()]
    errors = np.array([estimate.error for estimate in estimates])
    unit = statistics.Estimate(0, 1, n - 1)
    least, most = (unit.interval(1 - (1 - level) / tests)[1] for tests in (1, times))
    if n < FEWEST_TO_FLIP or not errors.any():
        return most * errors
    residuals = (differences - differences.mean(0))[:, errors > 0]
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (DRAWS, n))
    shares = np.square(signs @ residuals / np.linalg.norm(residuals, axis=0)).max(1) / n
    share = min(np.quantile(shares, level), 1 - statistics.ROUNDING)
    return np.clip(math.sqrt((n - 1) * share / (1 - share)), least, most) * errors


def paired_band(differences: np.ndarray, level: float) -> dict[str, np.ndarray]:
    """From (seeds, times)."""
    p_ranks = ranks.simultaneous_signed_rank_test(differences)
    leans = ranks.signed_ranks(differences.T).sum(1)
    return _band(differences.mean(0), half_widths(differences, level), p_ranks, leans, level)


def _unpaired_band(a: np.ndarray, b: np.ndarray, level: float) -> dict[str, np.ndarray]:
    """From two (seeds, times), with Bonferroni's correction."""
    columns = list(zip(a.T.tolist(), b.T.tolist(), strict=True))
    estimates = [statistics.welch(*column) for column in columns]
    centre = np.array([estimate.difference for estimate in estimates])
    half = np.array([e.interval(1 - (1 - level) / len(columns))[1] for e in estimates]) - centre
    tails = np.array([ranks.rank_sum_test(*column) for column in columns])
    return _band(centre, half, two_sided(tails) * len(columns), tails[:, 1] - tails[:, 0], level)


def _band(
    centre: np.ndarray, half: np.ndarray, p_ranks: np.ndarray, leans: np.ndarray, level: float
) -> dict[str, np.ndarray]:
    """The band is the t-test, so a verdict needs it to exclude zero."""
    signs = verdicts.direction(np.where(abs(centre) > half + statistics.ROUNDING, centre, 0), leans)
    return {
        "difference": centre,
        "band_low": centre - half,
        "band_high": centre + half,
        "verdict": verdicts.named(signs, p_ranks, 1 - level),
    }


def _series(
    pair: ConditionPair, curved: Sequence[StudyMeasure], measures: Sequence[StudyMeasure]
) -> Iterator[tuple[StudyMeasure, pd.DataFrame, pd.DataFrame]]:
    """Each side as epochs by units."""
    sides = (pair.a, pair.b)
    for measure in curved:
        if not obstacle(pair, measure):
            a, b = (failures.curves(side, measure) for side in sides)
            for ends in (side.generation_ends for side in sides if side.has_generations):
                a = a[a.index.isin(ends)]  # never a listener that was just replaced
            yield measure, a, b
    for target in shared_targets(pair, measures):
        alike = target.settings | {"at": None}
        times = [
            m for m in measures if m.column == "test_score" and m.settings | {"at": None} == alike
        ]
        if len(times) > 1 and not obstacle(pair, target):
            yield target, _transferred(pair.a, times), _transferred(pair.b, times)


def _transferred(condition: Condition, times: Sequence[StudyMeasure]) -> pd.DataFrame:
    epochs = condition.settings["train.epochs"]
    samples = {m.at or epochs: failures.sample(condition, m) for m in times}
    units = list(dict.fromkeys(unit for sample in samples.values() for unit in sample))
    rows = [[sample.get(unit, math.nan) for unit in units] for sample in samples.values()]
    return pd.DataFrame(rows, list(samples), pd.Index(units, tupleize_cols=False)).sort_index()


def _differences(a: pd.DataFrame, b: pd.DataFrame, level: float) -> pd.DataFrame | None:
    """Only at the times when every run has a value."""
    a, b = (side.dropna(axis=1, how="all").dropna() for side in (a, b))
    epochs = a.index.intersection(b.index).sort_values()
    if len(epochs) < 2 or min(a.shape[1], b.shape[1]) < 2:
        return None
    # Early bins are short, since that is when most changes.
    bins = np.floor(MAX_POINTS * np.sqrt(np.arange(len(epochs)) / len(epochs)))
    bins = bins if len(epochs) > MAX_POINTS else np.arange(len(epochs))
    x, y = (
        dict(zip(side.columns, side.loc[epochs].groupby(bins).mean().to_numpy().T, strict=True))
        for side in (a, b)
    )
    if shared := paired_units(x, y):
        differences = np.array([x[unit] - y[unit] for unit in shared])
        n, band = len(shared), paired_band(differences, level)
    else:
        n = min(len(x), len(y))
        band = _unpaired_band(np.array(list(x.values())), np.array(list(y.values())), level)
    middles = epochs.to_series().groupby(bins).mean().round().astype(int).to_numpy()
    return pd.DataFrame({"epoch": middles, "n": n} | band)
