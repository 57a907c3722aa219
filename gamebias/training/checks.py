"""Refuse a run that cannot work before anything is written, by building its parts."""

import warnings
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import torch
from torch import nn
from torch.nn.modules.module import register_module_parameter_registration_hook

from gamebias.agents import Agent
from gamebias.agents.recurrent import LSTM
from gamebias.channels import Channel
from gamebias.config import Part, RunConfig, Train, Transfer
from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError, GamebiasWarning
from gamebias.games import Game
from gamebias.seeds import stream
from gamebias.training.memory import Size, Stage, check_memory

MAX_PARAMETERS = 200_000_000
NAMED = 5  # classes in a warning

# A sweep's runs share most of their parts, so what was learnt by building them is kept.
_agents: dict[Hashable, Size] = {}
_games: dict[Hashable, tuple[Size, list[int]]] = {}
# A launch reads its dataset once, and all splits of that reading share one array of codes.
_warned: WeakValueDictionary[int, np.ndarray] = WeakValueDictionary()


def check(config: RunConfig, dataset: Dataset, *, local: bool = True) -> float:
    """Gives the share of the memory that the run takes, or 0 where that is small or unknown.

    `local` is false where the run will have another machine's memory.
    """
    stages = checked_stages(config, dataset)
    return check_memory(config, dataset, stages) if local else 0.0


def checked_stages(config: RunConfig, dataset: Dataset) -> list[Stage]:
    stages = []
    if config.language is not None:
        language = config.language.build(dataset, stream(config.seed, "language"))
        vocab_size, steps = len(language.symbols), max(int(language.lengths.max()), 1)
    else:
        agent, channel = _built(config.agent, Agent), _built(config.channel, Channel)
        vocab_size, steps = channel.vocab_size, channel.length + channel.eos
        players = _check_agent(config.agent, agent, channel, dataset)
        game = _check_game(config.game, dataset, agent.hidden_size, config.train, config.seed)
        stages.append(Stage(None, vocab_size, steps, players, game))
    for key, label in config.transfer_keys().items():
        size = config.transfer.hidden_size
        try:
            game = _check_game(config.targets[label], dataset, size, config.transfer, config.seed)
        except GamebiasError as error:
            raise GamebiasError(f"In transfer.games, {label}: {error}") from error
        stages.append(Stage(key, vocab_size, steps, _fresh_listener(size, vocab_size, steps), game))
    return stages


def _check_agent(part: Part, agent: Agent, channel: Channel, dataset: Dataset) -> Size:
    steps = channel.length + channel.eos
    key = (part, type(channel), channel.vocab_size, steps, dataset.fingerprint)
    if key not in _agents:
        with _size_limit():
            sender = agent.sender(dataset, channel)
            _agents[key] = Size.of(sender, agent.listener(channel.vocab_size, steps))
    return _agents[key]


@cache
def _fresh_listener(hidden_size: int, vocab_size: int, steps: int) -> Size:
    with torch.device("meta"):
        return Size.of(LSTM(hidden_size=hidden_size).listener(vocab_size, steps))


def _check_game(
    part: Part, dataset: Dataset, hidden_size: int, settings: Train | Transfer, seed: int
) -> Size:
    # All that a game can object to in a split: its size, and its most copied meaning.
    ids = dataset.meaning_ids
    splits = [(len(s), np.bincount(ids[s]).max()) for s in (dataset.train, dataset.test)]
    if (key := (part, hidden_size, settings.batch_size, dataset.content, *splits)) not in _games:
        with _size_limit():
            game = _built(part, Game, dataset, hidden_size)
            game.prepare(settings.batch_size, stream(0))
        _games[key] = Size.of(game), getattr(game, "named_attributes", [])
    size, named = _games[key]
    _warn_of_unseen_classes(part, named, dataset, seed)
    return size


def _warn_of_unseen_classes(part: Part, attributes: list[int], dataset: Dataset, seed: int) -> None:
    if id(dataset.codes) in _warned:
        return
    unseen = []
    for column in attributes:
        codes = dataset.codes[:, column]
        values = dataset.meanings.iloc[~np.isin(codes, codes[dataset.train]), column]
        unseen += [f"{values.name}={value}" for value in values.unique()]
    if unseen:
        _warned[id(dataset.codes)] = dataset.codes
        more = f" and {len(unseen) - NAMED:,} more" if len(unseen) > NAMED else ""
        warnings.warn(
            f"With seed={seed}, every item with {', '.join(unseen[:NAMED])}{more} is held out, so "
            f"the {part.name} game never teaches that answer, and its test score is lower for it. "
            "Other seeds may lose other classes. Merge or drop rare classes, or leave their "
            "attribute out of the game's attributes.",
            GamebiasWarning,
            stacklevel=2,
        )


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
