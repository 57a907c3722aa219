"""effects.csv: main effects, interactions and trends in a full grid of conditions.

The seed is the repeated unit, so each test is that of a repeated-measures analysis of variance.
A verdict also needs a signed-rank test of the seeds' own contrasts.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg, special

from gamebias.analysis import failures, ranks, statistics, verdicts
from gamebias.analysis import looks as sequential
from gamebias.analysis.comparisons import obstacle
from gamebias.analysis.conditions import (
    Condition,
    Sample,
    crossed,
    differences,
    shared_start,
    shown,
)
from gamebias.analysis.labels import setting_label
from gamebias.analysis.selection import ConditionPair
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.words import count, listed

MAX_FACTORS = 6
MAX_KEYS = 2  # of a factor whose levels go by their values, and not by their conditions' names
COLUMNS = [
    *("measure", "effect", "kind", "n", "contrast", "difference", "ci_low", "ci_high", "f", "df"),
    *("df_error", "p", "p_holm", "p_sphericity", "p_sphericity_holm", "verdict", "family", "note"),
    *("p_ranks", "p_both_holm", "fewest_seeds"),
]


class Factor(NamedTuple):
    keys: list[str]  # several settings that always change together are one factor
    levels: list[str]
    numbers: list[float] | None  # the levels, if they are numbers
    is_named: bool = False  # whether the levels are the first words of the conditions' names

    @property
    def name(self) -> str:
        return " & ".join(self.keys)

    @property
    def label(self) -> str:
        if self.is_named:
            return f"choice between {listed(self.levels)}"
        return setting_label(*self.keys)


@dataclass(frozen=True)
class Grid:
    factors: list[Factor]
    cells: dict[tuple[int, ...], Condition]
    why_not: str = ""  # where the conditions vary in several settings, but make no full grid

    def values(
        self,
        measure: StudyMeasure,
        sample: Callable[[Condition, StudyMeasure], Sample] = failures.sample,
    ) -> tuple[np.ndarray, int]:
        """(seeds, levels, levels, ...) of the seeds with a value in every cell, and how many more
        have one in some."""
        shape = [len(factor.levels) for factor in self.factors]
        samples = [sample(self.cells[cell], measure) for cell in np.ndindex(*shape)]
        by_seed = [{unit[0]: value for unit, value in each.items()} for each in samples]
        seeds = sorted(set.intersection(*map(set, by_seed)))
        values = np.array([[cell[seed] for cell in by_seed] for seed in seeds])
        ran = {result.record.seed for c in self.cells.values() for result in failures.ended(c)}
        return values.reshape(len(seeds), *shape), len(ran) - len(seeds)

    def obstacle(self, measure: StudyMeasure) -> str | None:
        if measure.is_censored:
            return "epochs to a threshold may be censored, so they have no mean"
        first, *others = self.cells.values()
        pairs = (ConditionPair(first, other, tuple(differences(first, other))) for other in others)
        return next(filter(None, (obstacle(pair, measure) for pair in pairs)), None)


def find_grid(conditions: Sequence[Condition]) -> Grid:
    """It has no factors unless there is more to say than a comparison of two conditions does."""
    trained, varied = crossed([c for c in conditions if c.kind == "trained"])
    if len(trained) < 3:
        return Grid([], {})
    texts = {
        key: [shown(key, c.settings[key]) if key in c.settings else "none" for c in trained]
        for key in varied
    }
    codes = {key: tuple(pd.factorize(np.array(values))[0]) for key, values in texts.items()}
    factors, places = [], []
    for partition in dict.fromkeys(codes.values()):
        if not any(_is_finer(other, partition) for other in codes.values()):
            keys = [key for key in codes if codes[key] == partition]
            factor, place = _factor(keys, trained, texts)
            factors.append(factor)
            places.append(place)
    cells = dict(zip(zip(*places, strict=True), trained, strict=False))
    sizes = [len(factor.levels) for factor in factors]
    if len(cells) < len(trained):
        return Grid([], {}, "some conditions differ in none of their settings, only in their data")
    if math.prod(sizes) > len(cells):
        absent = next(cell for cell in product(*map(range, sizes)) if cell not in cells)
        example = " and ".join(f"{f.name}={f.levels[i]}" for f, i in zip(factors, absent))  # noqa: B905
        total = f"{len(cells)} of the {math.prod(sizes):,}"
        names = listed([factor.name for factor in factors])
        return Grid([], {}, f"they are {total} combinations of {names}, and none has {example}")
    if len(factors) > MAX_FACTORS:
        return Grid([], {}, f"they vary in over {MAX_FACTORS} settings")
    return Grid(factors, cells)


def _is_finer(one: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Whether it decides the other, which then is no factor of its own."""
    return one != other and len(set(zip(one, other, strict=True))) == len(set(one))


