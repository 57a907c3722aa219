from itertools import product

import numpy as np
import pytest
import torch
from torch.nn.functional import one_hot

from gamebias import Message, Part
from gamebias.channels.gumbel import Gumbel
from gamebias.channels.reinforce import Reinforce
from gamebias.channels.straight_through import StraightThrough
from gamebias.games.reconstruction import Reconstruction
from tests.twins import assert_close, trainer_for

CHANNELS = [Gumbel, StraightThrough, Reinforce]


@pytest.mark.parametrize(
    "options, expected",
    [
        ({}, [1, 1, 1, 1]),
        ({"temperature": 0.05}, [0.05] * 4),
        ({"decay": 0.9}, [1, 0.9, 0.9**10, 0.1]),
        ({"temperature": 2.1, "anneal_epochs": 20}, [2.1, 2.0, 1.1, 0.1]),
    ],
)
def test_temperature_schedules(options, expected):
    temperatures = [Gumbel(**options).start_epoch(epoch)["temperature"] for epoch in (1, 2, 11, 99)]
    assert temperatures == pytest.approx(expected)


@pytest.mark.parametrize("channel", CHANNELS)
def test_symbols_follow_the_softmax_in_training_and_the_argmax_after(channel):
    torch.manual_seed(0)
    channel, logits = channel(), torch.tensor([0.5, 0.2, 0.3]).log().expand(20_000, -1)
    shares = channel.draw(logits).argmax(1).bincount() / 20_000
    assert shares.tolist() == pytest.approx([0.5, 0.2, 0.3], abs=0.012)
    assert channel.eval().draw(logits[:2]).tolist() == [[1, 0, 0]] * 2


def test_straight_through_is_hard_with_the_soft_gradient():
    results = []
    for channel in (Gumbel(), StraightThrough()):
        torch.manual_seed(0)
        logits = torch.randn(5, 7, requires_grad=True)
        symbols = channel.draw(logits)
        (symbols * torch.arange(7)).sum().backward()
        results.append((symbols, logits.grad))
    (soft, soft_gradient), (hard, hard_gradient) = results
    assert hard.equal(one_hot(soft.argmax(1), 7).float())
    assert_close(hard_gradient, soft_gradient)


@pytest.mark.parametrize("eos", [False, True])
def test_the_reinforce_gradient_is_the_exact_one_by_enumeration(eos):
    """Two symbols of three, in batches of two: 81 outcomes, each weighted by its probability."""
    torch.manual_seed(0)
    length_cost = 0.3 * eos
    channel = Reinforce(length=2, vocab_size=3, eos=eos, length_cost=length_cost, entropy_bonus=0)
    first = torch.randn(2, 3, requires_grad=True)  # by example
    second = torch.randn(2, 3, 3, requires_grad=True)  # by example and first symbol
    costs = torch.rand(2, 3, 3, 3, requires_grad=True)  # the listener: by example, message, step

    def heard_as(example, a, b):
        step = 1 if not eos else 0 if a == 0 else 1 if b == 0 else 2
        return costs[example, a, b if step else 0, step] + length_cost * (step + 1)

    def chance(example, a, b):
        return first[example].softmax(0)[a] * second[example, a].softmax(0)[b]

    messages, both = list(product(range(3), repeat=2)), torch.arange(2)
    exact = sum(chance(i, *m) * heard_as(i, *m) for i in range(2) for m in messages) / 2
    estimate = 0
    for outcome in product(messages, repeat=2):
        a, b = torch.tensor(outcome).t()
        message = Message([one_hot(s, 3).float() for s in (a, b)], [first, second[both, a]])
        heard = [costs[both, a, b * (step > 0), step][:, None] for step in range(2 + eos)]
        channel.usual_cost = torch.tensor([0.9, 0.2])
        objective, _ = channel.objective(message, heard, lambda state: state[:, 0], both)
        weight = (chance(0, *outcome[0]) * chance(1, *outcome[1])).detach()
        estimate = estimate + weight * objective.mean()
    weights = (first, second, costs)
    gradients = (torch.autograd.grad(value, weights) for value in (estimate, exact))
    for estimated, true in zip(*gradients, strict=True):
        assert_close(estimated, true)


def test_the_entropy_bonus_flattens_the_policy():
    gradients = []
    for bonus in (0, 1):
        logits = torch.tensor([[2.0, 0.0]] * 2, requires_grad=True)
        message, heard = Message([torch.eye(2)], [logits]), [torch.tensor([0.0, 2.0])]
        channel = Reinforce(length=1, vocab_size=2, entropy_bonus=bonus)
        channel.prepare(2)
        channel.objective(message, heard, lambda loss: loss, torch.arange(2))[0].sum().backward()
        gradients.append(logits.grad)
    p = 1 / (1 + np.exp(-2))  # the entropy's slope is -p(1 - p) × 2, and the advantages are ±2
    assert (gradients[1] - gradients[0])[:, 0].tolist() == pytest.approx([4 * p * (1 - p)] * 2)


@pytest.mark.parametrize("channel", CHANNELS)
def test_nothing_after_the_end_symbol_counts(channel):
    trainer = trainer_for(game=Part(Reconstruction), channel=Part(channel, eos=True))
    channel, batch = (
        trainer.sender.speaker.channel,
        trainer.context.everything.of(np.array([0, 0, 0])),
    )
    tokens = torch.tensor([[4, 0, 1], [4, 0, 5], [4, 1, 0]])
    symbols = one_hot(tokens, 7).float().unbind(1)
    heard = trainer.listener.listener(channel.deliver(symbols))
    message = Message(symbols, symbols)
    _, loss = channel.objective(
        message, heard, lambda h: trainer.listener.game.loss(h, batch), batch.rows
    )
    assert_close(loss[0], loss[1], 1e-6)
    assert abs(loss[0] - loss[2]) > 1e-5


def test_the_language_stops_before_the_end_symbol():
    trainer = trainer_for(channel=Part(Gumbel, eos=True))
    tokens = torch.tensor([[4, 0, 1], [0, 2, 2], [6, 1, 3]]).repeat(72, 1)
    trainer.sender.speaker.sender.forward = lambda *_: Message(one_hot(tokens, 7).unbind(1), ())
    speech = trainer.evaluation().senders[trainer.play.senders[0]].speaker
    assert speech.language.to_frame()["message"][:3].tolist() == ["4", "", "6 1 3"]
    assert speech.tokens[:3].tolist() == [[4, 0, 0, 0], [0, 0, 0, 0], [6, 1, 3, 0]]
    assert speech.last[:3].tolist() == [1, 0, 3]


@pytest.mark.parametrize(
    "eos, shares", [(False, [0.1, 0.7, 0.1, 0.1]), (True, [0, 0.6 + 0.4 / 3, 0.4 / 3, 0.4 / 3])]
)
def test_noise_replaces_symbols_uniformly_and_spares_the_end(eos, shares):
    torch.manual_seed(0)
    channel = Gumbel(vocab_size=4, eos=eos, noise=0.4)
    ones, zeros = (torch.eye(4)[symbol].expand(20_000, -1) for symbol in (1, 0))
    noisy_ones, noisy_zeros, *_ = channel.deliver([ones, zeros])
    assert noisy_ones.mean(0).tolist() == pytest.approx(shares, abs=0.012)
    assert noisy_zeros.equal(zeros) == eos
