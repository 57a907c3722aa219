import pytest

from gamebias.cli import main
from gamebias.sweep.launching.execute import Ending
from tests.studies import tiny


@pytest.mark.parametrize(
    ("cause", "rounds"), [("Training diverged: the loss is nan.", [8, 12]), ("MemoryError", [8])]
)
def test_only_a_crash_ends_a_sequential_study(tmp_path, monkeypatch, capsys, cause, rounds):
    given = []

    def execute(jobs, launcher, labels):
        given.append(jobs)
        if len(given) > 1:
            return Ending()
        jobs[0].run.fail(cause)
        return Ending({jobs[0]: cause})

    monkeypatch.setattr("gamebias.sweep.launching.execute.execute", execute)
    monkeypatch.setattr("gamebias.sweep.launching.study._is_decided", lambda study, seeds: False)
    plan = ["seeds=sequential", "sequential.first=8", "sequential.step=4", "sequential.max=12"]
    words = tiny(tmp_path, *plan, "agent=lstm,gru", "primary=[topsim]")
    assert main(["launch", "-m", *words, "--no-report"]) == 1
    assert [max(job.config.seed for job in jobs) + 1 for jobs in given] == rounds
    diverged = given[0][0]
    assert all(diverged not in jobs for jobs in given[1:])
    assert diverged.run.record().error == cause and cause in capsys.readouterr().err