def _factor(
    keys: list[str], conditions: Sequence[Condition], texts: dict[str, list[str]]
) -> tuple[Factor, list[int]]:
    labels = [" & ".join(words) for words in zip(*(texts[key] for key in keys), strict=True)]
    values = {label: c.settings.get(keys[0]) for label, c in zip(labels, conditions, strict=True)}
    levels, numbers = list(values), None
    if len(keys) == 1 and len(levels) > 2 and all(type(v) in (int, float) for v in values.values()):
        levels.sort(key=lambda label: float(label))
        numbers = [float(label) for label in levels]
    places = [levels.index(label) for label in labels]
    if len(keys) > MAX_KEYS and all(names := _level_names(conditions, places)):
        return Factor(keys, names, None, is_named=True), places
    return Factor(keys, levels, numbers), places


def _level_names(conditions: Sequence[Condition], places: Sequence[int]) -> list[str]:
    names = []
    for level in range(max(places) + 1):
        own = [c for c, place in zip(conditions, places, strict=True) if place == level]
        names.append(shared_start(own, [c for c in conditions if c not in own]))
    return names


def effects(
    grid: Grid,
    measures: Sequence[StudyMeasure],
    primary: Sequence[StudyMeasure],
    level: float,
    looks: tuple[int, ...] = (),
) -> pd.DataFrame:
    """The primary measures' rows are corrected together, and each other measure's by themselves."""
    families: dict[str, list[dict[str, Any]]] = {}
    for measure in (*primary, *(m for m in measures if m.is_tested and m not in primary)):
        if not grid.factors or grid.obstacle(measure):
            continue
        values, left_out = grid.values(measure)
        if len(values) < 2:
            continue
        note = f"{count(left_out, 'seed')} left out, lacking a value in some cell"
        note = note if left_out else ""
        ranked = grid.values(measure, failures.ranked)[0]
        family = "primary" if measure in primary else "exploratory"
        for row in tests(values, grid.factors, level, looks, ranked):
            row |= {"measure": measure.name, "family": family, "note": note}
            families.setdefault("" if measure in primary else measure.name, []).append(row)
    for rows in families.values():
        decide(rows, 1 - level, looks)
    table = pd.DataFrame([row for rows in families.values() for row in rows], columns=COLUMNS)
    return table.astype({"fewest_seeds": "Int64"})


