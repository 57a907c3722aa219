"""Hydra's answers about the package's own YAML files, remembered from test to test.

Hydra takes 0.1 s to compose, and no test changes those files.
"""

import os
from functools import cache

from omegaconf import read_write

from gamebias.sweep.composing import internals, search

_composed = cache(search.composed)
_group_options = cache(internals.group_options)


def composed(config_name, words):
    if _may_read_more(words):
        return search.composed(config_name, words)
    config = _composed(config_name, tuple(words))
    with read_write(config.hydra):
        config.hydra.runtime.cwd = os.getcwd()
    return config


def group_options(group, config_name, words):
    ask = internals.group_options if _may_read_more(words) else _group_options
    return ask(group, config_name, tuple(words))


def _may_read_more(words):
    """Whether Hydra could look at a test's own files, or at the environment."""
    return search.ConfigDir.folder or any(
        "hydra" in word and not word.startswith("hydra.launcher.n_jobs=") for word in words
    )
