"""Time and peak memory of the big jobs, each in a process of its own.

    python -m benchmarks.scale [topsim] [hard] [concept] [estimates] [plan] [report] [memory]

`memory` trains a default run for 10,000 epochs, so it takes as long as that does.
"""

import argparse
import importlib.util
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from subprocess import DEVNULL

import numpy as np
import pandas as pd
import psutil

import gamebias
from gamebias.store import Run, find_runs
from gamebias.store.settings import write_settings

GAMEBIAS = [sys.executable, "-m", "gamebias"]
THOUSAND = ["-m", "game=referential,reconstruction", "channel.temperature=0.5,1,1.5,2,3"]
THOUSAND += ["seed=range(100)"]
MANY = "dataset.attributes=4 dataset.values=10"
LARGE = [
    "channel.vocab_size=5000 channel.length=64 agent.hidden_size=32",
    "channel=reinforce channel.vocab_size=2000 channel.length=32 train.batch_size=173",
    "agent=transformer channel.length=64 train.batch_size=173",
    f"{MANY} agent.hidden_size=32 game=contrastive train.batch_size=8000",
    f"{MANY} agent.hidden_size=32 game.candidates=2000 train.batch_size=4000",
    "dataset=sprites dataset.size=128 game=reconstruction train.batch_size=256",
]


def megabytes(usage: resource.struct_rusage | None = None) -> float:
    peak = (usage or resource.getrusage(resource.RUSAGE_SELF)).ru_maxrss
    return peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6


def timed(*command: str) -> str:
    process = subprocess.Popen([*GAMEBIAS, *command], stdout=DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"gamebias {command[0]} failed.")
    return f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {megabytes(usage):.0f} MB"


def topsim(folder: Path) -> None:
    """The follow-up paper's meanings, with random messages, nearly all distinct: the worst case."""
    from gamebias.metrics import measure_language

    meanings = pd.DataFrame(np.indices((10,) * 4).reshape(4, -1).T)
    messages = np.random.default_rng(0).integers(10, size=(10_000, 6), dtype=np.int32)

    def seconds(items: int) -> float:
        start = time.process_time()
        measure_language(gamebias.Language(meanings[:items], messages[:items], tuple("0123456789")))
        return time.process_time() - start

    print(f"all measures of 10,000 meanings: {seconds(10_000):.2f} s, {megabytes():.0f} MB")
    if importlib.util.find_spec("egg"):
        import torch

        from benchmarks import stock_egg

        ours, start = seconds(1000), time.process_time()
        stock_egg.topsim(torch.tensor(meanings[:1000].to_numpy()), torch.tensor(messages[:1000]))
        theirs = time.process_time() - start
        print(
            f"of 1,000: ours {ours:.3f} s, EGG's topsim {theirs:.2f} s ({theirs / ours:.0f}× ours)"
        )


def hard(folder: Path) -> None:
    """Hard distractors for an epoch, against comparing every target with every item."""
    from gamebias.datasets.symbolic import symbolic
    from gamebias.games import nearest

    def seconds(codes: np.ndarray, small_pool: int) -> float:
        nearest.SMALL_POOL, rng = small_pool, np.random.default_rng(0)
        pool = np.flatnonzero(rng.random(len(codes)) < 0.8)
        draw, targets = nearest.Nearest(codes, pool, 4), rng.choice(pool, 256)
        draw(targets[:8], rng)
        start = time.process_time()
        draw(targets, rng)
        return (time.process_time() - start) * len(pool) / len(targets)

    usual, before = nearest.SMALL_POOL, None
    for attributes in (4, 5, 6):
        codes = symbolic(attributes=attributes, values=10 if attributes < 6 else 9).codes
        ours, scan = seconds(codes, usual), seconds(codes, len(codes))
        print(f"{len(codes):,} items: {ours:.2f} s, and a scan takes {scan / ours:.1f}× that")
        if before:
            print(f"  {len(codes) / before[1]:.1f}× the items, {ours / before[0]:.1f}× the time")
        before = ours, len(codes)


def concept(folder: Path) -> None:
    """One evaluation of the concept game on both splits. Few classes give the most targets."""
    import torch

    from gamebias.dataset import Dataset
    from gamebias.games import Batch
    from gamebias.games.concept import Concept

    rng = np.random.default_rng(0)
    vectors, heard = rng.standard_normal((2, 10_000, 128), dtype=np.float32)
    held_out = rng.random(10_000) < 0.2
    for classes in (2, 10, 100):
        labels = pd.DataFrame({"label": np.arange(10_000) % classes})
        dataset = replace(Dataset.from_meanings(labels, vectors), held_out=held_out)
        game, whole = Concept(dataset, 128), Batch.whole(dataset)
        start = time.process_time()
        with torch.no_grad():
            for items in (dataset.train, dataset.test):
                game.evaluate(torch.from_numpy(heard[items]), whole.of(items))
        seconds = time.process_time() - start
        print(f"scoring 10,000 vectors in {classes} classes: {seconds:.2f} s, {megabytes():.0f} MB")