def tests(
    values: np.ndarray,
    factors: Sequence[Factor],
    level: float,
    looks: tuple[int, ...] = (),
    ranked: np.ndarray | None = None,
) -> Iterator[dict[str, Any]]:
    """A difference is of the first level from the last, averaged over the other factors.

    `ranked` takes the place of the values in the rank tests.
    """
    axes, ranked = range(1, values.ndim), values if ranked is None else ranked
    for chosen in (c for size in axes for c in combinations(axes, size)):
        own, others = [factors[axis - 1] for axis in chosen], tuple(set(axes) - set(chosen))
        means, ranked_means = values.mean(axis=others), ranked.mean(axis=others)
        contrasts, ends, differences = means, means, ranked_means
        for factor in own:  # each takes the axis after the seeds'
            contrasts = np.tensordot(contrasts, linalg.helmert(len(factor.levels)), (1, 1))
            ends = ends[:, 0] - ends[:, -1]
            first, second = np.triu_indices(len(factor.levels), 1)
            differences = np.moveaxis(differences[:, first] - differences[:, second], 1, -1)
        spans = [f"{factor.levels[0]} − {factor.levels[-1]}" for factor in own]
        yield {
            **_row(ends, contrasts.reshape(len(values), -1), level, looks),
            **_by_ranks(differences.reshape(len(values), -1), looks),
            "effect": " × ".join(factor.name for factor in own),
            "kind": "main effect" if len(own) == 1 else "interaction",
            "contrast": spans[0] if len(own) == 1 else " × ".join(f"({span})" for span in spans),
        }
        if len(own) == 1 and (numbers := own[0].numbers):
            is_log = numbers[0] > 0 and numbers[-1] / numbers[0] >= 8
            x = np.log2(numbers) if is_log else numbers
            slopes, ranked_slopes = (np.polyfit(x, y.T, 1)[0] for y in (means, ranked_means))
            yield {
                **_row(slopes, slopes[:, None], level, looks),
                **_by_ranks(ranked_slopes[:, None], looks),
                "effect": f"trend in {own[0].name}",
                "kind": "trend",
                "contrast": "for each doubling" if is_log else "for each unit",
            }


def _by_ranks(differences: np.ndarray, looks: tuple[int, ...]) -> dict[str, float]:
    """From (seeds, differences), which are those of every two levels."""
    if differences.shape[1] == 1:
        above, below = ranks.signed_rank_test(differences[:, 0])
    else:
        above = below = ranks.joint_signed_rank_test(differences) / 2
    p = min(1.0, 2 * float(sequential.repeated(min(above, below), looks)))
    return {"p_ranks": p, "lean": below - above}


def _row(
    ends: np.ndarray, contrasts: np.ndarray, level: float, looks: tuple[int, ...]
) -> dict[str, Any]:
    n, df = contrasts.shape
    estimate = replace(statistics.one_sample(ends.tolist()), looks=looks)
    covariance = np.cov(contrasts, rowvar=False).reshape(df, df)
    signal, noise = n * np.square(contrasts.mean(0)).sum(), np.trace(covariance)
    if noise > statistics.ROUNDING**2:
        f, epsilon = signal / noise, noise**2 / (df * np.square(covariance).sum())
    else:
        f, epsilon = math.inf if signal > statistics.ROUNDING**2 else 0.0, 1.0
    # The second allows for contrasts of unequal variance (Greenhouse and Geisser 1959).
    scaled = df * np.array([1, epsilon])
    tails = sequential.repeated(special.fdtrc(scaled, scaled * (n - 1), f) / 2, looks)
    p, p_sphericity = np.minimum(1, 2 * tails)
    low, high = estimate.interval(level)
    numbers = {"difference": estimate.difference, "ci_low": low, "ci_high": high, "f": f}
    return numbers | {
        "n": n,
        "df": df,
        "df_error": df * (n - 1),
        "p": p,
        "p_sphericity": p_sphericity,
    }


def decide(rows: Sequence[dict[str, Any]], alpha: float, looks: tuple[int, ...] = ()) -> None:
    for row in rows:
        row["p_both"] = verdicts.p_of_both(row["p_sphericity"], row["p_ranks"])
        row["clearest"] = verdicts.clearest_p(row["n"], row["n"], looks, is_paired=True)
    for key in ("p", "p_sphericity", "p_both", "clearest"):
        for row, p in zip(rows, statistics.holm([row[key] for row in rows]), strict=True):
            row[f"{key}_holm"] = p
    for row in rows:
        sign = verdicts.direction(row["difference"], row["lean"])
        found = {1: "positive", -1: "negative"}.get(int(sign), "inconclusive")
        found = "differs" if row["df"] > 1 else found
        row["verdict"] = found if row["p_both_holm"] < alpha else "inconclusive"
        if row["clearest_holm"] >= alpha:
            row["fewest_seeds"] = verdicts.fewest_seeds(len(rows), alpha, looks, is_paired=True)
