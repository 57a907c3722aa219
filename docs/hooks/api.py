"""Follow the table of public names with their signatures and docstrings.

The table stays the only list of those names, and it is all that a reader of the Markdown sees.
"""

import re
from typing import Any

from mkdocs.structure.pages import Page

API_PAGE = "reference/api.md"
ROW = re.compile(r"^\| ([^|]+) \| `(gamebias[\w.]*)` \|(.*)\|$", re.MULTILINE)


def public_names(markdown: str) -> dict[str, list[str]]:
    """The dotted names in the table, by the purpose that it gives them."""
    names: dict[str, list[str]] = {}
    for purpose, module, cell in ROW.findall(markdown):
        in_row = [f"{module}.{name}" for name in re.findall(r"`(\w+)`", cell)]
        names.setdefault(purpose, []).extend(in_row)
    return names


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    if page.file.src_uri != API_PAGE:
        return markdown
    blocks = [markdown]
    for purpose, names in public_names(markdown).items():
        blocks.append(f"## {purpose}")
        blocks.extend(f"::: {name}" for name in names)
    return "\n\n".join(blocks)
