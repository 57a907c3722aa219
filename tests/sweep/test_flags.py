"""Names as typed, settings from files, and Hydra's flags."""

import os
import shutil
import subprocess
import sys
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

import pytest
import yaml

from gamebias.cli import main
from gamebias.errors import GamebiasError
from gamebias.sweep.composing.compose import composer
from tests.studies import configs_of

GLOBAL = "# @package _global_\n"


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """Writes a file into the folder `mine`, in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(name, text):
        (path := Path("mine", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    return write


@pytest.fixture
def launch(capsys):
    def run(*words, status=0):
        assert main(["launch", *words]) == status
        output = capsys.readouterr()
        return output.err if status else output.out

    return run


def test_names_are_taken_as_typed():
    names = ["2024_01", "1e3", "007", "true", "1.10"]
    configs = configs_of(
        f"condition={','.join(names)}", "study=1e3", "output_dir=007", "seed=0", multirun=True
    )
    assert [config.condition for config in configs] == names
    assert configs[0].study_dir == Path("007/1e3")


def test_a_study_whose_name_was_read_as_a_number_is_not_trained_again_beside_it(tmp_path):
    (tmp_path / "202401/referential-d9d8b830/seed-0").mkdir(parents=True)
    words = [f"output_dir={tmp_path}", "study=2024_01"]
    with pytest.raises(GamebiasError, match="rename that folder to 2024_01, or write study=202401"):
        configs_of(*words)
    assert configs_of(words[0], "study='2024_01'")[0].study == "2024_01"
    (tmp_path / "2024_01").mkdir()
    assert configs_of(*words)[0].study == "2024_01"


def test_the_clock_is_read_once_a_launch(monkeypatch):
    ticks = count()

    class Clock:
        def now():
            return datetime(2024, 1, 1) + timedelta(days=next(ticks))

    monkeypatch.setattr("hydra.core.utils.datetime", Clock)
    configs = configs_of("study=${now:%j}_${hydra:runtime.choices.agent}", multirun=True)
    [study] = {config.study for config in configs}
    assert len(configs) == 10 and study[3:] == "_lstm"


def test_conditions_can_be_added_and_removed_and_follow_the_command_line():
    added = "+conditions.wide=['game.candidates=${dataset.values}','train={lr:0.5}']"
    words = ["+experiment=paper", added, "~conditions.referential", "dataset.values=5", "seed=0"]
    first, second = configs_of(*words, "train={epochs:7}", multirun=True)
    assert (first.condition, second.condition) == ("reconstruction", "wide")
    assert (second.game.options["candidates"], second.train.lr, second.train.epochs) == (5, 0.5, 7)


def test_a_file_can_pick_a_condition(mine):
    mine("experiment/own.yaml", GLOBAL + "conditions: {a: [], b: [agent=gru]}\ncondition: b")
    with composer(["experiment=own"], Path("mine")) as composed:
        assert {config.agent.name for config in composed.configs(multirun=True)} == {"gru"}


def test_no_experiment_can_be_chosen_by_name():
    assert configs_of("experiment=none") == configs_of("~experiment") == configs_of()


def test_an_experiment_chooses_its_launcher_and_the_command_line_has_the_last_word(mine, launch):
    pytest.importorskip("submitit")
    mine("experiment/big.yaml", GLOBAL + "defaults: [{override /hydra/launcher: slurm}]")
    words = ["-cd", "mine", "experiment=big", "-c", "hydra", "-p", "hydra.launcher._target_"]
    assert launch(*words).endswith("SlurmLauncher\n")
    assert launch(*words, "hydra/launcher=local").endswith("JoblibLauncher\n")


@pytest.mark.parametrize(
    "group, text, error",
    [
        ("experiment", "hydra: {run: {dir: x}}", "hydra.run.dir has no effect"),
        ("experiment", "hydra: {job: {chdir: true}}", "hydra.job.chdir has no effect"),
        ("agent", "hydra: {launcher: {n_jobs: 1}}", "agent=own sets hydra.launcher.n_jobs"),
    ],
)
def test_a_file_cannot_set_what_would_be_ignored(mine, launch, group, text, error):
    mine(f"{group}/own.yaml", GLOBAL + text)
    assert error in launch("-cd", "mine", f"{group}=own", status=2)


def test_a_launcher_of_ones_own_is_not_hidden_by_a_built_in_one(mine, launch):
    mine("hydra/launcher/slurm.yaml", "")
    assert "name of a built-in option" in launch("-cd", "mine", status=2)


def test_a_primary_config_and_a_search_path_of_ones_own(mine):
    primary = "defaults: [config, {override game: deep}, _self_]\nstudy: lab\n"
    mine("lab.yaml", primary + "hydra: {searchpath: ['file://mine/more']}")
    mine("more/game/deep.yaml", "defaults: [reconstruction]\nlayers: 5")
    with composer(["transfer.games=[deep]"], Path("mine"), "lab") as composed:
        [config] = composed.configs(multirun=False)
    assert config.study == "lab"
    assert config.game.changed() == config.targets["deep"].changed() == {"layers": 5}
    words = ["hydra.searchpath=[file://mine/more]", "game=glob(de*)", "seed=0"]
    assert [c.game for c in configs_of(*words, multirun=True)] == [config.game]


def test_a_group_that_is_null_by_default_needs_no_code(mine):
    mine("lab.yaml", "defaults: [config, {extra: null}, _self_]")
    mine("extra/slow.yaml", GLOBAL + "train: {lr: 0.5}")
    with composer(["extra=none,slow", "seed=0"], Path("mine"), "lab") as composed:
        assert [config.train.lr for config in composed.configs(multirun=True)] == [0.001, 0.5]


def test_cfg_shows_a_launcher_that_follows_the_runs_keys(launch):
    words = ["threads=3", "hydra.launcher.n_jobs=${threads}", "--cfg", "all"]
    assert yaml.safe_load(launch(*words))["hydra"]["launcher"]["n_jobs"] == "${threads}"
    shown = yaml.safe_load(launch(*words, "--resolve"))
    assert shown["hydra"]["launcher"]["n_jobs"] == shown["threads"] == 3


def test_info_describes_the_first_run_and_writes_nothing(mine, launch):
    shown = launch("-m", "experiment=quick", "condition=reconstruction", "--info", "defaults")
    assert "game/reconstruction" in shown and "seeds/ten" in shown
    assert not os.listdir()


@pytest.mark.parametrize(
    "line, expected",
    [
        ("gamebias launch --dry-run -m agent=gru,rnn game=rec", "game=reconstruction"),
        ("python launch.py game=contrastive game.score_c", "game.score_candidates="),
        ("gamebias launch -cd mine experiment=ow", "experiment=own"),
        ("gamebias status ga", ""),
    ],
)
def test_tab_completion(mine, launch, monkeypatch, line, expected):
    mine("experiment/own.yaml", GLOBAL)
    monkeypatch.setenv("COMP_LINE", line)
    assert launch("-sc", "query=bash").strip() == expected


@pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="needs bash")
def test_the_installed_completion_asks_the_launch_command(launch, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["gamebias"])
    script = launch("-sc", "install=bash")
    stand_in = 'gamebias() { echo "$1$2"; }; command() { echo "$BASH"; }'
    ask = "COMP_LINE='gamebias l' COMP_CWORD=1 gamebias_bash_completion; echo $COMPREPLY"
    done = subprocess.run(["bash", "-c", f"{stand_in}\n{script}\n{ask}"], capture_output=True)
    assert done.stdout == b"launch-sc\n"
