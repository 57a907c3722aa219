"""One scale from black to white for all of a set's pictures that have over 8 bits."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

import numpy as np
from PIL import Image
from PIL.TiffImagePlugin import BITSPERSAMPLE, SAMPLEFORMAT
from pydantic import AfterValidator, FiniteFloat

from gamebias.readers.table import Source

SIXTEEN_BITS = (0, 65535)
DARK = 1 / 16  # of white


def _rising(levels: tuple[float, float]) -> tuple[float, float]:
    if levels[0] >= levels[1]:
        raise ValueError("give the value of black, and then the higher one of white")
    return levels


Levels = Annotated[tuple[FiniteFloat, FiniteFloat], AfterValidator(_rising)]
Kind = Literal["whole", "float", "colour"]


class Extent(NamedTuple):
    """Of the values in one picture."""

    name: str
    kind: Kind
    lowest: float
    highest: float
    bright: float  # what all but a hundredth of its positive values stay below

    @property
    def has_sixteen_bits(self) -> bool:
        return self.kind != "float" and self.lowest >= 0 and self.highest <= SIXTEEN_BITS[1]


def deep_kind(image: Image.Image) -> Kind | None:
    """None for a picture of up to 8 bits. Ask before it is loaded, which empties its `tile`."""
    if image.mode == "F":
        return "float"
    if image.mode.startswith("I"):
        return "whole"
    is_sixteen_bits = ";16" in str(getattr(image, "tile", ""))  # as in the raw mode RGB;16B
    return "colour" if is_sixteen_bits and image.format in ("PNG", "TIFF") else None


def values_of(image: Image.Image) -> np.ndarray:
    """The numbers in the file. Of 16-bit colour, Pillow keeps only the upper 8 bits."""
    if image.mode != "F" and not image.mode.startswith("I"):
        return np.asarray(image.convert("RGB")) * 256.0
    values, tags = np.asarray(image), getattr(image, "tag_v2", {})
    if tags.get(BITSPERSAMPLE) == (32,) and tags.get(SAMPLEFORMAT, (1,)) == (1,):
        values = values.view(np.uint32)  # Pillow has only signed numbers of 32 bits
    return values.astype(float)


def extent_of(source: Source, name: str, kind: Kind, values: np.ndarray) -> Extent:
    if not np.isfinite(values).all():
        raise source.error(f"'{name}' has pixels that are NaN or infinite. Fill them in.")
    positive = values[values > 0]
    bright = float(np.quantile(positive, 0.99)) if positive.size else 0.0
    return Extent(name, kind, float(values.min()), float(values.max()), bright)


def shared_levels(source: Source, extents: Sequence[Extent], given: Levels | None) -> Levels:
    """Black is 0. White is 1 if no value is above it, or else 255, 511, 1023, ... as needed."""
    if not extents:
        if given:
            raise source.error("dataset.levels has no effect, as no picture has over 8 bits.")
        return SIXTEEN_BITS
    top = max(extents, key=lambda extent: extent.highest)
    bits = max(int(top.highest).bit_length(), 8)
    levels = given or (0, 1 if top.highest <= 1 else 2**bits - 1)
    names = {extent.kind: extent.name for extent in extents}
    if "colour" in names and levels != SIXTEEN_BITS:
        raise source.error(
            f"'{names['colour']}' has 16-bit colour, of which only the upper 8 bits can be read, "
            "so 65535 must be white. If it is, add 'dataset.levels=[0,65535]'. If not, save the "
            "pictures with 8 bits."
        )
    if given:
        return given
    if fault := _fault(extents, levels[1], top):
        raise source.error(f"{fault} Say which values are black and white: dataset.levels=[A,B].")
    if levels != SIXTEEN_BITS:
        source.warn(
            f"in all of its pictures of over 8 bits, 0 is read as black and {levels[1]} as white."
        )
    return levels


def _fault(extents: Sequence[Extent], white: float, top: Extent) -> str | None:
    """Why the values do not show their scale, if they do not."""
    if (bottom := min(extents, key=lambda extent: extent.lowest)).lowest < 0:
        return f"its values run from {bottom.lowest:g}, in '{bottom.name}', to {top.highest:g}."
    names = {extent.kind == "float": extent.name for extent in extents}
    if len(names) > 1:
        return f"'{names[True]}' holds floats, and '{names[False]}' whole numbers."
    lit = [extent.bright for extent in extents if extent.bright] or [0.0]
    if (usual := np.median(lit)) < DARK * white:
        return (
            f"most pictures reach only {usual:g} and '{top.name}' reaches {top.highest:g}, so "
            f"with {white} as white they would be nearly black."
        )
    return None


def to_bytes(values: np.ndarray, levels: Levels) -> np.ndarray:
    black, white = levels
    return np.clip((values - black) * 256 / (white - black), 0, 255).astype(np.uint8)
