"""LaTeX in which any text stays text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from gamebias.report.table import blocks

LINE = 77  # digits of \footnotesize in a line of the article class, at any of its sizes
GAP, WIDEST_WORD, WIDEST_NUMBER = 1.5, 15, 22
PAGE = 40  # such lines that fit on its page, with room for a caption
MAX_HEADINGS = 2

_WIDTHS = {  # in Computer Modern. Other characters count as wide capitals.
    character: width
    for characters, width in {
        ".,:;'[]il": 0.57,
        " -fj": 0.68,
        "()rst": 0.8,
        "cez": 0.9,
        "0123456789ago/*": 1.01,
        "bdhknpquvxy": 1.12,
        "−±×w": 1.57,
        "m": 1.68,
        "MW@%": 2.1,
    }.items()
    for character in characters
}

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
        "≥": r"$\geq$",
        "σ": r"$\sigma$",
        "≤": r"$\leq$",
        "“": "``",
        "”": "''",
    }
)


def escape(text: object) -> str:
    plain = re.sub(r"[\s\x00-\x1f\x7f]+", " ", str(text))
    return re.sub("-(?=-)", "-{}", plain.translate(_SPECIAL))


@dataclass(frozen=True)
class Column:
    name: str
    cells: list[str]
    is_number: bool

    @cached_property
    def natural(self) -> float:
        return max(map(_width, [self.name, *self.cells])) + GAP

    @cached_property
    def least(self) -> float:
        """A number stays on one line, and text breaks between words."""
        body = self.cells if self.is_number else " ".join(self.cells).split()
        widest = max(map(_width, {*self.name.split(), *body}), default=1)
        return min(widest, WIDEST_NUMBER if self.is_number else WIDEST_WORD) + GAP


@dataclass(frozen=True)
class Layout:
    columns: list[Column]
    headings: list[Column]  # whose cells stand on lines of their own, above their rows

    @cached_property
    def widths(self) -> list[float] | None:
        """None where every column has room for its longest cell."""
        natural, least = np.array([(column.natural, column.least) for column in self.columns]).T
        if natural.sum() <= LINE and not self.headings:
            return None
        wanted = natural - least
        if natural.sum() > LINE:  # text gets the room that is left over
            wanted *= [0.1 if column.is_number else 1 for column in self.columns]
        wanted += 1e-6 * least
        widths = least + max(0, LINE - least.sum()) * wanted / wanted.sum()
        return list(widths * LINE / widths.sum())

    @cached_property
    def pages(self) -> list[list[int]]:
        """The rows of each tabular."""
        pages: list[list[int]] = [[]]
        used = 0.0
        for row in range(len(self.columns[0].cells)):
            if pages[-1] and used + self.lines(row) > PAGE:
                pages.append([])
                used = 0
            used += self.lines(row, is_first=not pages[-1])
            pages[-1].append(row)
        return pages

    @cached_property
    def length(self) -> float:
        return sum(map(self.lines, range(len(self.columns[0].cells))))

    def lines(self, row: int, *, is_first: bool = False) -> float:
        """About how many a row takes, with its headings."""
        above = sum(_lines(text, LINE) + 0.2 for text in self.above(row, is_first=is_first))
        if self.widths is None:
            return 1
        cells = zip(self.columns, self.widths, strict=True)
        return above + max(_lines(column.cells[row], width - GAP) for column, width in cells)

    def above(self, row: int, *, is_first: bool) -> list[str]:
        """The headings that are new at this row. The two sides of a pair share a line."""
        texts = [f"{column.name}: {column.cells[row]}" for column in self.headings]
        is_new = [is_first or c.cells[row] != c.cells[max(0, row - 1)] for c in self.headings]
        if not any(is_new):
            return []
        if [column.name for column in self.headings] == ["a", "b"]:
            return ["; ".join(texts)]
        return texts[is_new.index(True) :]


def tabular(
    table: pd.DataFrame, numeric: list[bool], caption: str, minor: Sequence[str] = ()
) -> str:
    """Booktabs to \\input, with the caption as a comment. It fits the width of the text.

    To keep each row whole, words wrap, the first columns become headings, and the `minor` columns
    are left out in their order. Columns that are still too many go into a further tabular below,
    and so do the rows that overflow a page.
    """
    columns = [
        Column(str(name), list(map(str, cells)), is_number)
        for (name, cells), is_number in zip(table.items(), numeric, strict=True)
    ]
    layouts = _layouts(columns, [name for name in minor if name in table])
    parts = [_one_tabular(layout, rows) for layout in layouts for rows in layout.pages]
    comments = [caption]
    kept = {column.name for layout in layouts for column in (*layout.columns, *layout.headings)}
    if left_out := [column.name for column in columns if column.name not in kept]:
        comments.append(f"Left out for room, and given in the CSV: {', '.join(left_out)}.")
    if sum(layout.length for layout in layouts) > PAGE:
        comments.append("It may be longer than a page. Outside a float, it breaks between pages.")
    comment = "".join(f"% {escape(line)}\n" for line in comments)
    body = "\\par\\medskip\n".join(parts)
    return f"{comment}{{\\footnotesize\\setlength{{\\tabcolsep}}{{3pt}}\n{body}\\par}}\n"


def _layouts(columns: list[Column], minor: Sequence[str]) -> list[Layout]:
    """One that has whole rows, if any does: on the fewest pages, and then with most columns."""
    whole = []
    for dropped in range(len(minor) + 1):
        options = _with_headings([c for c in columns if c.name not in minor[:dropped]])
        if fitting := [o for o in options if sum(column.least for column in o.columns) <= LINE]:
            whole.append(min(fitting, key=lambda layout: layout.length))
    if whole:
        return [min(whole, key=lambda layout: len(layout.pages))]
    groups = blocks([c.is_number for c in columns], [c.least for c in columns], LINE)
    return [Layout([columns[i] for i in group], []) for group in groups]


def _with_headings(columns: list[Column]) -> Iterator[Layout]:
    """With none, with the first columns of text, or with the rows grouped by their measure."""
    yield Layout(columns, [])
    keys = [*(column.is_number for column in columns), True].index(True)
    for count in range(1, min(keys, MAX_HEADINGS + 1)):
        yield Layout(columns[count:], columns[:count])
    for key in (column for column in columns[1:keys] if column.name == "measure"):
        order = np.argsort(pd.factorize(np.array(key.cells))[0], kind="stable")
        grouped = [replace(column, cells=[column.cells[i] for i in order]) for column in columns]
        heading = grouped.pop(columns.index(key))
        yield Layout(grouped, [heading])


def _one_tabular(layout: Layout, rows: list[int]) -> str:
    columns, widths = layout.columns, layout.widths
    if widths is None:
        formats = "".join("r" if column.is_number else "l" for column in columns)
    else:
        formats = "".join(map(_paragraph, widths))

    def line(texts: list[str]) -> str:
        if widths is None:
            return " & ".join(map(escape, texts)) + r" \\"
        cells = [
            (r"\raggedleft " if column.is_number else r"\raggedright ")
            + _breakable(text, width - GAP)
            for column, text, width in zip(columns, texts, widths, strict=True)
        ]
        return " & ".join(cells) + r" \tabularnewline"

    lines = [rf"\noindent\begin{{tabular}}{{{formats}}}", r"\toprule"]
    lines += [line([column.name for column in columns]), r"\midrule"]
    for row in rows:
        headings = layout.above(row, is_first=row == rows[0])
        if headings and row != rows[0]:
            lines.append(r"\addlinespace[2pt]")
        for heading in headings:
            text = rf"\raggedright\itshape {_breakable(heading, LINE - GAP)}"
            span = rf"\multicolumn{{{len(columns)}}}{{{_paragraph(LINE)}}}"
            lines.append(rf"{span}{{{text}}} \tabularnewline")
        lines.append(line([column.cells[row] for column in columns]))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _paragraph(width: float) -> str:
    return rf"p{{\dimexpr {0.995 * width / LINE:.3f}\linewidth-6pt\relax}}"


@lru_cache(maxsize=4096)
def _lines(text: str, width: float) -> int:
    lines, used = 1, 0.0
    for word in map(_width, text.split()):
        if used and used + word > width + 0.01:
            lines, used = lines + 1, 0
        while word > width + 0.01:
            lines, word = lines + 1, word - width
        used += word + _width(" ")
    return lines


@lru_cache(maxsize=4096)
def _width(text: str) -> float:
    """In digits. It errs high."""
    return sum(_WIDTHS.get(c) or (1.65 if c.isascii() else 2) for c in text)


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
