import sys
import types
from itertools import product

import numpy as np
import pytest
import torch
from torch.nn.functional import one_hot

from gamebias.errors import GamebiasError, GamebiasWarning
from gamebias.readers.languages import Reading, read_corpus
from gamebias.readers.measuring import measure

pytestmark = pytest.mark.filterwarnings("error::gamebias.errors.GamebiasWarning")

MEANINGS = torch.tensor(list(product(range(3), repeat=2)))
INPUTS = one_hot(MEANINGS).flatten(1).float()
MESSAGES = torch.cat([MEANINGS + torch.tensor([1, 4]), torch.zeros(9, 1, dtype=torch.long)], 1)


@pytest.fixture
def save(tmp_path):
    """Pickles a class under EGG's name, which is gone again by the time the file is read."""

    def save(legacy=False, **fields):
        module = types.ModuleType("egg.core.interaction")
        module.Interaction = type("Interaction", (), {"__module__": module.__name__})
        saved = module.Interaction()
        vars(saved).update({"sender_input": None, "labels": None, "aux": {}} | fields)
        path = tmp_path / "interaction_gpu0"
        with pytest.MonkeyPatch.context() as patch:
            for name in ("egg", "egg.core", module.__name__):
                patch.setitem(sys.modules, name, module)
            torch.save(saved, path, _use_new_zipfile_serialization=not legacy)
        return path

    return save


def rows(path, **settings):
    return read_corpus(path, Reading(**settings)).languages[""].to_frame().to_numpy().tolist()


@pytest.mark.parametrize("legacy", [False, True])
@pytest.mark.parametrize("message", [MESSAGES, one_hot(MESSAGES) * 0.65 + 0.05])
@pytest.mark.parametrize("inputs", [INPUTS, one_hot(MEANINGS), MEANINGS.float()])
def test_one_hot_inputs_and_gumbel_messages_are_decoded(save, inputs, message, legacy):
    path = save(legacy, sender_input=inputs, message=message, labels=torch.arange(9))
    assert rows(path) == [[str(a), str(b), f"{a + 1} {b + 4}"] for a, b in MEANINGS.tolist()]


def test_zero_ends_a_message_unless_told_otherwise(save):
    path = save(message=torch.tensor([[1, 0, 2, 0], [3, 3, 3, 0]]))
    with pytest.warns(GamebiasWarning, match="--no-eos"):
        assert rows(path) == [["1"], ["3 3 3"]]
    assert rows(path, eos="0") == [["1"], ["3 3 3"]]
    assert rows(path, eos=False) == [["1 0 2"], ["3 3 3"]]


@pytest.mark.parametrize("message", [torch.tensor([0, 12]), one_hot(torch.tensor([0, 12])).float()])
def test_a_single_symbol_game_has_no_end_symbol(save, message):
    assert rows(save(message=message)) == [["0"], ["12"]]


def test_labels_stand_in_for_images_on_request(save):
    path = save(sender_input=torch.full((9, 3, 4, 4), 0.5), labels=MEANINGS, message=MESSAGES)
    with pytest.warns(GamebiasWarning, match="--meaning label"):
        assert rows(path, meaning=["label"])[5] == ["1", "2", "2 6"]


def test_the_end_symbol_is_cut_after_one_was_added_to_every_symbol(save):
    message = torch.tensor([[0, 2, 0], [3, 0, 0]]) + 1
    with pytest.warns(GamebiasWarning, match="PlusOneWrapper"):
        assert rows(save(message=message)) == [["1 3"], ["4 1"]]


def test_equal_inputs_are_copies_and_photographs_of_one_class_are_not(save):
    photographs = torch.rand(6, 3, 4, 4, generator=torch.Generator().manual_seed(0))
    shown, labels = [0, 1, 2, 3, 4, 5, 0, 0], torch.tensor([0, 0, 1, 1, 2, 2, 0, 0])
    path = save(sender_input=photographs[shown], labels=labels, message=labels + 1)
    with pytest.warns(GamebiasWarning, match="not attributes"):
        found = measure(path, meaning="label", permutations=0).iloc[0]
    assert (found["items"], found["distinct_items"], found["topsim"]) == (8, 6, 1)


def test_a_pickle_is_never_run(save, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    with pytest.raises(GamebiasError, match="not safe to load"):
        rows(save(message=MESSAGES, aux={"trap": Trap()}))
    assert not (tmp_path / "ran").exists()


def test_other_torch_files_are_refused(save, tmp_path):
    torch.save({"weight": INPUTS}, tmp_path / "model.pt")
    with pytest.raises(GamebiasError, match="not an EGG Interaction"):
        rows(tmp_path / "model.pt")
    with pytest.raises(GamebiasError, match="no messages"):
        rows(save(message=None))
    with pytest.raises(GamebiasError, match="neither symbols nor one-hot"):
        rows(save(message=torch.full((9, 3), 0.7)))


def test_an_objects_game_dump(tmp_path):
    path = tmp_path / "dump.msg"
    rounds = (
        "Namespace(max_len=2)\n"
        "2.0,3.0 -> 1.0,1.0; 2.0,3.0 -> 4,10,0 -> 1 (label=1)\n"
        "1.0,1.0 -> 1.0,1.0; 2.0,3.0 -> 0 -> 0 (label=0)\n"
    )
    path.write_text(
        rounds + "\nUnique target vectors seen by sender: 2\nMessagses: 'msg' : x\n\nAccuracy: 1.0"
    )
    assert rows(path) == [["2", "3", "4 10"], ["1", "1", ""]]
    path.write_text(rounds + "1.0,2.0 -> 1.0")
    with pytest.raises(GamebiasError, match="row 4"):
        rows(path)


def test_agrees_with_egg_on_a_file_that_egg_saved(tmp_path):
    core = pytest.importorskip("egg.core")
    from egg.core.language_analysis import Disent, TopographicSimilarity, calc_entropy

    rng = np.random.default_rng(0)
    meanings = torch.tensor(rng.integers(4, size=(60, 3)))
    symbols = torch.tensor(rng.integers(1, 5, size=(60, 4)))
    ended = torch.nn.functional.pad(symbols, (0, 1))
    saved = core.Interaction(
        one_hot(meanings).flatten(1), None, None, {}, one_hot(ended).float(), None, None, {}
    )
    torch.save(saved, tmp_path / "interaction_gpu0")
    expected = {
        "topsim_spearman": TopographicSimilarity.compute_topsim(meanings, symbols),
        "posdis": Disent.posdis(meanings, ended),
        "bosdis": Disent.bosdis(meanings, ended, 5),
        "message_entropy": calc_entropy(ended),
    }
    # Some of the meanings repeat, and EGG counts every copy.
    ours = measure(tmp_path / "interaction_gpu0", permutations=0, repeats="keep").iloc[0]
    assert {name: ours[name] for name in expected} == pytest.approx(expected, abs=1e-5)
