"""Command-line overrides, in Hydra's grammar, as keys with the values that each takes."""

from collections.abc import Iterable, MutableMapping
from itertools import islice
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, QuotedString
from hydra.errors import HydraException

from gamebias.errors import GamebiasError

MAX_RUNS = 100_000


class Deleted:
    """The value of a `~key` override, which restores the option's default."""


class Overrides(dict[str, list[Any]]):
    """Hydra's own overrides are kept as typed, in `for_hydra`."""

    def __init__(self, words: Iterable[str], loader: ConfigLoader) -> None:
        super().__init__()
        self.for_hydra: list[str] = []
        seen = set()
        for word in words:
            override = _parse(word, loader)
            key = override.key_or_group
            if key in seen:
                raise GamebiasError(
                    f"{key} is given more than once. To sweep it, write -m {key}=a,b or, in "
                    f"quotes, '{key}=range(10)'."
                )
            seen.add(key)
            if key in ("hydra.run.dir", "hydra.sweep.dir", "hydra.sweep.subdir"):
                raise GamebiasError(f"{key} has no effect. Runs go to <output_dir>/<study>/.")
            if key.startswith(("hydra.", "hydra/")):
                self.for_hydra.append(word)
            else:
                self[key] = _values(override)


def assign(config: MutableMapping[str, Any], key: str, value: Any) -> None:
    """Set a dotted key. Whether the key exists is checked later, against the typed options."""
    *sections, last = key.split(".")
    for section in sections:
        if config.get(section) is None:
            config[section] = {}
        config = config[section]
        if not isinstance(config, MutableMapping):
            raise GamebiasError(f"Unknown key {key}: {section} has no keys of its own.")
    if value is Deleted:
        config.pop(last, None)
    else:
        config[last] = value


def _parse(word: str, loader: ConfigLoader) -> Override:
    try:
        return OverridesParser.create(config_loader=loader).parse_overrides([word])[0]
    except HydraException as error:
        cause = str(error).partition("\n")[0]
        raise GamebiasError(
            f"Cannot read {word} ({cause}). Write KEY=VALUE, and put a value with brackets, "
            "accents or other signs in two kinds of quotes: \"KEY='VALUE'\"."
        ) from error


def _values(override: Override) -> list[Any]:
    if override.is_delete():
        return [Deleted]
    if not override.is_sweep_override():
        return [override.value()]
    if not override.is_discrete_sweep():
        raise GamebiasError(f"{override.input_line}: list the values to sweep, or give a range().")
    values = [_plain(value) for value in islice(override.sweep_iterator(), MAX_RUNS + 1)]
    if not values:
        raise GamebiasError(f"{override.input_line} gives no values, so there is nothing to run.")
    return values


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value
