"""The built-in measures of a sender with a listener."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gamebias.games import Batch, Game
from gamebias.games.base import scored_items
from gamebias.games.round import Transcript, as_sent
from gamebias.measures import Undefined
from gamebias.metrics.lexicon.dictionary import Dictionary
from gamebias.metrics.lexicon.swaps import swaps
from gamebias.runner.loading import Agents
from gamebias.training import scoring
from gamebias.training.conversing import ConversingPlayer
from gamebias.training.players import Player

SITUATIONS = 256  # each of which meets the messages of all the others


@torch.no_grad()
def shuffled_score(agents: Agents) -> float:
    """On the test items, or on the training items of a run that has none."""
    splits = agents.dataset.splits
    items = scored_items(agents.dataset, splits.get("test", splits["train"]))
    return scoring.shuffled_score(_sender(agents), agents.listener_player, agents.batch(items))


@torch.no_grad()
def positive_listening(agents: Agents) -> float:
    """The causal influence of Lowe et al. (2019), in bits.

    In one situation, such as one set of candidates, the listener hears each message in turn. The
    mutual information of message and answer is H(mean answer) − mean H(answer), where messages
    count by their frequency. This is its mean over situations, and over a game's questions.
    """
    dataset, game, rng = agents.dataset, agents.game, np.random.default_rng(0)
    batch = agents.batch(rng.permutation(scored_items(dataset, dataset.train))[:SITUATIONS])
    weights = (
        np.ones(len(batch)) if dataset.frequencies is None else dataset.frequencies[batch.items]
    )
    shares = torch.from_numpy(weights / weights.sum())
    dealt, sender = game.deal(batch, rng), _sender(agents)
    deal = game.views(batch, dealt)

    def hear(spoken_of: Batch) -> Tensor:
        say = Transcript(as_sent).say
        return game.play(sender, agents.listener_player, say, deal._replace(batch=spoken_of))

    # In one turn with no task, what is heard does not depend on the situation.
    once = hear(batch) if type(game).play is Game.play and deal.task is None else None
    mean_answer: Any = 0
    mean_entropy: Any = 0
    for shift in range(len(batch)):
        heard = hear(batch.of(np.roll(batch.items, shift))) if once is None else once.roll(shift, 0)
        if (chances := game.answer_chances(heard, dealt)) is None:
            raise Undefined("the listener's answer in this game is no choice among options")
        chances = chances.cpu().double().reshape(len(batch), -1, chances.shape[-1])
        share = shares.roll(shift)[:, None]
        mean_answer += share[:, :, None] * chances
        mean_entropy += share * torch.special.entr(chances).sum(2)
    information = torch.special.entr(mean_answer).sum(2) - mean_entropy
    return max(float(shares @ information.mean(1)) / np.log(2), 0.0)


@torch.no_grad()
def dictionary_obeyed(agents: Agents) -> float:
    """The share of swapped words that move the listener's answer to the new word's value.

    A swap is not counted if the listener gave that value already, so a deaf one scores 0.
    """
    if isinstance(agents.sender_player, ConversingPlayer):
        raise Undefined("a dialogue's replies depend on its questions, so they are not swapped")
    language, channel = agents.speak(), agents.sender_player.channel
    dictionary = Dictionary.of(language)
    made = list(swaps(dictionary, channel.length, must_fill=not channel.eos))
    if not made:
        raise Undefined("the dictionary has no two words that could take each other's place")
    items = np.concatenate([swap.rows for swap in made])
    before = _guesses(agents, dictionary, agents.hear(language, items), items)
    heard = [agents.hear(replace(language, messages=s.applied(language)), s.rows) for s in made]
    after = _guesses(agents, dictionary, torch.cat(heard), items)
    sizes = [len(swap.rows) for swap in made]
    cells = np.arange(len(items)), np.repeat([swap.word.attributes[0] for swap in made], sizes)
    wanted = np.repeat([swap.word.values[0] for swap in made], sizes)
    counts = (before[cells] >= 0) & (before[cells] != wanted)
    if not counts.any():
        raise Undefined("the listener names no attribute that has words to swap")
    return float((after[cells] == wanted)[counts].mean())


def _guesses(
    agents: Agents, dictionary: Dictionary, heard: Tensor, items: np.ndarray
) -> np.ndarray:
    """(items, attributes) the listener's values as the dictionary numbers them, or −1."""
    guessed = agents.game.guessed_values(heard, agents.batch(items))
    if guessed is None:
        raise Undefined("the listener's answer in this game has no attribute values")
    dataset, attributes = agents.dataset, dictionary.attributes
    found = np.empty((len(items), len(attributes.names)), int)
    for i, name in enumerate(attributes.names):
        column = [str(each) for each in dataset.meanings].index(name)
        numbers = np.full(dataset.sizes[column] + 1, -1)  # the last is for −1
        numbers[dataset.codes[:, column]] = attributes.codes[:, i]
        found[:, i] = numbers[guessed[:, column].cpu().numpy()]
    return found


def _sender(agents: Agents) -> Player:
    """One who says the argmax messages."""
    return agents.sender_player.evaluated(agents.dataset, agents.batch(), agents.listener_player)[0]
