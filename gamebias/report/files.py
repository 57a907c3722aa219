"""The report's folder: the page, the CSVs, and each figure and table as files for a paper."""

import json
import os
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from gamebias.analysis.dictionaries import dictionary_table
from gamebias.analysis.results import Analysis
from gamebias.analysis.subject import subject
from gamebias.errors import GamebiasWarning
from gamebias.files import atomic, check_inside, csv_text, remove
from gamebias.report import checkouts, first_screen, latex, reproduce
from gamebias.report.answers import find_answers
from gamebias.report.cautions import cautions, gravest, unfinished
from gamebias.report.claims import SOURCES, checked_claims, how_judged, tally
from gamebias.report.design_tables import without_effects
from gamebias.report.figures import charts
from gamebias.report.figures.fonts import fonts_for
from gamebias.report.glossary import definitions, glossary
from gamebias.report.languages import explorer
from gamebias.report.main_result import main_result
from gamebias.report.methods import methods
from gamebias.report.methods.measures import meaning_distance
from gamebias.report.planning import stopping
from gamebias.report.table import ReportTable, blocks
from gamebias.report.tables import tables
from gamebias.report.time_words import verdicts_over_time
from gamebias.report.wording import percent
from gamebias.words import count, listed

MAX_ROWS = 300  # of a table on the page; its files have them all
PAGE_WIDTH = 125  # characters in a row of a table
NUMBERS = ("runs", "comparisons", "effects", "correlations", "over_time")
_OURS = re.compile(r"(figures|tables)/[^/\\:]+\.(png|pdf|csv|tex)")


def write_report(study: Analysis, out: Path) -> Path:
    """Everything is made before anything is written, so a fault cannot leave two reports mixed."""
    texts = {f"{name}.csv": csv_text(getattr(study, name)) for name in NUMBERS}
    texts["dictionary.csv"] = csv_text(dictionary_table(study))
    if lacking := fonts_for(study)[1]:
        warnings.warn(_no_font(lacking), GamebiasWarning, stacklevel=2)
    files: dict[str, bytes] = {}
    figures = []
    for chart in charts(study):
        rendered = chart.render()
        path = "figures/" + re.sub(r"[^\w.+=,-]", "_", chart.name)
        files |= {f"{path}.png": rendered.png, f"{path}.pdf": rendered.pdf}
        figures.append((chart, path, rendered))
    found = tables(study)
    for name, table in found.items():
        texts[f"tables/{name}.csv"] = csv_text(table.data, "%.6g")
        texts[f"tables/{name}.tex"] = latex.tabular(
            table.text, table.numeric, table.caption, table.minor
        )
    record = {
        "gamebias": version("gamebias"),
        "choices": asdict(study.choices),
        "commands": reproduce.commands(study),
        "same_numbers": checkouts.same_numbers(study),
        "versions": study.versions,
    }
    paragraphs = methods(study).split("\n\n")
    texts["methods.tex"] = "\n\n".join(map(latex.escape, paragraphs)) + "\n"
    texts["index.html"] = _page(study, figures=figures, tables=found, methods=paragraphs, **record)
    files |= {name: text.encode() for name, text in texts.items()}
    claims = found["claims"].data if "claims" in found else study.claim_results
    claims = claims.drop(columns="verdict").assign(verdict=claims["result"])
    record |= {"claims": json.loads(claims.to_json(orient="records")), "files": sorted(files)}
    manifest = json.dumps(record, indent=1, default=str) + "\n"
    _replace_report(out, {"report.json": manifest.encode()} | files, study.choices.paths)
    return out / "index.html"


def _replace_report(out: Path, files: dict[str, bytes], studies: Sequence[Path]) -> None:
    out, root = out.absolute(), _named_folder(out, studies)
    stale = _earlier_files(out) - files.keys()
    for folder in sorted({(out / name).parent for name in (*stale, *files)}):
        check_inside(folder, root)
    for name in stale:
        remove(out / name, within=root)
    for name, content in files.items():
        with atomic(out / name, durable=False, within=root) as file:
            file.write(content)


def _named_folder(out: Path, studies: Sequence[Path]) -> Path:
    """The study that holds `out`, since a received study's `report` may itself be a link."""
    real = [os.path.realpath(study.expanduser()) for study in studies]
    holders = [folder for folder in out.absolute().parents if os.path.realpath(folder) in real]
    for holder in reversed(holders):
        if ".." not in out.absolute().relative_to(holder).parts:
            return holder
    return out.absolute()


def _earlier_files(out: Path) -> set[str]:
    """The figures and tables that the last report in this folder says it wrote."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        return set(filter(_OURS.fullmatch, json.loads((out / "report.json").read_bytes())["files"]))
    return set()


def _no_font(characters: str) -> str:
    return (
        f"No installed font has {characters[:10]}, so the figures show boxes there. Install one, "
        "such as Noto Sans CJK, delete Matplotlib's fontlist cache, and make the report again."
    )


def _blocks(table: ReportTable) -> list[list[int]]:
    """Numbers do not wrap, and text does."""
    widths = []
    for (name, cells), is_number in zip(table.text.items(), table.numeric, strict=True):
        longest = max(len(str(cell)) for cell in cells[:MAX_ROWS])
        heading = max(map(len, str(name).split()))
        widths.append(3 + max(heading, longest if is_number else min(longest, 14)))
    return blocks(table.numeric, widths, PAGE_WIDTH)


def _other_cautions(study: Analysis) -> list[str]:
    """Those that stand neither on the first screen nor beside a pair."""
    beside_pairs = {flag for answer in find_answers(study)[:MAX_ROWS] for flag in answer.flags}
    said = [unfinished(study), *gravest(study)]
    return [caution for caution in cautions(study, beside_pairs) if caution not in said]


def _page(study: Analysis, **content: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gamebias.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": count, "listed": listed, "percent": percent, "blocks": _blocks}
    return environment.get_template("page.html.jinja").render(
        study=study,
        title=first_screen.title(study),
        extent=first_screen.extent(study),
        question=first_screen.question(study),
        source=list(first_screen.source(study)),
        unfinished=unfinished(study),
        main_result=main_result(study),
        conditions=first_screen.conditions(study),
        measures=definitions(subject(study).measures),
        overturning=first_screen.overturning(study),
        tally=tally(study),
        claims=checked_claims(study),
        sources=SOURCES,
        how_judged=how_judged(study),
        answers=find_answers(study),
        cautions=_other_cautions(study),
        over_time=verdicts_over_time(study),
        stopping=stopping(study),
        without_effects=without_effects(study),
        distance=meaning_distance(study),
        no_font=_no_font(lacking) if (lacking := fonts_for(study)[1]) else None,
        glossary=glossary(study),
        languages=explorer(study),
        max_rows=MAX_ROWS,
        **content,
    )
