"""How time and memory grow with a population, and with generations.

    python -m benchmarks.protocols

Each size is measured in a process of its own, with agents of 128 units.
"""

import gc
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import psutil

from benchmarks import ours
from gamebias.runner.machine import tuned

SMALL = ("agent.hidden_size=128", "train.batches=1", "train.epochs=1000000")
STEPS = 200


def megabytes() -> float:
    gc.collect()
    return psutil.Process().memory_info().rss / 1e6


def population(pairs: int) -> tuple[float, float]:
    """Milliseconds a step, and the memory, once nearly every agent has played and has its Adam."""
    with tuned(1):
        sizes = (f"protocol.senders={pairs}", f"protocol.listeners={pairs}")
        step = ours.training("protocol=population", *sizes, *SMALL)
        for _ in range(50 + 5 * pairs):
            step()
        start = time.process_time()
        for _ in range(STEPS):
            step()
        return 1000 * (time.process_time() - start) / STEPS, megabytes()


def lineage(generations: int) -> float:
    with tuned(1):
        short = ("protocol.every=1", "protocol.imitation_steps=1", "protocol.warm_up_steps=1")
        generation = ours.training("protocol=iterated", *short, *SMALL)
        for _ in range(generations):
            generation()
        return megabytes()


def main() -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        found = dict(zip((1, 10, 100), pool.map(population, (1, 10, 100)), strict=True))
        for pairs, (step, memory) in found.items():
            each = f", {(memory - found[1][1]) / (pairs - 1):.1f} MB a pair" if pairs > 1 else ""
            print(f"{pairs} pairs: a step {step / found[1][0]:.2f}× one's, {memory:.0f} MB{each}")
        for generations, memory in zip((10, 300), pool.map(lineage, (10, 300)), strict=True):
            print(f"{generations} generations: {memory:.0f} MB")


if __name__ == "__main__":
    main()
