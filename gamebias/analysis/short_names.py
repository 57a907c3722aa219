"""Shortening a name that was made from many settings."""

from collections.abc import Collection, Mapping, Sequence

MAX_NAME, MAX_WORD = 60, 28  # characters

Words = Mapping[str, str]  # by the key of each setting, as "agent": "gru"


def short_name(
    given: str, words: Words, peers: Sequence[Words], changed: Collection[str], run_id: str
) -> str:
    """The parts, and the fewest options that tell it from its peers, as far as they fit.

    `given` is the name that they share, and `changed` are the options not at their defaults.
    """
    kept = dict(words)
    others = [peer for peer in peers if peer != words]

    def is_needed(key: str) -> bool:
        rest = kept.keys() - {key}
        return not rest or any(all(peer.get(k) == kept[k] for k in rest) for peer in others)

    def name() -> str:
        return " ".join(filter(None, [given, *map(_cut, kept.values())]))

    options = [key for key in reversed(kept) if "." in key]
    defaults = [key for key in options if key not in changed]
    parts = [key for key in reversed(kept) if "." not in key]
    for key in dict.fromkeys([*defaults, *options, *parts]):
        if (key in options or len(name()) > MAX_NAME) and not is_needed(key):
            del kept[key]
    if len(name()) > MAX_NAME:  # as in a large grid, where every setting is needed
        kept = {key: word for key, word in kept.items() if key not in defaults} or kept
    if len(name()) <= MAX_NAME:
        return name()
    while kept and len(name()) + 1 + len(run_id) > MAX_NAME:
        kept.popitem()
    return f"{name()} {run_id}".strip()


def _cut(word: str) -> str:
    """Its ends, since files and models tend to differ there."""
    half = (MAX_WORD - 2) // 2
    return word if len(word) <= MAX_WORD else f"{word[:half]}..{word[-half:]}"
