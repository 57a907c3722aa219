"""The printed commands give a study's runs, and nothing else that its files smuggle in."""

import shlex
from dataclasses import replace

import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import given, settings
from hypothesis import strategies as st

from gamebias import load_study, train
from gamebias.part import literal
from gamebias.report.checkouts import same_numbers
from gamebias.report.reproduce import commands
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
    assert "seeds 5 and 6 of referential, install a clone after git checkout 3e7e2603e7e2." in said
    assert "For seed 4 of referential, install a clone after git checkout 1234567." in said


def test_the_words_that_an_older_commit_would_refuse_are_named(tmp_path):
    made = {"commit": "1234567", "device": "cpu", "format_version": 1}
    run = write_run(tmp_path, 0, {"channel.length": 5, "channel.vocab_size": 9})
    # At that commit, a length of 5 was the default.
    then = [word for word in run.record().overrides if word != "channel.length=5"]
    set_in_record(run, **made, overrides=then)
    study = load_study(tmp_path)
    assert {"compile=false", "channel.length=5"} < set(shlex.split(commands(study)[0]))
    said = same_numbers(study)
    assert said.endswith("checkout 1234567, and launch without channel.length=5 compile=false.")
    assert "For all runs," in said and "CPU, which these runs did not record" in said


def test_one_training_at_two_lengths_stays_two_conditions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, epochs in (("a", 100), ("b", 200)):
        write_run(tmp_path / name, 0, {"train.epochs": epochs})
    lines = commands(load_study("a", "b"))
    assert {(c.study, c.train.epochs) for c in asked_by(lines)} == {("a", 100), ("a-2", 200)}
    assert lines[-1] == "gamebias report outputs/a outputs/a-2"


def test_a_transfers_game_is_asked_for_by_the_options_that_were_set(tmp_path):
    game = "{game:referential,candidates:3,encoder:linear}"
    words = tiny(tmp_path, "train.epochs=1", "transfer.epochs=1", f"transfer.games=[{game}]")
    run = train(configs_of(*words)[0])
    lines = commands(load_study(tmp_path / "default"))
    assert f"transfer.games=[{game}]" in shlex.split(lines[0])
    assert list(asked_by(lines)[0].transfers()) == list(run.record().transfers)
