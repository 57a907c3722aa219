"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from gamebias.config import GROUPS
from gamebias.sweep.compose import CONF
from tests.studies import configs_of

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


def test_the_new_game_is_swept_and_used_as_a_target(tmp_path):
    text = (ROOT / "docs/extending.md").read_text()
    for name, content in re.findall(r"`(mine/\S+)`:\n\n```\w+\n(.*?)```", text, re.S):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    command = blocks("extending.md", "sh")[0].replace("\\\n", "")
    shortened = shlex.split(re.sub(r"epochs=\d+", "epochs=5", command))
    subprocess.run([sys.executable, "-m", *shortened], cwd=tmp_path, check=True)
    runs = pd.read_csv(tmp_path / "outputs/sameness/report/runs.csv")
    assert runs["game"].value_counts().to_dict() == {"referential": 3, "sameness": 3}
    assert runs["transfer_sameness"].between(0.6, 1).all()


def test_the_python_example_trains_a_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(blocks("configuration.md", "python")[0], names)
    assert names["run"].status() == "done"


def test_every_launch_in_the_manual_composes(monkeypatch):
    text = "".join(page.read_text() for page in PAGES).replace("\\\n", "")
    commands = re.findall(r"^(?:python launch\.py|gamebias launch) (.*)", text, re.M)
    local = [c for c in commands if not re.search(r"config-dir|agent=egg|\.path=|\.\.\.", c)]
    assert len(local) > 8
    for command in local:
        words = shlex.split(command, comments=True)
        assert configs_of(*(w for w in words if "=" in w), multirun="-m" in words)


def test_every_key_is_in_the_manual():
    text = "".join(page.read_text() for page in PAGES)
    for group in GROUPS:
        for path in (CONF / group).glob("*.yaml"):
            for key in re.findall(r"^([a-z]\w*):", path.read_text(), re.M):
                assert re.search(rf"[`.]{key}[`=]", text), f"{group}.{key}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
