"""Pictures of over 8 bits, with odd EXIF data, and in further formats."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from gamebias import GamebiasError, GamebiasWarning
from gamebias.datasets.images import images
from gamebias.datasets.table import table
from gamebias.readers.levels import SIXTEEN_BITS, to_bytes

pytestmark = pytest.mark.filterwarnings("error")

# Three grey pictures, of which the last is darker and must stay so.
GREYS = np.random.default_rng(0).integers(256, size=(3, 8, 8)) // [[[1]], [[1]], [[4]]]


def write(folder, arrays, suffix="tif"):
    for i, array in enumerate(arrays):
        Image.fromarray(array).save(folder / f"{i}.{suffix}")
    return folder


def greys(folder, **options):
    return images(path=folder, size=8, **options).inputs[:, 0]


@pytest.mark.parametrize(
    ("arrays", "suffix", "white"),
    [
        (GREYS.astype("u2"), "png", 255),
        (GREYS.astype("u2") * 16 + 15, "png", 4095),
        (GREYS.astype("u2") * 16, "tif", 4095),
        (GREYS.astype("i4"), "tif", 255),
        (GREYS.astype("i4") << 16, "tif", 2**24 - 1),
        (GREYS.astype("f4") / 255, "tif", 1),
        (GREYS.astype("f4"), "tif", 255),
    ],
)
def test_the_whole_set_is_read_on_one_stated_scale(tmp_path, arrays, suffix, white):
    write(tmp_path, arrays, suffix)
    with pytest.warns(GamebiasWarning, match=f"0 is read as black and {white} as white"):
        np.testing.assert_array_equal(greys(tmp_path), GREYS)
    rows = [f"{i}.{suffix},{name}" for i, name in enumerate("aab")]
    (tmp_path / "t.csv").write_text("\n".join(["file,kind", *rows]))
    with pytest.warns(GamebiasWarning, match=f"{white} as white"):
        named = table(path=tmp_path / "t.csv", images="file", size=8, header=True)
    np.testing.assert_array_equal(named.inputs[:, 0], GREYS)


def test_all_sixteen_bits_give_their_upper_eight(tmp_path):
    values = np.arange(65536)
    np.testing.assert_array_equal(to_bytes(values, SIXTEEN_BITS), values >> 8)
    np.testing.assert_array_equal(greys(write(tmp_path, GREYS.astype("u2") * 257, "png")), GREYS)


def test_unsigned_numbers_of_32_bits(tmp_path):
    signed = struct.pack("<HHIH", 339, 3, 1, 2)  # the tag SampleFormat
    for path in write(tmp_path, (GREYS << 24).astype("u4").view("i4")).iterdir():
        path.write_bytes(path.read_bytes().replace(signed, signed[:-2] + b"\1\0"))
    with pytest.warns(GamebiasWarning, match=f"{2**32 - 1} as white"):
        np.testing.assert_array_equal(greys(tmp_path), GREYS)


def with_a_hot_pixel():
    arrays = GREYS.astype("u2") * 4
    arrays[0, 0, 0] = 65535
    return arrays


@pytest.mark.parametrize(
    ("arrays", "cause", "levels"),
    [
        (GREYS.astype("f4") / 127.5 - 1, "run from -1", (-1, 1)),
        (GREYS.astype("f4") / 100, "nearly black", (0, 2.55)),
        (with_a_hot_pixel(), "'0.tif' reaches 65535", (0, 1020)),
        ([GREYS[0].astype("f4"), *GREYS[1:].astype("u2")], "holds floats", (0, 255)),
    ],
)
def test_values_that_do_not_show_their_scale_are_refused(tmp_path, arrays, cause, levels):
    with pytest.raises(GamebiasError, match=rf"{cause}.*dataset\.levels"):
        greys(write(tmp_path, arrays))
    np.testing.assert_allclose(greys(tmp_path, levels=levels)[1:], GREYS[1:], atol=1)


def test_a_pixel_without_a_value_and_idle_levels_are_refused(tmp_path):
    with pytest.raises(GamebiasError, match=r"'0\.tif' has pixels that are NaN"):
        greys(write(tmp_path, np.full((2, 8, 8), np.nan, "f4")))
    with pytest.raises(GamebiasError, match=r"dataset\.levels has no effect"):
        greys(write(tmp_path, GREYS.astype("u1")), levels=(0, 9))


def write_deep_colour(folder, arrays):
    """Pillow cannot write such a PNG."""
    for i, array in enumerate(arrays):
        rows = b"".join(b"\0" + row.repeat(3).astype(">u2").tobytes() for row in array)
        header = struct.pack(">IIBBBBB", 8, 8, 16, 2, 0, 0, 0)
        chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
        framed = [len(c[4:]).to_bytes(4) + c + zlib.crc32(c).to_bytes(4) for c in chunks]
        (folder / f"{i}.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))
    return folder


def test_colour_of_16_bits_is_read_only_where_its_upper_half_holds_the_picture(tmp_path):
    np.testing.assert_array_equal(greys(write_deep_colour(tmp_path, GREYS * 257)), GREYS)
    for factor in (1, 16):
        with pytest.raises(GamebiasError, match="16-bit colour"):
            greys(write_deep_colour(tmp_path, GREYS * factor))


def exif(*tags):
    """Of tags that are each a number, a type, a count and four bytes."""
    entries = b"".join(struct.pack("<HHI4s", *tag) for tag in tags)
    return b"Exif\0\0II*\0\x08\0\0\0" + struct.pack("<H", len(tags)) + entries + bytes(4)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "avif", "tif"])
def test_every_orientation_is_pillows(tmp_path, suffix):
    for turn in range(1, 9):
        (tags := Image.Exif())[274] = turn
        Image.fromarray(GREYS[0].astype("u1")).save(tmp_path / f"{turn}.{suffix}", exif=tags)
    expected = []
    for path in sorted(tmp_path.iterdir()):
        with Image.open(path) as picture:
            expected.append(np.array(ImageOps.exif_transpose(picture).convert("RGB"))[..., 0])
    assert len(np.unique(expected, axis=0)) == 8
    np.testing.assert_array_equal(greys(tmp_path), expected)


@pytest.mark.parametrize(
    ("suffix", "data", "turns"),
    [
        ("jpg", exif((274, 3, 1, b"\6"), (282, 2, 3, b"72")), -1),  # a resolution as text
        ("jpg", exif((274, 3, 1, b"\6"), (305, 11, 1, b"\0\0\x80?")), -1),  # a name as a float
        ("jpg", exif((274, 3, 1, b"\6"), (305, 2, 900, b"\x20")), -1),  # a text that is cut off
        ("png", b"Exif\0\0broken", 0),
        ("png", b"Exif\0\0II*\0\x08", 0),
    ],
)
def test_odd_exif_data_costs_no_picture(tmp_path, suffix, data, turns):
    picture = Image.fromarray(GREYS[0].astype("u1"))
    picture.save(tmp_path / f"0.{suffix}")
    picture.save(tmp_path / f"1.{suffix}", exif=data)
    plain, odd = greys(tmp_path)
    np.testing.assert_array_equal(odd, np.rot90(plain, turns))


@pytest.mark.parametrize("suffix", ["pgm", "jp2"])
def test_further_formats(tmp_path, suffix):
    np.testing.assert_array_equal(greys(write(tmp_path, GREYS.astype("u1"), suffix)), GREYS)
