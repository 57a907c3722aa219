"""Figures of pictures: reconstructions, and the pictures that share a message."""

import numpy as np
from PIL import Image

from gamebias.analysis.collect import Problem
from gamebias.analysis.results import Analysis
from gamebias.errors import GamebiasError
from gamebias.report.figures.sheet import PLAIN, Sheet
from gamebias.report.figures.style import TITLE, label, shortened

LINE = 0.19  # inches above each row of a gallery, for its caption
LONGEST_MESSAGE = 40  # letters


def pictures(study: Analysis) -> dict[str, np.ndarray]:
    """By title: each specimen's own reconstructions, or else a fresh listener's."""
    found = {}
    for specimen in study.specimens:
        result = specimen.result
        for stage in (study.measures["test_score"], *study.targets):
            if stage.key not in result.curves or not (path := result.run.samples(stage.key)):
                continue
            try:
                title = specimen.title + (", a fresh listener" if stage.key else "")
                with Image.open(path) as image:
                    found[title] = np.asarray(image.convert("RGB"))
                break
            except OSError:
                problem = Problem(str(result.run), "damaged picture", f"{path} cannot be shown.")
                if problem not in study.skipped:
                    study.skipped.append(problem)
    return found


def reconstructions(study: Analysis) -> Sheet:
    sheet = Sheet()
    for title, pixels in pictures(study).items():
        panel = sheet.add_panel(PLAIN * pixels.shape[0] / pixels.shape[1], label(title, TITLE))
        panel.imshow(pixels, interpolation="none", aspect="auto")
        panel.set_axis_off()
    return sheet


def galleries(study: Analysis) -> dict[str, tuple[np.ndarray, list[str]]]:
    found = {}
    for specimen in study.specimens:
        try:
            if gallery := specimen.result.run.gallery():
                found[specimen.title] = gallery
        except GamebiasError as error:
            problem = Problem(str(specimen.result.run), "damaged picture", str(error))
            if problem not in study.skipped:
                study.skipped.append(problem)
    return found


def shared_messages(study: Analysis) -> Sheet:
    """Each caption has a line of its own, above its row of pictures."""
    sheet = Sheet()
    for title, (pixels, captions) in galleries(study).items():
        width = pixels.shape[1]
        rows, line = pixels.reshape(len(captions), -1, width, 3), round(LINE / PLAIN * width)
        spaced = np.pad(rows, [(0, 0), (line, 0), (0, 0), (0, 0)], constant_values=255)
        step = spaced.shape[1]
        panel = sheet.add_panel(PLAIN * step * len(captions) / width, label(title, TITLE))
        panel.imshow(spaced.reshape(-1, width, 3), interpolation="none", aspect="auto")
        for row, caption in enumerate(captions):
            message, _, count = caption.rpartition(" ")
            text = f"{shortened(message, LONGEST_MESSAGE)} {count}"
            panel.text(0, row * step + line, text, va="bottom", size=8, in_layout=False)
        panel.set_axis_off()
    return sheet
