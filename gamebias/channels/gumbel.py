"""Soft symbols from the Gumbel-softmax distribution (Jang et al. 2017, Maddison et al. 2017)."""

from typing import Annotated, Any

from pydantic import Field
from torch import Tensor

from gamebias.channels.base import Channel
from gamebias.channels.symbols import gumbel_noise
from gamebias.errors import GamebiasError
from gamebias.options import Natural, Positive


class Gumbel(Channel):
    """The temperature can fall to `min_temperature`: by the factor `decay` after each epoch, or in
    a straight line over `anneal_epochs`.

    In the Methods:
        % include "gamebias.channels.base.Channel"
        % if is_hard | default(false)
        The sender sent one-hot samples in training, and learned by the straight-through
        Gumbel-softmax estimator.
        % else
        The sender sent soft symbols in training, and learned through the Gumbel-softmax relaxation.
        % endif
        % if decay < 1
        The temperature began at {{ temperature }}, and was multiplied by {{ decay }} after each
        epoch, to no less than {{ min_temperature }}.
        % elif anneal_epochs
        The temperature followed a straight line from {{ temperature }} to a floor of
        {{ min_temperature }} after {{ count(anneal_epochs, "epoch") }}.
        % else
        The temperature was {{ temperature }} throughout.
        % endif
    """

    def __init__(
        self,
        *,
        temperature: Positive = 1.0,
        decay: Annotated[float, Field(strict=True, gt=0, le=1)] = 1.0,
        anneal_epochs: Natural = 0,
        min_temperature: Positive = 0.1,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        if decay < 1 and anneal_epochs:
            raise GamebiasError("Set channel.decay or channel.anneal_epochs, not both.")
        if (decay < 1 or anneal_epochs) and min_temperature > temperature:
            raise GamebiasError(
                f"channel.min_temperature={min_temperature} is above "
                f"channel.temperature={temperature}, from which the schedule falls. Lower it."
            )
        self.temperature = self.start = temperature
        self.decay, self.anneal_epochs = decay, anneal_epochs
        self.floor = min(min_temperature, temperature)

    def start_epoch(self, epoch: int) -> dict[str, float]:
        fallen = (epoch - 1) / self.anneal_epochs if self.anneal_epochs else 0
        scheduled = self.start * self.decay ** (epoch - 1) - fallen * (self.start - self.floor)
        self.temperature = max(scheduled, self.floor)
        return {"temperature": self.temperature}

    def sample(self, logits: Tensor) -> Tensor:
        return ((logits + gumbel_noise(logits)) / self.temperature).softmax(1)
