"""Listeners that are replaced (Li and Bowling 2019)."""

from typing import Literal

from gamebias.options import Count, Crowd
from gamebias.protocols.base import Cast, Protocol
from gamebias.protocols.phases import Phase, Play, Restart


class Resets(Protocol):
    """One sender speaks to some listeners, and after `every` epochs `all` of them are replaced,
    the `oldest`, or `none`. With `restart_sender`, its optimiser starts afresh at those times.

    In the Methods:
        One sender spoke to {{ "one listener" if listeners == 1 else count(listeners, "listener") }}
        at a time, in generations of {{ count(every, "epoch") }}.
        % if replace == "none" or run.generations == 1
        No listener was ever replaced.
        % elif listeners == 1
        The listener was replaced by a new, untrained one between generations.
        % elif replace == "all"
        All listeners were replaced by new, untrained ones between generations.
        % else
        The oldest listener was replaced by a new, untrained one between generations.
        % endif
        % if restart_sender and run.generations > 1
        The sender's optimiser was restarted between generations, and the sender kept its weights.
        % endif
    """

    def __init__(
        self,
        *,
        every: Count = 100,
        listeners: Crowd = 1,
        replace: Literal["all", "oldest", "none"] = "all",
        restart_sender: bool = False,
    ) -> None:
        self.every, self.listeners, self.restart_sender = every, listeners, restart_sender
        self.replaced = {"all": listeners, "oldest": 1, "none": 0}[replace]
        self.is_control = replace == "none" and not restart_sender

    def generation(self, n: int, cast: Cast) -> list[Phase]:
        sender = cast.sender(0)
        listeners = [cast.listener(n * self.replaced + i) for i in range(self.listeners)]
        play = Play(sender, listeners, epochs=self.every)
        return [Restart(sender), play] if n and self.restart_sender else [play]
