"""The dialogue game, against the closed forms of Task and Talk: 3 attributes of 4 values."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn
from torch.nn.functional import one_hot

from gamebias import Batch, Dataset, GamebiasError, Message
from gamebias.channels.gumbel import Gumbel
from gamebias.games.dialogue import Dialogue
from gamebias.games.round import Deal, Transcript, as_sent
from gamebias.training.conversing import spoken_turns
from gamebias.training.players import evaluating
from gamebias.training.scoring import item_scores
from tests.studies import loop_of

OBJECTS = Dataset.from_meanings(pd.DataFrame(product(range(4), repeat=3), columns=list("abc")))
ALL = Batch.whole(OBJECTS)
SMALL = ["game=dialogue", "dataset.values=4", "channel.length=1", "channel.vocab_size=4"]


class ByHand:
    """Its state is a table of numbers: its view, and then each symbol that it has heard."""

    channel = Gumbel(length=1, vocab_size=4)

    def __init__(self, choose, game=None):
        self.choose, self.game = choose, game

    def start(self, view):
        return view.meanings if isinstance(view, Batch) else self.game.columns[view]

    def speak(self, state):
        return Message([one_hot(self.choose(state), 4).float()], ()), state

    def listen(self, state, symbols):
        return [torch.column_stack([state, symbols[0].argmax(1)])]


class TakesRepliesAsValues(nn.Module):
    def forward(self, state):
        replies = nn.functional.pad(state[:, 2:], (0, 2))[:, :2]
        return one_hot(4 * state[:, :2] + replies, 12).flatten(1).float()


def value_asked_for(state):
    return state.gather(1, state[:, -1:])[:, 0]


def scores_by_hand(reply, **options):
    game = Dialogue(OBJECTS, 4, **options)
    game.head = TakesRepliesAsValues()
    asker = ByHand(lambda state: state[:, state.shape[1] - 2], game)
    return {name: each.mean() for name, each in item_scores(ByHand(reply), asker, ALL).items()}


@pytest.mark.parametrize("memory", [True, False])
def test_asking_for_each_attribute_gets_all_384_cases_right(memory):
    assert Dialogue(OBJECTS, 4).tasks * len(OBJECTS) == 384
    perfect = {"score": 1, "exact_match": 1, "attribute_accuracy": 1}
    assert scores_by_hand(value_asked_for, memory=memory) == perfect


def test_a_mute_answerer_allows_a_sixteenth_which_is_the_baseline():
    scores = scores_by_hand(lambda state: 0 * state[:, 0])
    assert (scores["score"], scores["attribute_accuracy"]) == pytest.approx((1 / 16, 1 / 4))
    assert Dialogue(OBJECTS, 4).baseline(ALL) == pytest.approx(1 / 16)


def test_one_round_with_four_replies_allows_a_quarter():
    assert scores_by_hand(value_asked_for, rounds=1)["score"] == pytest.approx(1 / 4)


def real_players(*words):
    """With large weights, so that all that a player is given shows in what it does."""
    loop = loop_of(*SMALL, *words)
    torch.manual_seed(0)
    for weight in [*loop.sender.parameters(), *loop.listener.parameters()]:
        nn.init.normal_(weight, std=0.5)
    return loop.sender, loop.listener


@pytest.mark.parametrize(("rounds", "most"), [(1, 4), (2, 16)])
def test_the_asker_learns_of_the_item_only_from_the_replies(rounds, most):
    """So no head can tell more items apart than there are replies."""
    answerer, asker = real_players(f"game.rounds={rounds}")
    with evaluating([answerer, asker]):
        tasks = spoken_turns(answerer, asker, ALL)
        for deal, turns in zip(asker.game.scored_rounds(ALL), tasks, strict=True):
            heard = asker.game.play(answerer, asker, Transcript(as_sent).say, deal)
            replies = np.hstack([said for speaker, said in turns if speaker is answerer])
            _, first, same = np.unique(replies, axis=0, return_index=True, return_inverse=True)
            assert len(first) <= most
            assert torch.allclose(heard, heard[first[same]], atol=1e-4)
    assert any(len(np.unique(turns[1][1])) > 1 for turns in tasks)


def last_reply(players, task, questions):
    """The answerer's logits, where these questions reach it whatever the asker says."""
    (answerer, asker), forced = players, iter(questions)

    def delivery(channel, symbols):
        if channel is asker.channel:
            return [one_hot(torch.full((64,), next(forced)), 3).float()]
        return symbols

    transcript = Transcript(delivery)
    with evaluating(players):
        asker.game.play(answerer, asker, transcript.say, Deal(ALL, torch.full((64,), task)))
    return transcript.turns[-1].message.logits[0]


def test_the_answerer_learns_of_the_task_only_from_the_questions():
    players = real_players()
    assert last_reply(players, 0, [1, 2]).equal(last_reply(players, 5, [1, 2]))
    assert not last_reply(players, 0, [1, 2]).equal(last_reply(players, 0, [1, 0]))


@pytest.mark.parametrize("memory", [True, False])
def test_without_memory_an_earlier_question_leaves_no_trace(memory):
    players = real_players(f"game.memory={memory}")
    assert last_reply(players, 0, [0, 2]).equal(last_reply(players, 0, [1, 2])) != memory


def test_the_baseline_names_the_commonest_combination():
    rows = pd.DataFrame([[0, 0], [0, 0], [1, 1], [1, 2], [1, 3]], columns=["a", "b"])
    dataset = Dataset.from_meanings(rows)
    assert Dialogue(dataset, 4).baseline(Batch.whole(dataset)) == pytest.approx(2 / 5)


def test_too_many_attributes_or_tasks_are_refused():
    with pytest.raises(GamebiasError, match="has 3 categories"):
        Dialogue(OBJECTS, 4, asked=4)
    wide = Dataset.from_meanings(pd.DataFrame(np.eye(30, dtype=int)))
    with pytest.raises(GamebiasError, match="limit is 120"):
        Dialogue(wide, 4, asked=15)
