"""Real vectors of bounded power, through Gaussian noise."""

from typing import Any

from torch import Tensor

from gamebias.channels.vectors import VectorChannel, bounded
from gamebias.options import NonNegative


class Continuous(VectorChannel):
    """The gradient flows through the vectors themselves.

    In the Methods:
        % include "gamebias.channels.vectors.VectorChannel"
        Each vector was shrunk to a mean square below 1 before it was sent, and the sender learned
        by backpropagation through it.
    """

    def __init__(self, *, sigma: NonNegative = 0.1, **options: Any) -> None:
        super().__init__(sigma=sigma, **options)

    def send(self, outputs: Tensor) -> Tensor:
        return bounded(outputs)
