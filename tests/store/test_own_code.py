"""Edited code never gets the old code's runs or joins them. An edited comment changes nothing."""

import importlib
import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pytest
import torch

from gamebias import GamebiasError, Measure, Part, RunConfig, load_study, train
from gamebias.defaults import default_options
from gamebias.fingerprint import Fingerprint
from gamebias.games.reconstruction import Reconstruction
from gamebias.options import Folder
from gamebias.runner import own_code
from gamebias.store.older_formats.code_digests import format_2_digests
from gamebias.sweep.launching.plan import plan
from tests.studies import csvs, tiny_config

SHORT = ["dataset.values=3", "train.epochs=1", "transfer.epochs=1", "transfer.games=[]"]
HELPERS = """
def halved(x):
    return x / 2

def late(x):
    return x / 3

def unused():
    return 4
"""
PLAIN = """
from gamebias.games.reconstruction import Reconstruction
SCALE = 1

class Mine(Reconstruction):
    def loss(self, heard, batch):
        return SCALE * super().loss(heard, batch)
"""
PARTS = """
import argparse, dataclasses, functools, logging, re
import numpy as np
import torch
import my_helpers
from gamebias import Play, Protocol
from gamebias.agents.recurrent import LSTM
from gamebias.channels.gumbel import Gumbel
from gamebias.datasets.symbolic import symbolic
from gamebias.games.reconstruction import Reconstruction

@dataclasses.dataclass
class Rates:
    slow: float = 0.25

SCALE, POWERS, NAMES = 1, [1], {"a", "b", "c"}
OPTIONS = {"shift": 0, "seeds": 3}
ARGS = argparse.Namespace(gain=1, epochs=5)
CRITERION, RATES = torch.nn.HuberLoss(delta=0.5), Rates()
PATTERN, LOG, RNG = re.compile("x+"), logging.getLogger("mine"), np.random.default_rng(7)
CALLS, CACHE = 0, {}

def traced(function):
    @functools.wraps(function)
    def wrapper(x):
        return function(x) + 0.0
    return wrapper

@traced
def scaled(loss):
    global CALLS
    from my_helpers import late
    CALLS += 1
    CACHE[len(loss)] = PATTERN, LOG, NAMES, CRITERION, RNG.random()
    return SCALE * my_helpers.halved(late(loss)) * ARGS.gain * RATES.slow

class Base(Reconstruction):
    offset = 0

class Mine(Base):
    def __init__(self, dataset, hidden_size, *, depth: int = 2):
        super().__init__(dataset, hidden_size, layers=depth)

    def loss(self, heard, batch):
        # the loss
        plain = super().loss(heard, batch)[:, None].sum(dim=1, keepdim=False)
        return scaled(plain) ** POWERS[0] + self.offset + OPTIONS["shift"] + 0

ONE = 1

class Agent(LSTM):
    def listener(self, vocab_size, steps):
        return super().listener(vocab_size * ONE, steps)

class Channel(Gumbel):
    def deliver(self, symbols):
        return super().deliver([ONE * each for each in symbols])

class Rounds(Protocol):
    def generation(self, n, cast):
        return [Play(cast.sender(0), cast.listener(0), epochs=ONE)]

def items():
    return symbolic(values=2 + int(ONE))

def thirds(dataset, rng):
    return np.arange(len(dataset)) % 3 == int(ONE)

def size(language):
    return ONE * len(language)
"""
EDITS = [
    ("] + 0", "] + 1"),
    ("NAMES = 1", "NAMES = 2"),
    ("[1]", "[2]"),
    ('"c"}', '"d"}'),
    ('"shift": 0', '"shift": 1'),
    ("gain=1", "gain=2"),
    ("delta=0.5", "delta=0.6"),
    ("= 0.25", "= 0.5"),
    ("x+", "x*"),
    ("rng(7)", "rng(8)"),
    ("+ 0.0", "+ 1.0"),
    ("SCALE * my", "SCALE + my"),
    ("offset = 0", "offset = 1"),
    ("int = 2", "int = 1"),
    ("dim=1, keepdim=False", "keepdim=1, dim=False"),
    ("x / 2", "x / 5"),
    ("x / 3", "x / 5"),
]
NO_EDITS = [
    ("# the loss", "# another comment\n\n"),
    ("# the loss", '"""A docstring."""'),
    ("class Mine(Base):", 'class Mine(Base):\n    """A docstring."""'),
    ("def halved(x):", 'def halved(x):\n    """A docstring."""'),
    ("scaled(plain)", "scaled(\n plain\n)"),
    ("ONE = 1", "ONE = 2"),
    ("return 4", "return 5"),
    ('"seeds": 3', '"seeds": 9'),
    ("epochs=5", "epochs=50"),
]


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes the user's two files, with an edit, and loads them as a new process would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in ("my_parts", "my_helpers"):
            sys.modules.pop(name, None)

    def write(old="", new="", source=PARTS):
        assert old in source + HELPERS
        for name, text in (("my_parts", source), ("my_helpers", HELPERS)):
            (tmp_path / f"{name}.py").write_text(text.replace(old, new) if old else text)
        forget()
        importlib.invalidate_caches()

    yield write
    forget()


