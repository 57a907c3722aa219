import importlib

import pytest

import gamebias
from gamebias.moved import MOVED


@pytest.mark.parametrize(("old", "new"), MOVED.items())
def test_a_module_of_release_1_imports_under_its_old_name(old, new):
    assert importlib.import_module(old) is importlib.import_module(new)


def test_the_names_of_release_1_are_where_they_were():
    from gamebias.analysis.study import Choices
    from gamebias.analysis.wording import listed

    from gamebias.analysis import Study, load_study, tables

    assert (Study, load_study) == (gamebias.Study, gamebias.load_study)
    assert callable(tables.tables) and listed("ab") == "a and b"
    assert Choices([], {}, None, {}, 0.95).level == 0.95
