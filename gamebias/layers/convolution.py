"""Encoder and decoder for square images: 4×4 convolutions that halve or double the side."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.layers.dense import MLP

WIDTHS = (16, 32, 32, 64, 64)
SMALLEST = 4  # the side at which convolutions hand over to dense layers
BLOCK = 256  # images at a time, so that scoring a whole split needs little memory


def _widths(shape: tuple[int, ...]) -> list[int]:
    channels, height, width = shape
    sides = [SMALLEST << halvings for halvings in range(1, len(WIDTHS) + 1)]
    if height != width or width not in sides:
        raise GamebiasError(
            f"The images are {width}×{height}, but they must be square, with a side in {sides}."
        )
    return [channels, *WIDTHS[: sides.index(width) + 1]]


def _mean_image(dataset: Dataset) -> Tensor:
    mean = dataset.inputs.mean(axis=0, where=~dataset.held_out[:, None, None, None])
    return torch.tensor(mean / 255, dtype=torch.float32)


class ImageEncoder(nn.Module):
    """Batch normalisation follows the convolutions. Without it, what all images share outgrows
    what tells them apart, and the sender settles on one or two messages.

    The convolutions stand for the first two of `layers`, and at least one dense layer follows.

    In the Methods:
        4×4 convolutions of stride 2 down to a side of 4 pixels, batch normalisation and
        {{ count([layers - 2, 1] | max, "dense layer") }}
    """

    mean: Tensor

    def __init__(self, dataset: Dataset, hidden_size: int, layers: int) -> None:
        super().__init__()
        widths = _widths(dataset.inputs.shape[1:])
        self.register_buffer("mean", _mean_image(dataset), persistent=False)
        self.convolutions = nn.Sequential()
        for before, after in pairwise(widths):
            convolution = nn.Conv2d(before, after, 4, stride=2, padding=1)
            nn.init.kaiming_normal_(convolution.weight)
            self.convolutions.extend([convolution, nn.ReLU()])
        features = widths[-1] * SMALLEST**2
        self.norm = nn.BatchNorm1d(features, affine=False)
        self.dense = MLP(features, hidden_size, hidden_size, max(layers - 2, 1))

    def forward(self, images: Tensor) -> Tensor:
        blocks = (images - self.mean).contiguous(memory_format=torch.channels_last).split(BLOCK)
        features = torch.cat([self.convolutions(block).flatten(1) for block in blocks])
        self.norm.train(self.training and len(images) > 1)  # one image has no batch statistics
        return self.dense(self.norm(features))


class ImageDecoder(nn.Module):
    """Gives logits. It starts near the mean brightness, since from mid-grey the first updates on
    mostly blank images drive the sigmoid to a flat black that it never leaves.

    In the Methods:
        {{ count(layers, "dense layer") }} and 4×4 transposed convolutions of stride 2
    """

    def __init__(self, dataset: Dataset, hidden_size: int, layers: int) -> None:
        super().__init__()
        widths = _widths(dataset.inputs.shape[1:])
        self.dense = MLP(hidden_size, hidden_size, widths[-1] * SMALLEST**2, layers)
        self.convolutions = nn.Sequential()
        for before, after in pairwise(reversed(widths)):
            last = nn.ConvTranspose2d(before, after, 4, stride=2, padding=1)
            self.convolutions.extend([nn.ReLU(), last])
        last.bias = nn.Parameter(_mean_image(dataset).mean((1, 2)).logit(eps=0.01))

    def forward(self, heard: Tensor) -> Tensor:
        # Channels last, the layout in which CPU convolutions are fastest.
        seeds = self.dense(heard).unflatten(1, (SMALLEST, SMALLEST, -1)).permute(0, 3, 1, 2)
        return torch.cat([self.convolutions(block) for block in seeds.split(BLOCK)])
