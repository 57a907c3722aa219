"""Folders of pictures, as pixels and through a model."""

import shutil

import numpy as np
import pytest
import torch
from PIL import Image

from gamebias import GamebiasError, GamebiasWarning, load_study, train
from gamebias.datasets.images import images
from gamebias.readers.encoder import Encoder
from tests.studies import tiny_config

COLOURS = {"red": (255, 0, 0), "blue": (0, 0, 255)}
KINDS = [("a.PNG", "RGBA"), ("b.jpg", "RGB"), ("c.JPEG", "CMYK"), ("d.png", "P"), ("e.png", "RGB")]


@pytest.fixture
def album(tmp_path):
    for name, colour in COLOURS.items():
        (tmp_path / "album" / name).mkdir(parents=True)
        for i, (file, mode) in enumerate(KINDS):
            picture = Image.new("RGB", (40 + 9 * i, 70), colour)
            picture.paste("white", (0, 0, 4 + 4 * i, 9))
            picture.convert(mode).save(tmp_path / "album" / name / file)
        for stray in (".DS_Store", "._a.PNG", "Thumbs.db", "notes.txt"):
            (tmp_path / "album" / name / stray).write_bytes(b"\0")
    shutil.copytree(tmp_path / "album/red", tmp_path / "album/red/.ipynb_checkpoints")
    return tmp_path / "album"


def test_a_folder_for_each_class_with_all_that_real_folders_hold(album):
    shutil.copy(album / "red/e.png", album / "cover.png")
    with pytest.warns(GamebiasWarning, match="'cover.png' is left out"):
        dataset = images(path=album)
    assert list(dataset.meanings["label"]) == ["blue"] * 5 + ["red"] * 5
    expected = [COLOURS[name] for name in dataset.meanings["label"]]
    np.testing.assert_allclose(dataset.inputs[:, :, 20, 20], expected, atol=4)


def test_a_flat_folder_with_a_table_gives_the_same(album, tmp_path):
    (flat := tmp_path / "flat").mkdir()
    rows = []
    for name in COLOURS:
        for file, _ in KINDS:
            shutil.copy(album / name / file, flat / f"{name}_{file}")
            rows.append(f"{name};{name.upper()}_{file[0]}")
    (flat / "labels.csv").write_text("\n".join(["label;picture", *rows]))
    assert images(path=flat).content == images(path=album).content
    (flat / "red_b.jpg").unlink()
    with pytest.raises(GamebiasError, match="row 3: 'RED_b' fits no picture"):
        images(path=flat)


def test_train_and_test_folders_bring_their_split(album, tmp_path):
    for side in ("Train", "test"):
        shutil.copytree(album, tmp_path / "both" / side)
    dataset = images(path=tmp_path / "both")
    assert list(dataset.own_sides) == ["test"] * 10 + ["train"] * 10
    assert list(dataset.meanings) == ["label"] and dataset.sizes == [2]


def test_a_damaged_picture_is_named(album):
    (album / "red/b.jpg").write_bytes((album / "red/b.jpg").read_bytes()[:700])
    with pytest.raises(GamebiasError, match=r"'b\.jpg' in .*red: it is damaged"):
        images(path=album)


def test_the_report_shows_the_pictures_that_share_a_message(album, tmp_path):
    words = ["dataset=images", f"dataset.path={album}", "dataset.size=8", "game=concept"]
    run = train(
        tiny_config(tmp_path, *words, "train.lr=0.01", "train.epochs=40", "train.eval_every=40")
    )
    sheet, captions = run.gallery()
    table = run.language().to_frame()
    for row, caption in enumerate(captions):
        labels = table["label"][table["message"] == caption.rpartition(" (")[0]]
        for column, name in enumerate(labels):
            np.testing.assert_allclose(
                sheet[50 * row + 40, 50 * column + 40], COLOURS[name], atol=9
            )
    assert load_study(tmp_path / "default").figure("shared_messages").axes


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A classifier, whose file has no weights for the pooler of the bare model."""
    import transformers

    folder, sizes = tmp_path_factory.mktemp("model"), {"hidden_size": 8, "intermediate_size": 8}
    config = transformers.ViTConfig(
        num_hidden_layers=1, num_attention_heads=1, image_size=16, patch_size=8, **sizes
    )
    torch.manual_seed(0)
    classifier = transformers.ViTForImageClassification(config).eval()
    processor = transformers.ViTImageProcessorPil(size={"height": 16, "width": 16})
    classifier.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder, classifier, processor


def test_an_encoder_embeds_each_picture_once_with_its_own_preprocessing(album, model, monkeypatch):
    folder, classifier, processor = model
    embedded, embed = [], Encoder.__call__
    monkeypatch.setattr(
        Encoder, "__call__", lambda e, batch: embedded.extend(batch) or embed(e, batch)
    )
    dataset = images(path=album, encoder=str(folder))
    pixels = processor(Image.open(album / "red/e.png"), return_tensors="pt")
    expected = classifier.vit(**pixels).last_hidden_state[0, 0].detach()
    np.testing.assert_allclose(dataset.inputs[-1], expected, atol=1e-5)

    moved = shutil.move(album, album.with_name("moved"))
    assert images(path=moved, encoder=str(folder)).content == dataset.content
    Image.new("RGB", (9, 9), "green").save(moved / "red/e.png")
    assert images(path=moved, encoder=str(folder)).content != dataset.content
    assert len(embedded) == 11


def test_a_model_that_cannot_be_loaded_is_named(album, model, tmp_path):
    broken = shutil.copytree(model[0], tmp_path / "broken")
    (broken / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(GamebiasError, match=r"dataset\.encoder=.*broken cannot be loaded"):
        images(path=album, encoder=str(broken))


@pytest.mark.download
@pytest.mark.parametrize(
    ("name", "size"), [("facebook/dinov2-small", 384), ("microsoft/resnet-50", 2048)]
)
def test_public_models(album, name, size):
    assert images(path=album, encoder=name).inputs.shape == (10, size)
