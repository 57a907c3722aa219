"""A group or a key that is added later changes no id, and damages no stored run."""

from dataclasses import dataclass, field, fields

from gamebias import Part, RunConfig, Train, config, load_study, sections, train
from gamebias.runner import conflicts
from tests.studies import csvs, tiny_config


def plain(*, strength: float = 1.0):
    return strength


@dataclass(frozen=True, kw_only=True)
class LaterTrain(Train):
    dropout: float = 0.0


@dataclass(frozen=True, kw_only=True)
class LaterConfig(RunConfig):
    train: LaterTrain = field(default_factory=LaterTrain)
    curriculum: Part = field(default_factory=lambda: Part(plain))


def test_a_new_group_and_a_new_key_leave_a_stored_run_as_it_is(tmp_path, monkeypatch):
    old = tiny_config(tmp_path)
    run, before = train(old), csvs(tmp_path)
    monkeypatch.setitem(config.NEWER_GROUPS, "curriculum", Part(plain).target)
    monkeypatch.setitem(sections.SECTIONS, "train", LaterTrain)
    monkeypatch.setattr(conflicts, "RunConfig", LaterConfig)
    same = {each.name: getattr(old, each.name) for each in fields(old)}
    same["train"] = LaterTrain(**old.train.to_dict())
    assert train(LaterConfig(**same), should_stop=lambda: True) == run
    assert (run.damage(), csvs(tmp_path)) == ([], before)
    assert load_study(old.study_dir).problems.empty
    changed = LaterConfig(**same, curriculum=Part(plain, strength=2.0))
    assert changed.condition_id("data") != LaterConfig(**same).condition_id("data")
