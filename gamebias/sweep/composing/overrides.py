"""Overrides in Hydra's grammar: reading them, and applying them to a config as Hydra does."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, QuotedString, Transformer
from hydra.errors import HydraException
from omegaconf import OmegaConf

from gamebias.errors import GamebiasError
from gamebias.options import suggest
from gamebias.sweep.composing.search import NO_SEARCH, ConfigDir

MAX_RUNS = 100_000
NAMES = ("study", "output_dir", "condition")  # text, even where it looks like a number


@dataclass(frozen=True)
class Setting:
    """An override with a single value."""

    key: str  # with its package, if it has one: `channel@transfer.channel`
    value: Any
    text: str  # the value in Hydra's grammar
    prefix: str = ""  # +, ++ or ~
    is_group: bool = False
    number: str | None = None  # what a name such as 2024_01 becomes if it is read as a number

    @property
    def word(self) -> str:
        """The override that has the same effect in Hydra, which is stricter about + and ++."""
        if self.prefix == "~":
            return f"~{self.key}={self.text}" if self.text else f"~{self.key}"
        return f"{self.prefix if self.is_group else '++'}{self.key}={self.text}"


class Overrides(dict[str, list[Setting]]):
    """The values that each key takes. Hydra's own overrides are kept as typed, in `for_hydra`."""

    def __init__(self, words: Iterable[str], options_of: Callable[[str], Sequence[str]]) -> None:
        super().__init__()
        self.for_hydra: dict[str, str] = {}
        for word in words:
            override = _parse(word)
            key = override.get_key_element().lstrip("+~")
            if key in self or key in self.for_hydra:
                raise GamebiasError(
                    f"{key} is given more than once. To sweep it, write -m {key}=a,b or, in "
                    f"quotes, '{key}=range(10)'."
                )
            if key == "hydra" or override.is_hydra_override():
                if override.is_sweep_override():
                    raise GamebiasError(f"{word}: Hydra's own settings take one value a launch.")
                self.for_hydra[key] = word
            else:
                self[key] = _settings(override, key, options_of(override.key_or_group))


def apply(setting: Setting, config: dict[str, Any]) -> None:
    """Change a composed config. Whether a new key is known is left to the typed options."""
    *sections, last = setting.key.split(".")
    parent: Any = config
    for depth, section in enumerate(sections):
        parent = parent.get(section) if isinstance(parent, dict) else None
        if isinstance(parent, int | float) or (isinstance(parent, str) and "${" not in parent):
            owner = ".".join(sections[: depth + 1])
            raise GamebiasError(f"Unknown key {setting.key}: {owner} has no keys of its own.")
    is_plain = isinstance(parent, dict) and not isinstance(setting.value, dict | list)
    if is_plain and setting.prefix != "~":  # This is a hundred times as fast as OmegaConf.
        parent[last] = setting.value
        return
    tree = OmegaConf.create(config)
    try:
        if setting.prefix == "~":
            _delete(setting, tree)
        else:
            OmegaConf.update(tree, setting.key, setting.value, merge=True)
    except (TypeError, ValueError, IndexError) as error:
        cause = str(error).partition("\n")[0]
        raise GamebiasError(f"Cannot apply {setting.word.lstrip('+')}: {cause}.") from error
    config.clear()
    config.update(plain(tree))


def plain(config: Any, resolve: bool = False) -> Any:
    return OmegaConf.to_container(config, resolve=resolve)


def _delete(setting: Setting, tree: Any) -> None:
    section, _, last = setting.key.rpartition(".")
    parent = OmegaConf.select(tree, section)
    siblings = plain(parent) if OmegaConf.is_config(parent) else {}
    keys = list(siblings) if isinstance(siblings, dict) else list(map(str, range(len(siblings))))
    if last not in keys:
        hint = suggest(last, keys, f"~{section}." if section else "~")
        raise GamebiasError(f"{setting.word}: there is no such key to delete. {hint}")
    present = OmegaConf.select(tree, setting.key)
    if setting.value is not None and setting.value != present:
        raise GamebiasError(f"{setting.word}: its value is {present}, so nothing is deleted.")
    del parent[last if isinstance(siblings, dict) else int(last)]


def _parse(word: str) -> Override:
    try:
        return OverridesParser.create().parse_overrides([word])[0]
    except HydraException as error:
        cause = str(error).partition("\n")[0]
        advice = (
            "Quote each of its overrides: \"+conditions.NAME=['KEY=VALUE','KEY=VALUE']\"."
            if word.lstrip("+").startswith("conditions")
            else "Write KEY=VALUE, and put a value with brackets, accents or other signs in two "
            "kinds of quotes: \"KEY='VALUE'\"."
        )
        raise GamebiasError(f"Cannot read {word} ({cause}). {advice}") from error


def _settings(override: Override, key: str, options: Sequence[str]) -> list[Setting]:
    prefix = override.get_key_element().removesuffix(key)
    typed = (override.input_line or "").partition("=")[2]
    settings = [
        Setting(key, value, text, prefix) for value, text in _values(override, typed, options)
    ]
    if key in NAMES and prefix != "~" and not re.search(r"""[(\[{'"\\]""", typed):
        return [_as_typed(s, t.strip()) for s, t in zip(settings, typed.split(","), strict=True)]
    if override.package is not None and (not options or isinstance(override.value(), dict)):
        raise GamebiasError(f"{override.input_line}: only a group's option takes an @package.")
    return [
        _choice(s, options) if options and not isinstance(s.value, dict) else s for s in settings
    ]


def _values(override: Override, typed: str, options: Sequence[str]) -> list[tuple[Any, str]]:
    """Each value, and its text in Hydra's grammar."""
    value = override.value()
    if not override.is_sweep_override():
        return [(value, typed)]
    if override.is_delete():
        raise GamebiasError(f"{override.input_line}: ~ deletes a key, so it takes no sweep.")
    if not override.is_discrete_sweep():
        raise GamebiasError(f"{override.input_line}: an interval is for a search. {NO_SEARCH}")
    if isinstance(value, Glob):
        swept: list[Any] = value.filter(list(options))
    else:
        swept = list(islice(override.sweep_iterator(), MAX_RUNS + 1))
    if not swept:
        raise GamebiasError(f"{override.input_line} gives no values, so there is nothing to run.")
    return [(_unquoted(item), Transformer.str(item)) for item in swept]


def _as_typed(setting: Setting, typed: str) -> Setting:
    if not isinstance(setting.value, int | float):
        return setting
    return replace(setting, value=typed, text=f"'{typed}'", number=str(setting.value))


def _choice(setting: Setting, options: Sequence[str]) -> Setting:
    """An option of a group. `none` and `null` choose no option, unless one has that name."""
    key, value = setting.key, setting.value
    if value is None or (value == "none" and value not in options):
        return Setting(key, None, "", "~", is_group=True)
    if isinstance(value, list):
        raise GamebiasError(f"{key} takes one option a run. To sweep it, write -m {key}=a,b.")
    name = setting.text if setting.text in options else str(value)
    if name not in options:
        own = "" if ConfigDir.folder else " For one of your own, add --config-dir FOLDER."
        raise GamebiasError(f"There is no {key}={name}. {suggest(name, options)}{own}")
    text = setting.text if isinstance(value, str) else f"'{name}'"
    return replace(setting, value=name, text=text, is_group=True)


def _unquoted(value: Any) -> Any:
    if isinstance(value, list):
        return [_unquoted(item) for item in value]
    if isinstance(value, dict):
        return {key: _unquoted(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value
