"""Fonts for names in any script. Matplotlib's own has Latin, Greek and Cyrillic, but no Chinese."""

from functools import cache, lru_cache

from matplotlib import font_manager

from gamebias.analysis.dictionaries import dictionaries
from gamebias.analysis.results import Analysis

USUAL = "DejaVu Sans"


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
