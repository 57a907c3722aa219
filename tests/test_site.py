"""The manual's site, built from a repository of a few files with the real settings and hooks."""

import re
import shutil
from pathlib import Path

import pytest
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import Abort

ROOT = Path(__file__).parents[1]


def build_site(folder, page):
    files = {
        "README.md": "# Read me\n\n## Studies\n\n[Back](docs/index.md)",
        "source/game.py": "SCORE = '<b>'",
        "outputs/figure.png": "pixels",
        "docs/index.md": "# Manual",
        "docs/studies/new.md": page,
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    shutil.copy(ROOT / "mkdocs.yml", folder)
    shutil.copytree(ROOT / "docs/hooks", folder / "docs/hooks")
    navigation = ["index.md", {"Studies": ["studies/*.md"]}]
    config = load_config(str(folder / "mkdocs.yml"), nav=navigation, plugins=["search", "offline"])
    config.plugins.on_startup(command="build", dirty=False)
    build(config)
    return folder / "site"


def test_what_a_page_links_to_in_the_repository_is_in_the_site_and_nothing_is_fetched(tmp_path):
    site = build_site(
        tmp_path,
        "![A figure](../../outputs/figure.png) [`game`](../../source/game.py) "
        "[folder](../../source) [table](../../README.md#studies) `f[0](../../README.md)`",
    )
    page = (site / "studies/new.html").read_text()
    addresses = re.findall(r'(?:src|href)="(\.\./repository/[^"#]+)', page)
    figure, source, folder, readme = (site / "studies" / address for address in addresses)
    assert figure.read_text() == "pixels"
    assert "&lt;b&gt;" in source.read_text()
    assert "game.py" in folder.read_text()
    assert '<a href="../index.html">Back</a>' in readme.read_text()
    assert "f[0](../../README.md)" in page
    assert not re.search(r"<(script|link|img)[^>]*https?:", page)


@pytest.mark.parametrize("link", ["../gone.md", "../../gone.py", "../../README.md#gone", "#gone"])
def test_a_broken_link_or_anchor_fails_the_build(tmp_path, link):
    with pytest.raises(Abort, match="1 warnings in strict mode"):
        build_site(tmp_path, f"[text]({link})")
