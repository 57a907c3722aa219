"""The last layer of a decoder whose inputs have no bounds."""

import numpy as np
import torch
from torch import Tensor, nn

from gamebias.dataset import Dataset
from gamebias.layers.batch import Batch
from gamebias.scaling import blocks_of


class Unscale(nn.Module):
    """From values around 0 and of size 1, to the mean and the spread of the training inputs."""

    mean: Tensor  # (features,)
    variance: Tensor  # the mean over the features

    def __init__(self, dataset: Dataset) -> None:
        super().__init__()
        everything, count = Batch.whole(dataset), len(dataset.train)
        blocks = blocks_of(dataset.train, dataset.inputs.shape[1])
        mean = (
            sum(everything.of(items).inputs.sum(0, dtype=torch.float64) for items in blocks) / count
        )
        errors = [float((everything.of(items).inputs - mean).square().sum()) for items in blocks]
        variance = np.sum(errors) / count / dataset.inputs.shape[1]
        self.register_buffer("mean", torch.as_tensor(mean).float(), persistent=False)
        self.register_buffer("variance", torch.tensor(variance or 1.0).float(), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.mean + self.variance.sqrt() * x
