"""People's own pictures, of any size and mode."""

import struct
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from PIL import ExifTags, Image

from gamebias.dataset import check_size
from gamebias.readers.levels import (
    Extent,
    Levels,
    deep_kind,
    extent_of,
    shared_levels,
    to_bytes,
    values_of,
)
from gamebias.readers.table import Source, brief

Side = Literal[8, 16, 32, 64, 128]
# By EXIF orientation. Pillow's exif_transpose also writes all tags back, and fails on an odd one.
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def load_images(
    source: Source, folder: Path, paths: pd.Series, size: int, levels: Levels | None = None
) -> np.ndarray:
    """(items, 3, size, size) uint8. `paths` is indexed by row and relative to `folder`."""
    files = [folder / Path(str(name).replace("\\", "/")).expanduser() for name in paths]
    return squares(source, files, size, list(paths.index), levels)


def squares(
    source: Source,
    files: Sequence[Path],
    size: int,
    rows: Sequence = (),
    levels: Levels | None = None,
) -> np.ndarray:
    """Stretched, so that nothing is cut off."""
    check_size(len(files), 3 * size * size, f"{source.name} at dataset.size={size}")
    levels = shared_levels(source, list(extents_of(source, files, rows).values()), levels)
    images = np.empty((len(files), 3, size, size), dtype=np.uint8)
    for i, file in enumerate(files):
        images[i] = _square(source, file, size, levels, rows[i] if rows else None)
    return images


def thumbnail(source: Source, file: Path, size: int) -> np.ndarray:
    """For people to look at, so a picture of over 8 bits is shown on its own scale."""
    extent = extents_of(source, [file]).get(file)
    levels = (extent.lowest, extent.highest + 1e-9) if extent else (0, 255)
    return _square(source, file, size, levels)


def extents_of(source: Source, files: Sequence[Path], rows: Sequence = ()) -> dict[Path, Extent]:
    """Of the pictures that have over 8 bits. Of the others, only the header is read."""
    extents = {}
    for i, file in enumerate(files):
        with _opened(source, file, rows[i] if rows else None) as image:
            if kind := deep_kind(image):
                extents[file] = extent_of(source, brief(file.name), kind, values_of(image))
    return extents


def read_picture(
    source: Source, file: Path, levels: Levels, enough: int | None = None, row: object = None
) -> Image.Image:
    """In RGB, upright, and on white where it is transparent. A JPEG is decoded only as finely as a
    side of `enough` pixels needs."""
    with _opened(source, file, row) as image:
        image.draft("RGB", (enough, enough) if enough else None)
        image.load()
        picture: Image.Image = image
        if deep_kind(image) in ("whole", "float"):
            picture = Image.fromarray(to_bytes(values_of(image), levels))
        if (turn := _turn(image)) is not None:
            picture = picture.transpose(turn)
        white = Image.new("RGBA", picture.size, "white")
        return Image.alpha_composite(white, picture.convert("RGBA")).convert("RGB")


def _square(
    source: Source, file: Path, size: int, levels: Levels, row: object = None
) -> np.ndarray:
    image = read_picture(source, file, levels, 4 * size, row)
    return np.asarray(image.resize((size, size), Image.Resampling.LANCZOS)).transpose(2, 0, 1)


def _turn(image: Image.Image) -> Image.Transpose | None:
    """A picture whose EXIF data cannot be read is left as it is, as a viewer would show it."""
    with suppress(SyntaxError, ValueError, TypeError, struct.error):
        return TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return None


@contextmanager
def _opened(source: Source, file: Path, row: object) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")  # of odd EXIF tags
            with Image.open(file) as image:
                yield image
    except (OSError, ValueError, SyntaxError, RuntimeError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, too big or not an image"
        raise source.error(
            f"cannot read the image '{brief(file.name)}' in {file.parent}: {cause}.", row
        ) from error
