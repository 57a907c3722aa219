"""A default may change, while a stored run keeps its id and the values that it had."""

import hashlib
import json
from dataclasses import dataclass, replace

import pytest
import yaml

from gamebias import Part, RunConfig, Train, Transfer, config, train
from gamebias.config import ALL_GROUPS, stored_overrides
from gamebias.defaults import CONF, REFERENCE, default_options, reference_values
from gamebias.games.reconstruction import Reconstruction
from gamebias.options import REQUIRED, options_of
from gamebias.sections import SECTIONS
from gamebias.store.settings import settings_of, write_settings
from tests.studies import configs_of, csvs, tiny_config

SHORT = ["game=reconstruction", "train.epochs=1", "transfer.epochs=1"]
FILES = [path for g in ALL_GROUPS if g != "logger" for path in (CONF / g).glob("*.yaml")]
IN_FILES = {yaml.safe_load(path.read_text()).get("_target_") for path in FILES} - {None}
TARGETS = sorted(IN_FILES | {owner for owner in REFERENCE if owner.startswith("gamebias.")})


def defaults_of(target):
    options = options_of(Part.locate(target, ""))
    return {key: option.default for key, option in options.items()}


@pytest.mark.parametrize("owner", [*SECTIONS, *TARGETS])
def test_every_built_in_option_has_a_reference_value(owner):
    defaults = SECTIONS[owner]().to_dict() if owner in SECTIONS else defaults_of(owner)
    optional = {key for key, default in defaults.items() if default is not REQUIRED}
    assert set(reference_values(owner)) == optional, "Add a line to gamebias/reference_values.yaml."


@pytest.mark.parametrize("target", sorted(IN_FILES))
def test_the_defaults_in_yaml_are_those_in_python(target):
    defaults = {k: "???" if v is REQUIRED else v for k, v in defaults_of(target).items()}
    assert default_options(target) == json.loads(json.dumps(defaults))


def test_the_reference_values_of_release_2_are_as_they_were():
    released = json.loads((CONF.parent / "tests/stored/reference_keys.json").read_text())
    values = {o: {k: reference_values(o)[k] for k in keys.split()} for o, keys in released.items()}
    digest = hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
    assert digest[:16] == "8f4016f62f934a49"


@pytest.fixture
def change_default(monkeypatch):
    """Makes it as if a later release had `game.layers=2` for reconstruction."""

    def change():
        monkeypatch.setitem(Reconstruction.__init__.__kwdefaults__, "layers", 2)
        monkeypatch.setitem(default_options(Part(Reconstruction).target), "layers", 2)
        options_of.cache_clear()

    yield change
    options_of.cache_clear()


class Subclass(Reconstruction):
    pass


@pytest.mark.parametrize("game", [Reconstruction, Subclass])
def test_an_old_run_keeps_its_id_and_does_not_pass_for_the_new_default(
    tmp_path, change_default, game
):
    def with_game(**options):
        part = Part(game, **options)
        return replace(tiny_config(tmp_path, *SHORT), game=part, targets={"again": part})

    old, before = train(with_game()), csvs(tmp_path)
    assert "game.layers=3" not in old.record().overrides
    change_default()
    assert "game.layers=3" in stored_overrides(old.config())
    assert train(with_game(layers=3), should_stop=lambda: pytest.fail("It trained again.")) == old
    assert csvs(tmp_path) == before
    new = train(with_game())
    assert new.record().id != old.record().id
    assert new.record().transfers.keys().isdisjoint(old.record().transfers)
    assert (old.config()["game"]["layers"], new.config()["game"]["layers"]) == (3, 2)


def test_a_stored_run_that_lacks_a_key_had_the_reference_value(
    tmp_path, change_default, monkeypatch
):
    @dataclass(frozen=True, kw_only=True)
    class LaterTrain(Train):
        clip: float | None = 1.0

    run = train(tiny_config(tmp_path, *SHORT, "transfer.games=[reconstruction]"))
    stored, record = run.config(), run.record()
    [transfer] = record.transfers.values()
    del stored["game"]["layers"], stored["train"]["clip"]
    del transfer.settings["game"]["layers"], transfer.settings["listeners"]
    write_settings(run.path / "config.yaml", stored)
    run.save_record(record)
    change_default()
    monkeypatch.setitem(SECTIONS, "train", LaterTrain)
    monkeypatch.setattr(config, "Train", LaterTrain)
    assert {"game.layers=3", "train.clip=null"} <= set(stored_overrides(run.config()))
    [transfer] = run.record().transfers.values()
    assert (transfer.settings["game"]["layers"], transfer.settings["listeners"]) == (3, 1)


def test_a_changed_default_of_a_section_changes_no_id():
    @dataclass(frozen=True, kw_only=True)
    class LaterTrain(Train):
        lr: float = 0.01

    @dataclass(frozen=True, kw_only=True)
    class LaterTransfer(Transfer):
        lr: float = 0.01

    def ids(**sections):
        run = RunConfig(**sections)
        return run.condition_id("data"), *run.transfer_keys()

    assert ids(train=LaterTrain(lr=0.001), transfer=LaterTransfer(lr=0.001)) == ids()
    assert set(ids(train=LaterTrain(), transfer=LaterTransfer())).isdisjoint(ids())


@pytest.mark.parametrize(
    "words",
    [
        ["protocol=resets", "protocol.every=7", "optimiser.eps=1e-6", "train.lr=1e-5"],
        ["language=holistic", "game=classification", "listener=gru", "precision=bf16"],
    ],
)
def test_the_overrides_of_stored_settings_are_those_of_their_config(words):
    [asked] = configs_of(*words)
    assert stored_overrides(settings_of(asked)) == asked.overrides()
    assert configs_of(*asked.overrides()) == [asked]
