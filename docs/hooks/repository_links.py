"""Bring into the site whatever a page links to outside docs/, and point the link at that copy.

Pages link to pictures, source files and the README by their paths in the repository. A link to
something that does not exist is left as it is, so MkDocs reports it.
"""

import os
import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel

FOLDER = "repository"
COPIED = {".png", ".svg", ".pdf", ".html", ".csv", ".ipynb"}
UNSEARCHED = "---\nsearch: {exclude: true}\n---\n"
# Code is matched first, so that what looks like a link inside it stays as it is.
CODE_OR_LINK = re.compile(r"```.*?```|`[^`\n]*`|\]\((?P<path>[^)#:\s]+)(?=[#)])", re.DOTALL)


def listing(path: Path, name: str) -> str:
    """A page that shows a source file, or the names in a folder."""
    if path.is_dir():
        names = sorted(child.name for child in path.iterdir() if child.name[0] not in "._")
        return f"# `{name}/`\n\n" + "".join(f"- `{child}`\n" for child in names)
    language = path.suffix.lstrip(".") or "text"
    return f"{UNSEARCHED}# `{name}`\n\n````{language}\n{path.read_text('utf-8')}\n````\n"


class Linker:
    def __init__(self, files: Files, config: MkDocsConfig) -> None:
        self.files = files
        self.config = config
        self.docs = Path(config.docs_dir)
        self.root = Path(config.config_file_path).parent

    def rewrite(self, page: File, source: Path) -> None:
        """Point the links of a page, which was written at `source`, at their places in the site."""

        def replace(match: re.Match[str]) -> str:
            if match["path"] is None:
                return match[0]
            target = Path(os.path.normpath(source.parent / match["path"]))
            if not target.exists() or not target.is_relative_to(self.root):
                return match[0]
            return "](" + posixpath.relpath(self.place(target), posixpath.dirname(page.src_uri))

        page.content_string = CODE_OR_LINK.sub(replace, page.content_string)

    def place(self, target: Path) -> str:
        """Where a file is in the site. One from outside docs/ is added the first time."""
        if target.is_relative_to(self.docs):
            return target.relative_to(self.docs).as_posix()
        name = target.relative_to(self.root).as_posix()
        as_it_is = target.suffix in {*COPIED, ".md"}
        uri = f"{FOLDER}/{name}" if as_it_is else f"{FOLDER}/{name}.md"
        if self.files.get_file_from_path(uri) is None:
            content = target.read_bytes() if as_it_is else listing(target, name)
            file = File.generated(
                self.config, uri, content=content, inclusion=InclusionLevel.NOT_IN_NAV
            )
            self.files.append(file)
            if target.suffix == ".md":
                self.rewrite(file, target)
        return uri


def on_files(files: Files, config: MkDocsConfig) -> None:
    linker = Linker(files, config)
    for page in list(files.documentation_pages()):
        linker.rewrite(page, linker.docs / page.src_uri)
