from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tests.analysis.simulated import write_paper

FOLDER = Path(__file__).parent.parent / "notebooks"
ANSWERS = {
    "compositionality": "referential is more compositional than reconstruction",
    "expressivity": "reconstruction is more expressive than referential",
}


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)
def test_notebook_runs_on_the_study_in_its_first_cell(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    first = notebook.cells[0]
    if path.stem in ANSWERS:
        assert first.source == 'STUDY = "../outputs/published/paper"'
    if first.source.startswith("STUDY = "):
        first.source = f"STUDY = {str(write_paper(tmp_path))!r}"
    NotebookClient(notebook, resources={"metadata": {"path": FOLDER}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    if path.stem in ANSWERS:
        assert ANSWERS[path.stem] in "".join(output.get("text", "") for output in outputs)
        assert sum("image/png" in output.get("data", {}) for output in outputs) >= 3
    elif path.stem == "dictionary":
        assert "stands for" in str(outputs) and "dictionary_obeyed" in str(outputs[-1])
    elif path.stem == "landmarks":
        assert "reproduced" in str(outputs) and "image/png" in outputs[-1]["data"]
    else:
        assert "mantel_p" in str(outputs) and "image/png" in outputs[-1]["data"]
