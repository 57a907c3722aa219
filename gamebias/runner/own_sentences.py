"""What a user's own part says of itself. The run records it, since no report imports it."""

from gamebias.config import RunConfig
from gamebias.errors import GamebiasError
from gamebias.part import Part
from gamebias.part_sentences import HEADING, described, section_of


def own_sentences(part: Part, use: str, config: RunConfig) -> list[str]:
    """Empty if its docstring has no section for the Methods. `use` is as in a run's record."""
    if part.is_builtin or (template := section_of(part.factory.__doc__)) is None:
        return []
    group = use.rpartition("/")[2]
    options = {key: value for key, value in part.to_dict().items() if key != "_target_"}
    found, changed = [], part.changed()
    for role in _roles(use, config) or [""]:
        more = {"role": role, "speaks": role == "sender"} if role else {}
        try:
            found += described(template, role or group, part.target, options, changed, **more)
        except Exception as error:
            raise GamebiasError(
                f"The section “{HEADING}” in the docstring of {part.target} cannot be filled in: "
                f"{error}. It can name these: {', '.join([*options, *more]) or 'nothing'}."
            ) from error
    return list(dict.fromkeys(found))


def _roles(use: str, config: RunConfig) -> list[str]:
    """The players that an agent makes. Any other part makes none."""
    if use.endswith("listener"):
        return ["listener"]
    if use != "agent":
        return []
    makes = {"sender": config.language is None, "listener": config.listener is None}
    return [role for role, is_made in makes.items() if is_made]
