"""Numbers, lists and words, as programs print them and people type them."""

import re
from decimal import Decimal
from typing import Literal

from gamebias.readers.table import NUMBER, Cell

# What to do with values that differ only as `loosely` ignores.
Spellings = Literal["merge", "keep"]

# As R, pandas, Python, SQL, spreadsheets and the UCI archive write it. `none` is often a value.
MISSING = re.compile(r"(?i:|na|#?n/a|<na>|nan|null|missing)|None|\?|#[A-Z/0]+[!?]")
FRACTION = re.compile(r"[+-]?\d*[.,]\d*[1-9]\d*([eE][+-]?\d+)?|[+-]?[\d.]+[eE]-\d*[1-9]\d*")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_LIST = re.compile(r"(?:\w+\()?\[(.*)\](?:, *\w+=.*)?\)?|\((.*)\)", re.DOTALL)
_WRAPPED = re.compile(r"(?:np\.\w+|tensor)\(([^()]*)\)")
_ELEMENT = re.compile(r"'([^']*)'|\"([^\"]*)\"|([^\s,]+)")


def plain(text: str) -> str:
    """One spelling for each number, so that 12, 12.0 and 1.2e1 are the same value."""
    if text.isdigit() or not NUMBER.fullmatch(text):
        return text
    return f"{Decimal(text).normalize() + 0:f}"


def lower(text: str) -> str:
    """In small letters of the usual width."""
    return text.translate(_FULL_WIDTH).lower()


def loosely(text: str) -> str:
    """Without what a slip adds: capitals, full-width letters, more spaces, a final full stop."""
    tidy = " ".join(lower(text).split())
    return plain(tidy.rstrip(".") or tidy)


def as_list(value: Cell) -> tuple[str, ...] | None:
    """The elements of a list, or of text such as `[3, 0]`, `[3. 0.]` or `tensor([3, 0])`."""
    if isinstance(value, tuple):
        return value
    if not (match := _LIST.fullmatch(value)):
        return None
    inside = _WRAPPED.sub(r"\1", match[1] or match[2] or "")
    return tuple(a or b or plain(bare) for a, b, bare in _ELEMENT.findall(inside))
