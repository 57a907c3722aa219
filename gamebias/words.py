"""Counts and lists as they read in a sentence."""

from collections.abc import Sequence


def count(n: float, noun: str) -> str:
    return f"{n:,.0f} {noun}{'' if n == 1 else 's'}"


def listed(items: Sequence[object], limit: int = 8) -> str:
    words = [str(item) for item in items]
    if len(words) > limit + 1:
        words = [*words[:limit], f"{len(words) - limit} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