def estimates(folder: Path) -> None:
    """The memory that a launch foresees, against what one epoch then adds to its process."""
    for words in LARGE:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            foreseen, used = pool.submit(_foreseen_and_used, words, folder).result()
        print(f"{words}: {foreseen:.0f} of {used:.0f} MB ({foreseen / used:.2f})", flush=True)


def _foreseen_and_used(words: str, folder: Path) -> tuple[float, float]:
    from gamebias.datasets import load_dataset
    from gamebias.runner.checks import checked_stages
    from gamebias.runner.memory import needs
    from gamebias.sweep.composing.compose import composer

    short = ["train.epochs=1", "transfer.epochs=0", f"output_dir={folder}"]
    with composer([*words.split(), *short]) as composed:
        (config,) = composed.configs(False)
    dataset = load_dataset(config)
    (stage,) = checked_stages(config, dataset)
    foreseen = max(max(need.tensors, need.arrays) for need in needs(config, dataset, stage))
    before = psutil.Process().memory_info().rss / 1e6
    gamebias.train(config)
    return foreseen / 1e6, megabytes() - before


def plan(folder: Path) -> None:
    command = ["launch", *THOUSAND, f"output_dir={folder}"]
    print(f"checking 1,000 jobs, imports included: {timed(*command, '--dry-run')}")
    start = time.monotonic()
    with subprocess.Popen([*GAMEBIAS, *command], stdout=DEVNULL, stderr=DEVNULL) as launch:
        while launch.poll() is None and not any(folder.glob("*/*/seed-0/.progress")):
            time.sleep(0.1)
        print(f"from the command to the first training step: {time.monotonic() - start:.1f} s")
        launch.terminate()


def report(folder: Path) -> None:
    """Ten tiny real runs, copied to 100 seeds each, with curves of the default length."""
    tiny = ["train.epochs=2", "transfer.epochs=2", "checkpoint.keep=false", "seed=0"]
    timed("launch", *THOUSAND[:-1], *tiny, f"output_dir={folder}")
    rng = np.random.default_rng(0)
    for run in find_runs(folder / "default"):
        record, language = run.record(), (run.path / "language.csv").read_bytes()
        config = run.config()
        config["train"]["epochs"] = 10_000
        assert record.training
        record.training.epochs = 10_000
        for transfer in record.transfers.values():
            transfer.settings["epochs"] = 5000
        lasts = {key: run.curve(key).iloc[-1] for key in (None, *record.transfers)}
        for seed in range(100):
            copy = Run(folder / "big" / run.path.parent.name / f"seed-{seed}")
            write_settings(copy.path / "config.yaml", config | {"seed": seed})
            (copy.path / "language.csv").write_bytes(language)
            for key, last in lasts.items():
                epochs = np.arange(10, 5001 if key else 10_001, 10)
                noise = rng.normal(1, 0.01, (len(epochs), len(last)))
                rows = pd.DataFrame(last.to_numpy() * noise, columns=last.index).assign(
                    epoch=epochs
                )
                if key:
                    record.transfers[key].digest = copy.save_curve(rows, key)
                else:
                    record.training.digests["metrics.csv"] = copy.save_curve(rows)
            copy.save_record(replace(record, seed=seed))
    print(f"report over 1,000 runs: {timed('report', str(folder / 'big'))}")


def memory(folder: Path) -> None:
    for epochs in (100, 10_000):
        train, transfer = gamebias.Train(epochs=epochs), gamebias.Transfer(epochs=100)
        gamebias.train(gamebias.RunConfig(train=train, transfer=transfer, output_dir=folder))
        print(f"peak of a default run after {epochs:,} epochs: {megabytes():.0f} MB", flush=True)


def main() -> None:
    jobs = (topsim, hard, concept, estimates, plan, report, memory)
    sections = {job.__name__: job for job in jobs}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", default=sections, help=", ".join(sections))
    os.environ |= {"WANDB_MODE": "disabled", "OMP_NUM_THREADS": "1"}
    for name in parser.parse_args().sections:
        with (
            tempfile.TemporaryDirectory() as folder,
            ProcessPoolExecutor(1, get_context("spawn")) as pool,
        ):
            pool.submit(sections[name], Path(folder)).result()


if __name__ == "__main__":
    main()
