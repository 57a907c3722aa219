"""How long a launch on many vectors takes to reach its first step, and a worker's memory.

python -m benchmarks.features [--items 10000,100000]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from gamebias.sweep.launching.worker import MODULE

WIDTH, CLASSES = 2048, 100
SHORT = ["train.epochs=1", "train.batches=20", "transfer.epochs=1", "transfer.batches=20"]


def launch(path: Path) -> tuple[float, float]:
    """Seconds to the first step, and the worker's peak in bytes, through training, evaluation and
    both transfers. The pages of the mapped array count, though all workers share them."""
    study = path.with_suffix(".study")
    words = ["dataset=features", f"dataset.path={path}", f"output_dir={study}", *SHORT]
    environment = os.environ | {"GAMEBIAS_CACHE": str(path.parent / "cache")}
    command = [sys.executable, "-m", "gamebias", "launch", "--no-report", *words]
    began, first, peak = time.monotonic(), 0.0, 0
    process = psutil.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        if not first and any(study.glob("*/*/*/.progress")):
            first = time.monotonic() - began
        with suppress(psutil.Error):
            workers = [p for p in process.children(recursive=True) if MODULE in p.cmdline()]
            peak = max([peak, *(worker.memory_info().rss for worker in workers)])
        time.sleep(0.05)
    assert process.returncode == 0
    return first, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--items", default="10000,100000")
    for items in map(int, parser.parse_args().items.split(",")):
        with tempfile.TemporaryDirectory() as folder:
            path, rng = Path(folder, "features.npz"), np.random.default_rng(0)
            vectors = rng.random((items, WIDTH), np.float32)
            np.savez(path, features=vectors, labels=np.arange(items) % CLASSES)
            size = vectors.nbytes
            del vectors
            first, peak = launch(path)
        memory = f"the array's {size / 1e6:.0f} MB and {(peak - size) / 1e6:.0f} MB more"
        print(f"{items:,} vectors: the first step after {first:.1f} s; {memory}", flush=True)


if __name__ == "__main__":
    main()
