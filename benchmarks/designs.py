"""Error rates of sequential seeds, factorial effects, correlations and verdicts over time.

    python -m benchmarks.designs [--studies N]

Each simulated study is decided by the report's own functions.
"""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks.error_rates import ALPHA, NOISES, Noise, print_row
from gamebias.analysis import correlations, effects, evidence, over_time, spearman, verdicts
from gamebias.study_plan import Sequential

LOOKS = Sequential().looks


def sequential(
    truth: float, spread: float, noise: Noise, studies: int, looks: tuple[int, ...] = LOOKS
) -> tuple[pd.DataFrame, np.ndarray]:
    """The three verdicts of each study, and its seeds. Truth and spread are in margins."""
    samples = 2 * spread * noise(np.random.default_rng(0), (studies, 3, looks[-1])) + truth
    words, seeds = np.full((studies, 3), "inconclusive"), np.zeros(studies, int)
    for n in looks:
        is_open = (words == "inconclusive").any(1)
        if is_open.any():
            found = evidence.paired(samples[is_open, :, :n], 1, looks)
            words[is_open], seeds[is_open] = verdicts.decide(found, ALPHA).verdict, n
    return pd.DataFrame(words), seeds


def false_verdicts(truth: float, noise: Noise, studies: int) -> float:
    """With no difference and a wide spread, or with a difference just at the margin."""
    words, _ = sequential(truth, 0.5 if truth else 3, noise, studies)
    false = ["equivalent", "lower"] if truth else ["higher", "lower"]
    return float(words.isin(false).any(axis=1).mean())


def saving(effect: float, studies: int) -> tuple[float, float, int]:
    """The power to find three differences of this many standard deviations, the mean number of
    seeds, and the seeds with which a fixed design has that power."""

    def power(looks: tuple[int, ...]) -> tuple[float, float]:
        words, seeds = sequential(100 * effect, 100, NOISES["normal"], studies, looks)
        return float((words == "higher").all(axis=1).mean()), float(seeds.mean())

    ours, seeds = power(LOOKS)
    sizes = range(min(int(seeds), LOOKS[0]), LOOKS[-1] + 1)
    return ours, seeds, next((n for n in sizes if power((n,))[0] >= ours), LOOKS[-1])


def false_effects(noise: Noise, studies: int) -> float:
    """A 2 × 3 grid with no effect, on three measures, where every cell has the same noise."""
    rng, wrong = np.random.default_rng(0), 0
    factors = [effects.Factor([name], list("abc")[:n], None) for name, n in (("x", 2), ("y", 3))]
    for _ in range(studies):
        cells = noise(rng, (6, 3, 10)).T.reshape(10, 3, 2, 3) + rng.normal(0, 1, (10, 1, 1, 1))
        rows = [row for m in range(3) for row in effects.tests(cells[:, m], factors, 1 - ALPHA)]
        effects.decide(rows, ALPHA)
        wrong += any(row["verdict"] != "inconclusive" for row in rows)
    return wrong / studies


def false_unpaired(truth: float, noise: Noise, studies: int) -> float:
    """Three tests of ten seeds a side, where a has the noise and b a smaller, normal one."""
    rng, wrong = np.random.default_rng(0), 0
    # The truth is the median difference between a run of a and a run of b.
    shift = np.median(noise(rng, (1, 1, 10**6)) - rng.normal(0, 0.25, 10**6))
    scale, false = (1, ["equivalent", "lower"]) if truth else (6, ["higher", "lower"])
    for _ in range(studies):
        a = truth + scale * (noise(rng, (1, 3, 10))[0] - shift)
        b = scale * rng.normal(0, 0.25, (3, 10))
        tests = [evidence.unpaired(x, y, 1) for x, y in zip(a.tolist(), b.tolist(), strict=True)]
        words = verdicts.decide(evidence.stacked(tests), ALPHA).verdict
        wrong += any(word in false for word in words)
    return wrong / studies


