import pytest
import torch
from torch import nn

from tests.studies import loop_of


@pytest.mark.parametrize("game", ["classification", "modular"])
@pytest.mark.parametrize(("name", "activation"), [("relu", nn.ReLU), ("leaky_relu", nn.LeakyReLU)])
def test_a_head_is_torchs_layers_with_the_activation_asked_for(game, name, activation):
    head = loop_of(f"game={game}", "game.layers=2", f"game.activation={name}").listener.game.head
    first, second = head.layers
    heard = torch.randn(9, 16, generator=torch.Generator().manual_seed(0))
    assert head(heard).equal(nn.Sequential(first, activation(), second)(heard))
