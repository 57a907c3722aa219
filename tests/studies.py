"""Tiny runs and studies, for tests of everything around the training."""

from dataclasses import replace
from functools import cache

from gamebias.sweep.compose import composer

TINY = {
    "agent.hidden_size": 16,
    "transfer.hidden_size": 16,
    "train.epochs": 12,
    "train.eval_every": 5,
    "transfer.epochs": 7,
    "transfer.eval_every": 3,
}


def tiny(folder, *overrides):
    given = {word.partition("=")[0] for word in overrides}
    defaults = TINY | {"output_dir": folder}
    return [*(f"{key}={value}" for key, value in defaults.items() if key not in given), *overrides]


def configs_of(*words, multirun=False):
    with composer(words) as composed:
        return composed.configs(multirun)


def tiny_config(folder, *overrides):
    return replace(_composed(*overrides), output_dir=folder)


@cache
def _composed(*overrides):
    return configs_of(*tiny("unused", *overrides))[0]


def csvs(folder):
    """The bytes of every run's CSVs."""
    found = {str(p.relative_to(folder)): p.read_bytes() for p in folder.glob("**/seed-*/**/*.csv")}
    assert found
    return found
