"""Each family's embedding, against what the library's own heads read, on tiny random models."""

import hashlib
import json
import shutil

import numpy as np
import pytest
import torch
from PIL import Image

from gamebias import GamebiasError
from gamebias.datasets.cache import cache_folder
from gamebias.datasets.images import images
from gamebias.readers.encoder import Encoder
from gamebias.readers.families import FAMILIES

LAYER = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
VIT = LAYER | {"image_size": 32, "patch_size": 8}
NAFLEX = LAYER | {"patch_size": 8, "num_patches": 16}
TEXT = LAYER | {"vocab_size": 9, "bos_token_id": 1, "eos_token_id": 2}
STAGES = {"hidden_sizes": [8, 8], "depths": [1, 1]}
SWIN = {"image_size": 32, "embed_dim": 8, "depths": [1], "num_heads": [1], "window_size": 4}
CLASSIFIERS = {
    "vit": VIT,
    "deit": VIT,
    "vit_msn": VIT,
    "ijepa": VIT,
    "beit": VIT,
    "swin": SWIN,
    "swinv2": SWIN,
    "focalnet": {"image_size": 32, "embed_dim": 8, "depths": [1], "hidden_sizes": [8]},
    "resnet": STAGES,
    "regnet": STAGES | {"groups_width": 4},
    "bit": STAGES | {"hidden_sizes": [32, 32], "num_groups": 2},
    "convnext": STAGES | {"num_stages": 2},
    "convnextv2": STAGES | {"num_stages": 2},
    "efficientnet": {"width_coefficient": 0.1, "depth_coefficient": 0.1, "hidden_dim": 128},
    "mobilenet_v1": {"depth_multiplier": 0.05},
    "mobilenet_v2": {"depth_multiplier": 0.05},
    "mobilevit": {"hidden_sizes": [8] * 3, "neck_hidden_sizes": [8] * 7},
    "mobilevitv2": {"width_multiplier": 0.125, "n_attn_blocks": [1, 1, 1]},
}
PICTURES = [
    Image.fromarray(np.random.default_rng(i).integers(256, size=(40, 30 + 20 * i, 3), dtype="u1"))
    for i in range(3)
]


@pytest.fixture
def save(tmp_path):
    """Saves a model, and gives it with what its preprocessing makes of PICTURES."""
    import transformers

    def saved(kind, options, auto="AutoModel", processor=None):
        torch.manual_seed(0)
        config = transformers.AutoConfig.for_model(kind, **options)
        maker = getattr(transformers, auto)
        model = (maker.from_config if auto.startswith("Auto") else maker)(config).eval()
        for name, weight in model.named_parameters():  # so that no layer starts as nearly nothing
            if "conv" in name and weight.ndim == 4:
                torch.nn.init.kaiming_normal_(weight)
        side = 64 if kind == "mobilevitv2" else 32
        processor = processor or transformers.ViTImageProcessorPil(size=side)
        model.save_pretrained(tmp_path / "model")
        processor.save_pretrained(tmp_path / "model")
        return model.requires_grad_(False), processor(PICTURES, return_tensors="pt")

    return saved


@pytest.fixture
def album(tmp_path):
    (tmp_path / "album").mkdir()
    for i, picture in enumerate(PICTURES):
        picture.save(tmp_path / f"album/{i}.png")
    return tmp_path / "album"


def embedded(album):
    return images(path=album, encoder=str(album.parent / "model")).inputs


def assert_close(found, expected, share=1e-4):
    expected = np.asarray(expected).reshape(len(found), -1)
    assert np.ptp(expected, axis=0).max() > 10 * share * abs(expected).max()
    np.testing.assert_allclose(found, expected, atol=share * abs(expected).max(), rtol=0)


def test_every_family_is_tested():
    own = {"dinov2", "dinov2_with_registers", "dinov3_vit", "dinov3_convnext", "vit_mae"}
    own |= {kind + half for kind in ("clip", "siglip", "siglip2") for half in ("", "_vision_model")}
    assert set(FAMILIES) == own | set(CLASSIFIERS)


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_the_embedding_is_what_the_familys_classifier_reads(save, album, kind):
    maker = "DeiT" if kind == "deit" else "AutoModel"  # DeiT has two classifiers
    model, inputs = save(kind, CLASSIFIERS[kind], f"{maker}ForImageClassification")
    read = []
    model.classifier.register_forward_pre_hook(lambda _, given: read.append(given[0]))
    model(**inputs)
    assert_close(embedded(album), read[0])


@pytest.mark.parametrize("kind", ["dinov2", "dinov2_with_registers"])
def test_dinov2_gives_its_class_token(save, album, kind):
    model, inputs = save(kind, VIT)
    assert_close(embedded(album), model(**inputs).last_hidden_state[:, 0])


