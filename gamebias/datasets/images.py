"""People's own pictures, as square arrays that the convolutional agents take."""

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
    check_size(len(paths), 3 * size * size, f"{source.name} at dataset.size={size}")
    images = np.empty((len(paths), 3, size, size), dtype=np.uint8)
    for i, (row, name) in enumerate(paths.items()):
        try:
            with Image.open(folder / Path(str(name).replace("\\", "/")).expanduser()) as image:
                images[i] = np.asarray(_square(image, size)).transpose(2, 0, 1)
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            cause = getattr(error, "strerror", None) or "it is damaged, too big or not an image"
            raise source.error(
                f"cannot read the image '{brief(name)}': {cause}. Paths start at {folder}.", row
            ) from error
    return images


def _square(image: Image.Image, size: int) -> Image.Image:
    """Upright, on white where it is transparent, and stretched so that nothing is cut off."""
    image.draft("RGB", (4 * size, 4 * size))
    upright = ImageOps.exif_transpose(image)
    if upright.mode.startswith("I"):  # 16-bit grey, which Pillow would clip to white
        upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
    white = Image.new("RGBA", upright.size, "white")
    flat = Image.alpha_composite(white, upright.convert("RGBA")).convert("RGB")
    return flat.resize((size, size), Image.Resampling.LANCZOS)