def entries():
    return Fingerprint({"Mine": Part("my_parts.Mine").factory}).entries


@pytest.mark.parametrize("edit", EDITS + NO_EDITS, ids=str)
def test_a_fingerprint_changes_with_what_the_code_reaches_and_with_nothing_else(write, edit):
    write()
    before = entries()
    write(*edit)
    assert (entries() != before) == (edit in EDITS)


def test_a_fingerprint_is_the_same_in_another_process(write, tmp_path):
    write()
    code = "from gamebias.fingerprint import *; import my_parts as m; print(Fingerprint({'Mine': m.Mine}).entries)"  # noqa: E501
    there = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert there.strip() == str(entries())


USES = {
    "agent": lambda c: replace(c, agent=Part("my_parts.Agent", hidden_size=8)),
    "channel": lambda c: replace(c, channel=Part("my_parts.Channel")),
    "protocol": lambda c: replace(c, protocol=Part("my_parts.Rounds")),
    "dataset": lambda c: replace(c, dataset=Part("my_parts.items")),
    "split": lambda c: replace(c, split=Part("my_parts.thirds")),
    "measure": lambda c: replace(c, measures=["my_parts.size"]),
    "game": lambda c: replace(c, game=Part("my_parts.Mine")),
    "transfer game": lambda c: replace(c, targets={"mine": Part("my_parts.Mine")}),
    "transfer listener": lambda c: replace(
        c,
        targets={"plain": Part(Reconstruction)},
        transfer=replace(c.transfer, listener="my_parts.Agent"),
    ),
}


def edit_of(use):
    return ("x / 2", "x / 5") if "game" in use else ("ONE = 1", "ONE = 1.5")


def config_with(use, folder, **changes):
    return replace(USES[use](tiny_config(folder, *SHORT)), **changes)


@pytest.mark.parametrize("use", USES)
def test_an_edit_is_refused_for_old_and_new_seeds_and_a_comment_is_not(write, tmp_path, use):
    write()
    run = train(config_with(use, tmp_path))
    assert train(config_with(use, tmp_path)) == run  # though its cache and its counter have moved
    write("import torch", "import torch  # a comment")
    assert train(config_with(use, tmp_path, seed=1)).path.parent == run.path.parent
    before = csvs(tmp_path)
    write(*edit_of(use))
    for launch, seed in ((train, 0), (train, 2), (lambda config: plan([config]), 2)):
        with pytest.raises(GamebiasError, match=r"has changed .* my_parts\.(ONE|my_helpers)"):
            launch(config_with(use, tmp_path, seed=seed))
    assert csvs(tmp_path) == before
    assert len(load_study(run.path.parents[1]).conditions) == 1


@pytest.mark.parametrize(
    "use, conditions, column",
    [("game", 2, None), ("transfer game", 1, "transfer_mine"), ("measure", 1, "size")],
)
def test_merged_studies_pool_no_two_versions(write, tmp_path, use, conditions, column):
    for seed, edit in enumerate([(), edit_of(use), edit_of(use)]):
        write(*edit)
        train(config_with(use, tmp_path, seed=seed, study=f"s{seed}"))
    study = load_study(*sorted(tmp_path.glob("s?")))
    runs = study.runs.sort_values("seed")
    assert len(study.conditions) == conditions
    if column:
        [earlier] = [name for name in runs if name.startswith(column) and "version" in name]
        assert runs[column].notna().tolist() == runs[earlier].isna().tolist() == [False, True, True]
    else:
        assert [name[-14:] for name in runs["condition"]] == [f"code_version={n}" for n in "122"]


def test_code_that_failed_before_any_result_can_be_mended(write, tmp_path):
    write("] + 0", "] + undefined")
    with pytest.raises(NameError):
        train(config_with("game", tmp_path))
    write()
    assert train(config_with("game", tmp_path)).status() == "done"


