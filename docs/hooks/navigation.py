"""Expand patterns such as `studies/*.md` in the navigation, so that a new page needs no entry."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig


def expanded(entries: list[str], docs: Path) -> list[str]:
    pages: list[str] = []
    for entry in entries:
        if "*" in entry:
            matches = sorted(path.relative_to(docs).as_posix() for path in docs.glob(entry))
            pages.extend(match for match in matches if match not in entries)
        else:
            pages.append(entry)
    return pages


def on_config(config: MkDocsConfig) -> None:
    for section in config.nav or []:
        if isinstance(section, dict):
            for title, entries in section.items():
                section[title] = expanded(entries, Path(config.docs_dir))
