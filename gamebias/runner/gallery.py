"""Pictures for the report: those that share a message, and a thumbnail of each item."""

from pathlib import Path

import numpy as np
from PIL import Image

from gamebias.dataset import Dataset
from gamebias.language import Language
from gamebias.readers.pictures import thumbnail
from gamebias.readers.table import Source
from gamebias.store import pictures
from gamebias.vector_text import rounded

MESSAGES, PICTURES, SIDE = 10, 12, 48
MAX_THUMBNAILS = 500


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
            sheet[row, 1:-1, column, 1:-1] = _thumbnail(dataset, item, SIDE)
    if language.has_vector_messages:
        if counts.iloc[0] == 1:  # no two pictures share a message
            return None
        counts = counts.rename(rounded)
    captions = [f"{message or '(empty)'} ({count:,})" for message, count in counts.items()]
    return sheet.reshape(-1, PICTURES * (SIDE + 2), 3), captions


def save_pictures(folder: Path, dataset: Dataset) -> None:
    """Where the items are pictures: their names, and thumbnails that are spread evenly."""
    if dataset.is_images or dataset.files:
        count = min(len(dataset), MAX_THUMBNAILS)
        items = np.linspace(0, len(dataset) - 1, count).round().astype(int).tolist()
        thumbnails = {item: _thumbnail(dataset, item, pictures.SIDE) for item in items}
        pictures.write_pictures(folder, dataset.meanings, dataset.picture_names, thumbnails)


def _thumbnail(dataset: Dataset, item: int, side: int) -> np.ndarray:
    if dataset.files:
        pixels = thumbnail(Source("dataset.path"), dataset.files[item], side)
    else:
        pixels = dataset.inputs[item]
    colours = pixels[:3] if len(pixels) >= 3 else pixels[:1].repeat(3, axis=0)
    image = Image.fromarray(colours.transpose(1, 2, 0))
    how = Image.Resampling.NEAREST if image.width <= side else Image.Resampling.BOX
    return np.asarray(image.resize((side, side), how))
