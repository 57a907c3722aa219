"""`Part("reconstruction")`: a built-in part by the name that the command line gives it."""

import pytest
import yaml

from gamebias import GamebiasError, Part, RunConfig
from gamebias.config import ALL_GROUPS
from gamebias.defaults import CONF
from gamebias.games.referential import Referential
from tests.studies import configs_of

FILES = [path for group in ALL_GROUPS for path in sorted((CONF / group).glob("*.yaml"))]


def test_every_option_of_a_group_is_the_part_that_its_file_describes():
    for path in FILES:
        data = yaml.safe_load(path.read_text("utf-8"))
        data.pop("defaults", None)
        if path.parent.name != "listener" and "???" not in data.values():
            group = path.parent.name
            assert Part(f"{group}/{path.stem}") == Part.from_dict(data, group), path


def test_a_name_with_options_gives_the_command_lines_run():
    assert Part("referential", candidates=8) == Part(Referential, candidates=8)
    [typed] = configs_of("game.candidates=8", "agent=gru")
    named = RunConfig(game=Part("referential", candidates=8), agent=Part("gru"))
    assert named.condition_id("data") == typed.condition_id("data")


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("file", {}, r"Write Part\('language/file'\) or Part\('split/file'\)"),
        ("reconstructon", {}, "Did you mean reconstruction"),
        ("games/referential", {}, "Did you mean game/referential"),
        ("referential", {"candidate": 8}, "Did you mean game.candidates"),
    ],
)
def test_an_unclear_name_is_refused(name, options, cause):
    with pytest.raises(GamebiasError, match=cause):
        Part(name, **options)
