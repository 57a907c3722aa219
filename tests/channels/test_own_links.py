"""A channel of one's own, written the short way with `deliver`."""

from dataclasses import replace

import pytest
import torch

from gamebias import Part
from gamebias.channels.gumbel import Gumbel
from gamebias.datasets import load_dataset
from gamebias.training.build import training_for
from tests.studies import fitted, tiny_config
from tests.twins import CPU


def trained(channel, *words):
    config = replace(tiny_config("unused", "train.epochs=4", *words), channel=Part(channel))
    return fitted(training_for(config, load_dataset(config), CPU))


class Fading(Gumbel):
    def __init__(self):
        super().__init__()
        self.register_buffer("gain", torch.ones(()))
        self.calls = 0

    def deliver(self, symbols):
        self.gain, self.calls = 0.9 * self.gain, self.calls + 1
        return [symbol * self.gain + (1 - self.gain) / 7 for symbol in symbols]


def test_scoring_through_a_link_that_keeps_state_does_not_change_the_training():
    often, once = (trained(Fading, f"train.eval_every={n}") for n in (1, 4))
    assert often.loss == once.loss
    channel = often.sender.channel
    assert (channel.calls, float(channel.gain)) == (12, pytest.approx(0.9**12))


class Dropping(Gumbel):
    def __init__(self):
        super().__init__()
        self.dropout = torch.nn.Dropout(1.0)

    def deliver(self, symbols):
        return [self.dropout(symbol) for symbol in symbols]


def test_a_module_inside_a_link_adds_its_noise_to_the_score():
    """Every message arrives as zeros, so one of any two candidates always wins."""
    row = trained(Dropping).rows[-1]
    assert row["train_channel_score"] == pytest.approx(0.5, abs=1e-9)
    assert row["train_score"] != pytest.approx(0.5, abs=1e-6)


def test_an_attribute_of_ones_own_called_erasure_erases_nothing_by_itself():
    channel = Gumbel()
    channel.erasure = 1.0
    assert channel.deliver([torch.eye(7)])[0].equal(torch.eye(7))
