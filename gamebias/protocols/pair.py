"""The plain protocol."""

from gamebias.protocols.base import Cast, Protocol
from gamebias.protocols.phases import Phase, Play


class Pair(Protocol):
    """One sender and one listener play throughout.

    In the Methods:
        One sender played with one listener throughout.
    """

    def generation(self, n: int, cast: Cast) -> list[Phase]:
        return [Play(cast.sender(0), cast.listener(0))]