def false_main_effect(noise: Noise, studies: int) -> float:
    """One setting with three levels, on three measures, where only the last level has the noise."""
    rng, wrong = np.random.default_rng(0), 0
    factors = [effects.Factor(["x"], list("abc"), None)]
    shift = _shift(noise, 0.1 * 2**0.5)
    for _ in range(studies):
        cells = rng.normal(0, 0.1, (3, 10, 3))
        cells[..., -1] += noise(rng, (1, 3, 10))[0] + shift
        rows = [row for values in cells for row in effects.tests(values, factors, 1 - ALPHA)]
        effects.decide(rows, ALPHA)
        wrong += any(row["verdict"] != "inconclusive" for row in rows)
    return wrong / studies


def _shift(noise: Noise, spread: float) -> float:
    """The shift that makes the pseudomedian zero again, once a normal noise is added."""
    rng, shape = np.random.default_rng(0), (2, 1, 10**5)
    return -float(np.median((noise(rng, shape) + rng.normal(0, spread, shape)).mean(0)))


def false_correlations(noise: Noise, studies: int, *, by_ranks: bool = False) -> float:
    """Two unrelated measures in four conditions, in each of which a seed is much the same."""
    rng, wrong = np.random.default_rng(0), 0
    for _ in range(studies):
        x, y = (noise(rng, (1, 1, 10))[0] + noise(rng, (4, 1, 10))[:, 0] for _ in "xy")
        tables = [pd.DataFrame({"x": a, "y": b}) for a, b in zip(x, y, strict=True)]
        if by_ranks:
            wrong += spearman.pooled(tables, 1 - ALPHA)["p_ranks"] < ALPHA
        else:
            wrong += correlations.pooled(tables, 1 - ALPHA)["p"] < ALPHA
    return wrong / studies


def false_times(noise: Noise, studies: int, seeds: int = 10) -> float:
    """Each seed's curve of 50 points is its own level, a random walk, and independent noise."""
    rng, wrong = np.random.default_rng(0), 0
    spreads = 0.1 * np.sqrt(np.arange(2, 52))
    shifts = np.array([_shift(noise, spread) for spread in spreads])
    for _ in range(studies):
        walk = rng.normal(0, 0.1, (seeds, 50)).cumsum(1) + rng.normal(0, 0.1, (seeds, 50))
        curves = walk + noise(rng, (1, 1, seeds))[0].T + shifts
        wrong += (over_time.paired_band(curves, 1 - ALPHA)["verdict"] != "inconclusive").any()
    return wrong / studies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=2000)
    studies = parser.parse_args().studies
    rates: dict[str, Callable[[Noise], float]] = {
        "Sequential seeds, no difference": lambda noise: false_verdicts(0, noise, studies),
        "Sequential seeds, at the margin": lambda noise: false_verdicts(1, noise, studies),
        "Unpaired seeds, no difference": lambda noise: false_unpaired(0, noise, studies),
        "Unpaired seeds, at the margin": lambda noise: false_unpaired(1, noise, studies),
        "Effects, the same noise in every cell": lambda noise: false_effects(noise, studies),
        "An effect, the noise in one level": lambda noise: false_main_effect(noise, studies),
        "A correlation within conditions": lambda noise: false_correlations(noise, studies),
        "The same, by ranks": lambda noise: false_correlations(noise, studies, by_ranks=True),
        "A verdict at any time": lambda noise: false_times(noise, studies),
    }
    print_row(["False results of", *NOISES])
    for name, rate in rates.items():
        print_row([name, *(f"{rate(noise):.1%}" for noise in NOISES.values())])
    print_row(["Effect size", "Power", "Mean seeds", "A fixed design needs", "Saved"])
    for effect in (0.6, 0.7, 0.8, 1.0):
        power, seeds, fixed = saving(effect, studies)
        print_row([effect, f"{power:.1%}", f"{seeds:.1f}", fixed, f"{1 - seeds / fixed:.0%}"])


if __name__ == "__main__":
    main()
