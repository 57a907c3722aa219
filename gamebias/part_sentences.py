"""What a part says of itself in a report's Methods.

That is a section of its docstring, so it is in no id and no subclass inherits it. The section is a
Jinja template over the part's options. A sentence ends where a line ends with a full stop, and a
line that begins with % is a statement, such as `% if redraw`.

A built-in part's section is read from its source file, which needs no torch. A user's own is
rendered when its run is launched, and the run's record keeps the sentences.
"""

import ast
import inspect
import re
import textwrap
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePath
from typing import Any

import jinja2
from jinja2 import meta
from jinja2.runtime import Context

from gamebias.words import count, listed

HEADING = "In the Methods:"
_SECTION = re.compile(rf"^{HEADING}\n((?: .*\n|\n)*)", re.MULTILINE)


@dataclass(frozen=True)
class Facts:
    """What happened in one stage of a run. A built-in part's template has it as `run`."""

    train_items: int
    batch_size: int
    images: bool = False
    quantities: tuple[str, ...] = ()  # the attributes that are measurements
    generations: int = 1  # that began
    score_name: str = ""
    scored_candidates: int | None = None
    has_fixed_language: bool = False
    has_frequencies: bool = False
    has_own_protocol: bool = False
    stops_only_at_generation_ends: bool = False
    is_noisy: bool = False
    rewards_success: bool = False  # whether the sender learns from the listener's being right


def section_of(docstring: str | None) -> str | None:
    """The template in a docstring, if it has one."""
    found = _SECTION.search(inspect.cleandoc(docstring or "") + "\n")
    return textwrap.dedent(found[1]) if found else None


@cache
def built_in_template(target: str) -> str | None:
    """None for a name outside gamebias. Nothing is imported."""
    if not re.fullmatch(r"gamebias(\.\w+){2,}", target):
        return None
    _, *modules, name = target.split(".")
    module = Path(__file__).parent.joinpath(*modules)
    for file in (module.with_suffix(".py"), module / "__init__.py"):
        for node in ast.parse(file.read_bytes()).body if file.is_file() else ():
            if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name == name:
                return section_of(ast.get_docstring(node))
    return None


def sentences(template: str, values: Mapping[str, Any]) -> list[str]:
    text = _compiled(template).render(values)
    found = (" ".join(each.split()) for each in re.split(r"(?<=\.) *\n", text))
    return [sentence for sentence in found if sentence]


@cache
def mentioned(template: str) -> frozenset[str]:
    """The names that a template reads, with those of the templates that it includes."""
    tree = _ENVIRONMENT.parse(template)
    included = (built_in_template(name or "") for name in meta.find_referenced_templates(tree))
    names = frozenset(meta.find_undeclared_variables(tree))
    return names.union(*(mentioned(each) for each in included if each))


def described(
    template: str | None,
    subject: str,
    target: str,
    options: Mapping[str, Any],
    changed: Collection[str],
    **more: Any,
) -> list[str]:
    """A part's sentences, and then a list of the options that they leave out.

    `subject` is what the part is, such as "game". `changed` are the options that are not at their
    defaults. Nobody else knows the defaults of a user's own part, so those are listed too, unless
    they are 0, false or empty.
    """
    is_own = not target.startswith("gamebias.")
    left_out = [
        f"{key} = {as_text(value)}"
        for key, value in options.items()
        if (key in changed or (is_own and value)) and key not in mentioned(template or "")
    ]
    settings = listed(left_out, len(left_out))
    if template is None:
        origin = ", from outside gamebias" if is_own else ""
        having = f", with {settings}" if settings else ""
        return [f"The {subject} was {as_text(target)}{origin}{having}."]
    found = sentences(template, {**more, **options})
    return [*found, f"The {subject} also had {settings}."] if settings else found


def as_text(value: Any) -> Any:
    """A value as it stands in a sentence, on one line."""
    if isinstance(value, jinja2.Undefined):
        return value  # which raises an error when it is printed
    if isinstance(value, bool) or value is None:
        return {True: "true", False: "false", None: "null"}[value]
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.12g}"
    return re.sub(r"\s+", " ", str(value))


@jinja2.pass_context
def _phrase(context: Context, target: str, **values: Any) -> str:
    """The words of a building block, such as an encoder, to stand inside a sentence."""
    return _ENVIRONMENT.get_template(target).render(values, run=context.get("run")).strip()


@cache
def _compiled(template: str) -> jinja2.Template:
    return _ENVIRONMENT.from_string(template)


class _Undefined(jinja2.StrictUndefined):
    def __format__(self, specification: str) -> str:
        return str(self)  # which raises the error that names it, also from inside `count`


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FunctionLoader(built_in_template),
    undefined=_Undefined,
    line_statement_prefix="%",
    keep_trailing_newline=True,
    finalize=as_text,
)
_ENVIRONMENT.globals = {
    "count": count,
    "listed": lambda values: listed([as_text(value) for value in values], len(values)),
    "file_name": lambda path: PurePath(path).name,
    "phrase": _phrase,
}
