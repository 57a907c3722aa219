"""Agents, heads and steps are ordinary torch."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.func import functional_call, grad, vmap

from gamebias import Train
from gamebias.training.step import step
from tests.studies import loop_of

AGENTS = ["lstm", "gru", "rnn", "transformer", "mlp"]
CHANNELS = ["gumbel", "straight_through", "reinforce"]


class Step(nn.Module):
    def __init__(self, *words):
        super().__init__()
        loop = loop_of("agent.hidden_size=8", *words)
        self.model, self.batch = loop.model, loop.everything.of(loop.dataset.train[:9])

    def forward(self):
        speaker, listener, game = self.model.values()
        dealt = game.deal(self.batch, np.random.default_rng(0))
        return step(speaker, [listener], [game], self.batch, [dealt], Train()).objective.mean()


def seeded(function, *arguments):
    torch.manual_seed(0)
    return function(*arguments)


@pytest.mark.parametrize("channel", CHANNELS)
@pytest.mark.parametrize("agent", AGENTS)
def test_hooks_autograd_and_vmap_work(agent, channel):
    model = Step(f"agent={agent}", f"channel={channel}", "channel.eos=true")
    weights = dict(model.named_parameters())
    layers = {n: m for n, m in model.named_modules() if isinstance(m, nn.Linear)}
    before = {name: tensor.clone() for name, tensor in model.state_dict().items()}
    fired = set()
    hooks = [m.register_forward_hook(lambda *_, n=n: fired.add(n)) for n, m in layers.items()]
    loss = seeded(model)
    assert fired == set(layers)
    for hook in hooks:
        hook.remove()
    assert all(tensor.equal(before[name]) for name, tensor in model.state_dict().items())

    asked = torch.autograd.grad(loss, list(weights.values()))
    assert all(weight.grad is None for weight in weights.values())
    seeded(model).backward()
    for gradient, weight in zip(asked, weights.values(), strict=True):
        assert gradient.equal(weight.grad)
    model.zero_grad()
    assert all(weight.grad is None for weight in weights.values())

    stacked = {name: torch.stack([w.detach(), 0.5 * w.detach()]) for name, w in weights.items()}
    each = vmap(grad(lambda own: functional_call(model, own, ())), randomness="same")
    for gradient, (both, _) in zip(asked, seeded(each, stacked).values(), strict=True):
        torch.testing.assert_close(both, gradient, atol=1e-6, rtol=1e-4)


def test_a_hook_can_change_what_a_layer_gives():
    loop = loop_of()
    loop.speaker.sender.output.register_forward_hook(
        lambda _, __, y: y + 99 * (torch.arange(7) == 5)
    )
    assert (loop.speech().tokens == 5).all()


def test_second_derivatives_are_those_of_finite_differences():
    listener = loop_of("agent.hidden_size=3").listener.double()
    symbols = torch.rand(3, 2, 7, dtype=torch.double, requires_grad=True)
    assert torch.autograd.gradgradcheck(lambda s: listener(s.unbind())[-1], [symbols])


def test_no_state_of_the_mlp_listener_depends_on_a_later_symbol():
    listener, symbols = loop_of("agent=mlp").listener, torch.rand(3, 4, 7)
    other = torch.cat([symbols[:2], torch.rand(1, 4, 7)])
    a, b = listener(symbols.unbind()), listener(other.unbind())
    assert [x.equal(y) for x, y in zip(a, b, strict=True)] == [True, True, False]
