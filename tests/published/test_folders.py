import re
import shutil

import pytest

from gamebias.datasets import load_dataset
from gamebias.store import Run
from gamebias.sweep.composing.compose import composer
from tests.published.pages import (
    PUBLISHED,
)


def test_the_published_studies_are_small_and_hold_no_weights_or_paths():
    files = [path for path in PUBLISHED.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 40e6
    assert not [path for path in files if path.suffix in (".npz", ".log")]
    texts = [path for path in files if path.suffix in (".csv", ".json", ".yaml", ".html", ".tex")]
    assert len(texts) > 300
    absolute = re.compile(r"""(?:^|[\s"'=>])/[\w.-]+/[\w.-]+""")
    assert not [path for path in texts if absolute.search(path.read_text())]


@pytest.mark.parametrize("study", sorted(path.name for path in PUBLISHED.glob("[!.]*")))
def test_an_experiment_file_gives_its_published_runs_and_no_others(study, tmp_path):
    shutil.copytree(PUBLISHED / study, tmp_path / study, ignore=shutil.ignore_patterns("report"))
    experiment = {"paper": "replication"}.get(study, study)
    words = [f"experiment={experiment}", f"output_dir={tmp_path}", f"study={study}"]
    with composer(words) as composed:
        configs = composed.configs(multirun=True)
    runs = [Run.of(config, load_dataset(config)) for config in configs]
    assert {run.path for run in runs} == set((tmp_path / study).glob("*/seed-*"))
    assert not [run.path for run, config in zip(runs, configs, strict=True) if run.missing(config)]
