"""Hard symbols forward, and the soft Gumbel-softmax sample's gradient back (Jang et al. 2017)."""

from torch import Tensor

from gamebias.channels.gumbel import Gumbel
from gamebias.channels.symbols import one_hot


class StraightThrough(Gumbel):
    """It has the options of `Gumbel`.

    In the Methods:
        % set is_hard = true
        % include "gamebias.channels.gumbel.Gumbel"
    """

    def sample(self, logits: Tensor) -> Tensor:
        soft = super().sample(logits)
        return one_hot(soft.argmax(1), soft) + (soft - soft.detach())
