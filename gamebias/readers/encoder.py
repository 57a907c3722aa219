"""A pretrained model from the Hugging Face hub or a folder, which turns pictures into vectors."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from gamebias.errors import GamebiasError, describe
from gamebias.readers.families import FAMILIES, Family
from gamebias.readers.table import brief

FILES = ["*.json", "*.safetensors"]  # neither pickled weights nor code
TOLERANCE = 1e-4  # of a vector's length, for rounding that depends on the batch


class Encoder:
    """Making one finds its files. The model itself is loaded only if there is work for it."""

    def __init__(self, name: str) -> None:
        """`name` is a folder, or a model on the hub, perhaps with `@REVISION`."""
        self.name, self.folder = name, Path(name).expanduser()
        if not self.folder.is_dir():
            self.folder = self._download()
        if not any(self.folder.glob("*.safetensors")):
            raise self._refusal("it has no weights in the safetensors format")
        self.family = self._family()
        digest = hashlib.sha256(self.family.tag.encode())
        for path in sorted(path for pattern in FILES for path in self.folder.glob(pattern)):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        self.key = digest.hexdigest()[:16]

    def __call__(self, pictures: Sequence[Image.Image]) -> np.ndarray:
        """(pictures, features)"""
        return self._embed(pictures)

    def check(self) -> None:
        """Refuse a model that does not give one picture one vector, whatever is beside it."""
        noise = np.random.default_rng(0).integers(256, size=(2, 48, 64, 3), dtype=np.uint8)
        picture, other = Image.fromarray(noise[0]), Image.fromarray(noise[1, :, :30])
        try:
            alone, beside = self._embed([picture])[0], self._embed([other, picture])[1]
        except GamebiasError:
            raise
        except Exception as error:  # as where a model and its preprocessing do not fit
            raise self._refusal(describe(error)) from error
        if not np.linalg.norm(alone - beside) <= TOLERANCE * np.linalg.norm(alone):
            raise self._refusal("it gave one picture two different vectors")

    def _embed(self, pictures: Sequence[Image.Image]) -> np.ndarray:
        import torch

        processor, model = self._loaded
        with torch.no_grad():
            inputs = processor(images=list(pictures), return_tensors="pt").to(model.device)
            return self.family.embed(model, inputs).flatten(1).float().cpu().numpy()

    def _family(self) -> Family:
        try:
            kind = str(json.loads((self.folder / "config.json").read_bytes())["model_type"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise self._refusal("it has no config.json that names its model_type") from error
        if kind not in FAMILIES:
            raise GamebiasError(
                f"dataset.encoder={self.name} is a '{brief(kind)}' model, whose embedding is not "
                f"known. The known ones are {', '.join(sorted(FAMILIES))}. For another, embed the "
                "pictures yourself, and use dataset=features."
            )
        return FAMILIES[kind]

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import torch

        transformers, family = _extra("transformers"), self.family
        transformers.logging.set_verbosity_error()  # of the classifier's head, which is not used
        transformers.logging.disable_progress_bar()
        try:
            with torch.random.fork_rng(devices=[]):
                options = {"trust_remote_code": False}
                if family.processor:
                    processor = getattr(transformers, family.processor).from_pretrained(self.folder)
                else:
                    processor = transformers.AutoImageProcessor.from_pretrained(
                        self.folder, backend="pil", **options
                    )
                model, found = getattr(transformers, family.model).from_pretrained(
                    self.folder, use_safetensors=True, output_loading_info=True, **options
                )
        except Exception as error:  # the library's faults have no common class
            raise self._refusal(describe(error)) from error
        # A weight that the file lacks is random.
        lacking = sorted(found["missing_keys"])
        if family.may_lack_pooler and any("pooler" in key for key in lacking):
            model.pooler, lacking = None, [key for key in lacking if "pooler" not in key]
        if lacking:
            raise self._refusal(f"its file lacks weights such as {lacking[0]}")
        return processor, model.float().eval()

    def _download(self) -> Path:
        repository, _, revision = self.name.partition("@")
        download = _extra("huggingface_hub").snapshot_download
        fetch = partial(download, repository, revision=revision or None, allow_patterns=FILES)
        with suppress(Exception):
            folder = Path(fetch(local_files_only=True))
            if any(folder.glob("*.safetensors")) and any(folder.glob("*processor*.json")):
                return folder
        try:
            return Path(fetch())
        except Exception as error:
            raise self._refusal(describe(error)) from error

    def _refusal(self, cause: str) -> GamebiasError:
        return GamebiasError(
            f"dataset.encoder={self.name} cannot be loaded ({cause[:300].rstrip('.')}). Name an "
            "image model on the Hugging Face hub, such as facebook/dinov2-small, or its folder."
        )


def _extra(module: str) -> Any:
    try:
        return __import__(module)
    except ImportError as error:
        raise GamebiasError(
            "dataset.encoder needs its library: pip install 'gamebias[encoder]'."
        ) from error
