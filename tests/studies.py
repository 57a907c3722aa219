"""Tiny runs and studies, for tests of everything around the training."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import count

import torch

from gamebias import train
from gamebias.datasets import load_dataset
from gamebias.games.round import as_sent
from gamebias.runner.engines import compiles, engine_for
from gamebias.runner.warm import started_training
from gamebias.sweep.composing.compose import composer
from gamebias.training import scoring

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


def loop_of(*overrides):
    config = tiny_config("unused", *overrides)
    return with_engine(started_training(config, load_dataset(config), torch.device("cpu")), config)


def with_engine(loop, config):
    loop.context.engine = engine_for(config.precision, compiles(config.compile, loop))
    return loop


def pair_of(loop):
    """The modules of the first sender and listener."""
    parts = [*loop.sender.named_children(), *loop.listener.named_children()]
    return torch.nn.ModuleDict(parts)


def tokens_of(loop):
    """The first sender's argmax symbols, as a listener gets them."""
    return loop.evaluation().senders[loop.play.senders[0]].speaker.tokens


def heard_in(loop, listener, batch):
    sender = loop.evaluation().senders[loop.play.senders[0]]
    return scoring.heard_in(sender, listener, batch, batch, as_sent)


def fitted(loop):
    for _ in loop.steps():
        pass
    return loop


def weights_of(module):
    return {name: tensor.clone() for name, tensor in module.state_dict().items()}


def are_equal(a, b):
    return a.keys() == b.keys() and all(a[name].equal(b[name]) for name in a)


def train_with_kills(config, every):
    """Stop it each time that it has asked `every` times, until it is done. Gives the stops too."""
    for stops in count():
        asked = count(1)
        with suppress(KeyboardInterrupt):
            return train(config, should_stop=lambda asked=asked: next(asked) == every), stops
