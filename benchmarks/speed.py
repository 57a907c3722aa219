"""CPU time of an epoch, beside stock EGG (where `egg.core` imports) and plain torch.

    python -m benchmarks.speed [training] [topsim] [transfer] [variants] [items]

Ours runs in one process and the others in a second, untouched by our process-wide settings. All
use one thread, and take turns, so that a busy machine slows them alike. bf16 is left out on a CPU
without instructions for it.
"""

import argparse
import importlib.util
import os
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from itertools import product
from multiprocessing import get_context
from typing import NamedTuple

import torch

from benchmarks import ours, plain
from gamebias.datasets import load_dataset
from gamebias.runner.machine import tuned
from gamebias.training.precision import has_bf16

GAMES = ("referential", "reconstruction")
OURS = ("ours", "kernels", "floor", "compiled", "bf16")
FASTER = {"compiled": ["compile=true"], "bf16": ["compile=true", "precision=bf16"]}
EPOCHS_A_TURN = 3
CPU = torch.device("cpu")


class Contender(NamedTuple):
    who: str  # one of OURS, plain or EGG
    task: str
    game: str
    cell: str = "lstm"
    channel: str = "gumbel"


def build(contender: Contender) -> Callable[[], object]:
    who, task, game, cell, channel = contender
    if who in OURS:
        if task == "topsim":
            return ours.training_with_measures(game)
        words = [f"game={game}", f"agent={cell}", f"channel={channel}"]
        words += {"items": ["dataset.values=13"], "eos": ["channel.eos=true"]}.get(task, [])
        faster = FASTER.get(who, [])
        epoch = (
            ours.transfer(game, *faster) if task == "transfer" else ours.training(*words, *faster)
        )
        return ours.replay_of(epoch, floor=who == "floor") if who in OURS[1:3] else epoch
    dataset = load_dataset(ours.config_for())
    if who == "plain":
        return plain.training(game, dataset)
    from benchmarks import stock_egg

    if task == "transfer":
        return stock_egg.transfer(game, dataset, torch.from_numpy(dataset.codes))
    return stock_egg.training(game, dataset, cell, channel, topsim=task == "topsim")


_built: dict[Contender, Callable[[], object]] = {}


def turn(contender: Contender) -> float:
    """Milliseconds an epoch."""
    torch.set_num_threads(1)
    with tuned(1) if contender.who in OURS else nullcontext():
        if contender not in _built:
            _built[contender] = build(contender)
        epoch = _built[contender]
        epoch()  # to warm the caches
        start = time.process_time()
        for _ in range(EPOCHS_A_TURN):
            epoch()
        return 1000 * (time.process_time() - start) / EPOCHS_A_TURN


def races(section: str) -> Iterator[tuple[str, list[Contender]]]:
    """Each race has ours first."""
    rivals = {"training": (*OURS[2:], "plain", "EGG"), "transfer": (*OURS[1:3], "EGG")}
    if section == "items":
        yield (
            "216 items, then 2,197",
            [Contender("ours", t, GAMES[0]) for t in ("training", "items")],
        )
    elif section == "variants":
        channels = ("gumbel", "reinforce")
        trio = ("ours", "floor", "EGG")
        for cell, channel in product(("lstm", "gru", "rnn"), channels):
            field = [Contender(w, "training", GAMES[0], cell, channel) for w in trio]
            yield f"{cell}, {channel}", field
        for game in GAMES:
            yield f"lstm, gumbel, eos, {game}", [Contender(w, "eos", game) for w in trio]
    else:
        for game in GAMES:
            names = ("ours", *rivals.get(section, ("EGG",)))
            yield f"{section}, {game}", [Contender(who, section, game) for who in names]


def main() -> None:
    sections = ["training", "topsim", "transfer", "variants", "items"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", default=sections, help=", ".join(sections))
    parser.add_argument("--turns", type=int, default=9)
    args = parser.parse_args()
    os.environ |= {"WANDB_MODE": "disabled", "OMP_NUM_THREADS": "1"}
    if not (
        has_egg := bool(importlib.util.find_spec("egg") and importlib.util.find_spec("egg.core"))
    ):
        print("EGG is not installed, so it is left out.")
    spawn = get_context("spawn")
    with ProcessPoolExecutor(1, spawn) as tuned_pool, ProcessPoolExecutor(1, spawn) as stock_pool:
        pools = dict.fromkeys(OURS, tuned_pool) | {"plain": stock_pool, "EGG": stock_pool}
        for title, field in (race for section in args.sections for race in races(section)):
            field = [c for c in field if {"EGG": has_egg, "bf16": has_bf16(CPU)}.get(c.who, True)]
            turns = [
                [pools[c.who].submit(turn, c).result() for c in field] for _ in range(args.turns)
            ]
            cells = []
            for i, contender in enumerate(field):
                ratio = statistics.median(times[i] / times[0] for times in turns)
                cell = f"{contender.who} {statistics.median(times[i] for times in turns):.1f} ms"
                cells.append(f"{cell} ({ratio:.2f}× ours)" if i else cell)
            print(f"{title}: {', '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
