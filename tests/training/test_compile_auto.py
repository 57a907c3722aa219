"""`compile=auto`, the default."""

from dataclasses import replace

import pytest

from gamebias import Part, train
from gamebias.runner import engines
from gamebias.training.compiled import graph
from tests.studies import loop_of, tiny_config
from tests.training.test_compile import Counting, traced  # noqa: F401

pytestmark = pytest.mark.usefixtures("traced")

SHORT = ["agent=mlp", "train.batches=1", "train.eval_every=1", "transfer.epochs=0"]


@pytest.fixture(autouse=True)
def on_linux(monkeypatch):
    monkeypatch.setattr(engines.sys, "platform", "linux")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("train.epochs=5000", True),
        ("train.epochs=4999", False),
        ("train.epochs=1000 protocol=population protocol.pairing=all", True),
        ("train.epochs=10000 train.stop_at=0.9", False),
        ("train.epochs=10000 dataset=sprites dataset.size=16", False),
    ],
)
def test_it_compiles_a_stage_that_is_sure_to_be_long(words, expected):
    assert engines.compiles("auto", loop_of(*words.split())) == expected


def test_without_a_compiler_it_runs_eagerly(monkeypatch):
    monkeypatch.setattr(engines, "missing_for_compiling", lambda: "a compiler")
    assert not engines.compiles("auto", loop_of("train.epochs=10000"))


def test_a_part_that_cannot_be_compiled_needs_no_note(tmp_path, monkeypatch):
    monkeypatch.setattr(engines, "STEPS_WORTH_COMPILING", 1)
    run = train(replace(tiny_config(tmp_path, *SHORT), game=Part(Counting)))
    assert not run.record().notes


@pytest.mark.parametrize(("first", "then", "compiled"), [(1, 99, 2), (99, 1, 0)])
def test_a_run_goes_on_as_it_began(tmp_path, monkeypatch, first, then, compiled):
    for steps, epochs in ((first, 2), (then, 4)):
        monkeypatch.setattr(engines, "STEPS_WORTH_COMPILING", steps)
        run = train(tiny_config(tmp_path, *SHORT, f"train.epochs={epochs}"))
    log = (run.path / "run.log").read_text()
    assert "from epoch 2 to 4" in log and log.count(", compiled") == compiled


def test_a_failed_compilation_does_not_fail_the_run(tmp_path, monkeypatch):
    def fail(module, examples):
        raise OSError("no space for the compiler")

    eager = train(tiny_config(tmp_path / "eager", *SHORT))
    monkeypatch.setattr(engines, "STEPS_WORTH_COMPILING", 1)
    monkeypatch.setattr(graph, "_compiled", fail)
    run = train(tiny_config(tmp_path, *SHORT))
    [note] = run.record().notes
    assert "without compiling" in note and "no space" in note
    assert list(run.curve()["train_loss"]) == pytest.approx(list(eager.curve()["train_loss"]))
