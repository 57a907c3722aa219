import pytest

from gamebias import load_study
from gamebias.report.methods import methods
from tests.analysis.simulated import write_condition


@pytest.mark.parametrize("more, size", [({}, 173), ({"train.batches": 1}, 500)])
def test_a_batch_is_larger_than_the_training_split_only_if_it_is_drawn(tmp_path, more, size):
    write_condition(tmp_path, {"train.batch_size": 500, **more})
    assert f"in batches of {size}." in methods(load_study(tmp_path))
