"""Fonts for names in any script. Matplotlib's own has Latin, Greek and Cyrillic, but no Chinese."""

import atexit
import shutil
import tempfile
from functools import cache, lru_cache
from pathlib import Path

from fontTools import subset
from matplotlib import font_manager

from gamebias.analysis.dictionaries import dictionaries
from gamebias.analysis.results import Analysis

USUAL, TRIMMED = "DejaVu Sans", "Gamebias Sans"
COMMON = "".join(map(chr, range(32, 127))) + "−×≤…σ’"


@lru_cache(maxsize=1)
def fonts_for(study: Analysis) -> tuple[list[str], str]:
    """The families to try in turn, and the characters that no installed font has."""
    names = [condition.name for condition in study.drawn]
    names += [str(name) for specimen in study.specimens for name in specimen.language.meanings]
    for entry in dictionaries(study):
        if entry.dictionary and entry.words:
            names += entry.dictionary.language.symbols
            names += [value for values in entry.dictionary.attributes.values for value in values]
    names += [measure.label for measure in study.measures.values()]
    lacking = {ord(c) for c in "".join(names) if c.isprintable() and not c.isascii()}
    families = [USUAL]
    lacking -= _characters(font_manager.findfont(USUAL))
    for font in sorted(font_manager.fontManager.ttflist, key=lambda f: (f.name, f.fname)):
        is_upright = font.style == "normal" and "Last Resort" not in font.name
        if lacking and is_upright and (found := lacking & _characters(font.fname)):
            families.append(font.name)
            lacking -= found
    return families, "".join(sorted(map(chr, lacking)))


@cache
def _characters(path: str) -> frozenset[int]:
    return frozenset(font_manager.get_font(path).get_charmap())


@cache
def trimmed_font() -> str:
    """Register a copy of the usual font with only the common characters, and return its family.

    Every PDF embeds a subset of its font, and cutting that from the whole font takes longer than
    drawing the figure. Any other character still comes from the usual font.
    """
    options = subset.Options(hinting=False, name_IDs=[0, 1, 2, 4, 6], notdef_outline=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    options.legacy_kern = True
    with subset.load_font(str(font_manager.findfont(USUAL)), options) as font:
        subsetter = subset.Subsetter(options)
        subsetter.populate(text=COMMON)
        subsetter.subset(font)
        for record in font["name"].names:  # its licence asks that a changed copy be renamed
            if record.nameID in (1, 4, 6):
                record.string = TRIMMED.replace(" ", "") if record.nameID == 6 else TRIMMED
        folder = Path(tempfile.mkdtemp(prefix="gamebias-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        font.save(folder / "trimmed.ttf")
    font_manager.fontManager.addfont(folder / "trimmed.ttf")
    return TRIMMED
