"""Agents, heads and steps are ordinary torch."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.func import functional_call, grad, vmap

from gamebias.training.listener_loss import ListenerLoss
from gamebias.training.noise import Noise
from gamebias.training.step import Round, step
from tests.studies import loop_of, tokens_of

AGENTS = ["lstm", "gru", "rnn", "transformer", "mlp"]
CHANNELS = ["gumbel", "straight_through", "reinforce"]


class Step(nn.Module):
    def __init__(self, *words):
        super().__init__()
        loop = loop_of("agent.hidden_size=8", *words)
        self.players = nn.ModuleList([loop.sender, loop.listener])
        self.batch = loop.context.everything.of(loop.dataset.train[:9])

    def forward(self):
        round_ = Round(self.players, self.players, self.batch)
        dealt = self.players[1].game.deal(self.batch, np.random.default_rng(0))
        return step(round_, [dealt], ListenerLoss(), Noise(0)).objective.mean()


@pytest.mark.parametrize("channel", CHANNELS)
@pytest.mark.parametrize("agent", AGENTS)
def test_hooks_autograd_and_vmap_work(agent, channel):
    model = Step(f"agent={agent}", f"channel={channel}", "channel.eos=true")
    weights = dict(model.named_parameters())
    layers = {n: m for n, m in model.named_modules() if isinstance(m, nn.Linear)}
    before = {name: tensor.clone() for name, tensor in model.state_dict().items()}
    fired = set()
    hooks = [m.register_forward_hook(lambda *_, n=n: fired.add(n)) for n, m in layers.items()]
    loss = model()
    assert fired == set(layers)
    for hook in hooks:
        hook.remove()
    assert all(tensor.equal(before[name]) for name, tensor in model.state_dict().items())

    asked = torch.autograd.grad(loss, list(weights.values()))
    assert all(weight.grad is None for weight in weights.values())
    model().backward()
    for gradient, weight in zip(asked, weights.values(), strict=True):
        assert gradient.equal(weight.grad)
    model.zero_grad()
    assert all(weight.grad is None for weight in weights.values())

    stacked = {name: torch.stack([w.detach(), 0.5 * w.detach()]) for name, w in weights.items()}
    each = vmap(grad(lambda own: functional_call(model, own, ())), randomness="same")
    for gradient, (both, _) in zip(asked, each(stacked).values(), strict=True):
        torch.testing.assert_close(both, gradient, atol=1e-6, rtol=1e-4)


def test_a_hook_can_change_what_a_layer_gives():
    loop = loop_of()
    loop.sender.speaker.sender.output.register_forward_hook(
        lambda _, __, y: y + 99 * (torch.arange(7) == 5)
    )
    assert (tokens_of(loop) == 5).all()


def test_second_derivatives_are_those_of_finite_differences():
    listener = loop_of("agent.hidden_size=3").listener.listener.double()
    symbols = torch.rand(3, 2, 7, dtype=torch.double, requires_grad=True)
    assert torch.autograd.gradgradcheck(lambda s: listener(s.unbind())[-1], [symbols])


def test_no_state_of_the_mlp_listener_depends_on_a_later_symbol():
    listener, symbols = loop_of("agent=mlp").listener.listener, torch.rand(3, 4, 7)
    other = torch.cat([symbols[:2], torch.rand(1, 4, 7)])
    a, b = listener(symbols.unbind()), listener(other.unbind())
    assert [x.equal(y) for x, y in zip(a, b, strict=True)] == [True, True, False]
