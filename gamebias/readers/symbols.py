"""Cutting messages into symbols, however they are spelt."""

import re
from collections.abc import Callable, Iterable
from typing import Literal

import pandas as pd

from gamebias.errors import GamebiasError
from gamebias.readers.spelling import Spellings, as_list, lower, plain
from gamebias.readers.table import Cell, Source, brief
from gamebias.vector_text import are_vectors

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
_PADDING = {"0", "-1", "<eos>", "<pad>", "eos", "pad", "</s>", "[eos]", "[pad]", "<end>", "-100"}


def split_messages(
    source: Source, column: pd.Series, symbols: Symbols | None, eos: str | None, from_run: bool
) -> list[Message]:
    """One way of cutting serves the whole column. `from_run`: it is laid out as language.csv."""
    firsts = {value: row for row, value in column.drop_duplicates().items()}
    if symbols in (None, "words") and _are_vectors(firsts):
        return [tuple(str(value).split()) for value in column]
    lists = {value: as_list(value) for value in firsts if value != ""}
    texts = {str(value): firsts[value] for value, parts in lists.items() if parts is None}
    if symbols == "characters" or (symbols and texts):
        lists = {value: value for value in lists if isinstance(value, tuple)}
    elif texts and len(texts) < len(lists):
        raise _mixture(source, texts, {str(v): firsts[v] for v in lists if v not in texts})
    found: dict[Cell, Message] = {"": ()}
    found |= {
        v: _listed(source, parts, firsts[v]) for v, parts in lists.items() if parts is not None
    }
    texts = {str(value): row for value, row in firsts.items() if value not in found}
    if texts:
        cut = CUTS[symbols] if symbols else _choose_cut(source, texts, eos, from_run)
        found |= {text: cut(text) for text in texts}
    return [found[value] for value in column]


def _are_vectors(cells: Iterable[Cell]) -> bool:
    return are_vectors([word for cell in cells for word in str(cell).split()])


def _mixture(source: Source, texts: dict[str, object], lists: dict[str, object]) -> GamebiasError:
    """Name a message of the rarer kind, and the flag that reads brackets as a part of the text."""
    if len(lists) < len(texts):
        (text, row), fault = next(iter(lists.items())), "is in brackets like a list, unlike"
    else:
        (text, row), fault = next(iter(texts.items())), "is not a list, unlike"
    cuts = ["characters"]
    for cut, gap in (("words", " "), ("commas", ",")):
        if any(gap in other for other in texts):
            cuts.insert(0, cut)
    flags = " or ".join(source.setting("symbols", cut) for cut in cuts)
    return source.error(
        f"'{brief(text)}' {fault} other messages. Mend it, or if brackets belong to the symbols, "
        f"add {flags}.",
        row,
    )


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
            "this message is nested, has a gap or was cut short with '...'. Give a flat list, or "
            f"if brackets are symbols, add {source.setting('symbols', 'characters')}.",
            row,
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
        f"Mend it, or add {setting('characters')} or "
        f"{setting('commas' if ',' in odd else 'words')}.",
        texts[odd],
    )


def _cut_digits(
    source: Source, texts: dict[str, object], from_run: bool
) -> Callable[[str], Message]:
    """Is 12 one symbol or two? Only a leading zero settles it."""
    longest = max(texts, key=len)
    if len(longest) == 1 or any(text[0] == "0" and text[1:] for text in texts):
        return CUTS["characters"]
    characters, words = (source.setting("symbols", cut) for cut in ("characters", "words"))
    is_even = all(len(text) == len(longest) for text in texts)
    if is_even and not from_run:
        source.warn(
            f"'{brief(longest)}' is read as with {characters}, a symbol a digit. If each number is "
            f"one symbol, add {words}."
        )
        return CUTS["characters"]
    if from_run and not is_even and len(longest) == 2:
        source.warn(
            f"'{longest}' is read as one symbol, as a run writes it. If not, add {characters}."
        )
        return CUTS["words"]
    raise source.error(
        f"the symbols of '{brief(longest)}' are ambiguous. Check that no leading zeros were lost, "
        f"then add {characters} for a symbol a digit, or {words} for a symbol a number.",
        texts[longest],
    )


def spelt_alike(
    source: Source, messages: list[Message], rows: pd.Index, spellings: Spellings | None
) -> list[Message]:
    """Capitals, full-width letters and a final full stop are slips or symbols. The user says."""
    if spellings == "merge":
        return [_tidy(message) for message in messages]
    slips = set() if spellings else _slips(set(messages))
    for row, message in zip(rows, messages, strict=True):
        if message in slips:
            merge, keep = (source.setting("message_spellings", way) for way in ("merge", "keep"))
            raise source.error(
                f"the message [{brief(' '.join(message))}] has a capital, a full-width letter or a "
                f"final full stop that others lack. Add {merge} to ignore these, or {keep} if they "
                "tell symbols apart.",
                row,
            )
    return messages


def _tidy(message: Message) -> Message:
    symbols = [lower(symbol) for symbol in message]
    if symbols and symbols != ["."]:
        symbols[-1] = symbols[-1].removesuffix(".")
    return tuple(filter(None, symbols))


def _slips(messages: set[Message]) -> set[Message]:
    """The messages that may be mistyped. A capital or a full stop inside a message is meant."""
    used = set().union(*messages)
    if all(lower(symbol) == symbol and "." not in symbol for symbol in used):
        return set()
    texts = {message: "".join(message) for message in messages}
    slips = {m for m in messages if _tidy(m) != m and _tidy(m) in messages}
    is_cased = any(
        text[1:] != text[1:].lower() and not (text.isupper() and len(text) > 2)
        for text in texts.values()
    )
    twins = {s for s in used if lower(s) != s and lower(s) in used}
    if is_cased:
        twins = {symbol for symbol in twins if lower(symbol) != symbol.lower()}
    slips |= {message for message in messages if twins.intersection(message)}
    stopped = {message for message, text in texts.items() if text.endswith(".") and text[1:]}
    if stopped != messages - {()} and not any("." in text[:-1] for text in texts.values()):
        slips |= stopped
    return slips


def cut_at(messages: list[Message], eos: str) -> list[Message]:
    return [message[: message.index(eos)] if eos in message else message for message in messages]


def likely_end_symbol(messages: list[Message], from_run: bool = False) -> str | None:
    """A usual end symbol that closes every message, or that only ever comes at their ends.

    A sender may well close every message alike, so `from_run` counts only repeated padding.
    """
    distinct = set(messages)
    if len(distinct) < 2 or max(map(len, distinct)) < 2:
        return None
    for symbol in sorted({m[-1] for m in distinct if m and m[-1].lower() in _PADDING}):
        tails = [m[m.index(symbol) :] for m in distinct if symbol in m]
        closes = all(m[-1:] == (symbol,) for m in distinct)
        pads = all(set(tail) == {symbol} for tail in tails)
        if (pads and len(set(map(len, tails))) > 1) if from_run else (pads or closes):
            # Padding may follow an end symbol of its own.
            return likely_end_symbol(cut_at(list(distinct), symbol), from_run) or symbol
    return None
