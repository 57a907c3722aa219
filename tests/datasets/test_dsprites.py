import json
import re
import tracemalloc
from functools import partial
from itertools import product

import numpy as np
import pytest

from gamebias.datasets import dsprites as module
from gamebias.datasets.dsprites import dsprites
from gamebias.errors import GamebiasError
from gamebias.part import Part

CLASSES = np.array(list(product(*map(range, (1, 3, 6, 8, 5, 5)))))


def drawn(classes):
    """Row k of an image starts with as many ones as factor k's value."""
    images = np.zeros((len(classes), 64, 64), np.uint8)
    images[:, :6] = np.arange(64) < classes[:, :, None]
    return images


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("dsprites") / "dsprites.npz"
    np.savez_compressed(path, imgs=drawn(CLASSES), latents_classes=CLASSES, metadata={"a": 1})
    return path


def test_each_image_is_the_one_for_its_factors(path):
    options = {"shape": [2, 0], "scale": 2, "orientation": 2, "x": [4], "y": 3, "size": 64}
    dataset = Part(dsprites, path=path, **options).build()
    expected = np.array(list(product([0], [0, 2], [0, 5], [0, 1], [4], [0, 2, 4])))
    assert list(dataset.meanings) == ["shape", "scale", "orientation", "y"]
    assert (dataset.meanings.to_numpy() == expected[:, [1, 2, 3, 5]]).all()
    assert (dataset.inputs[:, 0] == 255 * drawn(expected)).all()


def test_the_default_subset_is_small_and_the_file_is_never_held_whole(path, monkeypatch):
    monkeypatch.setattr(module, "CHUNK", 64)
    tracemalloc.start()
    dataset = dsprites(path=path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert dataset.inputs.shape == (225, 1, 32, 32)
    assert dataset.inputs[-1, 0, 0, :2].tolist() == [128, 0]  # the mean of each 2 × 2 block
    assert peak < len(CLASSES) * 64 * 64 / 4


@pytest.mark.parametrize("options", [{"scale": 7}, {"scale": (0, 6)}])
def test_a_value_that_the_file_lacks_is_refused(path, options):
    with pytest.raises(GamebiasError, match=r"dataset\.scale=.* has 6 values"):
        dsprites(path=path, **options)


def test_another_or_a_broken_file_is_refused(path, tmp_path):
    (tmp_path / "cut.npz").write_bytes(path.read_bytes()[:5000])
    np.savez(tmp_path / "other.npz", imgs=np.zeros((2, 64, 64)), latents_classes=CLASSES)
    for name in ("cut.npz", "other.npz"):
        with pytest.raises(GamebiasError, match=f"{name} is not a whole dSprites"):
            dsprites(path=tmp_path / name)


@pytest.fixture(scope="module")
def turning(tmp_path_factory):
    """All 40 orientations of the real file, which run from 0° to 360° inclusive."""
    path = tmp_path_factory.mktemp("dsprites") / "turning.npz"
    classes = np.array(list(product(*map(range, (1, 3, 1, 40, 1, 1)))))
    np.savez(path, imgs=drawn(classes), latents_classes=classes)
    return partial(dsprites, path=path, scale=1, x=1, y=1, size=8)


@pytest.mark.parametrize(
    ("shape", "orientation", "values", "named"),
    [
        ((0, 2), (0, 10), [0, 10], "square .* 0 and 10 .2.3° apart"),
        ((1, 2), (1, 21), [1, 21], "ellipse .* 1 and 21 .4.6° apart"),
        ((2,), 40, list(range(40)), r"heart .* 0 and 39 .0.0° apart\)\. Use"),
        (3, 40, list(range(40)), "square .* 0 and 39 .0.0° apart.* more pairs"),
    ],
)
def test_look_alike_orientations_are_refused_or_kept(turning, shape, orientation, values, named):
    with pytest.raises(GamebiasError, match=named) as caught:
        turning(shape=shape, orientation=orientation)
    dataset = turning(shape=shape, orientation=orientation, look_alikes=True)
    assert sorted(set(dataset.meanings["orientation"])) == values
    advice = json.loads(re.search(r"orientation=(\[.*\])", str(caught.value))[1])
    turning(shape=shape, orientation=tuple(advice))


@pytest.mark.parametrize(("count", "values"), [(2, [0, 9]), (4, [0, 3, 6, 9]), (10, range(10))])
def test_up_to_ten_orientations_are_those_of_the_first_quarter_turn(turning, count, values):
    assert sorted(set(turning(orientation=count).meanings["orientation"])) == list(values)
