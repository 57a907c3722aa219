"""People's own pictures, of any size and mode."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from gamebias.dataset import check_size
from gamebias.readers.table import Source, brief

Side = Literal[8, 16, 32, 64, 128]


def load_images(source: Source, folder: Path, paths: pd.Series, size: int) -> np.ndarray:
    """(items, 3, size, size) uint8. `paths` is indexed by row and relative to `folder`."""
    files = [folder / Path(str(name).replace("\\", "/")).expanduser() for name in paths]
    return squares(source, files, size, list(paths.index))


def squares(source: Source, files: Sequence[Path], size: int, rows: Sequence = ()) -> np.ndarray:
    """Stretched, so that nothing is cut off."""
    check_size(len(files), 3 * size * size, f"{source.name} at dataset.size={size}")
    images = np.empty((len(files), 3, size, size), dtype=np.uint8)
    for i, file in enumerate(files):
        image = read_picture(source, file, 4 * size, rows[i] if rows else None)
        resized = image.resize((size, size), Image.Resampling.LANCZOS)
        images[i] = np.asarray(resized).transpose(2, 0, 1)
    return images


def read_picture(
    source: Source, file: Path, enough: int | None = None, row: object = None
) -> Image.Image:
    """In RGB, upright, and on white where it is transparent. A JPEG is decoded only as finely as a
    side of `enough` pixels needs."""
    try:
        with Image.open(file) as image:
            image.draft("RGB", (enough, enough) if enough else None)
            upright = ImageOps.exif_transpose(image)
            if upright.mode.startswith("I"):  # 16-bit grey, which Pillow would clip to white
                upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            white = Image.new("RGBA", upright.size, "white")
            return Image.alpha_composite(white, upright.convert("RGBA")).convert("RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, too big or not an image"
        raise source.error(
            f"cannot read the image '{brief(file.name)}' in {file.parent}: {cause}.", row
        ) from error
