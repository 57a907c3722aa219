"""Reading `--where`: values that a key must have, and bounds that it must keep to."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

from gamebias.errors import GamebiasError
from gamebias.sections import reaches

Where = Mapping[str, Any] | Sequence[str] | str
_WORD = re.compile(r"([^<>=!]+)(<=|>=|<|>|=)(.+)", re.DOTALL)


class Bound(NamedTuple):
    """Such as `train_score>=0.99`."""

    key: str
    operator: str
    limit: float

    @classmethod
    def of(cls, word: str) -> Self:
        key, operator, text = _parts(word)
        if not math.isfinite(limit := number(text)):
            raise GamebiasError(
                f"--where {word}: one number must follow {operator}, as in 'train_score>=0.99'. "
                "For a second bound, give --where again."
            )
        return cls(key, operator, limit)

    def __str__(self) -> str:
        return f"{self.key}{self.operator}{self.limit:.12g}"

    def holds(self, value: Any) -> bool:
        """As with `train.stop_at`, a value that misses the limit only by rounding is at it."""
        if not isinstance(value, int | float) or math.isnan(value):
            return False
        is_at_least, is_at_most = reaches(value, self.limit), reaches(-value, -self.limit)
        return {
            ">=": is_at_least,
            "<=": is_at_most,
            ">": not is_at_most,
            "<": not is_at_least,
            "=": is_at_least and is_at_most,
        }[self.operator]


def read_where(where: Where | None) -> tuple[dict[str, list[Any]], list[str]]:
    """The values of each key, and the bounds. Text is read as the command reads it."""
    if isinstance(where, str):
        return _of_words([where])
    if isinstance(where, Mapping):
        return _of_mapping(where)
    return _of_words(where or ())


def number(value: Any) -> float:
    """NaN for what is no number."""
    try:
        return float(value)
    except (ValueError, TypeError):
        return math.nan


def _of_words(words: Iterable[str]) -> tuple[dict[str, list[Any]], list[str]]:
    values: dict[str, list[Any]] = {}
    bounds = []
    for word in words:
        key, operator, text = _parts(word)
        if operator != "=":
            bounds.append(str(Bound.of(word)))
        elif _is_comparison(key, text):
            raise GamebiasError(f"--where {word}: the sign comes first. Write {text[0]}=.")
        else:
            is_whole = key == "condition" or text.startswith("[")  # these may hold commas
            values.setdefault(key, []).extend([text] if is_whole else text.split(","))
    return values, bounds


def _of_mapping(where: Mapping[str, Any]) -> tuple[dict[str, list[Any]], list[str]]:
    values: dict[str, list[Any]] = {}
    bounds = []
    for key, given in where.items():
        is_many = isinstance(given, Sequence | set) and not isinstance(given, str)
        wanted = list(given) if is_many else [given]
        if not wanted:
            raise GamebiasError(f"where has no value for {key}, so it would keep no run.")
        for value in wanted:
            if _is_comparison(key, value):
                bounds.append(str(Bound.of(key + value)))
            else:
                values.setdefault(key, []).append(value)
    return values, bounds


def _is_comparison(key: str, value: Any) -> bool:
    return key != "condition" and isinstance(value, str) and value.startswith(("<", ">"))


def _parts(word: str) -> tuple[str, str, str]:
    if found := _WORD.fullmatch(str(word)):
        return found[1].strip(), found[2], found[3]
    advice = f"--where {word}: write KEY=VALUE or a bound, as in game=referential or 'topsim>=0.4'."
    if not re.search(r"[<>!]", str(word)):
        advice += (
            " Put a bound in quotes. Without them, the shell takes > to mean that the output goes "
            "to a file, and may just have made one, such as '=0.4'."
        )
    raise GamebiasError(advice)
