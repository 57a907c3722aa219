"""The report's folder: the page, the CSVs, and each figure and table as files for a paper."""

import base64
import json
import re
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from gamebias.analysis import latex, reproduce
from gamebias.analysis.answers import overview, shown_in_full
from gamebias.analysis.cautions import cautions, unfinished
from gamebias.analysis.figures import charts
from gamebias.analysis.figures.style import colour
from gamebias.analysis.methods import methods
from gamebias.analysis.study import Study
from gamebias.analysis.tables import tables
from gamebias.analysis.wording import count, listed, percent
from gamebias.files import atomic, csv_text

MAX_ROWS = 300  # of a table on the page; its files have them all
_OURS = re.compile(r"(figures|tables)/[^/\\:]+\.(png|pdf|csv|tex)")


def write_report(study: Study, out: Path) -> Path:
    """Everything is made before anything is written, so a fault cannot leave two reports mixed."""
    texts = {"runs.csv": csv_text(study.runs), "comparisons.csv": csv_text(study.comparisons)}
    files: dict[str, bytes] = {}
    figures = []
    for chart in charts(study):
        png, pdf = chart.render()
        path = "figures/" + re.sub(r"[^\w.+=,-]", "_", chart.name)
        files |= {f"{path}.png": png, f"{path}.pdf": pdf}
        figures.append({**vars(chart), "path": path, "png": base64.b64encode(png).decode()})
    found = tables(study)
    for name, table in found.items():
        texts[f"tables/{name}.csv"] = csv_text(table.data, "%.6g")
        texts[f"tables/{name}.tex"] = latex.tabular(table.text, table.numeric, table.caption)
    record = {
        "gamebias": version("gamebias"),
        "choices": asdict(study.choices),
        "commands": reproduce.commands(study),
        "versions": study.versions,
    }
    paragraph = methods(study)
    texts["methods.tex"] = latex.escape(paragraph) + "\n"
    texts["index.html"] = _page(study, figures=figures, tables=found, methods=paragraph, **record)
    files |= {name: text.encode() for name, text in texts.items()}
    manifest = json.dumps(record | {"files": sorted(files)}, indent=1, default=str) + "\n"
    for name in _earlier_files(out) - files.keys():
        with suppress(OSError):
            (out / name).unlink()
    for name, content in ({"report.json": manifest.encode()} | files).items():
        with atomic(out / name, durable=False) as file:
            file.write(content)
    return out / "index.html"


def _earlier_files(out: Path) -> set[str]:
    """The figures and tables that the last report in this folder says it wrote."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        return set(filter(_OURS.fullmatch, json.loads((out / "report.json").read_bytes())["files"]))
    return set()


def _page(study: Study, **content: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gamebias.analysis", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": count, "listed": listed, "percent": percent}
    answers = shown_in_full(study)
    names = (str(r.config.get("study", "")) for c in study.conditions for r in c.finished)
    return environment.get_template("report.html.jinja").render(
        study=study,
        title=listed(list(dict.fromkeys(names))),
        unfinished=unfinished(study),
        cautions=cautions(study, {flag for answer in answers for flag in answer.flags}),
        overview=[] if answers else overview(study),
        open_answers=answers,
        closed_answers=study.answers[len(answers) :],
        colours={condition.name: colour(study, condition) for condition in study.drawn},
        max_rows=MAX_ROWS,
        **content,
    )
