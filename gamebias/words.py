"""Counts and lists as they read in a sentence, and text as it stands in a config."""

import re
from collections.abc import Sequence
from typing import Any


def count(n: float, noun: str) -> str:
    return f"{n:,.0f} {noun}{'' if n == 1 else 's'}"


def listed(items: Sequence[object], limit: int = 8) -> str:
    words = [str(item) for item in items]
    if len(words) > limit + 1:
        words = [*words[:limit], f"{len(words) - limit} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def escaped(value: Any) -> Any:
    """Text that is resolved already must not be read as an interpolation again."""
    if isinstance(value, dict):
        return {key: escaped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [escaped(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def printable(text: str) -> str:
    """Replace control characters, which a terminal would obey, with spaces. Line breaks stay."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
