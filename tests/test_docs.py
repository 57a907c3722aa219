"""The manual's examples run, and its links lead somewhere."""

import importlib
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import gamebias
from gamebias import load_study
from gamebias.cli import main
from gamebias.config import ALL_GROUPS
from gamebias.defaults import CONF
from gamebias.sections import SECTIONS
from gamebias.store import find_runs
from tests.studies import configs_of

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


def save_files(page, folder):
    text = (ROOT / "docs" / page).read_text()
    for name, content in re.findall(r"`(mine/\S+)`:\n\n```\w+\n(.*?)```", text, re.S):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def launch(command, folder, epochs, *more):
    words = shlex.split(re.sub(r"epochs=[1-9]\d+", f"epochs={epochs}", command.replace("\\\n", "")))
    words += [*more, "hydra.launcher.n_jobs=1", "--no-report"]
    subprocess.run([sys.executable, "-m", *words], cwd=folder, check=True)


def follow(page, number, folder, epochs=12):
    """Save the page's files, and run one of its commands, shortened."""
    save_files(page, folder)
    launch([c for c in blocks(page, "sh") if "--config-dir" in c][number], folder, epochs)
    return load_study(*(folder / "outputs").iterdir())


@pytest.mark.slow
def test_the_tutorial_goes_from_make_run_to_a_verdict_and_a_dictionary(
    tmp_path, monkeypatch, capsys
):
    save_files("tutorial.md", tmp_path)
    monkeypatch.chdir(tmp_path)
    make, idea, dictionary = blocks("tutorial.md", "sh")

    recipe = subprocess.check_output(["make", "--dry-run", make.split()[1]], cwd=ROOT, text=True)
    quick = recipe.partition("launch.py")[2].splitlines()[0]
    launch(f"gamebias launch {quick} seed=0 train.epochs=3 transfer.epochs=3", tmp_path, 3)
    assert list(load_study("outputs/quick").runs["game"]) == ["referential", "reconstruction"]

    launch(idea.splitlines()[-1], tmp_path, 0)
    study = load_study("outputs/picky")
    assert list(study.claims["result"]) == ["reproduced"]
    means = study.runs.groupby("condition")[["distinct_messages", "test_score"]].mean()
    assert means.loc["picky"].tolist() == pytest.approx([6, 1], rel=0.15)
    assert means.loc["thorough", "distinct_messages"] == pytest.approx(90, abs=15)

    _, command, pattern = dictionary.split()
    [language] = tmp_path.glob(pattern)
    assert main([command, str(language)]) == 0
    printed = capsys.readouterr().out
    assert re.findall(r"(attribute_\d) +(\d)", printed) == [("attribute_1", v) for v in "012345"]
    assert "dictionary_accuracy 0.3333" in printed


def test_the_manual_lists_the_public_names():
    table = (ROOT / "docs/reference/api.md").read_text()
    listed = [
        (module, name)
        for module, names in re.findall(r"^\|[^|]+\| `(gamebias\S*)` \|(.*)", table, re.M)
        for name in re.findall(r"`(\w+)`", names)
    ]
    assert {name for module, name in listed if module == "gamebias"} == set(gamebias.__all__)
    for module, name in listed:
        assert hasattr(importlib.import_module(module), name), name


def test_the_guide_to_ones_own_data_trains_on_a_table_and_on_embeddings(tmp_path, monkeypatch):
    save_files("how-to/data.md", tmp_path)
    monkeypatch.chdir(tmp_path)
    exec(blocks("how-to/data.md", "python")[0], {})
    for command, items in zip(blocks("how-to/data.md", "sh"), [10, 100], strict=True):
        words = shlex.split(re.sub(r"epochs=\d+", "epochs=1", command.replace("\\\n", "")))
        for config in configs_of(*words[3:], "seed=0", multirun=True):
            assert len(gamebias.train(config).language()) == items


def test_the_guide_to_measuring_finds_its_languages_compositional(tmp_path, capsys):
    (tmp_path / "language.csv").write_text(blocks("how-to/measure.md", "csv")[0])
    assert gamebias.measure(tmp_path / "language.csv")["topsim"].item() == 1
    assert gamebias.dictionary(tmp_path / "language.csv").empty
    exec(blocks("how-to/measure.md", "python")[0], {})
    printed = capsys.readouterr().out
    assert printed.startswith("1.0\n")
    assert printed.count("attribute_") == 12


