"""Error rates of sequential seeds, factorial effects, correlations and the band over time.

    python -m benchmarks.designs [--studies N]

Each simulated study is decided by the report's own functions.
"""

import argparse
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.error_rates import ALPHA, NOISES, Noise
from gamebias.analysis import correlations, effects, over_time, statistics, verdicts
from gamebias.study_plan import Sequential

LOOKS = Sequential().looks


def sequential(
    truth: float, spread: float, noise: Noise, studies: int, looks: tuple[int, ...] = LOOKS
) -> tuple[pd.DataFrame, np.ndarray]:
    """The three verdicts of each study, and its seeds. Truth and spread are in margins."""
    rng, found, seeds = np.random.default_rng(0), [], []
    for _ in range(studies):
        samples = 2 * spread * noise(rng, (1, 3, looks[-1]))[0] + truth
        for n in looks:
            each = [replace(statistics.one_sample(s), looks=looks) for s in samples[:, :n].tolist()]
            words = [decision.verdict for decision in verdicts.decide(each, [1] * 3, ALPHA)]
            if "inconclusive" not in words:
                break
        found.append(words)
        seeds.append(n)
    return pd.DataFrame(found), np.array(seeds)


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


def false_correlations(noise: Noise, studies: int) -> float:
    """Two unrelated measures in four conditions, in each of which a seed is much the same."""
    rng, wrong = np.random.default_rng(0), 0
    for _ in range(studies):
        x, y = (noise(rng, (1, 1, 10))[0] + noise(rng, (4, 1, 10))[:, 0] for _ in "xy")
        tables = [pd.DataFrame({"x": a, "y": b}) for a, b in zip(x, y, strict=True)]
        wrong += correlations.pooled(tables, 1 - ALPHA)["p"] < ALPHA
    return wrong / studies


def band_misses(noise: Noise, studies: int, seeds: int = 10) -> float:
    """Each seed's curve of 50 points is its own level, a random walk, and independent noise."""
    rng, wrong = np.random.default_rng(0), 0
    for _ in range(studies):
        walk = rng.normal(0, 0.1, (seeds, 50)).cumsum(1) + rng.normal(0, 0.1, (seeds, 50))
        curves = walk + noise(rng, (1, 1, seeds))[0].T
        wrong += bool((abs(curves.mean(0)) > over_time.half_widths(curves, 1 - ALPHA)).any())
    return wrong / studies


def _row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=4000)
    studies = parser.parse_args().studies
    rates: dict[str, Callable[[Noise], float]] = {
        "Sequential seeds, no difference": lambda noise: false_verdicts(0, noise, studies),
        "Sequential seeds, at the margin": lambda noise: false_verdicts(1, noise, studies),
        "Effects": lambda noise: false_effects(noise, studies),
        "A correlation within conditions": lambda noise: false_correlations(noise, studies),
        "The band, 10 seeds": lambda noise: band_misses(noise, studies),
        "The band, 4 seeds": lambda noise: band_misses(noise, studies, 4),
    }
    _row(["False results of", *NOISES])
    for name, rate in rates.items():
        _row([name, *(f"{rate(noise):.1%}" for noise in NOISES.values())])
    _row(["Effect size", "Power", "Mean seeds", "A fixed design needs", "Saved"])
    for effect in (0.6, 0.7, 0.8, 1.0):
        power, seeds, fixed = saving(effect, studies // 2)
        _row([effect, f"{power:.1%}", f"{seeds:.1f}", fixed, f"{1 - seeds / fixed:.0%}"])


if __name__ == "__main__":
    main()
