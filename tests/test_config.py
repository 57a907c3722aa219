import pytest
import yaml

import gamebias
from gamebias import GamebiasError, Part, RunConfig, Train
from gamebias.channels.gumbel import Gumbel
from gamebias.config import GROUPS
from gamebias.datasets import load_dataset
from gamebias.defaults import CONF
from gamebias.games.referential import Referential
from gamebias.options import REQUIRED, options_of
from tests.studies import configs_of

GROUP_FILES = [path for group in GROUPS for path in sorted((CONF / group).glob("*.yaml"))]


def id_of(*words):
    config = configs_of(*words)[0]
    return config.condition_id(load_dataset(config).content)


def test_ids_never_change():
    assert id_of() == "d9d8b830"
    assert id_of("game=reconstruction") == "6f042696"
    assert id_of("game=reconstruction", "channel.decay=0.9") == "6ede4c8f"
    assert id_of("agent=gru", "train.lr=0.01", "split=combinations") == "7b7d554b"
    assert list(RunConfig().transfer_keys()) == ["referential-8e5e700f", "reconstruction-a4c7ee76"]


def test_the_id_leaves_out_what_does_not_decide_training():
    same = ["seed=3", "study=x", "output_dir=y", "device=cpu", "transfer.epochs=9"]
    same += ["transfer.games=[contrastive]", "train.epochs=5", "channel.temperature=1"]
    assert id_of(*same) == id_of()
    different = ["game.candidates=3", "dataset.values=5", "train.batch_size=8", "channel.eos=true"]
    assert len({id_of(), *map(id_of, different)}) == 5


def test_a_data_file_counts_by_its_content(tmp_path):
    rows = [f"{a},{b}" for a in "abcd" for b in "wxyz"]
    files = {"a.csv": rows, "moved.csv": rows, "edited.csv": rows[1:]}
    for name, content in files.items():
        (tmp_path / name).write_text("\n".join(["one,two", *content]))
    a, moved, edited = (id_of("dataset=table", f"dataset.path={tmp_path / name}") for name in files)
    assert a == moved != edited


def test_the_names_in_a_data_file_are_part_of_its_content(tmp_path):
    ids = set()
    for header, values in (("one,two", "abcd"), ("two,one", "abcd"), ("one,two", "efgh")):
        path = tmp_path / f"{len(ids)}.csv"
        path.write_text("\n".join([header, *(f"{a},{b}" for a in values for b in "wxyz")]))
        ids.add(id_of("dataset=table", f"dataset.path={path}"))
    assert len(ids) == 3


def test_the_yaml_defaults_are_the_python_defaults():
    assert configs_of() == [RunConfig()]


@pytest.mark.parametrize("path", GROUP_FILES, ids=lambda path: path.stem)
def test_every_group_file_lists_its_options_at_their_defaults(path):
    options = yaml.safe_load(path.read_text())
    options.pop("defaults", None)
    factory = Part.locate(options.pop("_target_"), "")
    defaults = {
        k: "???" if o.default is REQUIRED else o.default for k, o in options_of(factory).items()
    }
    assert options == yaml.safe_load(yaml.safe_dump(defaults))
    assert factory.__name__.lower() == path.stem.replace("_", "")


def test_a_config_survives_its_dict_and_its_overrides():
    words = ["game=classification", "game.attributes=[attribute_1]", "channel.eos=true"]
    config = configs_of(*words, "train.lr=1e-5", "dataset.values=4")[0]
    assert RunConfig.from_dict(config.to_dict()) == config
    assert configs_of(*config.overrides()) == [config]


def test_plain_python_is_checked_too():
    with pytest.raises(GamebiasError, match=r"train\.epochs=0"):
        Train(epochs=0)
    with pytest.raises(GamebiasError, match=r"Did you mean referential\.candidates"):
        Part(Referential, candidate=3)


def test_every_public_name_imports():
    assert all(getattr(gamebias, name).__name__ == name for name in gamebias.__all__)
    assert "topsim" in gamebias.__getattr__("metrics").MEASURES
    assert not hasattr(gamebias, "nonsense")


def test_a_subclass_that_drops_its_bases_options_is_told_how_to_keep_them():
    class Lossy(Gumbel):
        def __init__(self, *, lost: float = 0.3):
            super().__init__()

    with pytest.raises(GamebiasError, match=r"Lossy.__init__ must pass \*\*options on"):
        Part(Lossy, vocab_size=5)
