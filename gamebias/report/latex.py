"""LaTeX in which any text stays text."""

import re

import numpy as np
import pandas as pd

from gamebias.report.table import blocks

LINE = 77  # digits of \footnotesize in a line of the article class, at any of its sizes
GAP, WIDEST_WORD, WIDEST_NUMBER = 1.5, 15, 22

_SPECIAL = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        # After a row's \\, a bracket or a star would be read as its argument.
        **{character: f"{{{character}}}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\textasciigrave{}",
        "−": "$-$",
        "±": r"$\pm$",
        "×": r"$\times$",
        "∞": r"$\infty$",
        "≤": r"$\leq$",
        "“": "``",
        "”": "''",
    }
)


def escape(text: object) -> str:
    plain = re.sub(r"[\s\x00-\x1f\x7f]+", " ", str(text))
    return re.sub("-(?=-)", "-{}", plain.translate(_SPECIAL))


def tabular(table: pd.DataFrame, numeric: list[bool], caption: str) -> str:
    """Booktabs to \\input, with the caption as a comment. It fits the width of the text: words
    wrap, and columns that are still too many go into a further tabular below."""
    columns = [[str(name), *map(str, cells)] for name, cells in table.items()]
    natural = [max(map(_width, cells)) + GAP for cells in columns]
    least = [
        _least(cells, is_number) + GAP for cells, is_number in zip(columns, numeric, strict=True)
    ]
    parts = []
    for block in blocks(numeric, least, LINE):
        most, widths = (np.array([each[i] for i in block]) for each in (natural, least))
        is_plain = most.sum() <= LINE
        if not is_plain:  # text gets the room that is left over
            wanted = (most - widths) * np.array([0.1 if numeric[i] else 1 for i in block])
            widths = widths + (LINE - widths.sum()) * wanted / (wanted.sum() or 1)
        chosen = [(columns[i], numeric[i], None if is_plain else w) for i, w in zip(block, widths)]  # noqa: B905
        parts.append(_one_tabular(chosen))
    body = "\\par\\medskip\n".join(parts)
    return (
        f"% {escape(caption)}\n{{\\footnotesize\\setlength{{\\tabcolsep}}{{3pt}}\n{body}\\par}}\n"
    )


def _one_tabular(columns: list[tuple[list[str], bool, float | None]]) -> str:
    layout, cells = "", []
    total = max(sum(width or 0 for *_, width in columns), LINE)
    for texts, is_number, width in columns:
        if width is None:
            layout += "r" if is_number else "l"
            cells.append(list(map(escape, texts)))
        else:
            layout += rf"p{{\dimexpr {0.995 * width / total:.3f}\linewidth-6pt\relax}}"
            side = r"\raggedleft " if is_number else r"\raggedright "
            cells.append([side + _breakable(text, width * LINE / total - GAP) for text in texts])
    end = r" \\" if columns[0][2] is None else r" \tabularnewline"
    header, *rows = (" & ".join(row) + end for row in zip(*cells, strict=True))
    lines = [rf"\noindent\begin{{tabular}}{{{layout}}}", r"\toprule", header, r"\midrule", *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _width(text: str) -> float:
    """In digits. It errs high."""
    return sum(
        0.7 if c in " .,:;'[]()il-" else 2 if c in "MW@%" or not c.isascii() else 1.65
        if c.isupper() or c in "mw+=<>&#" else 1.05
        for c in text
    )  # fmt: skip


def _least(cells: list[str], is_number: bool) -> float:
    """A number stays on one line, and text breaks between words."""
    header, *body = cells
    pieces = [*header.split(), *(body if is_number else " ".join(body).split())]
    return min(max(map(_width, pieces), default=1), WIDEST_NUMBER if is_number else WIDEST_WORD)


def _breakable(text: str, width: float) -> str:
    """A word that is too wide for its column may break after a sign, or failing that anywhere."""
    words = []
    for word in text.split():
        pieces = re.split(r"(?<=[-_/.=,])", word) if _width(word) > width + 0.01 else [word]
        pieces = [
            p for piece in pieces for p in (piece if _width(piece) > width + 0.01 else [piece])
        ]
        words.append(r"\allowbreak{}".join(map(escape, filter(None, pieces))))
    return " ".join(words)
