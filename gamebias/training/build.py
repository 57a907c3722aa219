"""From a config to players, and to the loop that trains them. All players are built here."""

from collections.abc import Callable, Sequence

import torch

from gamebias import optimisers
from gamebias.agents import Agent
from gamebias.agents.mixed import members_of
from gamebias.channels import Channel
from gamebias.config import RunConfig
from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.games import Game
from gamebias.games.conversation import Conversation
from gamebias.language import Language
from gamebias.part import Part
from gamebias.protocols import Cast, Phase, Play, Protocol, Seat
from gamebias.seeds import derive, stream
from gamebias.training.conversing import ConversingPlayer
from gamebias.training.loop import Loop
from gamebias.training.noise import Noise
from gamebias.training.players import Player
from gamebias.training.speakers import FixedSpeaker, LearningSpeaker
from gamebias.training.stage import Stage
from gamebias.training.updater import Updater


def training_for(config: RunConfig, dataset: Dataset, device: torch.device) -> Loop:
    """The loop of a run's own training.

    In the Methods:
        % if warm_start
        The {{ "players" if warm_players == "both" else warm_players ~ "s" }} that a run began with
        took their first weights from the earlier runs in {{ file_name(warm_start) }}.
        % endif
        % if listener_lr and not run.has_fixed_language
        The learning rate was {{ lr }} for a sender and {{ listener_lr }} for a listener.
        % else
        The learning rate was {{ listener_lr or lr }}.
        % endif
        % include "gamebias.training.schedules.schedule_for"
        % include "gamebias.training.stage.Stage"
    """
    train, players = config.train, TrainingPlayers(config, dataset)

    def build_player(seat: Seat) -> Player:
        player = players.build(seat).to(device)
        return _learning(player, config.optimiser.build, train.lr_of(seat.role), train.clip)

    protocol, measures = config.protocol.build(), config.further_measures
    stage = Stage.of_training(train, protocol, dataset, config.seed, measures)
    return Loop(stage, build_player, dataset, device)


def transfer_for(
    config: RunConfig,
    target: str,
    language: Language | Sequence[Language],
    dataset: Dataset,
    device: torch.device,
) -> Loop:
    """Fresh listeners, whatever agent made the language. Each of several languages has its own.

    In the Methods:
        % if at
        The language was that of epoch {{ at }}, or the final one if the run had ended by then.
        % endif
        % if listeners > 1
        Each language had {{ listeners }} new listeners that learned apart, and its score was their
        mean.
        % else
        Each language had one new listener.
        % endif
        % set eos = false
        % include "gamebias.channels.links.symbol_link"
        % include "gamebias.channels.links.vector_link"
        The optimiser was Adam, at a learning rate of {{ lr }}.
        % include "gamebias.training.stage.Stage"
    """
    languages = [language] if isinstance(language, Language) else language
    transfer, players = config.transfer, TransferPlayers(config, target, languages, dataset)

    def build_player(seat: Seat) -> Player:
        player = players.build(seat).to(device)
        return _learning(player, optimisers.adam, transfer.lr, transfer.clip)

    stage = Stage.of_transfer(transfer, Teaching(len(languages), transfer.listeners), players.seed)
    return Loop(stage, build_player, dataset, device)


