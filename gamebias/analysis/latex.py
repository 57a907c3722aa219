"""LaTeX in which any text stays text."""

import re

import pandas as pd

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
    }
)


def escape(text: object) -> str:
    plain = re.sub(r"[\s\x00-\x1f\x7f]+", " ", str(text))
    return re.sub("-(?=-)", "-{}", plain.translate(_SPECIAL))


def tabular(table: pd.DataFrame, numeric: list[bool], caption: str) -> str:
    """A booktabs tabular to \\input, with its caption as a comment."""
    header, *rows = (" & ".join(map(escape, row)) + r" \\" for row in [table, *table.to_numpy()])
    alignment = "".join("r" if is_numeric else "l" for is_numeric in numeric)
    lines = [f"% {escape(caption)}", rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header]
    return "\n".join([*lines, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""])
