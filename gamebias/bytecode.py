"""What a compiled function does and what it names, whatever its comments, docstrings and layout."""

import dis
from bisect import bisect_left
from collections.abc import Iterator
from types import CodeType
from typing import Any, NamedTuple

_IDLE = ("NOP", "EXTENDED_ARG")
_ABOUT_A_CLASS = ("__doc__", "__firstlineno__")
_GLOBAL = ("LOAD_GLOBAL", "LOAD_NAME")
_ENCLOSED = ("LOAD_DEREF", "LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_DEREF")


class Use(NamedTuple):
    """A name from outside a function, with the attributes and constant items taken from it."""

    name: str
    is_global: bool  # or else it is an enclosing function's
    steps: tuple[tuple[bool, Any], ...]  # whether each is an item, and its key

    def __str__(self) -> str:
        steps = (f"[{key!r}]" if is_item else f".{key}" for is_item, key in self.steps)
        return self.name + "".join(steps)


def steps(code: CodeType) -> list[Any]:
    """Its parameters, instructions and handlers, as data. They differ between Pythons."""
    kept = _instructions(code)
    offsets = [instruction.offset for instruction in kept]
    described: list[Any] = [code.co_varnames, code.co_argcount, code.co_kwonlyargcount]
    for instruction in kept:
        is_jump = instruction.opcode in dis.hasjrel
        value = bisect_left(offsets, instruction.argval) if is_jump else instruction.argval
        if instruction.opcode in dis.hasconst:  # Python 3.11 does not look up that of KW_NAMES
            value = code.co_consts[instruction.arg or 0]
        described.append((instruction.opname, _constant(value)))
    for entry in dis.Bytecode(code).exception_entries:  # type: ignore[attr-defined]
        described.append(
            [bisect_left(offsets, at) for at in (entry.start, entry.end, entry.target)]
        )
    return described


def uses(code: CodeType) -> list[Use]:
    """Those of the functions inside it too."""
    found = set()
    for kept in map(_instructions, _within(code)):
        for i, instruction in enumerate(kept):
            if instruction.opname in (*_GLOBAL, *_ENCLOSED):
                is_global = instruction.opname in _GLOBAL
                found.add(Use(instruction.argval, is_global, tuple(_taken(kept, i + 1))))
    return sorted(found, key=repr)


def imports(code: CodeType) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The module of each import statement, with its leading dots, and the names taken from it."""
    for kept in map(_instructions, _within(code)):
        for level, names, statement in zip(kept, kept[1:], kept[2:], strict=False):
            if statement.opname == "IMPORT_NAME":
                yield "." * level.argval + statement.argval, names.argval or ()


def _taken(kept: list[dis.Instruction], at: int) -> Iterator[tuple[bool, Any]]:
    while at + 1 < len(kept):
        instruction, following = kept[at], kept[at + 1]
        if instruction.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            yield False, instruction.argval
            at += 1
        elif isinstance(instruction.argval, str) and (instruction.opname, following.opname) == (
            "LOAD_CONST",
            "BINARY_SUBSCR",
        ):
            yield True, instruction.argval
            at += 2
        else:
            return


def _instructions(code: CodeType) -> list[dis.Instruction]:
    kept: list[dis.Instruction] = []
    for instruction in dis.get_instructions(code):
        if instruction.opname == "STORE_NAME" and instruction.argval in _ABOUT_A_CLASS:
            kept.pop()  # the constant that it stores
        elif instruction.opname not in _IDLE:
            kept.append(instruction)
    return kept


def _within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _within(constant)


def _constant(value: Any) -> Any:
    if isinstance(value, CodeType):
        return steps(value)
    if isinstance(value, tuple):
        return [_constant(each) for each in value]
    return sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value)
