"""Refuse a run that cannot work before anything is written, by building its parts."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import torch
from torch import nn

from gamebias.agents import Agent
from gamebias.channels import Channel
from gamebias.config import Part, RunConfig
from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.games import Game
from gamebias.seeds import stream

MAX_PARAMETERS = 500_000_000

_passed: set[Hashable] = set()  # a sweep's runs share most of their parts


def check(config: RunConfig, dataset: Dataset) -> None:
    ids = dataset.meaning_ids
    shape = [(len(s), np.bincount(ids[s]).max()) for s in (dataset.train, dataset.test)]
    data = (dataset.fingerprint, *shape)  # all that a part can object to in a split
    if config.language is not None:
        config.language.build(dataset, stream(config.seed, "language"))
    else:
        agent = _built(config.agent, Agent)
        if (key := (config.agent, config.channel, dataset.fingerprint)) not in _passed:
            _check_agent(agent, _built(config.channel, Channel), dataset)
            _passed.add(key)
        _check_game(config.game, dataset, data, agent.hidden_size, config.train.batch_size)
    for label in config.transfer_keys().values():
        size, batch = config.transfer.hidden_size, config.transfer.batch_size
        try:
            _check_game(config.targets[label], dataset, data, size, batch)
        except GamebiasError as error:
            raise GamebiasError(f"In transfer.games, {label}: {error}") from error


def _check_agent(agent: Agent, channel: Channel, dataset: Dataset) -> None:
    with torch.device("meta"):
        sender = agent.sender(dataset, channel)
        listener = agent.listener(channel.vocab_size, channel.length + channel.eos)
    count = sum(p.numel() for p in nn.ModuleList([sender, listener]).parameters())
    if count > MAX_PARAMETERS:
        raise GamebiasError(
            f"The agents would have {count:,} parameters, and the limit is {MAX_PARAMETERS:,}. "
            "Lower agent.hidden_size, agent.layers or channel.vocab_size."
        )


def _check_game(part: Part, dataset: Dataset, data: Hashable, size: int, batch: int) -> None:
    if (key := (part, data, size, batch)) not in _passed:
        _built(part, Game, dataset, size).prepare(batch, stream(0))
        _passed.add(key)


def _built(part: Part, kind: type, *arguments: object) -> Any:
    built = part.build(*arguments)
    if not isinstance(built, kind):
        raise GamebiasError(f"{part.target} must derive from gamebias's {kind.__name__} class.")
    return built