@pytest.mark.parametrize(("kind", "options"), [("dinov3_vit", VIT), ("dinov3_convnext", STAGES)])
def test_dinov3_needs_no_torchvision(save, album, kind, options):
    model, _ = save(kind, options)
    mean, sd = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
    steps = {"image_processor_type": "DINOv3ViTImageProcessorFast", "resample": 2}
    steps |= {"size": {"height": 32, "width": 32}, "do_center_crop": None, "crop_size": None}
    steps |= {"image_mean": mean.tolist(), "image_std": sd.tolist(), "default_to_square": True}
    (album.parent / "model/preprocessor_config.json").write_text(json.dumps(steps))
    scaled = [torch.tensor(np.array(p)).permute(2, 0, 1)[None] / 255 for p in PICTURES]
    resize = torch.nn.functional.interpolate
    pixels = torch.cat([resize(p, (32, 32), mode="bilinear", antialias=True) for p in scaled])
    expected = model((pixels - mean[:, None, None]) / sd[:, None, None]).pooler_output
    assert_close(embedded(album), expected, 0.01)  # Pillow rounds the resized picture to bytes


def test_mae_sees_every_patch(save, album):
    model, inputs = save("vit_mae", VIT)
    model.config.mask_ratio = 0.0
    assert_close(embedded(album), model(**inputs).last_hidden_state[:, 0])


@pytest.mark.parametrize("kind", ["clip", "siglip", "siglip2"])
def test_a_model_of_pictures_and_text_gives_its_image_features(save, album, kind):
    import transformers

    flexible = transformers.Siglip2ImageProcessorPil(patch_size=8, max_num_patches=16)
    vision, processor = (NAFLEX, flexible) if kind == "siglip2" else (VIT, None)
    options = {"vision_config": vision, "text_config": TEXT, "projection_dim": 5}
    model, inputs = save(kind, options, processor=processor)
    assert_close(embedded(album), model.get_image_features(**inputs).pooler_output)
    if kind == "clip":
        model, inputs = save("clip_vision_model", VIT, "CLIPVisionModelWithProjection")
        assert_close(embedded(album), model(**inputs).image_embeds)
    else:
        model, inputs = save(f"{kind}_vision_model", vision, processor=processor)
        assert_close(embedded(album), model(**inputs).pooler_output)


@pytest.mark.parametrize(
    ("kind", "options", "cause"),
    [
        ("yolos", LAYER, "'yolos' model, whose embedding is not known.*dataset=features"),
        ("clip_vision_model", VIT, "lacks weights such as visual_projection"),
        ("siglip_vision_model", VIT | {"vision_use_head": False}, "no pooled output"),
        ("vit", VIT | {"image_size": 16}, "cannot be loaded"),
    ],
)
def test_a_model_without_a_known_embedding_is_refused(save, album, kind, options, cause):
    save(kind, options)
    with pytest.raises(GamebiasError, match=cause):
        embedded(album)


def test_a_model_that_gives_one_picture_two_vectors_is_refused(save, album, monkeypatch):
    save("vit_mae", VIT)
    monkeypatch.setitem(FAMILIES, "vit_mae", FAMILIES["vit"])
    with pytest.raises(GamebiasError, match="one picture two different vectors"):
        embedded(album)


def cache_as_release_2(album):
    """Vectors of ones, under the hashes of the model's files and of the pictures."""
    files = sorted((album.parent / "model").iterdir())
    model = hashlib.sha256(b"".join(hashlib.sha256(p.read_bytes()).digest() for p in files))
    folder = cache_folder() / "embeddings" / model.hexdigest()[:16]
    folder.mkdir(parents=True)
    keys = [hashlib.sha256(path.read_bytes()).hexdigest()[:32] for path in album.iterdir()]
    np.savez(folder / "old.npz", keys=keys, vectors=np.ones((len(keys), 8), np.float32))


@pytest.mark.parametrize(("kind", "was_right"), [("dinov2", 1), ("ijepa", 0), ("vit_mae", 0)])
def test_an_older_cache_is_served_only_where_it_was_right(save, album, kind, was_right):
    save(kind, VIT)
    cache_as_release_2(album)
    assert (embedded(album) == 1).all() == was_right


def test_an_older_cache_does_not_spare_a_model_its_refusal(save, album):
    save("siglip_vision_model", VIT | {"vision_use_head": False})
    cache_as_release_2(album)
    with pytest.raises(GamebiasError, match="no pooled output"):
        embedded(album)


@pytest.mark.filterwarnings("ignore:.*as white")
def test_the_cache_knows_the_scale_of_a_picture(save, album):
    save("dinov2", VIT)
    for i, picture in enumerate(PICTURES):
        picture.convert("L").save(album / f"{i}.png")
    expected = embedded(album)
    for i, picture in enumerate(PICTURES):
        Image.fromarray(np.array(picture.convert("L"), np.uint16) * 16).save(album / f"{i}.png")
    shutil.rmtree(cache_folder())
    cache_as_release_2(album)
    assert_close(embedded(album), expected)
    darker = images(path=album, encoder=str(album.parent / "model"), levels=(0, 9000))
    assert abs(darker.inputs - expected).max() > 0.01


def test_a_revision_is_pinned(save, tmp_path, monkeypatch):
    save("vit", VIT)
    asked = []

    def download(name, *, revision, **options):
        asked.append((name, revision))
        return tmp_path / "model"

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    Encoder("owner/model@ed25f3a")
    Encoder("owner/model")
    assert asked == [("owner/model", "ed25f3a"), ("owner/model", None)]
