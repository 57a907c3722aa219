"""The printed commands give a study's runs, and nothing else that its files smuggle in."""

import shlex
from dataclasses import replace

import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import given, settings
from hypothesis import strategies as st

from gamebias import load_study, train
from gamebias.part import literal
from gamebias.report.reproduce import commands, same_numbers
from gamebias.store import find_runs
from gamebias.store.settings import write_settings
from gamebias.sweep.launching.plan import plan
from tests.analysis.simulated import add_transfer, write_run
from tests.studies import configs_of, tiny

CALLBACK = "+hydra.callbacks.a._target_=os.getcwd"


def edit(run, **changes):
    config = run.config()
    for key, value in changes.items():
        config[key] = config[key] | value if isinstance(value, dict) else value
    write_settings(run.path / "config.yaml", config)


def set_in_record(run, **changes):
    run.save_record(replace(run.record(), **changes))


def asked_by(lines):
    launches = [shlex.split(line)[3:] for line in lines if line.startswith("gamebias launch")]
    return [config for words in launches for config in configs_of(*words, multirun=True)]


def test_the_recorded_overrides_are_not_copied(tmp_path):
    run = write_run(tmp_path, 0)
    honest = commands(load_study(tmp_path))
    set_in_record(run, overrides=[*run.record().overrides, CALLBACK, "output_dir=/", "--info"])
    assert commands(load_study(tmp_path)) == honest


@pytest.mark.parametrize(
    "changes",
    [
        {"game": {"name": "{_target_:os.getcwd}"}},
        {"game": {"x={_target_:os.getcwd},y": 1}},
        {"train": {"lr=1,2,x": 1}},
        {"precision": "${oc.env:HOME}"},
    ],
)
def test_a_run_with_names_that_no_launch_writes_gets_no_command(tmp_path, changes):
    edit(write_run(tmp_path, 0), **changes)
    note, report = commands(load_study(tmp_path))
    assert note.startswith("# No command is given for 1 run") and "gamebias report" in report


def test_all_outside_code_and_models_are_named(tmp_path):
    run = write_run(tmp_path, 0)
    add_transfer(run, "referential", 0.9, listener="theirs.Listener")
    inner = {"encoder": {"_target_": "gamebias.files.os.getcwd"}}
    edit(run, agent=inner, game={"_target_": "theirs.Game"}, measures=["theirs.m", "topsim"])
    edit(run, dataset={"encoder": "someone/model"})
    code, model, *_ = commands(load_study(tmp_path))
    assert "run code from outside" in code and model.endswith("model: someone/model")
    assert code.endswith(": gamebias.files.os.getcwd theirs.Game theirs.Listener theirs.m")


def test_a_name_stays_text_and_a_study_is_no_path(tmp_path):
    name = "${oc.env:HOME} it's \\',b\\"
    edit(write_run(tmp_path, 0, condition=name), study="../../thesis")
    lines = commands(load_study(tmp_path))
    [config] = asked_by(lines)
    assert (config.condition, lines[-1]) == (name, "gamebias report outputs/default")


def test_a_label_is_neither_a_flag_nor_an_override(tmp_path):
    for i, label in enumerate([CALLBACK, "--config-dir", "a\x15b"]):
        language = {"language": "imported", "language.label": label, "language.path": f"{i}.csv"}
        write_run(tmp_path, 0, language, transfers={"referential": 0.9})
    words = shlex.split(commands(load_study(tmp_path))[1])
    assert {CALLBACK.replace("=", "_"), "_-config-dir"} < set(words)
    assert not {CALLBACK, "--config-dir"} & set(words) and "".join(words).isprintable()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text("\\',:{}[]a ", max_size=6), st.text("\\,:{}[]a ", min_size=1, max_size=4))
def test_hydra_reads_any_text_back(text, key):
    value = [text, {key: text}, text]
    assert OverridesParser.create().parse_override(f"x={literal(value)}").value() == value


def test_a_merged_reports_commands_give_its_runs_and_no_others(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    short = ["train.epochs=1", "transfer.epochs=1", "transfer.games=[referential]"]
    for words in (
        ["study=a", "seed=0", "references=[holistic]"],
        ["study=b", "seed=1", "agent=gru"],
        ["study=b", "seed=0", "agent=gru", "split.test_fraction=0.3"],
        ["study=b", "seed=2", "language=constant", "teach=false"],
    ):
        for config in configs_of(*tiny(tmp_path, *short, *words), multirun=True):
            train(config)
    jobs = plan(asked_by(commands(load_study("a", "b"))))
    runs = [run for study in "ab" for run in find_runs(tmp_path / study)]
    assert len(runs) == 5 and sorted(str(job.run) for job in jobs) == sorted(map(str, runs))


def test_the_report_says_where_the_numbers_repeat(tmp_path):
    made = {"commit": "3e7e260" * 5, "cpu": "x86_64 AVX2", "device": "cpu"}
    others = [{"commit": "3e7e260-dirty"}, {"commit": "main; ls"}, {"device": "cuda"}]
    others += [{"earlier": [made | {"commit": "1234567"}]}, {"commit": "1234567"}, {}, {}]
    for seed, changes in enumerate(others):
        set_in_record(write_run(tmp_path, seed), **made | changes)
    said = same_numbers(load_study(tmp_path))
    assert "kind of CPU (x86_64 AVX2)" in said and "No checkout repeats 4 runs" in said
    assert "git checkout 3e7e2603e7e2 for 2 runs and git checkout 1234567 for 1 run." in said
