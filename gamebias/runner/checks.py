"""Refuse a run that cannot work before anything is written, by building its parts."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn.modules.module import register_module_parameter_registration_hook

from gamebias.agents import Agent
from gamebias.agents.mixed import members_of
from gamebias.channels import Channel
from gamebias.config import RunConfig
from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.games import Batch, Game
from gamebias.games.conversation import Conversation
from gamebias.loggers import Logger
from gamebias.part import Part
from gamebias.protocols import Seat
from gamebias.protocols.course import Course, course_of
from gamebias.protocols.timeline import named_by, phases_of
from gamebias.runner.conflicts import needing_choices, refuse_conflicts
from gamebias.runner.memory import Size, StageSize, check_memory
from gamebias.runner.messages import check_messages
from gamebias.runner.speed import check_machine
from gamebias.runner.stop_columns import check_stop_on
from gamebias.runner.warm import warm_start
from gamebias.seeds import stream
from gamebias.store import Run
from gamebias.store.trained_items import refuse_leak
from gamebias.training.build import TrainingPlayers, given_language, is_conversation
from gamebias.training.conversing import spoken_turns
from gamebias.training.lessons import imitation_loss
from gamebias.training.players import Player, evaluating
from gamebias.training.speakers import FixedSpeaker, LearningSpeaker

MAX_PARAMETERS = 200_000_000
MAX_REPLIES = 1024  # symbols in a message of a conversation's language
MAX_UNTAUGHT = 0.01  # the share of held-out answers that no training item has: half of the margin
NAMED = 5  # classes in a message


class _Head(NamedTuple):
    size: Size
    named_attributes: list[int]
    has_choices: bool
    has_exact_match: bool


# A sweep's runs share most of their parts, so what was learnt by building them is kept.
_senders: dict[Hashable, Size] = {}
_games: dict[Hashable, _Head] = {}
_peers: dict[Hashable, list[int]] = {}


def check(config: RunConfig, dataset: Dataset, *, local: bool = True) -> float:
    """Gives the share of the memory that the run takes, or 0 where that is small or unknown.

    `local` is false where the run will have another machine's memory.
    """
    stages = checked_stages(config, dataset)
    if local:
        check_machine(config)
    return check_memory(config, dataset, stages) if local else 0.0


def checked_stages(config: RunConfig, dataset: Dataset) -> list[StageSize]:
    refuse_conflicts(config, dataset)
    if config.logger:
        _built(config.logger, Logger)
    course = course_of(config.protocol, config.epochs) if config.trains else Course()
    senders, needs = [Size()], needing_choices(config.train)
    if config.language is not None:
        channel: Channel = FixedSpeaker.of(given_language(config, dataset)).channel
    else:
        channel = _built(config.channel, Channel)
        senders = [_check_sender(m, channel, dataset, course) for m in members_of(config.agent)]
        needs = needs or _needing_choices(channel)
    check_messages(config, dataset, channel, course)
    shape = channel.vocab_size, channel.delivered_length

    stages, heads = [], []
    if config.trains:
        filters = [f"protocol.filter={rule}" for rule, _ in course.transmissions if rule != "none"]
        members = [_check_listener(m, *shape) for m in members_of(config.listener or config.agent)]
        games = [_check_game(config.game, dataset, w, config.train.batch_size) for _, w in members]
        speaking = [size.weights for size in senders]
        listening = [s.weights + g.size.weights for (s, _), g in zip(members, games, strict=True)]
        largest = int(np.argmax(speaking)), int(np.argmax(listening))
        sender, head = senders[largest[0]], games[largest[1]]
        listener, width = members[largest[1]]
        _check_answers(config.game, head, config, dataset, None)
        _check_choices(config.game, head, needs or min(filters, default=None))
        check_stop_on(config.train, config.game, dataset, width, config.channel.build().is_noisy)
        _check_optimiser(config.optimiser)
        _check_warm_start(config, dataset)
        others = _beside_the_largest(speaking, course.most_senders)
        others += _beside_the_largest(listening, course.most_listeners)
        if course.has_peers:
            others -= _beside_the_largest(_check_peers(config, dataset), course.most_senders)
        players = Size(sender.weights + listener.weights, sender.width + listener.width)
        if is_conversation(config.game):
            players, reply_length = _check_conversation(config, dataset, largest)
            shape = channel.vocab_size, reply_length
        stages.append(
            StageSize(None, *shape, players, head.size, others, course.most_hearers, largest)
        )
        heads.append(head)
    for key, label in config.transfer_keys().items():
        listener, width = _check_listener(config.fresh_listener, *shape)
        game, settings = config.targets[label], config.transfer
        try:
            head = _check_game(game, dataset, width, settings.batch_size)
            _check_answers(game, head, config, dataset, key)
            _check_choices(game, head, needing_choices(settings))
            is_noisy = bool(settings.noise or settings.erasure or settings.sigma)
            check_stop_on(settings, game, dataset, width, is_noisy)
        except GamebiasError as error:
            raise GamebiasError(f"In transfer.games, {label}: {error}") from error
        others = course.most_playing * settings.listeners - 1
        others *= listener.weights + head.size.weights
        stages.append(StageSize(key, *shape, listener, head.size, others))
        heads.append(head)
    if "exact_match" in config.measures and not any(head.has_exact_match for head in heads):
        raise GamebiasError(
            "exact_match needs a game in which the listener names attributes, such as "
            "classification. Among candidates, the score is already the share of right answers."
        )
    return stages


def _check_sender(part: Part, channel: Channel, dataset: Dataset, course: Course) -> Size:
    shape = (channel.vocab_size, channel.length, channel.eos)
    key = (part, type(channel), shape, dataset.fingerprint, *course.imitations)
    if key not in _senders:
        with _size_limit():
            sender = _built(part, Agent).sender(dataset, channel)
        for teacher_forcing in () if channel.sends_vectors else course.imitations:
            batch = Batch.whole(dataset).of(np.zeros(2, int))
            tokens = torch.zeros(2, channel.length, dtype=torch.int64)
            pupil = Player(speaker=LearningSpeaker(sender, channel, dataset))
            imitation_loss(pupil, batch, tokens, teacher_forcing)
        _senders[key] = Size.of(sender)
    return _senders[key]


def _beside_the_largest(weights: list[int], players: int) -> int:
    """The weights of so many players, whom the members of an agent make in turn, less one."""
    return max(sum(islice(cycle(weights), players)) - max(weights), 0)


def _check_peers(config: RunConfig, dataset: Dataset) -> list[int]:
    """For each member of the agent, how many weights the two halves of its peers share."""
    key = (config.agent, config.channel, config.game, dataset.fingerprint)
    if key not in _peers:
        players, shared = TrainingPlayers(config, dataset), []
        for number in range(len(members_of(config.agent))):
            halves = players.build(Seat("sender", number)), players.build(Seat("listener", number))
            shared.append(sum(Size.of(half).weights for half in halves) - Size.of(*halves).weights)
        _peers[key] = shared
    return _peers[key]


def _needing_choices(channel: Channel) -> str | None:
    if channel.needs.reward:
        return "channel.reward=success"
    return "channel.length_cost_power" if channel.needs.accuracy else None


def _check_conversation(
    config: RunConfig, dataset: Dataset, numbers: tuple[int, int]
) -> tuple[Size, int]:
    """The size of its two players, and the length of a message of the sender's language."""
    players = TrainingPlayers(config, dataset)
    with _size_limit():
        sender = players.build(Seat("sender", numbers[0]))
        listener = players.build(Seat("listener", numbers[1]))
    with evaluating([sender, listener]):
        tasks = spoken_turns(sender, listener, Batch.whole(dataset).of(np.zeros(1, int)))
    length = sum(said.shape[1] for turns in tasks for speaker, said in turns if speaker is sender)
    if not 1 <= length <= MAX_REPLIES:
        raise GamebiasError(
            f"In {config.game.name}, the sender says {length:,} symbols of an item over all tasks. "
            f"Its language needs from 1 to {MAX_REPLIES:,}."
        )
    return Size.of(sender, listener), length


