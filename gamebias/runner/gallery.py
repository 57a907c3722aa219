"""A sheet of the pictures that share a message, for the report."""

import numpy as np
from PIL import Image

from gamebias.dataset import Dataset
from gamebias.language import Language
from gamebias.readers.pictures import thumbnail
from gamebias.readers.table import Source
from gamebias.vector_text import rounded

MESSAGES, PICTURES, SIDE = 10, 12, 48


def gallery(dataset: Dataset, language: Language) -> tuple[np.ndarray, list[str]] | None:
    """A row of pictures for each of the commonest messages, and the rows' captions."""
    if not dataset.is_images and not dataset.files:
        return None
    said = language.to_frame()["message"]
    counts = said.value_counts().iloc[:MESSAGES]
    sheet = np.full((len(counts), SIDE + 2, PICTURES, SIDE + 2, 3), 255, np.uint8)
    for row, message in enumerate(counts.index):
        items = np.flatnonzero(said == message)
        spread = np.linspace(0, len(items) - 1, min(len(items), PICTURES)).round().astype(int)
        for column, item in enumerate(items[spread]):
            sheet[row, 1:-1, column, 1:-1] = _thumbnail(dataset, item)
    if language.has_vector_messages:
        if counts.iloc[0] == 1:  # no two pictures share a message
            return None
        counts = counts.rename(rounded)
    captions = [f"{message or '(empty)'} ({count:,})" for message, count in counts.items()]
    return sheet.reshape(-1, PICTURES * (SIDE + 2), 3), captions


def _thumbnail(dataset: Dataset, item: int) -> np.ndarray:
    if dataset.files:
        pixels = thumbnail(Source("dataset.path"), dataset.files[item], SIDE)
    else:
        pixels = dataset.inputs[item]
    colours = pixels[:3] if len(pixels) >= 3 else pixels[:1].repeat(3, axis=0)
    image = Image.fromarray(colours.transpose(1, 2, 0))
    return np.asarray(image.resize((SIDE, SIDE), Image.Resampling.NEAREST))
