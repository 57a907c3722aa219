"""Players that differ in architecture or size."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from gamebias.config import LISTENERS
from gamebias.defaults import reference_values
from gamebias.errors import GamebiasError
from gamebias.options import Width, suggest
from gamebias.part import Part, literal

BUILT_IN = {name: f"gamebias.agents.{path}" for name, path in LISTENERS.items()}
MAX_MEMBERS = 256


def _as_data(member: Any) -> Any:
    """A `Part` from Python, as it would be written on the command line."""
    if isinstance(member, Mapping) and not isinstance(member.get("_target_", ""), str):
        raise ValueError("a _target_ is a name such as module.Class. For a class, give a Part")
    if not isinstance(member, Part):
        return member
    _refuse_unusual_options(member)
    names = {target: name for name, target in BUILT_IN.items()}
    if member.target not in names:
        return {"_target_": member.target, **member.distinctive()}
    name, options = names[member.target], member.distinctive()
    return {"agent": name, **options} if options else name


Member = Annotated[str | dict[str, Any], BeforeValidator(_as_data)]
Members = Annotated[tuple[Member, ...], Field(min_length=1, max_length=MAX_MEMBERS)]
Widths = Annotated[tuple[Width, ...], Field(min_length=1, max_length=MAX_MEMBERS)]


class Mixed:
    """A list of agents. Player i is made by member i, and the list starts again where it ends.

    A member is a name such as `gru`, or has options as in `{agent: gru, layers: 2}`. One's own is
    `{_target_: module.Class}`. `hidden_size` is one for all, or one for each member.

    In the Methods:
        % set sizes = hidden_size | length if hidden_size is iterable else 1
        Each {{ role }} had a number from 0, and its kind was that number modulo
        {{ [members | length, sizes] | max }}.
    """

    def __init__(
        self, *, members: Members = ("lstm",), hidden_size: Width | Widths | None = None
    ) -> None:
        sizes = hidden_size if isinstance(hidden_size, tuple) else (hidden_size,)
        count = max(len(members), len(sizes))
        if {len(members), len(sizes)} - {1, count}:
            raise GamebiasError(
                f"The mixed agent lists {len(members)} members and {len(sizes)} hidden sizes. "
                "Give one hidden_size for each member, or a single number."
            )
        self.members = [
            _part_of(members[i % len(members)], sizes[i % len(sizes)], i) for i in range(count)
        ]


def members_of(agent: Part) -> list[Part]:
    """The agents that a config's `agent` or `listener` stands for."""
    return agent.build().members if agent.factory is Mixed else [agent]


def label_of(member: Part) -> str:
    """Such as `gru hidden_size=32`, with no comma."""
    options = member.changed()
    if "hidden_size" in member.options:
        options = {"hidden_size": member.options["hidden_size"]} | options
    words = [f"{key}={literal(value)}" for key, value in options.items()]
    return " ".join([member.name, *words]).replace(",", " ")


def _part_of(member: str | Mapping[str, Any], hidden_size: int | None, number: int) -> Part:
    where = f"members[{number}]"
    options: dict[str, Any] = {"agent": member} if isinstance(member, str) else dict(member)
    if ("agent" in options) == ("_target_" in options):
        raise GamebiasError(
            f"{where} must name one agent, as in {{agent:gru,layers:2}} or {{_target_:mine.Agent}}."
        )
    if hidden_size is not None:
        if "hidden_size" in options:
            raise GamebiasError(f"{where} has a hidden_size, and so has the list. Remove one.")
        options["hidden_size"] = hidden_size
    if "agent" in options:
        name = str(options.pop("agent"))
        if name not in BUILT_IN:
            raise GamebiasError(
                f"{where}: there is no agent {name}. {suggest(name, BUILT_IN)} "
                "Name an agent of your own as {_target_:module.Class}."
            )
        options["_target_"] = BUILT_IN[name]
    # The id holds only what is written, so the rest must not follow a default that may change.
    part = Part.from_dict(reference_values(str(options["_target_"])) | options, where)
    _refuse_unusual_options(part)
    return part


def _refuse_unusual_options(member: Part) -> None:
    for key in (*member.paths, *member.unusual_options):
        if key in member.changed():
            raise GamebiasError(
                f"A member of a mixed agent takes numbers, words and lists as its options, and "
                f"{member.name}'s {key} is none of them. Set it in a subclass."
            )
