"""A process that lives on, such as a notebook's, must not go on using data that has been edited."""

import pytest
from PIL import Image

from gamebias import Part, RunConfig, Train, Transfer, train
from gamebias.datasets.table import table
from gamebias.sweep.plan import plan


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
