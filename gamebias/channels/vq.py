"""Vectors snapped to a learned codebook (van den Oord et al. 2017)."""

from typing import Annotated, Any

import torch
from pydantic import Field
from torch import Tensor, nn

from gamebias.channels.base import Estimate
from gamebias.channels.turn import Losses, Turn
from gamebias.channels.vectors import VectorChannel, bounded
from gamebias.errors import GamebiasError
from gamebias.options import NonNegative

FIRST_SPREAD = 0.1  # about that of a new sender's outputs


class VQ(VectorChannel):
    """Each step sends the nearest of `codes` vectors, and the gradient passes straight through.

    A code moves towards the outputs that chose it. They move towards it with the weight
    `commitment`. Outputs and codes are both bounded in power.

    In the Methods:
        % include "gamebias.channels.vectors.VectorChannel"
        Each vector was quantised to the nearest of {{ codes }} learned codes with a mean square
        below 1, and the sender learned by a straight-through gradient, with a commitment weight of
        {{ commitment }}.
    """

    def __init__(
        self,
        *,
        codes: Annotated[int, Field(strict=True, ge=2, le=4096)] = 7,
        commitment: NonNegative = 0.25,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.commitment = commitment
        self.codebook = nn.Parameter(FIRST_SPREAD * torch.randn(codes, self.width))

    def send(self, outputs: Tensor) -> Tensor:
        wanted = bounded(outputs)
        return self.nearest(wanted).detach() + (wanted - wanted.detach())

    def nearest(self, vectors: Tensor) -> Tensor:
        """The nearest code to each row."""
        codes = bounded(self.codebook)
        distances = (vectors.detach()[:, None] - codes.detach()).square().sum(2)
        return codes.index_select(0, distances.argmin(1))

    def estimate(self, turn: Turn, losses: Losses, items: Tensor) -> Estimate:
        """The codebook and commitment terms, each a mean over a message's numbers."""
        if not len(turn.message.logits):
            raise GamebiasError("With channel=vq, a sender's Message must have its logits.")
        wanted = bounded(torch.stack(list(turn.message.logits), dim=1))  # (batch, steps, width)
        chosen = self.nearest(wanted.flatten(0, 1)).view_as(wanted)
        of_codebook = (chosen - wanted.detach()).square().mean((1, 2))
        of_commitment = (wanted - chosen.detach()).square().mean((1, 2))
        return Estimate(of_codebook + self.commitment * of_commitment)
