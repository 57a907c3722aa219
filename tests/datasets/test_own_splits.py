"""No held-out score is of another split than was meant, or of items that were trained on."""

import numpy as np
import pytest

from gamebias import GamebiasError
from gamebias.config import RunConfig
from gamebias.datasets import load_dataset
from gamebias.datasets.features import features
from gamebias.part import Part
from tests.studies import tiny_config

VECTORS = np.random.default_rng(0).normal(size=(20, 3))


def test_data_with_its_own_split_needs_a_choice(tmp_path):
    sides = np.tile(["train", "test"], 10)
    np.savez(path := tmp_path / "data.npz", features=VECTORS, split=sides)
    words = ["dataset=features", f"dataset.path={path}"]
    for config in (tiny_config(tmp_path, *words), RunConfig(dataset=Part(features, path=path))):
        with pytest.raises(GamebiasError, match=f"split=file .* split={config.split.name} "):
            load_dataset(config)
    assert list(load_dataset(tiny_config(tmp_path, *words, "split=file")).sides) == list(sides)
    assert len(load_dataset(tiny_config(tmp_path, *words, "split=items")).test) == 4


def test_no_split_parts_the_copies_of_an_input(tmp_path):
    np.save(path := tmp_path / "data.npy", np.tile(VECTORS, (2, 1)))
    words = ["dataset=features", f"dataset.path={path}"]
    with pytest.raises(GamebiasError, match=r"a copy of the training item .* split=items"):
        load_dataset(tiny_config(tmp_path, *words, "split=random"))
    held_out = load_dataset(tiny_config(tmp_path, *words)).held_out
    assert list(held_out[:20]) == list(held_out[20:])
