"""The one step: it is pure, and its noise is its own."""

import numpy as np
import pytest
import torch

from gamebias import Part, RunConfig, Train
from gamebias.channels.gumbel import Gumbel
from gamebias.channels.reinforce import Reinforce
from gamebias.optimisers import sgd
from gamebias.training.listener_loss import ListenerLoss
from gamebias.training.noise import Noise
from gamebias.training.step import Round, step
from tests.studies import are_equal, fitted, loop_of, pair_of, weights_of
from tests.twins import trainer_for


@pytest.mark.parametrize("channel", ["gumbel", "reinforce"])
def test_the_same_noise_gives_the_same_outcome_and_nothing_changes(channel):
    loop = loop_of(f"channel={channel}", "channel.noise=0.2", "channel.eos=true")
    players, batch = [loop.sender, loop.listener], loop.context.everything.of(np.arange(30))
    dealt = [loop.listener.game.deal(batch, np.random.default_rng(0))]
    before, callers = weights_of(pair_of(loop)), torch.get_rng_state()

    first, again, other = (
        step(Round(players, players, batch), dealt, ListenerLoss(), Noise(seed)).objective
        for seed in (1, 1, 2)
    )

    assert first.equal(again) and not first.equal(other)
    assert are_equal(before, weights_of(pair_of(loop))) and callers.equal(torch.get_rng_state())


def test_loops_that_take_turns_train_as_each_does_alone():
    loops = [loop_of(f"seed={seed}") for seed in (0, 1)]
    for _ in zip(*(loop.steps() for loop in loops), strict=True):
        torch.rand(3)
    assert are_equal(weights_of(pair_of(loops[1])), weights_of(pair_of(fitted(loop_of("seed=1")))))


@pytest.mark.parametrize("base", [Gumbel, Reinforce])
def test_an_own_objective_that_calls_the_built_in_one_trains_alike(base):
    class Own(base):
        calls = 0

        def objective(self, message, heard, loss_of, items):
            Own.calls += 1
            return super().objective(message, heard, loss_of, items)

    small = {
        "train": Train(lr=0.5),
        "agent": Part(RunConfig().agent.factory, hidden_size=8),
        "optimiser": Part(sgd),
    }
    loops = [trainer_for(channel=Part(kind, eos=True), **small) for kind in (base, Own)]
    for loop in loops:
        steps = loop.steps()
        while loop.epoch < 3:
            next(steps)
    assert Own.calls == 9
    torch.testing.assert_close(*(weights_of(pair_of(loop)) for loop in loops))
