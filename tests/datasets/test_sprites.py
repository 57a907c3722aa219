import numpy as np
import pytest

from gamebias.datasets.sprites import sprites
from gamebias.errors import GamebiasError


def test_the_default_is_216_images_that_differ_in_many_pixels():
    dataset = sprites()
    assert (dataset.inputs.shape, dataset.inputs.dtype) == ((216, 3, 32, 32), np.uint8)
    assert list(dataset.meanings) == ["shape", "size", "position", "colour"]
    assert dataset.sizes == [3, 3, 4, 6]
    assert (dataset.inputs / 255).var(axis=0).mean() > 0.08


def test_every_image_is_distinct_even_at_the_smallest_size():
    images = sprites(shapes=6, sizes=8, positions=9, colours=8, size=16).inputs
    assert len({image.tobytes() for image in images}) == 6 * 8 * 9 * 8


def test_an_image_shows_its_meaning():
    dataset = sprites(size=64)
    query = "shape == 'ring' and size == 3 and position == 'top-right' and colour == 'green'"
    red, green, blue = dataset.inputs[dataset.meanings.query(query).index[0]] / 255
    assert not red.any() and not blue.any()
    assert green.sum() == pytest.approx(np.pi * (24**2 - 12**2), rel=0.01)
    centre = [np.average(axis + 0.5, weights=green) for axis in np.indices(green.shape)]
    assert centre == pytest.approx([24, 40])


def test_one_image_is_refused():
    with pytest.raises(GamebiasError, match="more than one value"):
        sprites(shapes=1, sizes=1, positions=1, colours=1)
