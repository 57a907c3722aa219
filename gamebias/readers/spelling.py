"""Numbers and lists, as programs print them."""

import re
from decimal import Decimal

from gamebias.readers.table import NUMBER, Cell

_LIST = re.compile(r"(?:\w+\()?\[(.*)\](?:, *\w+=.*)?\)?|\((.*)\)", re.DOTALL)
_WRAPPED = re.compile(r"(?:np\.\w+|tensor)\(([^()]*)\)")
_ELEMENT = re.compile(r"'([^']*)'|\"([^\"]*)\"|([^\s,]+)")


def plain(text: str) -> str:
    """One spelling for each number, so that 12, 12.0 and 1.2e1 are the same value."""
    if text.isdigit() or not NUMBER.fullmatch(text):
        return text
    return f"{Decimal(text).normalize() + 0:f}"


def as_list(value: Cell) -> tuple[str, ...] | None:
    """The elements of a list, or of text such as `[3, 0]`, `[3. 0.]` or `tensor([3, 0])`."""
    if isinstance(value, tuple):
        return value
    if not (match := _LIST.fullmatch(value)):
        return None
    inside = _WRAPPED.sub(r"\1", match[1] or match[2] or "")
    return tuple(a or b or plain(bare) for a, b, bare in _ELEMENT.findall(inside))
