"""Cutting messages into symbols, however they are spelt."""

import re
from collections.abc import Callable
from typing import Literal

import pandas as pd

from gamebias.readers.spelling import as_list, plain
from gamebias.readers.table import Cell, Source, brief

Symbols = Literal["characters", "words", "commas"]
Message = tuple[str, ...]

_INTEGER = r"-?(?:0|[1-9]\d*)(?:\.0*|\.\d+e\+\d\d)?"
_JOINED = re.compile(r"\d+(?:([-;|_/:])\d+(?:\1\d+)*)?", re.ASCII)
_DAMAGED = {
    r"[\x00-\x1f\x7f\ufffd]": "holds a control or replacement character",
    r"\A(\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d\Z": "has been turned into a date by a spreadsheet",
    r"\A\d[.,]\d+E\+\d+\Z": "has been rounded by a spreadsheet",
    r"\A#(N/A|[A-Z/0]+[!?])\Z": "is a spreadsheet's error",
}
_PADDING = {"0", "-1", "<eos>", "<pad>", "eos", "pad", "</s>"}


def split_messages(
    source: Source, column: pd.Series, symbols: Symbols | None, eos: str | None, from_run: bool
) -> list[Message]:
    """One way of cutting serves the whole column. `from_run`: it is laid out as language.csv."""
    firsts = {value: row for row, value in column.drop_duplicates().items()}
    lists = {value: as_list(value) for value in firsts if value != ""}
    if symbols == "characters" or (symbols and None in lists.values()):
        lists = {value: value for value in lists if isinstance(value, tuple)}
    found: dict[Cell, Message] = {"": ()}
    found |= {
        v: _listed(source, parts, firsts[v]) for v, parts in lists.items() if parts is not None
    }
    texts = {str(value): row for value, row in firsts.items() if value not in found}
    if texts and len(found) > 1 and not symbols:
        text, row = next(iter(texts.items()))
        raise source.error(
            f"'{brief(text)}' is not a list, as other messages are. Mend it, or add "
            f"{source.setting('symbols', 'characters')} if brackets are symbols.",
            row,
        )
    if texts:
        cut = CUTS[symbols] if symbols else _choose_cut(source, texts, eos, from_run)
        found |= {text: cut(text) for text in texts}
    return [found[value] for value in column]


CUTS: dict[str, Callable[[str], Message]] = {
    "characters": tuple,
    "words": lambda text: tuple(text.split()),
    "commas": lambda text: tuple(part.strip() for part in text.split(",") if part.strip()),
}


def _listed(source: Source, parts: Message, row: object) -> Message:
    while parts and not parts[-1]:
        parts = parts[:-1]
    if "..." in parts or "" in parts or any(part[:1] in "([" and part[1:] for part in parts):
        raise source.error(
            "this message is nested, has a gap or was cut short with '...'. Give a flat list.", row
        )
    return parts


def _choose_cut(
    source: Source, texts: dict[str, object], eos: str | None, from_run: bool
) -> Callable[[str], Message]:
    def setting(value: str) -> str:
        return source.setting("symbols", value)

    token = _INTEGER if eos is None else f"(?:{_INTEGER}|{re.escape(eos)})"
    numbers = re.compile(rf"{token}(?:[\s,]+{token})*,?", re.ASCII)
    if all(text.isascii() and text.isdigit() for text in texts):
        return _cut_digits(source, texts, from_run)
    if all(map(numbers.fullmatch, texts)):
        return lambda text: tuple(map(plain, text.replace(",", " ").split()))
    for pattern, cause in _DAMAGED.items():
        for text in filter(re.compile(pattern).search, texts):
            raise source.error(f"the message '{brief(text)}' {cause}. Mend it.", texts[text])
    if all(map(_JOINED.fullmatch, texts)):
        source.warn(
            "each number is read as one symbol, and what joins them as none. "
            f"Add {setting('characters')} to count every character."
        )
        return lambda text: tuple(re.findall(r"\d+", text))

    others = [text for text in texts if not (numbers.fullmatch(text) or text.isdigit())]
    gaps = [text for text in texts if re.search(r"[\s,]", text)]
    if not gaps and 2 * len(others) > len(texts):
        return CUTS["characters"]
    if 2 * len(others) > len(texts) and 2 * len(gaps) > len(texts):
        kind = "commas" if 2 * sum("," in text for text in gaps) > len(gaps) else "words"
        if any(len(symbol) > 1 for text in texts for symbol in CUTS[kind](text)):
            source.warn(
                f"messages such as '{brief(gaps[0])}' are read as with {setting(kind)}. "
                f"Add that to confirm it, or {setting('characters')} to count every character."
            )
        return CUTS[kind]
    odd = (others if 0 < 2 * len(others) <= len(texts) else gaps or list(texts))[0]
    raise source.error(
        f"'{brief(odd)}' is spelt unlike the other messages, so the symbols are ambiguous. "
        f"Mend it, or add {setting('characters')} or {setting('words')}.",
        texts[odd],
    )


def _cut_digits(
    source: Source, texts: dict[str, object], from_run: bool
) -> Callable[[str], Message]:
    """Is 12 one symbol or two? Only a leading zero settles it."""
    longest = max(texts, key=len)
    if len(longest) == 1 or any(text[0] == "0" and text[1:] for text in texts):
        return CUTS["characters"]
    choice = (
        f"{source.setting('symbols', 'characters')} for a symbol a digit, "
        f"or {source.setting('symbols', 'words')} for a symbol a number."
    )
    if not from_run and any(len(text) != len(longest) for text in texts):
        raise source.error(
            f"the symbols of '{brief(longest)}' are ambiguous. Check that no leading zeros were "
            f"lost, then add {choice}",
            texts[longest],
        )
    count = "one symbol" if from_run else f"{len(longest)} symbols"
    source.warn(f"'{brief(longest)}' is ambiguous, and is read as {count}. Add {choice}")
    return CUTS["words" if from_run else "characters"]


def cut_at(messages: list[Message], eos: str) -> list[Message]:
    return [message[: message.index(eos)] if eos in message else message for message in messages]


def likely_end_symbol(messages: list[Message]) -> str | None:
    """A usual end symbol that closes every message, or that only ever pads them."""
    distinct = set(messages)
    for symbol in sorted({m[-1] for m in distinct if m and m[-1].lower() in _PADDING}):
        tails = [m[m.index(symbol) :] for m in distinct if symbol in m]
        closes = all(m[-1:] == (symbol,) for m in distinct)
        pads = all(set(tail) == {symbol} for tail in tails) and (
            symbol != "0" or max(map(len, tails)) > 1
        )
        if len(distinct) > 1 and (closes or pads):
            return symbol
    return None
