"""Seeds an hour: eager, compiled and stacked, beside stock EGG (where `egg.core` imports).

    python -m benchmarks.seeds [paper] [lstm32] [mlp64] [lstm256] [--device cuda]

Contenders take turns of ten epochs. Ours include the evaluation that a run makes every ten epochs,
with its measures, and EGG's include none. Start-up and compiling are left out. On a CPU the time is
that of one thread, and on a GPU it is by the clock. A seed of `paper` is both games with their
transfers, and a seed of the others is 10,000 epochs of the reconstruction game.
"""

import argparse
import importlib.util
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from multiprocessing import get_context
from typing import NamedTuple

import torch

from benchmarks import ours
from gamebias.datasets import load_dataset
from gamebias.references import compositional
from gamebias.runner.engines import compiles, engine_for
from gamebias.runner.machine import tuned
from gamebias.seeds import stream
from gamebias.training.build import training_for, transfer_for
from gamebias.training.compiled.stack import Stack

EPOCHS_A_TURN = 10
SEEDS = 10
GAMES = ("referential", "reconstruction")
WAYS = {  # each one's overrides, and whether it is a stack
    "eager": (("compile=false",), False),
    "default": ((), False),
    "compiled": (("compile=true",), False),
    "eager stack": (("compile=false",), True),
    "compiled stack": (("compile=true",), True),
}


class Work(NamedTuple):
    """One stage of a seed."""

    game: str = "reconstruction"
    agent: str = "lstm"
    size: int = 256
    is_transfer: bool = False
    epochs: int = 10_000


SMALL_WAYS = ("eager", "compiled", "eager stack", "compiled stack")
PAPER = [Work(game) for game in GAMES]
PAPER += [Work(game, is_transfer=True, epochs=2 * 5_000) for game in GAMES]
RACES = {
    "paper": (PAPER, ("eager", "default", "EGG")),
    "lstm32": ([Work(size=32)], (*SMALL_WAYS, "EGG")),
    "mlp64": ([Work(agent="mlp", size=64)], SMALL_WAYS),
    "lstm256": ([Work()], (*SMALL_WAYS, "EGG")),
}


@cache
def epochs_of(way: str, work: Work, device: torch.device) -> tuple[Callable[[], object], int]:
    """What trains for a turn, and how many seeds it trains."""
    if way == "EGG":
        return partial(_repeated, _egg_epoch(work, device)), 1
    overrides, is_stack = WAYS[way]
    words = [f"game={work.game}", f"agent={work.agent}", f"agent.hidden_size={work.size}"]
    first, stack, turns = ours.config_for(*words, *overrides), Stack() if is_stack else None, []
    for seed in range(SEEDS if is_stack else 1):
        config = replace(first, seed=seed)
        dataset = load_dataset(config)
        if work.is_transfer:
            language = compositional(dataset, stream(seed))
            loop = transfer_for(config, work.game, language, dataset, device)
        else:
            loop = training_for(config, dataset, device)
        loop.context.engine = engine_for("fp32", compiles(config.compile, loop), stack)
        turns.append(partial(_repeated, ours.epoch_of(loop)))
    return (partial(stack.run, turns) if stack else turns[0]), len(turns)


def _egg_epoch(work: Work, device: torch.device) -> Callable[[], object]:
    from benchmarks import stock_egg

    dataset = load_dataset(ours.config_for())
    if work.is_transfer:
        return stock_egg.transfer(work.game, dataset, torch.from_numpy(dataset.codes))
    return stock_egg.training(work.game, dataset, device=device, size=work.size)


def _repeated(epoch: Callable[[], object]) -> None:
    for _ in range(EPOCHS_A_TURN):
        epoch()


def seconds_a_seed(way: str, stages: list[Work], device: torch.device) -> float:
    torch.set_num_threads(1)
    clock, total = time.process_time if device.type == "cpu" else time.perf_counter, 0.0
    with nullcontext() if way == "EGG" else tuned(1):
        for work in stages:
            train, seeds = epochs_of(way, work, device)
            began = clock()
            train()
            torch.get_device_module(device).synchronize(device)
            total += (clock() - began) / seeds / EPOCHS_A_TURN * work.epochs
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("races", nargs="*", default=["paper", "lstm32", "mlp64"])
    parser.add_argument("--device", type=torch.device, default="cpu")
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--ways", nargs="*", help="in place of each race's own")
    args = parser.parse_args()
    os.environ |= {"WANDB_MODE": "disabled", "OMP_NUM_THREADS": "1"}
    has_egg = importlib.util.find_spec("egg") and importlib.util.find_spec("egg.core")
    spawn = get_context("spawn")
    # EGG has a process of its own, untouched by our process-wide settings.
    with ProcessPoolExecutor(1, spawn) as our_pool, ProcessPoolExecutor(1, spawn) as egg_pool:

        def turn(way: str, stages: list[Work]) -> float:
            pool = egg_pool if way == "EGG" else our_pool
            return pool.submit(seconds_a_seed, way, stages, args.device).result()

        for name in args.races:
            stages, usual = RACES[name]
            ways = [way for way in args.ways or usual if has_egg or way != "EGG"]
            _, *turns = ([turn(way, stages) for way in ways] for _ in range(1 + args.turns))
            for i, way in enumerate(ways):
                rate = 3600 / statistics.median(times[i] for times in turns)
                ratios = [
                    f"{statistics.median(times[j] / times[i] for times in turns):.2f}× {other}"
                    for j, other in enumerate(ways)
                    if other in ("eager", "EGG") and other != way
                ]
                print(f"{name}, {way}: {rate:.1f} seeds an hour", *ratios, sep=", ", flush=True)


if __name__ == "__main__":
    main()
