"""Rewards of 0 or 1, against closed forms and against the losses as the field writes them."""

import pytest
import torch
from torch.distributions import Categorical

from gamebias import Game, Message, Train
from gamebias.channels.reinforce import Reinforce
from gamebias.training.listener_loss import ListenerLoss
from tests.studies import fitted, loop_of

N = 200_000


class Direct(Game):
    """What is heard is the logits, and the first option is right."""

    def choices(self, heard, dealt):
        return heard, torch.zeros(len(heard), dtype=torch.long)

    def loss(self, heard, dealt):
        return -heard.log_softmax(1)[:, 0]

    def evaluate(self, heard, split):
        return heard.argmax(1) == 0


def loss_of(settings):
    return ListenerLoss.from_settings(settings).of([Direct()], [None])


def judged(logits, **settings):
    torch.manual_seed(0)
    logits = torch.tensor(logits, requires_grad=True)
    loss, reward = loss_of(Train(**settings)).with_reward(logits.expand(N, -1))
    return logits, loss, reward, torch.autograd.grad(loss.mean(), logits)[0]


@pytest.mark.parametrize("baseline", [False, True])
def test_a_sampling_listener_climbs_its_chance_of_being_right(baseline):
    settings = {"listener_loss": "reward", "listener_baseline": baseline, "listener_entropy": 0.3}
    logits, loss, reward, gradient = judged([0.5, 1.0, -1.0, -torch.inf], **settings)
    policy = Categorical(logits=logits[:3])
    [exact] = torch.autograd.grad(-policy.probs[0] - 0.3 * policy.entropy(), logits)
    assert gradient.tolist() == pytest.approx(exact.tolist(), abs=0.004)
    assert reward.mean() == pytest.approx(policy.probs[0].item(), abs=0.004)
    assert loss[0].item() == pytest.approx(-policy.logits[0].item())


def test_an_argmax_listener_learns_only_when_it_is_right_and_wins_no_tie_for_free():
    settings = {"listener_loss": "reward", "listener_choice": "argmax"}
    _, _, reward, gradient = judged([0.0, 1.0], **settings)
    assert not reward.any() and not gradient.any()
    logits, _, reward, gradient = judged([1.0, 0.0], **settings)
    assert reward.all() and gradient[0] == pytest.approx(logits.softmax(0)[0].item() - 1, abs=1e-3)
    assert judged([2.0, 2.0, 2.0, 2.0], **settings)[2].mean() == pytest.approx(0.25, abs=0.004)


class Rewards:
    def __init__(self, rewards):
        self.rewards = rewards

    def with_reward(self, heard):
        return torch.zeros_like(self.rewards), self.rewards


@pytest.mark.parametrize("baseline", ["none", "batch"])
@pytest.mark.parametrize("entropy_of", ["all", "mean", "last"])
def test_the_senders_loss_is_reward_times_log_probability_with_absolute_entropy(
    baseline, entropy_of
):
    torch.manual_seed(0)
    options = {"baseline": baseline, "entropy_weight": 0.1, "entropy_of": entropy_of}
    channel = Reinforce(reward="success", length=2, **options)
    logits, rewards = torch.randn(2, 5, 7), torch.tensor([1.0, 0, 1, 1, 0])
    symbols = [channel.sample(step) for step in logits]
    found, _ = channel.objective(Message(symbols, logits), [None], Rewards(rewards), None)
    policy = Categorical(logits=logits)
    log_p = policy.log_prob(torch.stack(symbols).argmax(2)).sum(0)
    each = policy.entropy()
    entropy = {"all": each.sum(0), "mean": each.mean(0), "last": each[-1]}[entropy_of]
    others = (3 - rewards) / 4 if baseline == "batch" else 0
    torch.testing.assert_close(found, -(rewards - others) * log_p - 0.1 * entropy)


def test_an_item_that_repeats_in_a_batch_moves_its_baseline_once():
    channel = Reinforce()
    channel.prepare(3)
    channel.remember(torch.ones(21), torch.tensor([0] * 20 + [1]))
    assert channel.usual_cost.tolist() == pytest.approx([0.2, 0.2, 0])


@pytest.mark.parametrize("game", ["referential", "contrastive", "classification"])
def test_agents_learn_from_the_reward_alone(game):
    words = ["channel=reinforce", "channel.reward=success", "channel.entropy_weight=0.01"]
    words += ["train.listener_loss=reward", "dataset.values=[2,2]", "split=none", "train.lr=0.01"]
    words += ["train.batches=1", "train.epochs=150", "train.eval_every=150", "agent=mlp"]
    loop = fitted(loop_of(f"game={game}", *words, "channel.length=1", "game.layers=1"))
    assert (
        loop.rows[-1]["train_score"]
        > loop.listener.game.baseline(loop.evaluator.splits["train"]) + 0.2
    )


def test_a_reward_over_the_batch_raises_right_choices_and_lowers_confident_ones():
    logits = torch.tensor([[2.0, 0], [0, 1], [0.5, -1]], requires_grad=True)
    settings = Train(listener_loss="batch_reward", listener_choice="argmax")
    loss, reward = loss_of(settings).with_reward(logits)
    [gradient] = torch.autograd.grad(loss.sum(), logits)
    shares = 2 * torch.tensor([2, 1, 0.5]).softmax(0)  # two rounds were won
    exact = torch.tensor([[shares[0] - 1, 0], [0, shares[1]], [shares[2] - 1, 0]])
    assert reward.tolist() == [1, 0, 1]
    torch.testing.assert_close(gradient, exact)
