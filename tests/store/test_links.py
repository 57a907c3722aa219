"""Nothing outside a study is written or deleted, whatever links a received study holds."""

import errno
import json
import os
import shutil
import sys

import pytest

from gamebias import GamebiasError, load_study, train
from gamebias.cli import main
from gamebias.files import write_text
from gamebias.store import find_runs
from tests.analysis.simulated import write_run
from tests.studies import tiny, tiny_config

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs links and flock")
WORDS = ["transfer.games=[referential]", "train.snapshot_every=6", "checkpoint.seconds=0"]


def state_of(folder):
    paths = [folder, *folder.rglob("*")]
    return {p: (p.stat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in paths}


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("gamebias.report.files.charts", lambda study: [])


@pytest.fixture
def thesis(tmp_path):
    for name in ("thesis/thesis.tex", "thesis/tables/thesis.tex"):
        write_text(tmp_path / name, "three years")
    return tmp_path / "thesis"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return train(tiny_config(tmp_path_factory.mktemp("theirs"), *WORDS))


@pytest.fixture
def received(trained, tmp_path):
    return find_runs(shutil.copytree(trained.path.parents[1], tmp_path / "outputs/default"))[0]


def launch(folder, *words):
    return main(["launch", *tiny(folder, *WORDS, *words), "--no-report"])


@pytest.mark.parametrize("link", ["report", "report/tables", "report/figures"])
def test_a_report_goes_through_no_link_of_the_study(tmp_path, thesis, link, capsys):
    write_run(study := tmp_path / "study", 0)
    (study / link).parent.mkdir(exist_ok=True)
    (study / link).symlink_to(thesis)
    listed = ["tables/thesis.tex", "figures/thesis.tex"]
    write_text(study / "report/report.json", json.dumps({"files": listed}))
    before = state_of(thesis)
    assert main(["report", str(study)]) == 2
    assert f"{study / link} leads to {thesis}" in capsys.readouterr().err
    with pytest.raises(GamebiasError, match="through no link"):
        load_study(study).write_report(study / "report")
    assert main(["report", str(study), "--out", str(study / "../mine")]) == 0
    assert state_of(thesis) == before


def test_a_report_replaces_linked_files_and_deletes_no_listed_one_elsewhere(tmp_path, thesis):
    write_run(study := tmp_path / "study", 0)
    listed = ["../../thesis/thesis.tex", "tables/../../../thesis/thesis.tex", "tables/old.tex"]
    files = {"files": [*listed, str(thesis / "thesis.tex")]}
    write_text(study / "report/report.json", json.dumps(files))
    (study / "report/tables").mkdir()
    for name in ("index.html", "tables/old.tex", f".runs.csv.{os.getpid()}.partial"):
        (study / "report" / name).symlink_to(thesis / "thesis.tex")
    before = state_of(thesis)
    assert main(["report", str(study)]) == 0
    assert state_of(thesis) == before
    assert not [path for path in study.rglob("*") if path.is_symlink()]


@pytest.mark.parametrize("name", ["..", ".", "transfer", "history", "run.log", ".lock", "run.json"])
def test_a_run_with_a_link_out_is_read_but_not_continued(received, tmp_path, name, capsys):
    link = (received.path / name).resolve()
    (elsewhere := tmp_path / "elsewhere").mkdir()
    link.symlink_to(link.rename(elsewhere / "moved"))
    before = state_of(elsewhere)
    assert launch(tmp_path / "outputs", "train.epochs=13") == 2
    assert f"{link} leads to {elsewhere}" in capsys.readouterr().err
    with pytest.raises(GamebiasError, match="through no link"):
        train(tiny_config(tmp_path / "outputs", *WORDS, "train.epochs=13"))
    assert main(["status", str(tmp_path / "outputs/default")]) == 0
    assert len(load_study(tmp_path / "outputs/default").runs) == 1
    assert state_of(elsewhere) == before


@pytest.mark.parametrize("target", ["thesis.tex", "new.tex", "tables"])
def test_status_writes_nothing_through_a_linked_lock(received, thesis, target):
    record = received.record()
    record.status = "running"
    received.save_record(record)
    (received.path / ".lock").unlink()
    (received.path / ".lock").symlink_to(thesis / target)
    before = state_of(thesis)
    assert received.status() == "interrupted"
    assert state_of(thesis) == before


def test_a_hard_link_is_not_written_through(received, tmp_path, thesis):
    for name in ("run.log", ".lock"):
        (received.path / name).unlink()
        (received.path / name).hardlink_to(thesis / "thesis.tex")
    before = state_of(thesis)
    train(tiny_config(tmp_path / "outputs", *WORDS, "train.epochs=13"))
    assert state_of(thesis) == before
    assert (received.path / "run.log").read_text().startswith("three years")


def test_transfer_stores_no_language_through_a_link(received, tmp_path, thesis, capsys):
    (tmp_path / "outputs/default/languages").symlink_to(thesis)
    before = state_of(thesis)
    words = [f"output_dir={tmp_path / 'outputs'}", "study=default", "seed=0", "transfer.epochs=1"]
    assert main(["transfer", str(received.path / "language.csv"), *words]) == 2
    assert "through no link" in capsys.readouterr().err
    assert state_of(thesis) == before


def test_the_users_own_links_are_followed(received, tmp_path, thesis):
    (tmp_path / "outputs/mine").symlink_to("default")
    (linked := tmp_path / "linked").symlink_to(tmp_path / "outputs")
    (tmp_path / "out").symlink_to(thesis)
    train(tiny_config(linked, *WORDS, "study=mine", "train.epochs=13"))
    assert received.record().training.epochs == 13
    assert main(["report", str(linked / "mine")]) == 0
    assert main(["report", str(linked / "mine"), "--out", str(tmp_path / "out")]) == 0
    assert (tmp_path / "outputs/default/report/index.html").exists()
    assert (thesis / "index.html").exists() and (thesis / "tables/thesis.tex").exists()


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_is_refused(tmp_path, monkeypatch, capsys, number):
    def flock(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr("fcntl.flock", flock)
    assert launch(tmp_path) == 2
    assert "has no file locks (flock)" in capsys.readouterr().err
    assert not list(tmp_path.rglob("run.json"))


def test_status_prints_no_control_characters(tmp_path, capsys):
    write_run(tmp_path, 0).fail("\x1b]0;title\x07")
    assert main(["status", str(tmp_path)]) == 0
    assert "\x1b" not in capsys.readouterr().out
