import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from gamebias import load_study
from gamebias.files import read_text_csv
from tests.analysis.simulated import write_condition

pytestmark = pytest.mark.renders

NAMES = ["=1+1 <script>alert(1)</script>", r"[b] $\oops$ 5% & _x^ #{~} --"]
CUT_OFF = """[...document.querySelectorAll("body *")].filter(e =>
    e.getBoundingClientRect().right > innerWidth + 1
    || (e.scrollWidth > e.clientWidth + 1 && getComputedStyle(e).overflowX != "visible"
        && e.tagName != "SELECT")
).map(e => e.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """The paper's study under names that mean something in every format that we write."""
    root = tmp_path_factory.mktemp("report")
    write_condition(root / "study", {}, condition=NAMES[0])
    write_condition(
        root / "study", {"game": "reconstruction"}, means=(0.3, 0.95, 0.93), condition=NAMES[1]
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        load_study("study").write_report("out")
    return root / "out"


def test_each_figure_and_table_comes_in_two_formats(report):
    figures = {path.stem for path in report.glob("figures/*")}
    assert figures >= {"topsim", "transfer_referential", "transfer_reconstruction", "positions"}
    for name in figures:
        assert (report / f"figures/{name}.png").read_bytes().startswith(b"\x89PNG")
        pdf = (report / f"figures/{name}.pdf").read_bytes()
        assert pdf.startswith(b"%PDF")
        assert b"/Type3" not in pdf
    tables = [{path.stem for path in report.glob(f"tables/*.{kind}")} for kind in ("csv", "tex")]
    assert tables[0] == tables[1] >= {"summary", "comparisons", "expressivity", "claims"}


def test_it_is_small_and_holds_no_path_of_this_machine(report):
    files = [path.read_bytes() for path in report.rglob("*") if path.is_file()]
    assert sum(map(len, files)) < 2_000_000
    assert not any(str(report.parent).encode() in content for content in files)
    assert json.loads((report / "report.json").read_bytes())["choices"]["paths"] == ["study"]


def test_names_stay_text_in_the_csvs(report):
    assert list(read_text_csv(report / "runs.csv")["condition"].unique()) == NAMES
    for path in report.rglob("*.csv"):
        assert path.read_text().count("=1+1") == path.read_text().count("'=1+1")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("size", [10, 12])
def test_the_latex_compiles_and_every_table_fits_an_article(report, tmp_path, size):
    published = Path(__file__).parents[2].glob("outputs/published/*/report/tables/*.tex")
    files = [*report.glob("tables/*.tex"), *published]
    body = "\n\n".join(path.read_text() for path in files)
    body += "\n\n\\hfuzz=999pt " + (report / "methods.tex").read_text()
    preamble = rf"\documentclass[{size}pt]{{article}}\usepackage{{booktabs}}\begin{{document}}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}\n")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and r"Overfull \hbox" not in done.stdout, done.stdout
    assert r"{[}b{]} \$\textbackslash{}oops\$ 5\% \& \_x" in body


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_works_alone_and_offline_on_a_laptop_and_a_phone(report, tmp_path):
    address = shutil.copy(report / "index.html", tmp_path / "index.html").as_uri()
    faults, requests = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        assert page.locator(".answer strong").all_text_contents() == [
            f"{NAMES[0]} is more compositional than {NAMES[1]}.",
            f"{NAMES[1]} is more expressive than {NAMES[0]}.",
        ]
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        page.wait_for_selector("#explorer-items tbody tr", state="attached")
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        for width in (1280, 962, 900, 390, 360):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.evaluate(CUT_OFF) == []
        page.set_viewport_size({"width": 1280, "height": 800})
        assert page.locator("#summary").bounding_box()["height"] < 600
        page.emulate_media(media="print")
        page.set_viewport_size({"width": 700, "height": 800})
        assert page.evaluate(CUT_OFF) == []
    assert faults == []
    assert {url for url in requests if not url.startswith("data:")} == {address}


def test_loading_a_study_needs_no_torch_hydra_or_matplotlib(report):
    code = (
        "import sys; from gamebias import load_study; load_study(sys.argv[1]).answers;"
        "print({'torch', 'hydra', 'matplotlib'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", code, report.parent / "study"])
    assert output.strip() == b"set()"
