"""How often does a study give a false verdict?

    python -m benchmarks.error_rates [--studies N] [--seeds N]

Each simulated study is a family of paired differences with known means, and is decided by the
report's own functions. Differences are in units of the margin.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from gamebias.analysis import claims, expressivity, statistics, verdicts

ALPHA = 0.05
PAIRS = 10  # each with three tests: topsim and two transfers
CLAIMED = [claimed for *_, claimed in claims.CLAIMS]
ERRORS = ["difference", "equivalent", "either", "order", "contradicted", "uncorrected"]

Noise = Callable[[np.random.Generator, tuple[int, ...]], np.ndarray]


def normal(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    return rng.normal(0, 0.5, shape)


def both_skewed(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Both conditions have the same long tail of poor seeds."""
    return (rng.exponential(0.5, shape) - rng.exponential(0.5, shape)) / np.sqrt(2)


def one_skewed(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Only b has that tail."""
    return rng.exponential(0.5, shape) - 0.5


def collapsing(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """A tenth of b's seeds lose twenty standard deviations, on all three measures at once."""
    has_collapsed = rng.random((shape[0], 1, shape[2])) < 0.1
    return normal(rng, shape) + 10 * has_collapsed - 1


NOISES: dict[str, Noise] = {
    "normal": normal,
    "both skewed": both_skewed,
    "one skewed": one_skewed,
    "collapsing": collapsing,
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
    rng, wrong = np.random.default_rng(0), Counter[str]()
    truths = list(design.truth) * design.pairs
    # A small spread would make a difference of zero `equivalent`, which hides a false difference.
    scales = np.array([[1 if truth else 6] for truth in truths])
    for _ in range(studies):
        noise = design.noise(rng, (design.pairs, 3, design.seeds)).reshape(len(truths), -1)
        samples = scales * noise + np.array(truths)[:, None]
        estimates = [statistics.one_sample(sample) for sample in samples.tolist()]
        wrong.update(_errors(estimates, truths))
    return {error: wrong[error] / studies for error in ERRORS}


def _errors(estimates: list[statistics.Estimate], truths: list[float]) -> set[str]:
    decisions = verdicts.decide(estimates, [1] * len(truths), ALPHA)
    found = set()
    for i, (estimate, decision, truth) in enumerate(zip(estimates, decisions, truths, strict=True)):
        verdict, claimed = decision.verdict, CLAIMED[i % 3]
        if (verdict == "higher" and truth <= 0) or (verdict == "lower" and truth >= 0):
            found |= {"difference", "either"}
        if verdict == "equivalent" and abs(truth) >= 1:
            found |= {"equivalent", "either"}
        if abs(truth) >= 1 and estimate.p_equivalent(1) < ALPHA:
            found.add("uncorrected")
        # On the edge a claim counts as true, as it is for a difference just inside it.
        is_true = {"higher": truth >= 0, "lower": truth <= 0, "equivalent": abs(truth) <= 1}
        interval = decision.ci_low_corrected, decision.ci_high_corrected
        if is_true[claimed] and claims.judge(claimed, verdict, *interval, 1) == "contradicted":
            found.add("contradicted")
    for start in range(0, len(truths), 3):
        transfers = slice(start + 1, start + 3)
        low, high = min(truths[transfers]), max(truths[transfers])
        is_true = {
            "more": low > -1 and high > 0,
            "less": high < 1 and low < 0,
            "equivalent": low > -1 and high < 1,
            "incomparable": low < 0 < high,
            "undecided": True,
        }
        if not is_true[expressivity.outcome(decisions[transfers], ALPHA)]:
            found.add("order")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description="Simulate the error rates of the verdicts.")
    parser.add_argument("--studies", type=int, default=4000)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    header = ["Seeds", "True differences", "Tests", *ERRORS]
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    rows = [("normal", truth, PAIRS) for truth in TRUTHS]
    rows += product(list(NOISES)[1:], ["none", "at the margin"], [1, PAIRS])
    for noise, truth, pairs in rows:
        design = Design(TRUTHS[truth], NOISES[noise], options.seeds, pairs)
        rates = [f"{rate:.1%}" for rate in error_rates(design, options.studies).values()]
        print("| " + " | ".join([noise, truth, str(3 * pairs), *rates]) + " |", flush=True)


if __name__ == "__main__":
    main()
