from gamebias.cli import main
from gamebias.store import find_runs
from tests.studies import tiny


def test_a_worker_that_fails_on_import_gives_the_cause(tmp_path, capsys):
    (tmp_path / "psutil.py").write_text("raise ImportError('libfoo.so is missing\\nSee our page.')")
    words = tiny(tmp_path, f"+hydra.job.env_set.PYTHONPATH={tmp_path}")
    assert main(["launch", *words, "--no-report"]) == 1
    cause = "The worker could not start. ImportError: libfoo.so is missing"
    [run] = find_runs(tmp_path / "default")
    assert run.record().error == cause
    assert f"{cause}\n" in capsys.readouterr().err
    assert "Traceback" in (run.path / "run.log").read_text()
