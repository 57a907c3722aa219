import pytest

from gamebias import load_study
from gamebias.cli import main
from tests.analysis.simulated import without_digests, write_condition, write_run

ANNEALED = {"game": "reconstruction", "channel.decay": 0.9}


def status(study, capsys):
    assert main(["status", str(study)]) == 0
    return capsys.readouterr().out.splitlines()


def test_each_run_has_the_name_that_the_report_gives_its_condition(tmp_path, capsys):
    runs = [write_run(tmp_path, 0, settings) for settings in ({}, ANNEALED)]
    runs.append(write_run(tmp_path, 0, {"game": "reconstruction"}, status="failed"))
    *rows, total, advice = status(tmp_path, capsys)
    names = [condition.name for condition in load_study(tmp_path).requested]
    assert names == ["referential decay=1", "reconstruction decay=1", "reconstruction decay=0.9"]
    for row, name, run in zip(rows, names, [runs[0], runs[2], runs[1]], strict=True):
        assert row.split()[:3] == [*name.split(), str(run)]
    assert rows[1].endswith("The loss is NaN at epoch 30.")
    assert total == "3 in all: 2 done, 1 failed"
    assert "continue" in advice


@pytest.mark.parametrize("keep", [None, 0, 0.6])
@pytest.mark.parametrize(
    "name", ["run.json", "metrics.csv", "language.csv", "transfer/referential-*.csv"]
)
def test_a_deleted_emptied_or_cut_file_is_named_and_counted(tmp_path, capsys, name, keep):
    run = without_digests(write_condition(tmp_path, {}, range(2), condition="mine")[1])
    (path,) = run.path.glob(name)
    content = path.read_bytes()
    path.unlink()
    if keep is not None:
        path.write_bytes(content[: int(keep * len(content))])
    _, row, total, advice = status(tmp_path, capsys)
    assert row.split()[:4] == ["mine", str(run), "damaged", str(path)]
    assert total == "2 in all: 1 done, 1 damaged"
    assert "same launch restores" in advice
