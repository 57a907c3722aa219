"""A pretrained model from the Hugging Face hub or a folder, which turns pictures into vectors."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from gamebias.errors import GamebiasError, describe

FILES = ["*.json", "*.safetensors"]  # neither pickled weights nor code


class Encoder:
    """Making one finds its files. The model itself is loaded only if there is work for it."""

    def __init__(self, name: str) -> None:
        self.name, self.folder = name, Path(name).expanduser()
        if not self.folder.is_dir():
            self.folder = self._download()
        if not any(self.folder.glob("*.safetensors")):
            raise self._refusal("it has no weights in the safetensors format")
        digest = hashlib.sha256()
        for path in sorted(path for pattern in FILES for path in self.folder.glob(pattern)):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        self.key = digest.hexdigest()[:16]

    def __call__(self, pictures: Sequence[Image.Image]) -> np.ndarray:
        """(pictures, features): the model's pooled output, or else that of its first token."""
        import torch

        processor, model, is_pooled = self._loaded
        with torch.no_grad():
            pixels = processor(images=list(pictures), return_tensors="pt")["pixel_values"]
            output = getattr(model, "vision_model", model)(pixel_values=pixels.to(model.device))
        vectors = getattr(output, "pooler_output", None) if is_pooled else None
        if vectors is None:
            states = output.last_hidden_state
            vectors = states[:, 0] if states.ndim == 3 else states.flatten(2).mean(2)
        return vectors.flatten(1).float().cpu().numpy()

    @cached_property
    def _loaded(self) -> tuple[Any, Any, bool]:
        import torch

        transformers = _extra("transformers")
        transformers.logging.set_verbosity_error()  # of the classifier's head, which is not used
        transformers.logging.disable_progress_bar()
        try:
            with torch.random.fork_rng(devices=[]):
                options = {"trust_remote_code": False}
                processor = transformers.AutoImageProcessor.from_pretrained(
                    self.folder, backend="pil", **options
                )
                model, found = transformers.AutoModel.from_pretrained(
                    self.folder, use_safetensors=True, output_loading_info=True, **options
                )
        except Exception as error:  # the library's faults have no common class
            raise self._refusal(describe(error)) from error
        # A weight that the file lacks is random. A classifier's file often lacks the pooler.
        if lacking := [key for key in found["missing_keys"] if "pooler" not in key]:
            raise self._refusal(f"its file lacks weights such as {lacking[0]}")
        return processor, model.float().eval(), not found["missing_keys"]

    def _download(self) -> Path:
        fetch = _extra("huggingface_hub").snapshot_download
        with suppress(Exception):
            folder = Path(fetch(self.name, allow_patterns=FILES, local_files_only=True))
            if any(folder.glob("*.safetensors")) and any(folder.glob("*processor*.json")):
                return folder
        try:
            return Path(fetch(self.name, allow_patterns=FILES))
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
