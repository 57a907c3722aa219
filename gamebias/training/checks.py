"""Refuse a run that cannot work before anything is written, by building its parts."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from torch import nn
from torch.nn.modules.module import register_module_parameter_registration_hook

from gamebias.agents import Agent
from gamebias.channels import Channel
from gamebias.config import Part, RunConfig
from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.games import Game
from gamebias.seeds import stream

MAX_PARAMETERS = 200_000_000

_passed: set[Hashable] = set()  # a sweep's runs share most of their parts


def check(config: RunConfig, dataset: Dataset) -> None:
    if config.language is not None:
        config.language.build(dataset, stream(config.seed, "language"))
    else:
        agent = _built(config.agent, Agent)
        _check_agent(config.agent, agent, _built(config.channel, Channel), dataset)
        _check_game(config.game, dataset, agent.hidden_size, config.train.batch_size)
    for label in config.transfer_keys().values():
        listener = config.transfer
        try:
            _check_game(config.targets[label], dataset, listener.hidden_size, listener.batch_size)
        except GamebiasError as error:
            raise GamebiasError(f"In transfer.games, {label}: {error}") from error


def _check_agent(part: Part, agent: Agent, channel: Channel, dataset: Dataset) -> None:
    steps = channel.length + channel.eos
    if (
        key := (part, type(channel), channel.vocab_size, steps, dataset.fingerprint)
    ) not in _passed:
        with _size_limit():
            agent.sender(dataset, channel)
            agent.listener(channel.vocab_size, steps)
        _passed.add(key)


def _check_game(part: Part, dataset: Dataset, size: int, batch: int) -> None:
    # All that a game can object to in a split: its size, and its most copied meaning.
    ids = dataset.meaning_ids
    splits = [(len(s), np.bincount(ids[s]).max()) for s in (dataset.train, dataset.test)]
    if (key := (part, size, batch, dataset.content, *splits)) not in _passed:
        with _size_limit():
            _built(part, Game, dataset, size).prepare(batch, stream(0))
        _passed.add(key)


def _built(part: Part, kind: type, *arguments: object) -> Any:
    built = part.build(*arguments)
    if not isinstance(built, kind):
        raise GamebiasError(f"{part.target} must derive from gamebias's {kind.__name__} class.")
    return built


@contextmanager
def _size_limit() -> Iterator[None]:
    """Stop building as soon as the parameters pass the limit, before they fill the memory."""
    sizes = []

    def count(module: nn.Module, name: str, parameter: nn.Parameter) -> None:
        sizes.append(parameter.numel())
        if sum(sizes) > MAX_PARAMETERS:
            raise GamebiasError(
                f"The model would have over {MAX_PARAMETERS:,} parameters, which is the limit. "
                "Lower the hidden size, the layers or the vocabulary."
            )

    with register_module_parameter_registration_hook(count):
        yield
