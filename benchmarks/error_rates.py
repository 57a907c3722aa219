"""How often does a study give a false verdict?

    python -m benchmarks.error_rates [--studies N] [--seeds N] [--pairs N ...]

Each simulated study is a family of paired differences, decided by the report's own functions.
The truth is the typical seed's difference: the pseudomedian, which is the median of the means of
two seeds. Differences are in units of the margin.
"""

import argparse
from collections.abc import Callable, Iterable
from functools import cache
from itertools import product
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from gamebias.analysis import claims, evidence, expressivity, verdicts

ALPHA = 0.05
PAIRS = 10  # each with three tests: topsim and two transfers
CLAIMED = [claimed for *_, claimed in claims.CLAIMS]
ERRORS = ["difference", "equivalent", "non-inferior", "either", "order", "contradicted", "t alone"]

Noise = Callable[[np.random.Generator, tuple[int, ...]], np.ndarray]  # (..., measures, seeds)


def normal(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    return rng.normal(0, 0.5, shape)


def both_skewed(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Both conditions have the same long tail of poor seeds."""
    return (rng.exponential(0.5, shape) - rng.exponential(0.5, shape)) / np.sqrt(2)


def typical(draw: Noise) -> Noise:
    """The same noise, moved so that its pseudomedian is zero."""

    @cache
    def pseudomedian() -> float:
        return float(np.median(draw(np.random.default_rng(0), (2, 1, 10**6)).mean(0)))

    return lambda rng, shape: draw(rng, shape) - pseudomedian()


@typical
def one_skewed(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Only b has that tail."""
    return rng.exponential(0.5, shape)


@typical
def log_normal(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Only b has a tail, and a longer one. The spread is the same."""
    return rng.lognormal(0, 1, shape) * 0.5 / np.sqrt(np.e * (np.e - 1))


@typical
def collapsing(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """A tenth of b's seeds lose twenty standard deviations, on all three measures at once."""
    return normal(rng, shape) + 10 * (rng.random((*shape[:-2], 1, shape[-1])) < 0.1)


@typical
def often_collapsing(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Three in ten do, and on each measure by itself, so that every test is another risk."""
    return normal(rng, shape) + 10 * (rng.random(shape) < 0.3)


NOISES: dict[str, Noise] = {
    "normal": normal,
    "both skewed": both_skewed,
    "one skewed": one_skewed,
    "log-normal": log_normal,
    "collapsing": collapsing,
    "often collapsing": often_collapsing,
}
# The true differences of a pair's three tests, each on the edge where some verdict turns false.
TRUTHS = {
    "none": (0, 0, 0),
    "at the margin": (1, 1, 1),
    "mixed": (0, 1, 0),
    "a trade-off": (1, 1, -5),
}


class Design(NamedTuple):
    truth: tuple[float, float, float]
    noise: Noise = normal
    seeds: int = 10
    pairs: int = PAIRS


def error_rates(design: Design, studies: int) -> dict[str, float]:
    """The share of studies with at least one false verdict of each kind."""
    truths = np.array(design.truth * design.pairs)
    # A small spread would make a difference of zero `equivalent`, which hides a false difference.
    scales = np.where(truths == 0, 6, 1)
    noise = design.noise(np.random.default_rng(0), (studies, design.pairs, 3, design.seeds))
    samples = scales[:, None] * noise.reshape(studies, len(truths), -1) + truths[:, None]
    found = evidence.paired(samples, margin=1)
    decisions = verdicts.decide(found, ALPHA)
    wrong = false_verdicts(decisions, truths)
    wrong["order"] = _false_orders(decisions, truths)
    # On the edge a claim counts as true, as it is for a difference just inside it.
    is_true = {"higher": truths >= 0, "lower": truths <= 0, "equivalent": abs(truths) <= 1}
    ruled_out, claimed = verdicts.ruled_out(found, ALPHA), np.array(CLAIMED * design.pairs)
    contradicted = [ruled_out[word] & is_true[word] & (claimed == word) for word in is_true]
    wrong["contradicted"] = np.any(contradicted, axis=0)
    by_t = verdicts.decide(evidence.Evidence(found.t, found.t / 2), ALPHA)
    wrong["t alone"] = false_verdicts(by_t, truths)["either"]
    return {error: float(wrong[error].any(1).mean()) for error in ERRORS}


def false_verdicts(decisions: verdicts.Decisions, truths: np.ndarray) -> dict[str, np.ndarray]:
    """Which are false, by kind, in the shape (studies, tests)."""
    verdict = decisions.verdict
    difference = (verdict == "higher") & (truths <= 0) | (verdict == "lower") & (truths >= 0)
    equivalent = (verdict == "equivalent") & (abs(truths) >= 1)
    a_is_inferior = (decisions.p_noninferior_a_holm < ALPHA) & (truths <= -1)
    b_is_inferior = (decisions.p_noninferior_b_holm < ALPHA) & (truths >= 1)
    return {
        "difference": difference,
        "equivalent": equivalent,
        "non-inferior": a_is_inferior | b_is_inferior,
        "either": difference | equivalent,
    }


def _false_orders(decisions: verdicts.Decisions, truths: np.ndarray) -> np.ndarray:
    """Definition 4.1 on each pair's two transfers, in the shape (studies, pairs)."""
    low, high = truths[1:3].min(), truths[1:3].max()
    is_true = {
        "more": low > -1 and high > 0,
        "less": high < 1 and low < 0,
        "equivalent": low > -1 and high < 1,
        "incomparable": low < 0 < high,
        "undecided": True,
    }

    @cache
    def is_false(*transfers: tuple[str, bool, bool]) -> bool:
        rows = [
            SimpleNamespace(verdict=verdict, p_noninferior_a_holm=p_a, p_noninferior_b_holm=p_b)
            for verdict, p_a, p_b in transfers
        ]
        return not is_true[expressivity.outcome(rows, ALPHA)]

    # Only whether a test passed matters, so each p-value becomes 0 or 1.
    sides = (decisions.p_noninferior_a_holm >= ALPHA, decisions.p_noninferior_b_holm >= ALPHA)
    tests = list(zip(*(each.ravel().tolist() for each in (decisions.verdict, *sides)), strict=True))
    return np.reshape(list(map(is_false, tests[1::3], tests[2::3])), (len(decisions.verdict), -1))


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Simulate the error rates of the verdicts.")
    parser.add_argument("--studies", type=int, default=4000)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--pairs", type=int, nargs="+", default=[1, PAIRS])
    options = parser.parse_args()
    header = ["Seeds", "True differences", "Tests", *ERRORS]
    print_row(header)
    print("|---" * len(header) + "|")
    rows = list(product(["normal"], TRUTHS, options.pairs))
    rows += product(list(NOISES)[1:], ["none", "at the margin"], options.pairs)
    for noise, truth, pairs in rows:
        design = Design(TRUTHS[truth], NOISES[noise], options.seeds, pairs)
        rates = error_rates(design, options.studies).values()
        print_row([noise, truth, 3 * pairs, *(f"{rate:.1%}" for rate in rates)])


if __name__ == "__main__":
    main()