def test_results_that_have_lost_their_record_do_not_pass_for_todays_code(write, tmp_path):
    write()
    (train(config_with("game", tmp_path)).path / "run.json").unlink()
    write(*edit_of("game"))
    with pytest.raises(GamebiasError, match="another version"):
        train(config_with("game", tmp_path))


def test_a_measure_added_to_one_run_is_of_the_last_language_in_all(tmp_path):
    rising = Measure("rising", lambda language: float(len(np.unique(language.messages))))
    plain = tiny_config(tmp_path, "dataset.values=3", "train.epochs=20", "train.eval_every=1")
    plain = replace(plain, targets={})
    train(plain)
    first, second = (train(replace(plain, measures=[rising], seed=seed)) for seed in (0, 1))
    curve = second.curve().assign(rising=np.arange(len(second.curve())))
    record = second.record()
    record.training.digests["metrics.csv"] = second.save_curve(curve)
    second.save_record(record)
    ends = [run.curve()["rising"].iloc[-1] for run in (first, second)]
    assert load_study(tmp_path / "default").runs["rising"].tolist() == ends


def from_cell(source):
    scope = {"__name__": "notebook"}
    exec(source, scope)
    return scope


def test_a_value_that_a_notebook_changes_in_place_is_an_edit(tmp_path):
    scope = from_cell(PLAIN.replace("SCALE = 1", "SCALE = [1]").replace("SCALE *", "SCALE[0] *"))
    config = replace(tiny_config(tmp_path, *SHORT), game=Part(scope["Mine"]))
    train(config)
    scope["SCALE"][0] = 2
    with pytest.raises(GamebiasError, match=r"in notebook\.SCALE"):
        train(config)


def test_two_closures_from_one_factory_are_told_apart(tmp_path):
    def scaled_by(factor):
        class Scaled(Reconstruction):
            def loss(self, heard, batch):
                return float(factor[0]) * super().loss(heard, batch)

        return replace(tiny_config(tmp_path, *SHORT), game=Part(Scaled))

    assert train(scaled_by(np.ones(1))) == train(scaled_by(np.ones(1)))
    with pytest.raises(GamebiasError, match="Scaled has changed"):
        train(scaled_by(np.full(1, 2.0)))


def test_a_changed_default_is_an_edit_in_own_code_and_in_the_built_in_part_below_it(
    write, tmp_path, monkeypatch
):
    write()
    train(config_with("game", tmp_path))
    write("int = 2", "int = 1")
    with pytest.raises(GamebiasError, match="has changed"):
        train(config_with("game", tmp_path, seed=1))
    write()
    monkeypatch.setitem(default_options(Part(Reconstruction).target), "layers", 2)
    with pytest.raises(GamebiasError, match=r"a default of .*Reconstruction"):
        train(config_with("game", tmp_path, seed=1))


def test_under_another_python_the_source_and_the_values_decide(write, tmp_path, monkeypatch):
    write()
    run = train(config_with("game", tmp_path))
    monkeypatch.setattr(own_code, "PYTHON", "4.0")
    monkeypatch.setattr("gamebias.bytecode.steps", lambda code: ["other bytecode"])
    write("x / 2", "x / 5")
    with pytest.raises(GamebiasError, match="Python, which was"):
        train(config_with("game", tmp_path, seed=1))
    write("# the loss", '"""A docstring."""')
    train(config_with("game", tmp_path, seed=1))
    assert len(load_study(run.path.parents[1]).conditions) == 1


def stored_by_release_2(folder, seed, *earlier_runs):
    """A run in the shared study, with the digests that format 2 has in place of `code`."""
    part = Part("my_parts.Mine")
    digests = format_2_digests([part.factory], {})
    run = train(config_with("game", folder, seed=seed, study=f"apart-{seed}"))
    record = json.loads((run.path / "run.json").read_text())
    del record["code"]
    record["versions"] |= {part.target: digests.loaded, **digests.files}
    record["earlier"] = [{"versions": versions} for versions in earlier_runs]
    (run.path / "run.json").write_text(json.dumps(record | {"format_version": 2}))
    (condition := folder / "default" / run.path.parent.name).mkdir(parents=True, exist_ok=True)
    run.path.rename(condition / run.path.name)
    return record["versions"]


def seeds_by_condition(folder):
    runs = load_study(folder / "default").runs
    return sorted(sorted(seeds) for _, seeds in runs.groupby("condition")["seed"])


