"""A dataset is read afresh for each launch or call of `train`, but not for each run of a sweep."""

import pytest
from PIL import Image

from gamebias import Part, RunConfig, Train, Transfer, train
from gamebias.cli import main
from gamebias.datasets.table import table
from gamebias.sweep.launching.plan import plan
from tests.studies import tiny

COUNTED = """
from gamebias.datasets.symbolic import symbolic

def counted():
    with open(__file__ + ".reads", "a") as file:
        print("read", file=file)
    return symbolic(values=3)
"""


@pytest.mark.parametrize("run_of", [train, lambda config: plan([config])[0].run])
def test_an_edited_image_makes_another_run(run_of, tmp_path):
    path = tmp_path / "items.csv"
    path.write_text("file,kind\n" + "".join(f"{i}.png,{i}\n" for i in range(10)))
    for i in range(10):
        Image.new("L", (8, 8), 20 * i).save(tmp_path / f"{i}.png")
    config = RunConfig(
        dataset=Part(table, path=path, images="file", size=8, header=True),
        train=Train(epochs=1),
        transfer=Transfer(epochs=0),
        output_dir=tmp_path,
    )
    first = run_of(config)
    assert run_of(config) == first
    Image.new("L", (8, 8), 255).save(tmp_path / "0.png")
    assert run_of(config) != first


def test_a_sweep_reads_its_dataset_once_to_plan_and_once_in_a_worker(tmp_path):
    (tmp_path / "dataset").mkdir()
    (tmp_path / "dataset/counted.yaml").write_text("_target_: counted_data.counted\n")
    (tmp_path / "counted_data.py").write_text(COUNTED)
    words = tiny(tmp_path, "dataset=counted", "seed=0,1,2", "hydra.launcher.n_jobs=1")
    assert main(["launch", "-m", *words, "--config-dir", str(tmp_path), "--no-report"]) == 0
    assert (tmp_path / "counted_data.py.reads").read_text().count("read") == 2
