from itertools import product

from gamebias import load_study
from gamebias.analysis.subject import subject
from tests.analysis.simulated import write_condition, write_paper, write_run


def test_a_sweep_has_a_line_for_each_control_even_one_of_a_single_point(tmp_path):
    for size in (40, 5, 10):
        write_run(tmp_path, 0, {"channel.vocab_size": size})
    write_run(tmp_path, 0, {"channel.vocab_size": 10, "agent": "gru"})
    found = subject(load_study(tmp_path))
    assert (found.kind, found.along.numbers) == ("sweep", [5, 10, 40])
    lines = {line.settings["agent"]: list(line.conditions) for line in found.lines}
    assert lines == {"lstm": [0, 1, 2], "gru": [1]}


def test_a_number_that_changes_in_step_belongs_to_the_sweep(tmp_path):
    for values, epochs in ((5, 400), (10, 100), (20, 25)):
        write_run(tmp_path, 0, {"dataset.values": values, "train.epochs": epochs}, data=str(values))
    found = subject(load_study(tmp_path))
    assert found.along.keys == ["dataset.values", "train.epochs"] and len(found.lines) == 1


def test_a_sweep_that_leaves_a_condition_out_is_not_the_subject(tmp_path):
    for candidates in (2, 8, 32):
        write_run(tmp_path, 0, {"game.candidates": candidates})
    write_run(tmp_path, 0, {"game": "reconstruction"})
    assert subject(load_study(tmp_path)).kind == "conditions"


def test_two_settings_are_an_interaction_only_if_it_has_a_verdict(tmp_path):
    for name, crossing in (("crossed", 0.2), ("parallel", 0)):
        for game, agent in product(("referential", "reconstruction"), ("lstm", "gru")):
            topsim = 0.4 + crossing * ((game == "referential") == (agent == "gru"))
            write_condition(tmp_path / name, {"game": game, "agent": agent}, means=(topsim, 1, 1))
    crossed = subject(load_study(tmp_path / "crossed", primary=["topsim"]))
    assert (crossed.kind, crossed.along.keys) == ("interaction", ["agent"])
    assert [line.settings["game"] for line in crossed.lines] == ["referential", "reconstruction"]
    assert subject(load_study(tmp_path / "parallel", primary=["topsim"])).kind == "conditions"


def test_a_constant_is_left_out(tmp_path):
    study = load_study(write_paper(tmp_path, seeds=range(2)), primary=["posdis", "topsim"])
    assert [measure.name for measure in subject(study).measures] == ["topsim"]
