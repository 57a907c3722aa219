"""Record what a seed means, and leave a run of each case half done.

`python -m tests.stored.record FOLDER` was run once, in a checkout of release 1 (a67a01e), to make
release-1/. Never record that folder again: it stands for the studies that users have kept.
"""

import json
import sys
import tempfile
from contextlib import suppress
from itertools import count, cycle
from pathlib import Path

import torch

from gamebias import train
from gamebias.datasets import load_dataset
from gamebias.runner.warm import started_training
from tests.stored.cases import CASES, STOPS, words
from tests.studies import configs_of, pair_of


def first_weights(config):
    """Of each tensor: its first entry, its last, and the sum of their sizes."""
    model = pair_of(started_training(config, load_dataset(config), torch.device("cpu")))
    flat = {name: p.detach().flatten().double() for name, p in model.named_parameters()}
    return {name: [float(v) for v in (p[0], p[-1], p.abs().sum())] for name, p in flat.items()}


def results(run):
    curves = {key or "training": run.curve(key) for key in (None, *run.record().transfers)}
    return {
        "run": str(run),
        "losses": {stage: curve["train_loss"].tolist() for stage, curve in curves.items()},
        "scores": {stage: curve["test_score"].tolist() for stage, curve in curves.items()},
    }


def main(folder):
    pins = {}
    for case, stop in zip(CASES, cycle(STOPS.values())):
        with tempfile.TemporaryDirectory() as scratch:
            config = configs_of(*words(case, scratch))[0]
            pins[case] = results(train(config))
        pins[case]["held_out"] = load_dataset(config).test.tolist()
        pins[case]["weights"] = first_weights(config)
        asked = count(1)
        with suppress(KeyboardInterrupt):
            config = configs_of(*words(case, folder))[0]
            train(config, should_stop=lambda asked=asked, stop=stop: next(asked) == stop)
    lines = [f"{json.dumps(case)}: {json.dumps(pin)}" for case, pin in pins.items()]
    (folder / "pins.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
