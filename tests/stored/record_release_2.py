"""The small studies of release 2: what their seeds gave, and a run of each that is half done.

`python -m tests.stored.record_release_2 FOLDER` was run once, in a checkout of 3e7e260, to make
release-2/. Never record that folder again: it stands for the studies that users have kept.
Every path is relative to that folder.
"""

import json
import shutil
import sys
import tempfile
from contextlib import chdir, suppress
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from gamebias import load_study, train
from gamebias.cli import main as command
from gamebias.datasets import load_dataset
from tests.stored.cases import SMALL
from tests.stored.record import first_weights, results
from tests.studies import configs_of

ITERATED = "protocol=iterated protocol.every=2 protocol.imitation_steps=4 protocol.warm_up_steps=4"
POPULATION = "protocol=population protocol.senders=2 protocol.listeners=3"
# A case's overrides, and how many times its run asks whether to stop before it is stopped.
CASES = {
    "pair": ("train.schedule=cosine train.schedule_epochs=4 train.clip=1 optimiser=adamw", 6),
    "rewards": ("channel=reinforce train.listener_loss=reward train.frequencies=zipf", 6),
    "taught": ("language=holistic teach=true game=modular optimiser=rmsprop", 6),
    "imitating": (f"{ITERATED} protocol.filter=randomise", 11),
    "warming-up": (f"{ITERATED} channel=reinforce protocol.lesson=argmax", 16),
    "second-generation": (f"{ITERATED} protocol.bottleneck=1.5", 24),
    "resets": ("protocol=resets protocol.every=2 protocol.listeners=2 protocol.replace=oldest", 10),
    "population": (f"{POPULATION} protocol.listener_chance=0.5", 6),
    "ring": ("protocol=population protocol.pairing=ring transfer.listeners=2", 22),
    "warm": ("train.warm_start=source/CONDITION game.candidates=4", 6),
    "vectors": ("dataset=features dataset.path=vectors.csv game=concept", 6),
    "table": ("dataset=table dataset.path=table.csv game=reconstruction", 6),
    "own-game": ("game=reconstruction game._target_=tests.stored.own_game.Doubled", 6),
}
SEQUENTIAL = [
    *("launch", "-m", "game=referential,reconstruction", "seeds=sequential"),
    *("sequential.first=4", "sequential.step=4", "sequential.max=8", "primary=[topsim]"),
    *("transfer.epochs=0", "checkpoint.keep=false", "hydra.launcher.n_jobs=1"),
    *(word for word in SMALL if not word.startswith(("seed", "transfer"))),
    *("output_dir=.", "study=sequential"),
]


def config_of(case):
    """Call this in the folder of the studies."""
    overrides = CASES[case][0] if case in CASES else ""
    if "CONDITION" in overrides:
        [source] = Path("source").glob("referential-*")
        overrides = overrides.replace("CONDITION", source.name)
    if "zipf" in overrides:
        overrides += " train.ranks=rows"  # which was all that release 2 had
    has_own_data = "dataset=" in overrides
    small = [word for word in SMALL if not (has_own_data and word.startswith("dataset."))]
    return configs_of(*overrides.split(), *small, "output_dir=.", f"study={case}")[0]


def final_values(study):
    runs = load_study(study).runs.sort_values("run")
    return {row.run: [row.topsim, row.test_score] for row in runs.itertuples()}


def write_data():
    rng = np.random.default_rng(0)
    kinds = np.arange(64) % 4
    vectors = rng.normal(size=(4, 5))[kinds] + rng.normal(scale=0.5, size=(64, 5))
    frame = pd.DataFrame(vectors.round(3), columns=list("abcde"))
    frame.assign(label=np.array(["ant", "bee", "cat", "dog"])[kinds]).to_csv(
        "vectors.csv", index=False
    )
    table = {
        "shape": rng.choice(["ball", "box", "cone"], 64),
        "colour": rng.choice(["red", "green", "blue", "grey"], 64),
        "weight": rng.uniform(1, 9, 64).round(2),
    }
    pd.DataFrame(table).to_csv("table.csv", index=False)


def record_pins():
    pins = {}
    for case in CASES:
        config = config_of(case)
        pins[case] = results(train(config))
        pins[case]["held_out"] = load_dataset(config).test.tolist()
        pins[case]["weights"] = first_weights(config)
    return pins


def main(folder):
    folder.mkdir()
    with chdir(folder):
        write_data()
        train(config_of("source"))
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(folder, scratch, dirs_exist_ok=True)
        with chdir(scratch):
            pins = record_pins()
    with chdir(folder):
        for case, (_, stop) in CASES.items():
            asked = count(1)
            with suppress(KeyboardInterrupt):
                train(config_of(case), should_stop=lambda a=asked, stop=stop: next(a) == stop)
        assert command(SEQUENTIAL) == 0
        pins["sequential"] = final_values("sequential")
        shutil.rmtree("sequential/report")
    lines = [f"{json.dumps(case)}: {json.dumps(pin)}" for case, pin in pins.items()]
    (folder / "pins.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
