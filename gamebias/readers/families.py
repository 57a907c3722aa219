"""The families of pretrained image models that are known, and what each one's embedding is."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

Inputs = Mapping[str, Any]  # what a model's preprocessing gives


class Family(NamedTuple):
    embed: Callable[[Any, Inputs], Any]
    # It goes into the cache's keys and the runs' ids, so change it whenever the embedding changes.
    tag: str = ""
    may_lack_pooler: bool = False  # a classifier's file has no weights for the bare model's pooler
    model: str = "AutoModel"  # the names of classes in transformers
    processor: str | None = None  # in place of the one that its files name


def _pooled(model: Any, inputs: Inputs) -> Any:
    """A model of both pictures and text keeps its half for pictures in `vision_model`."""
    vectors = getattr(model, "vision_model", model)(**inputs).pooler_output
    if vectors is None:
        raise ValueError("this model has no pooled output")
    return vectors


def _class_token(model: Any, inputs: Inputs) -> Any:
    """Through the model's pooler, where it has one."""
    output = model(**inputs)
    pooled = getattr(output, "pooler_output", None)
    return output.last_hidden_state[:, 0] if pooled is None else pooled


def _unmasked_class_token(model: Any, inputs: Inputs) -> Any:
    """As in the linear probe of He et al. 2022. The model sorts its patches by `noise`."""
    import torch

    model.config.mask_ratio = 0.0
    pixels, patches = inputs["pixel_values"], model.embeddings.patch_embeddings.num_patches
    noise = torch.arange(patches, device=pixels.device).float().expand(len(pixels), -1)
    return model(pixel_values=pixels, noise=noise).last_hidden_state[:, 0]


def _mean_of_patches(model: Any, inputs: Inputs) -> Any:
    return model(**inputs).last_hidden_state.mean(1)


def _projected(model: Any, inputs: Inputs) -> Any:
    return model.visual_projection(_pooled(model, inputs))


_POOLED = (
    *("beit", "bit", "convnext", "convnextv2", "dinov2", "dinov2_with_registers", "efficientnet"),
    *("focalnet", "mobilenet_v1", "mobilenet_v2", "mobilevit", "mobilevitv2", "regnet", "resnet"),
    *("siglip", "siglip_vision_model", "siglip2", "siglip2_vision_model", "swin", "swinv2"),
)
# DINOv3's own preprocessing needs torchvision. ViT's takes the same steps from the same file.
_DINOV3 = Family(_pooled, "ViT's preprocessing", processor="ViTImageProcessorPil")

# By the `model_type` in a model's config.json.
FAMILIES = {
    **dict.fromkeys(_POOLED, Family(_pooled)),
    **dict.fromkeys(("vit", "deit", "vit_msn"), Family(_class_token, may_lack_pooler=True)),
    **dict.fromkeys(("dinov3_vit", "dinov3_convnext"), _DINOV3),
    "vit_mae": Family(_unmasked_class_token, "unmasked"),
    "ijepa": Family(_mean_of_patches, "mean of patches", may_lack_pooler=True),
    "clip": Family(_projected, "projected"),
    "clip_vision_model": Family(_projected, "projected", model="CLIPVisionModelWithProjection"),
}
