"""An epoch on a CUDA GPU, beside EGG on the same GPU and beside one CPU core.

    python -m benchmarks.cuda [--device cuda]

Times are by the clock, with the GPU waited for. EGG is left out where it does not import.
"""

import argparse
import importlib.util
import os
import statistics
import time
from collections.abc import Callable

import torch

from benchmarks import ours
from gamebias.datasets import load_dataset
from gamebias.runner.machine import resolve_device, tuned
from gamebias.training.build import training_for

TURNS, EPOCHS_A_TURN = 7, 3


def epoch_on(device: torch.device, *words: str) -> Callable[[], object]:
    config = ours.config_for(f"train.{ours.NEVER}", *words)
    return ours.epoch_of(training_for(config, load_dataset(config), device))


def seconds(epoch: Callable[[], object], device: torch.device) -> float:
    epoch()
    torch.get_device_module(device).synchronize(device)
    began = time.perf_counter()
    for _ in range(EPOCHS_A_TURN):
        epoch()
    torch.get_device_module(device).synchronize(device)
    return (time.perf_counter() - began) / EPOCHS_A_TURN


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cuda", help="cpu tries the benchmark itself")
    device = resolve_device(parser.parse_args().device)
    os.environ["WANDB_MODE"] = "disabled"
    for game in ("referential", "reconstruction"):
        with tuned(1):
            field = {
                "ours": epoch_on(device, f"game={game}"),
                "compiled": epoch_on(device, f"game={game}", "compile=true"),
                "one core": epoch_on(ours.CPU, f"game={game}"),
            }
            if importlib.util.find_spec("egg") and importlib.util.find_spec("egg.core"):
                from benchmarks import stock_egg

                dataset = load_dataset(ours.config_for())
                field["EGG"] = stock_egg.training(game, dataset, device=device)
            turns = [[seconds(epoch, device) for epoch in field.values()] for _ in range(TURNS)]
        cells = [
            f"{name} {1000 * statistics.median(t[i] for t in turns):.1f} ms "
            f"({statistics.median(t[i] / t[0] for t in turns):.2f}× ours)"
            for i, name in enumerate(field)
        ]
        print(f"{game} on {device}: {', '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