def test_versions_that_release_2_mixed_are_reported_apart(write, tmp_path):
    write(source=PLAIN)
    first = stored_by_release_2(tmp_path, 0)
    stored_by_release_2(tmp_path, 1)
    write("SCALE = 1", "SCALE = 2", PLAIN)
    stored_by_release_2(tmp_path, 2)
    stored_by_release_2(tmp_path, 3, first)  # begun with one version, and ended with the other
    assert seeds_by_condition(tmp_path) == [[0, 1], [2], [3]]
    for seed in (0, 3):
        with pytest.raises(GamebiasError, match="has changed"):
            train(config_with("game", tmp_path, seed=seed))
    train(config_with("game", tmp_path, seed=4))
    assert seeds_by_condition(tmp_path) == [[0, 1], [2, 4], [3]]


def test_runs_of_release_2_that_differ_by_a_comment_are_joined_by_a_launch(write, tmp_path):
    for seed in (0, 1):
        write("SCALE = 1", f"SCALE = 1  # {seed}", PLAIN)
        stored_by_release_2(tmp_path, seed)
    write(source=PLAIN)
    train(config_with("game", tmp_path, seed=2))
    assert seeds_by_condition(tmp_path) == [[0, 1, 2]]


@pytest.mark.parametrize("edit", [("[1]", "[2]"), ("x / 2", "x / 5")])
def test_an_edit_that_release_2_saw_only_in_its_file_is_refused(write, tmp_path, edit):
    source = PLAIN.replace("SCALE = 1", "import my_helpers\nSCALE = [1]")
    source = source.replace("SCALE *", "my_helpers.halved(SCALE[0]) *")
    write(source=source)
    stored_by_release_2(tmp_path, 0)
    plan([config_with("game", tmp_path)])
    write(*edit, source)
    with pytest.raises(GamebiasError, match="in the file of my_"):
        plan([config_with("game", tmp_path)])


def doubled(x):
    return 2 * x


class WithOptions(Reconstruction):
    def __init__(
        self,
        dataset,
        hidden_size,
        *,
        squash: Callable = doubled,
        weights: np.ndarray | None = None,
        anything=None,
        folder: Folder | None = None,
    ):
        super().__init__(dataset, hidden_size)


def id_with(**options):
    return RunConfig(game=Part(WithOptions, **options)).condition_id("data")


def test_a_function_or_an_array_as_an_option_counts_by_its_content():
    def ids():
        middle = np.eye(1, 5000, 2500).ravel()
        options = [
            {},
            *({"squash": f} for f in (lambda x: x, lambda x: -x, torch.relu, torch.tanh)),
            *({"weights": array} for array in (middle, 0 * middle, np.ones(2), np.ones(2) + 1e-12)),
            *({"anything": torch.tensor(array)} for array in (middle, 0 * middle)),
            *({"anything": [np.ones(n).dot]} for n in (1, 2)),
        ]
        return [id_with(**each) for each in options], options  # held, for other addresses

    (first, _), (second, _) = ids(), ids()
    assert first == second and len(set(first)) == len(first)


def test_a_run_with_such_options_resumes_and_its_defaults_reach_a_worker(tmp_path):
    def config(weights):
        game = Part(WithOptions, squash=lambda x: x, weights=weights)
        return replace(tiny_config(tmp_path, *SHORT), game=game, targets={"again": game})

    weights = np.arange(3.0)
    run = train(asked := config(weights))
    assert (
        train(config(np.arange(3.0)), should_stop=lambda: pytest.fail("It trained again.")) == run
    )
    weights[0] = 7
    with pytest.raises(GamebiasError, match="the option weights"):
        train(asked)
    assert Part.from_dict(Part(WithOptions).to_dict(), "game").options["squash"] is doubled


def test_two_objects_that_print_alike_do_not_share_runs(tmp_path):
    def config(delta):
        game = Part(WithOptions, anything=torch.nn.HuberLoss(delta=delta))
        return replace(tiny_config(tmp_path, *SHORT), game=game)

    assert train(config(1.0)) == train(config(1.0))
    with pytest.raises(GamebiasError, match="the option anything"):
        train(config(2.0))


def test_a_folder_as_an_option_counts_by_its_files(tmp_path):
    (inner := tmp_path / "a" / "inner").mkdir(parents=True)
    (inner / "file").write_text("1")
    first = id_with(folder=tmp_path / "a")
    moved = (tmp_path / "a").rename(tmp_path / "b")
    (moved / ".DS_Store").touch()
    assert id_with(folder=moved) == first
    (moved / "inner" / "file").write_text("2")
    assert id_with(folder=moved) != first
