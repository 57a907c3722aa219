"""The impatient listener and the lazy speaker of Rita et al. (2020), against worked examples."""

import pytest
import torch
from torch.nn.functional import one_hot

from gamebias import GamebiasError, Message, train
from gamebias.channels.gumbel import Gumbel
from gamebias.channels.reinforce import Reinforce
from gamebias.channels.turn import Losses, Turn, guess_after_every_symbol
from tests.studies import fitted, loop_of, tiny_config


def turn_of(channel, tokens, losses=()):
    symbols = one_hot(torch.tensor(tokens), channel.vocab_size).float().unbind(1)
    heard = [torch.full((len(tokens), 1), loss) for loss in losses]
    return Turn(Message(symbols, symbols), channel.endings(symbols), channel.needs, lambda: heard)


@pytest.mark.parametrize("kind", [Gumbel, Reinforce])
def test_an_impatient_loss_is_the_mean_of_the_guesses_up_to_the_end(kind):
    tokens = [[4, 5, 0, 1], [0, 1, 1, 1], [1, 1, 1, 1]]
    turn = turn_of(kind(length=4, eos=True), tokens, [3.0, 2.0, 1.0, 10.0, 4.0])
    losses = guess_after_every_symbol(turn, turn.last_heard, lambda heard: heard[:, 0])
    assert losses.loss.tolist() == [2, 3, 4]


def test_a_lazy_speaker_pays_by_the_batchs_accuracy():
    channel = Reinforce(eos=True, length_cost=0.1, length_cost_power=45)
    turn, accuracy = turn_of(channel, [[3, 0, 1]] * 100), (torch.arange(100) > 0).float()
    cost = channel.cost_of_length(turn, Losses(torch.zeros(100), None, accuracy))
    assert cost.tolist() == pytest.approx([2 * 0.063619] * 100, rel=1e-4)


@pytest.mark.parametrize("channel", ["gumbel", "reinforce"])
def test_a_lazy_cost_is_paid_only_once_the_listener_is_right(channel):
    words = [f"channel={channel}", "channel.eos=true", "game=classification", "train.epochs=2"]
    free, lazy, costly = (
        fitted(loop_of(*words, *more)).sender.speaker.sender.output.bias
        for more in (
            [],
            ["channel.length_cost=1.0", "channel.length_cost_power=45"],
            ["channel.length_cost=1.0"],
        )
    )
    assert (lazy - free).abs().max() < 1e-6 and (costly - free).abs().max() > 1e-3


def test_an_impatient_listener_learns_to_answer_from_the_first_symbol():
    words = ["language=identity", "teach=true", "game=classification", "train.lr=0.02"]
    words += ["dataset.values=3", "split=none", "train.epochs=60", "train.eval_every=60"]
    loop = fitted(loop_of(*words, "train.listener_guesses=every_symbol"))
    everything, listener = loop.context.everything, loop.listener
    first = listener.listen(None, loop.sender.speaker(everything).symbols)[0]
    # The first symbol names one attribute of three, and the others are right by chance.
    assert listener.game.evaluate(first, everything).mean() == pytest.approx((1 + 2 / 3) / 3)
    assert loop.loss > (2 / 3 + 1 / 3) / 3 * 1.09  # log 3 for each attribute that is still unsaid


def test_a_lazy_cost_needs_a_game_with_a_right_answer(tmp_path):
    words = ["channel.eos=true", "channel.length_cost=0.1", "channel.length_cost_power=45"]
    with pytest.raises(GamebiasError, match="length_cost_power needs a game with a right answer"):
        train(tiny_config(tmp_path, "game=reconstruction", *words))
