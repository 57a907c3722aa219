"""Which columns of a file are features, and numbers as other programs write them."""

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import save_file

from gamebias import GamebiasError, measure
from gamebias.datasets.features import features
from gamebias.datasets.table import table

pytestmark = pytest.mark.filterwarnings("ignore::gamebias.errors.GamebiasWarning")

RNG = np.random.default_rng(0)
VECTORS = RNG.uniform(-1, 1, (12, 3)).round(4).astype(np.float32)
PLAIN = pd.DataFrame(VECTORS).add_prefix("f")
CLASSES = np.arange(12) % 3
LABELLED = PLAIN.assign(label=np.array(list("pqr"))[CLASSES])
WORDS = ["the", ",", '"', "#", '"so', "1990", "The", "#tag", "a;b", "total", "null", "it's"]


@pytest.fixture
def save(tmp_path):
    def save(frame, name="a.csv", **options):
        options = {"index": False} | options
        text = frame if isinstance(frame, str) else frame.to_csv(**options)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "extra",
    [
        {"id": RNG.permutation(12) * 7, "label": CLASSES},
        {"number": RNG.permutation(12) + 100, "label": CLASSES},
        {"Unnamed: 0": range(12), "y": CLASSES},
        {"label_id": CLASSES},
    ],
)
def test_ids_and_labels_are_no_features(save, extra):
    dataset = features(path=save(PLAIN.assign(**extra)))
    assert (dataset.inputs == VECTORS).all()
    assert dataset.codes.tolist() == CLASSES[:, None].tolist()


@pytest.mark.parametrize(
    "extra", [{"digit": CLASSES}, {"speaker_id": CLASSES}, {"y": VECTORS[:, 0] / 2}]
)
def test_other_doubtful_columns_are_asked_about(save, extra):
    path, [name] = save(PLAIN.assign(**extra)), extra
    with pytest.raises(GamebiasError, match=f"features=all.*attributes={name}.*ignore={name}"):
        features(path=path)
    ways = [{"features": ["all"]}, {"attributes": [name]}, {"ignore": [name]}]
    assert [features(path=path, **way).inputs.shape[1] for way in ways] == [4, 3, 3]


def test_coordinates_and_labelled_counts_are_features(save):
    assert features(path=save(PLAIN.set_axis(list("xyz"), axis=1))).inputs.shape == (12, 3)
    counts = pd.DataFrame(RNG.integers(1, 5, (12, 4)), columns=list("abcd"))
    assert features(path=save(counts.assign(label=CLASSES))).inputs.shape == (12, 4)
    with pytest.raises(GamebiasError, match="could be a feature, a label or an id"):
        features(path=save(counts))


@pytest.mark.parametrize("sizes", ["12 3\n", ""])
@pytest.mark.parametrize("first", range(len(WORDS)))
def test_word2vec_and_glove_text(save, sizes, first):
    words = WORDS[first:] + WORDS[:first]
    lines = [f"{w} {' '.join(map(str, v))} \n" for w, v in zip(words, VECTORS, strict=True)]
    dataset = features(path=save(sizes + "".join(lines), "a.txt"))
    assert (dataset.inputs == VECTORS).all() and list(dataset.meanings) == ["row"]


def test_word2vec_text_with_numbers_for_words_or_cut_short(save):
    text = "12 3\n" + PLAIN.to_csv(sep=" ", header=False)
    assert (features(path=save(text, "a.vec"), header=True).inputs == VECTORS).all()
    with pytest.raises(GamebiasError, match="announces 13 words, but it has 12"):
        features(path=save(text.replace("12", "13", 1), "a.vec"))
    with pytest.raises(GamebiasError, match="row 14: expected a word and 3 numbers"):
        features(path=save(text + "cut 0.5", "a.vec"))


@pytest.mark.parametrize("header", [None, False])
@pytest.mark.parametrize("names", [True, False])
def test_the_embedding_projectors_two_files(save, header, names):
    vectors = save(PLAIN, "vectors.tsv", sep="\t", header=False)
    about = pd.DataFrame({"name": list("abcdefghijkl"), "label": LABELLED["label"]})
    labels = save(about, "about.tsv", sep="\t", header=names)
    dataset = features(path=vectors, labels=labels, header=header)
    assert (dataset.inputs == VECTORS).all() and dataset.sizes == [3]


def test_the_columns_that_pandas_numbers_have_a_header(save):
    for index in (False, True):
        assert (features(path=save(pd.DataFrame(VECTORS), index=index)).inputs == VECTORS).all()


def test_a_decimal_comma_between_semicolons(save):
    point, comma = save(LABELLED), save(LABELLED, "b.csv", sep=";", decimal=",")
    for read in (table, features):
        assert read(path=comma).content == read(path=point).content
    said = LABELLED.rename(columns={"label": "message"})
    pd.testing.assert_frame_equal(measure(save(said, sep=";", decimal=",")), measure(said))


def test_a_comma_that_may_mark_thousands_or_a_pair_is_asked_about(save):
    large = (PLAIN.abs() * 8 + 1).astype(float).round(3)
    for separator, frame in ((";", large), ("\t", PLAIN.astype(float).round(3))):
        path = save(frame, sep=separator, decimal=",", float_format="%.3f")
        with pytest.raises(GamebiasError, match=r"dataset\.decimal=comma"):
            features(path=path)
        np.testing.assert_allclose(features(path=path, decimal="comma").inputs, frame, rtol=1e-6)
    with pytest.raises(GamebiasError, match=r"row 3: 'b' is '1\.200'.* like 1234,5"):
        features(path=save("a;b\n0,5;3,25\n1,5;1.200\n"))


def test_safetensors(tmp_path):
    path, vectors = tmp_path / "a.safetensors", torch.tensor(VECTORS).bfloat16()
    save_file({"embeddings": vectors, "labels": torch.tensor(CLASSES)}, path)
    dataset = features(path=path)
    assert (dataset.inputs == vectors.float().numpy()).all() and dataset.sizes == [3]
    with pytest.raises(GamebiasError, match=r"dataset\.header=true has no effect on arrays"):
        features(path=path, header=True)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(GamebiasError, match="not a readable safetensors file"):
        features(path=path)