@cache
def _check_listener(part: Part, vocab_size: int, steps: int) -> tuple[Size, int]:
    """Its size, and the width of what it hands to the game."""
    agent = _built(part, Agent)
    with _size_limit(), torch.device("meta" if part.is_builtin else "cpu"):
        return Size.of(agent.listener(vocab_size, steps)), agent.hidden_size


def _check_game(part: Part, dataset: Dataset, width: int, batch_size: int) -> _Head:
    # All that a game can object to in a split: its size, and its most copied meaning.
    ids = dataset.referent_ids
    splits = [(len(s), np.bincount(ids[s]).max()) for s in dataset.splits.values()]
    if (key := (part, width, batch_size, dataset.content, *splits)) not in _games:
        with _size_limit():
            game = _built(part, Game, dataset, width)
            game.prepare(batch_size, stream(0))
        if type(game).play is not Game.play and not is_conversation(part):
            raise GamebiasError(
                f"{part.name} has its own `play`, so its _target_ must be a subclass of "
                f"gamebias.{Conversation.__name__}."
            )
        named = getattr(game, "named_attributes", [])
        _games[key] = _Head(Size.of(game), named, game.has_choices, game.has_exact_match)
    return _games[key]


def _check_choices(part: Part, head: _Head, setting: str | None) -> None:
    if setting and not head.has_choices:
        raise GamebiasError(
            f"{setting} needs a game with a right answer, and {part.name} has none. Use the "
            "referential, contrastive or classification game, or give yours a method `choices`."
        )