class TrainingPlayers:
    """A player's first weights follow from the seed, its role and its number.

    The first sender and listener come from one stream and one agent, as do the halves of a peer.
    The game's head is drawn last, so a seed gives every game of one turn the same first agents.
    """

    def __init__(self, config: RunConfig, dataset: Dataset) -> None:
        self.config, self.dataset = config, dataset
        self.fixed: FixedSpeaker | None = None
        if config.language:
            self.fixed = FixedSpeaker.of(given_language(config, dataset), **config.link)
        self.has_peers = config.protocol.build().has_peers
        self.agents = {
            "sender": members_of(config.agent),
            "listener": members_of(config.listener or config.agent),
        }
        self.waiting: dict[Seat, Player] = {}  # built along with the other seat of their number

    def build(self, seat: Seat) -> Player:
        if seat.number and not self.has_peers:
            return self._build([seat], *seat)[seat]
        if seat not in self.waiting:
            name = ("peer", seat.number) if seat.number else ()
            both = [Seat("sender", seat.number), Seat("listener", seat.number)]
            self.waiting |= self._build(both, *name)
        return self.waiting.pop(seat)

    def agent_of(self, seat: Seat) -> Part:
        members = self.agents[seat.role]
        return members[seat.number % len(members)]

    def _build(self, seats: Sequence[Seat], *name: str | int) -> dict[Seat, Player]:
        config, players = self.config, {}
        build = self._conversing if is_conversation(config.game) else self._of_one_turn
        with Noise(derive(config.seed, "weights", *name)):
            agent = self.agent_of(Seat("sender", seats[0].number)).build()
            channel = config.channel.build()
            for seat in seats:
                if seat.role == "listener" and config.listener:
                    agent = self.agent_of(seat).build()
                player = players[seat] = build(seat.role, agent, channel)
                player.agent, player.width = self.agent_of(seat), agent.hidden_size
            if self.has_peers:
                _make_peer(agent, *players.values())
        return players

    def _of_one_turn(self, role: str, agent: Agent, channel: Channel) -> Player:
        if role == "sender":
            if self.fixed:
                return Player(speaker=self.fixed)
            sender = agent.sender(self.dataset, channel)
            return Player(speaker=LearningSpeaker(sender, channel, self.dataset))
        heard = self.fixed.channel if self.fixed else channel
        listener = agent.listener(heard.vocab_size, heard.delivered_length)
        return Player(listener=listener, game=self._game(agent))

    def _conversing(self, role: str, agent: Agent, replies: Channel) -> Player:
        config = self.config
        game = self._game(agent)
        assert isinstance(game, Conversation)
        shape = {"vocab_size": game.question_vocab_size, "length": game.question_length}
        questions = Part(config.channel.factory, **config.channel.options | shape).build()
        if role == "sender":
            return ConversingPlayer.sender(agent, self.dataset, replies, questions)
        return ConversingPlayer.asker(agent, self.dataset, replies, questions, game)

    def _game(self, agent: Agent) -> Game:
        game = self.config.game.build(self.dataset, agent.hidden_size)
        game.prepare(self.config.train.batch_size, stream(self.config.seed, "prepare"))
        return game


class TransferPlayers:
    """Sender i says language i, and has `transfer.listeners` listeners of its own."""

    def __init__(
        self, config: RunConfig, target: str, languages: Sequence[Language], dataset: Dataset
    ) -> None:
        self.config, self.game, self.dataset = config, config.targets[target], dataset
        self.seed, transfer = derive(config.seed, "transfer", target), config.transfer
        link = transfer.noise, transfer.erasure, transfer.sigma
        self.speakers = [FixedSpeaker.of(each, *link) for each in languages]

    def build(self, seat: Seat) -> Player:
        if seat.role == "sender":
            return Player(speaker=self.speakers[seat.number])
        transfer = self.config.transfer
        heard = self.speakers[seat.number // transfer.listeners].channel
        with Noise(derive(self.seed, "weights", *(seat if seat.number else ()))):
            agent = self.config.fresh_listener.build()
            game = self.game.build(self.dataset, agent.hidden_size)
            listener = agent.listener(heard.vocab_size, heard.delivered_length)
            game.prepare(transfer.batch_size, stream(self.seed, "prepare"))
        player = Player(listener=listener, game=game)
        player.width = agent.hidden_size
        return player


class Teaching(Protocol):
    """Each language has listeners of its own, and each of those has rounds of its own."""

    def __init__(self, languages: int, listeners_each: int) -> None:
        self.languages, self.listeners_each = languages, listeners_each

    def generation(self, n: int, cast: Cast) -> list[Phase]:
        senders = [cast.sender(i) for i in range(self.languages)]
        listeners = [cast.listener(i) for i in range(self.languages * self.listeners_each)]
        pairing = [(senders[seat.number // self.listeners_each], seat) for seat in listeners]
        return [Play(senders, listeners, pairing)]


def is_conversation(game: Part) -> bool:
    return isinstance(game.factory, type) and issubclass(game.factory, Conversation)


def given_language(config: RunConfig, dataset: Dataset) -> Language:
    assert config.language is not None
    language = config.language.build(dataset, stream(config.seed, "language"))
    if not isinstance(language, Language):
        raise GamebiasError(f"{config.language.target} must give a gamebias.Language.")
    return language.for_items(dataset, f"language={config.language.name}")


def _make_peer(agent: Agent, sender: Player, listener: Player) -> None:
    agent.share(sender.speaker.sender, listener.listener)
    speaking = {id(weight) for weight in sender.parameters() if weight.requires_grad}
    if speaking.isdisjoint(map(id, listener.parameters())):
        raise GamebiasError(
            f"After {type(agent).__name__}.share, the sender and the listener have no weight in "
            "common that learns. Give both the same module, as in `listener.core = sender.core`."
        )
    sender.is_peer = listener.is_peer = True


def _learning(player: Player, make_optimiser: Callable, lr: float, clip: float | None) -> Player:
    weights = [weight for weight in player.parameters() if weight.requires_grad]
    player.updater = Updater(weights, make_optimiser, lr, clip)
    return player
