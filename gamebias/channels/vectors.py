"""The base of channels that send real vectors in place of symbols."""

from abc import abstractmethod
from typing import Annotated

from pydantic import Field
from torch import Tensor

from gamebias.channels.base import Channel
from gamebias.channels.links import Link, vector_link
from gamebias.options import NonNegative

Steps = Annotated[int, Field(strict=True, ge=1, le=256)]
Numbers = Annotated[int, Field(strict=True, ge=1, le=1024)]


class VectorChannel(Channel):
    """A message is `length` vectors of `width` numbers. The link adds Gaussian noise to each
    number, with the standard deviation `sigma`.

    Agents take `vocab_size` for the width of a step, so here it is `width`.

    In the Methods:
        A message was {{ count(length, "vector") }} of {{ count(width, "real number") }}.
        % include "gamebias.channels.links.vector_link"
    """

    sends_vectors = True

    def __init__(self, *, length: Steps = 3, width: Numbers = 4, sigma: NonNegative = 0.0) -> None:
        super().__init__(length=length, vocab_size=width)
        self.width, self.sigma = width, sigma

    @abstractmethod
    def send(self, outputs: Tensor) -> Tensor:
        """The vector for a sender's outputs at one step, both (batch, width). It is not random."""

    def sample(self, logits: Tensor) -> Tensor:
        return self.send(logits)

    def draw(self, logits: Tensor) -> Tensor:
        return self.sample(logits) if self.training else self.send(logits)

    @property
    def link(self) -> Link:
        return vector_link(self.sigma)


def bounded(vectors: Tensor) -> Tensor:
    """Each row is shrunk so that its mean square is below 1, and keeps its direction.

    Without a bound on its power, a sender would escape any noise by growing.
    """
    return vectors * (1 + vectors.square().mean(-1, keepdim=True)).rsqrt()