@pytest.mark.slow
def test_the_new_game_is_swept_and_used_as_a_target(tmp_path):
    runs = follow("how-to/extending.md", 0, tmp_path, epochs=5).runs
    assert runs["game"].value_counts().to_dict() == {"referential": 3, "sameness": 3}
    assert runs["transfer_sameness"].between(0.6, 1).all()


@pytest.mark.slow
def test_the_new_agent_is_measured_and_probed(tmp_path):
    study = follow("how-to/new-agent.md", 0, tmp_path)
    assert study.runs["orderless"].between(0.1, 1).all()
    assert study.comparisons.set_index("measure").loc["orderless", "margin"] == 0.05
    probe = [sys.executable, "mine/probe.py"]
    lines = subprocess.check_output(probe, cwd=tmp_path, text=True).splitlines()
    assert [float(line.split()[1]) > 0.5 for line in lines] == [True] * 3


def test_the_new_channel_erases_symbols_and_keeps_the_usual_keys(tmp_path):
    names = {}
    exec(blocks("how-to/new-channel.md", "python")[0], names)
    channel = gamebias.Part(names["Erasure"], length=2, lost=0.25).build()
    torch.manual_seed(0)
    [heard] = channel.deliver([torch.eye(7).repeat(1000, 1)])
    assert (heard.amax(1) < 1).float().mean() == pytest.approx(0.25, abs=0.02)


@pytest.mark.slow
def test_the_new_channel_changes_the_training(tmp_path):
    curves = follow("how-to/new-channel.md", 0, tmp_path, epochs=200).curves()
    losses = curves.pivot_table("train_loss", "seed", "condition")
    assert (losses["erasure"] > losses["gumbel"]).all()
    assert (losses < 0.6).all(axis=None)  # chance is ln 2


def test_the_game_of_two_turns_is_learned_and_transcribed(tmp_path, monkeypatch):
    save_files("how-to/extending.md", tmp_path)
    monkeypatch.chdir(tmp_path)
    command = next(c for c in blocks("how-to/extending.md", "sh") if "game=ask" in c)
    words = shlex.split(command.replace("epochs=300", "epochs=40").replace("\\\n", ""))
    assert main([*words[1:], "hydra.launcher.n_jobs=1", "--no-report"]) == 0
    [run] = find_runs(tmp_path / "outputs/ask")
    assert run.curve()["train_score"].iloc[-1] > 0.3  # chance is 1/6
    assert len(run.transcripts()) == 216 * 3 * 2


@pytest.mark.slow
def test_the_new_protocol_takes_turns(tmp_path):
    curves = follow("how-to/new-protocol.md", 0, tmp_path, epochs=20).curves()
    assert list(curves[curves["condition"] == "turns"]["generation"]) == [0, 1] * 2


def test_the_plan_in_the_manual_passes_its_checks(tmp_path, capsys):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/cells.yaml").write_text(blocks("how-to/plans.md", "yaml")[0])
    words = ["-m", "--config-dir", str(tmp_path), "experiment=cells", f"output_dir={tmp_path}"]
    assert main(["launch", *words, "--dry-run"]) == 0
    assert "read at 10, 15, 20, 25 and 30 seeds" in capsys.readouterr().out


def test_the_python_examples_train_a_run_and_load_its_agents(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(blocks("reference/configuration.md", "python")[0], names)
    assert names["run"].status() == "done"
    exec(blocks("how-to/agents.md", "python")[0], names)
    assert all(weight.grad.any() for weight in names["agents"].sender.parameters())


def test_every_launch_in_the_manual_composes(monkeypatch):
    text = "".join(page.read_text() for page in PAGES).replace("\\\n", "")
    commands = re.findall(r"^(?:python launch\.py|gamebias launch) (.*)", text, re.M)
    local = [
        c for c in commands if not re.search(r"config-dir|agent=egg|warm_start|\.path=|\.\.\.", c)
    ]
    assert len(local) > 8
    for command in sorted(set(local)):
        words = shlex.split(command, comments=True)
        assert configs_of(*(w for w in words if "=" in w), multirun="-m" in words)


def test_every_key_is_in_the_manual():
    text = "".join(page.read_text() for page in PAGES)
    for group in ALL_GROUPS:
        for path in (CONF / group).glob("*.yaml"):
            for key in re.findall(r"^(?!defaults)([a-z]\w*):", path.read_text(), re.M):
                assert re.search(rf"[`.]{key}[`=]", text), f"{group}.{key}"
    for key in (key for section in SECTIONS.values() for key in section().to_dict()):
        assert re.search(rf"\.{key}[`=]", text), key


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
