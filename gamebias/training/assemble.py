"""From a config to players, and to the loop that trains them."""

from collections.abc import Callable, Sequence
from itertools import product

import torch
from torch import nn

from gamebias import optimisers
from gamebias.config import RunConfig
from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.language import Language
from gamebias.protocols import Cast, Phase, Play, Protocol, Seat
from gamebias.seeds import derive, stream
from gamebias.training.loop import Loop
from gamebias.training.players import Player
from gamebias.training.speakers import Frozen, Learner
from gamebias.training.speed import engine_for
from gamebias.training.warm import warm_start


def training_for(config: RunConfig, dataset: Dataset, device: torch.device) -> Loop:
    settings, module_of = config.train, modules_for(config, dataset)

    def hire(seat: Seat) -> Player:
        module = module_of(seat).to(device)
        return Player(module, config.optimiser.build, settings.lr_of(seat.role), settings.clip)

    protocol, measures = config.protocol.build(), config.further_measures
    loop = Loop(
        protocol, hire, dataset, settings, config.seed, device, measures, engine_for(config)
    )
    warm_start(config, {seat: player.module for seat, player in loop.players.items()})
    if settings.warm_start and settings.warm_players == "both":
        # Any two of them may have trained together in the stored run.
        senders = [seat for seat in loop.players if seat.role == "sender"]
        listeners = [seat for seat in loop.players if seat.role == "listener"]
        loop.scene.met.update(product(senders, listeners))
    return loop


def modules_for(config: RunConfig, dataset: Dataset) -> Callable[[Seat], nn.ModuleDict]:
    """A player's first weights follow from the seed, its role and its number.

    The first sender and listener come from one stream and one agent. The game's head is drawn
    last, so a seed gives every game the same first agents.
    """
    fixed = Frozen(given_language(config, dataset)) if config.language else None
    first: dict[str, nn.ModuleDict] = {}

    def build(roles: Sequence[str], *name: str | int) -> dict[str, nn.ModuleDict]:
        torch.default_generator.manual_seed(derive(config.seed, "weights", *name))
        agent, channel, modules = config.agent.build(), config.channel.build(), {}
        shape = (channel.vocab_size, channel.length + channel.eos)
        if "sender" in roles:
            speaker = fixed or Learner(agent.sender(dataset, channel), channel, dataset)
            modules["sender"] = nn.ModuleDict({"speaker": speaker})
        if "listener" in roles:
            agent = config.listener.build() if config.listener else agent
            listener = agent.listener(*((fixed.vocab_size, fixed.steps) if fixed else shape))
            game = config.game.build(dataset, agent.hidden_size)
            game.prepare(config.train.batch_size, stream(config.seed, "prepare"))
            modules["listener"] = nn.ModuleDict({"listener": listener, "game": game})
        return modules

    def module_of(seat: Seat) -> nn.ModuleDict:
        if seat.number:
            return build([seat.role], *seat)[seat.role]
        if seat.role not in first:
            first.update(build(["sender", "listener"]))
        return first.pop(seat.role)

    return module_of


def given_language(config: RunConfig, dataset: Dataset) -> Language:
    assert config.language is not None
    language = config.language.build(dataset, stream(config.seed, "language"))
    if not isinstance(language, Language):
        raise GamebiasError(f"{config.language.target} must give a gamebias.Language.")
    return language.for_items(dataset, f"language={config.language.name}")


def transfer_for(
    config: RunConfig,
    target: str,
    language: Language | Sequence[Language],
    dataset: Dataset,
    device: torch.device,
) -> Loop:
    """Fresh listeners, whatever agent made the language. Each of several has its own."""
    seed, settings = derive(config.seed, "transfer", target), config.transfer
    languages = [language] if isinstance(language, Language) else language
    speakers = [Frozen(each) for each in languages]

    def hire(seat: Seat) -> Player:
        if seat.role == "sender":
            parts: dict[str, nn.Module] = {"speaker": speakers[seat.number]}
        else:
            name = seat if seat.number else ()
            torch.default_generator.manual_seed(derive(seed, "weights", *name))
            agent, speaker = config.fresh_listener.build(), speakers[seat.number // pupils]
            game = config.targets[target].build(dataset, agent.hidden_size)
            parts = {"listener": agent.listener(speaker.vocab_size, speaker.steps), "game": game}
            game.prepare(settings.batch_size, stream(seed, "prepare"))
        return Player(nn.ModuleDict(parts).to(device), optimisers.adam, settings.lr, settings.clip)

    pupils = settings.listeners
    protocol = Teaching(len(speakers), pupils)
    return Loop(protocol, hire, dataset, settings, seed, device, None, engine_for(config))


class Teaching(Protocol):
    """Each language has listeners of its own, and each of those has rounds of its own."""

    def __init__(self, languages: int, listeners_each: int) -> None:
        self.languages, self.listeners_each = languages, listeners_each

    def generation(self, n: int, cast: Cast) -> list[Phase]:
        senders = [cast.sender(i) for i in range(self.languages)]
        listeners = [cast.listener(i) for i in range(self.languages * self.listeners_each)]
        pairing = [(senders[seat.number // self.listeners_each], seat) for seat in listeners]
        return [Play(senders, listeners, pairing)]
