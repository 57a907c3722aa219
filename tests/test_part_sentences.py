"""Every built-in part, option and key has words of its own for the Methods."""

import pkgutil
import random
import re
from contextlib import suppress
from functools import cache
from itertools import combinations
from pathlib import Path

import pytest
from pydantic import ValidationError

from gamebias import Train, Transfer
from gamebias.defaults import built_in_parts, content_options, reading_options
from gamebias.options import REQUIRED, options_of
from gamebias.part_sentences import (
    Facts,
    built_in_template,
    described,
    mentioned,
    section_of,
    sentences,
)
from gamebias.report.methods import training, transfer

IMPORTED = [f"gamebias.datasets.imported.{name}" for name in ("meanings", "given", "imported")]
PARTS = [t for name, t in built_in_parts().items() if not name.startswith("logger/")] + IMPORTED
# By the function whose docstring has them: the owner of the options, and those that are said apart.
SECTIONS = {
    training.TRAINING: (Train, training.SAID_APART),
    transfer.TRANSFER: (Transfer, ("epochs", *transfer.OF_LISTENER)),
}
VALUES = [0, 1, 2, 4, 16, 32, 0.25, 0.5, True, False, None, "train_score", "validation_a", [2, 3]]
VALUES += [["a"], ["b", "c", "d"], [[1, 2], [3, 4]], [[1, 0], [0, 1]], [0.5, 0.25]]
VALUES += [[4, 5, 6], {"a": 2.0}, {"b": 3.0}]


def owner_of(target):
    return SECTIONS[target][0] if target in SECTIONS else pkgutil.resolve_name(target)


def needing_words(target):
    """How a file is read is only listed, where it is not the default."""
    apart = {*reading_options(target), *content_options(target)}
    apart |= set(SECTIONS[target][1] if target in SECTIONS else ())
    apart |= set(training.MEASURED if ".datasets." in target else ())
    if target in IMPORTED or target == "gamebias.readers.fixed.file":
        return []
    return [key for key in options_of(owner_of(target)) if key not in apart]


def words_in(schema):
    """The words that a Literal allows."""
    inner = [schema[key] for key in ("schema",) if key in schema] + schema.get("choices", [])
    return [*schema.get("expected", ()), *(word for each in inner for word in words_in(each))]


@cache
def values_of(target, key):
    option = options_of(owner_of(target))[key]
    found = [] if option.default is REQUIRED else [option.default]
    for value in (*words_in(option.type.core_schema), *VALUES):
        with suppress(ValidationError):
            checked = option.type.validate_python(value)
            found.append(str(checked) if isinstance(checked, Path) else checked)
    return found


def random_settings(target, rng):
    values = {key: rng.choice(values_of(target, key)) for key in options_of(owner_of(target))}
    if "schedule_epochs" in values:  # a schedule without it is refused
        values["schedule_epochs"] = values["schedule_epochs"] or 5
    facts = Facts(
        train_items=20,
        batch_size=8,
        images=rng.random() < 0.5,
        quantities=rng.choice([(), ("mass",)]),
        generations=rng.choice([1, 3, 3]),
        scored_candidates=7,
    )
    return values | {"run": facts, "role": "player", "speaks": rng.random() < 0.7}


@pytest.mark.parametrize("target", [*PARTS, *SECTIONS])
def test_every_option_is_named_in_its_parts_sentences(target):
    template = built_in_template(target)
    assert template, f"Add a section 'In the Methods:' to the docstring of {target}."
    assert template == section_of(pkgutil.resolve_name(target).__doc__)
    assert [key for key in needing_words(target) if key not in mentioned(template)] == []


@pytest.mark.parametrize("target", [*PARTS, *SECTIONS])
def test_every_option_and_each_of_its_words_changes_what_is_said(target):
    template, rng = built_in_template(target), random.Random(0)
    draws = [random_settings(target, rng) for _ in range(60)]
    for settings in draws:
        for sentence in sentences(template, settings):
            assert re.fullmatch(r"[A-Z][^%]*\.", sentence), sentence
            assert not re.search(r"None|null| [.,]|\b1 (epochs|updates|layers)|\. [A-Z]", sentence)

    def differ(key, a, b):
        pairs = ([sentences(template, each | {key: value}) for value in (a, b)] for each in draws)
        return any(one != other for one, other in pairs)

    for key in needing_words(target):
        option = options_of(owner_of(target))[key]
        for a, b in combinations(words_in(option.type.core_schema), 2):
            assert differ(key, a, b), f"{key}={a} and {key}={b} have the same sentences"
        first, *others = [value for value in values_of(target, key) if value is not None]
        assert any(differ(key, first, other) for other in others), key


def test_an_option_without_a_sentence_is_listed_where_it_was_changed():
    options = {"said": 2, "new": 0.5, "usual": 3}
    found = described("It had {{ said }}.\n", "game", "gamebias.x.Y", options, ["said", "new"])
    assert found == ["It had 2.", "The game also had new = 0.5."]


def test_only_source_files_of_gamebias_are_read():
    for name in ("os.getcwd", "gamebias.absent.Game", "gamebias.files.os.getcwd", "gamebias../x.y"):
        assert built_in_template(name) is None
