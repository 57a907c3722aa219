"""The building blocks of agents and games, chosen by the kind of input."""

from typing import Literal

from torch import nn

from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.layers.convolution import ImageDecoder, ImageEncoder
from gamebias.layers.dense import MLP
from gamebias.layers.unscale import Unscale

OneLayer = Literal["linear", "relu"]


def encoder_for(dataset: Dataset, hidden_size: int, layers: int = 3) -> nn.Module:
    """A network from the dataset's inputs to (batch, hidden_size).

    It is an MLP for vectors, and convolutional for images.

    In the Methods:
        % if run.images
        {{ phrase("gamebias.layers.convolution.ImageEncoder", layers=layers) }}
        % else
        {{ phrase("gamebias.layers.dense.MLP", layers=layers) }}
        % endif
    """
    if dataset.is_images:
        return ImageEncoder(dataset, hidden_size, layers)
    return MLP(dataset.inputs.shape[1], hidden_size, hidden_size, layers)


def one_layer_for(dataset: Dataset, hidden_size: int, kind: OneLayer, asker: str) -> nn.Module:
    """An encoder that starts as torch's linear layer does, with smaller weights than an MLP's.

    In the Methods:
        {{ {"linear": "a linear layer", "relu": "a linear layer and a ReLU"}[kind] }}
    """
    if dataset.is_images:
        raise GamebiasError(f"{asker} has one dense layer, which takes vectors and not images.")
    linear = nn.Linear(dataset.inputs.shape[1], hidden_size)
    return nn.Sequential(linear, nn.ReLU()) if kind == "relu" else linear


def decoder_for(dataset: Dataset, hidden_size: int, layers: int = 3) -> nn.Module:
    """From (batch, hidden_size) to the shape of the inputs, and between 0 and 1 if they are.

    In the Methods:
        % if run.images
        {{ phrase("gamebias.layers.convolution.ImageDecoder", layers=layers) }}
        % else
        {{ phrase("gamebias.layers.dense.MLP", layers=layers) }}
        % endif
    """
    if dataset.is_images:
        return nn.Sequential(ImageDecoder(dataset, hidden_size, layers), nn.Sigmoid())
    mlp = MLP(hidden_size, hidden_size, dataset.inputs.shape[1], layers)
    return nn.Sequential(mlp, nn.Sigmoid() if dataset.is_bounded else Unscale(dataset))