@cache
def _check_optimiser(part: Part) -> None:
    if not part.is_builtin or part.changed():  # torch takes a second to make its first one
        _built(part, torch.optim.Optimizer, [nn.Parameter(torch.zeros(2, 2))], 1e-3)


def _check_warm_start(config: RunConfig, dataset: Dataset) -> None:
    if config.train.warm_start:
        players = TrainingPlayers(config, dataset)
        first_of_kind: dict[tuple[str, Part], Seat] = {}
        for seat in named_by(phases_of(config.protocol.build(), 0)):
            first_of_kind.setdefault((seat.role, players.agent_of(seat)), seat)
        warm_start(config, {seat: players.build(seat) for seat in first_of_kind.values()})
        refuse_leak(config, dataset)


def _check_answers(
    part: Part, head: _Head, config: RunConfig, dataset: Dataset, key: str | None
) -> None:
    """Refuse a split in which classes that no training item has would lower the held-out score."""
    unseen, shares = [], []
    for column in head.named_attributes if len(dataset.test) else ():
        codes = dataset.codes[:, column]
        is_untaught = ~np.isin(codes[dataset.test], codes[dataset.train])
        values = dataset.meanings.iloc[dataset.test[is_untaught], column]
        unseen += [f"{values.name}={value}" for value in values.unique()]
        shares.append(is_untaught.mean())
    if not unseen or np.mean(shares) <= MAX_UNTAUGHT:
        return
    stored = Run.of(config, dataset).sound_record()
    if stored and (key is None or key in stored.transfers):  # what a study holds can be finished
        return
    more = f" and {len(unseen) - NAMED:,} more" if len(unseen) > NAMED else ""
    raise GamebiasError(
        f"With seed={config.seed}, no training item has {', '.join(unseen[:NAMED])}{more}, so the "
        f"{part.name} game never teaches {np.mean(shares):.0%} of the held-out answers. Merge or "
        "drop rare classes, leave their attribute out of the game's attributes, or choose the "
        "held-out items with split=file."
    )


def _built(part: Part, kind: type, *arguments: object) -> Any:
    built = part.build(*arguments)
    if not isinstance(built, kind):
        owner = kind.__module__.partition(".")[0]
        raise GamebiasError(f"{part.target} must derive from {owner}'s {kind.__name__} class.")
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
