"""`precision=bf16`: a step's large matrix products are in bfloat16, and all else stays in fp32."""

import platform
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

NARROWEST = 32  # a product with a shorter side than this gains less than its conversions cost
PRODUCTS = {torch.mm, torch.matmul, Tensor.mm, Tensor.matmul, Tensor.__matmul__}
CONVOLUTIONS = {functional.conv2d, functional.conv_transpose2d}


def products_in(precision: str) -> AbstractContextManager:
    return InBf16() if precision == "bf16" else nullcontext()


class InBf16(TorchFunctionMode):
    """Unlike autocast, it converts each result back. So noise, gates and losses keep their
    precision, in a user's parts too. The backward pass follows the same conversions."""

    def __init__(self) -> None:
        super().__init__()
        self.weights: dict[Tensor, Tensor] = {}  # a recurrent cell's are converted once a step

    def __torch_function__(
        self, func: Callable, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        is_ours = func is functional.linear or func in PRODUCTS or func in CONVOLUTIONS
        if not is_ours or kwargs or not _gains(func, *args[:2]):
            return func(*args, **(kwargs or {}))
        x, weight, *rest = args
        if weight not in self.weights:
            self.weights[weight] = weight.bfloat16()
        bias = rest[0] if rest else None
        # torch's own stand-in for missing instructions is over ten times slower than fp32.
        kind = torch.bfloat16 if has_bf16(x.device) else torch.float32
        factors = x.bfloat16().to(kind), self.weights[weight].to(kind)
        without_bias = [None, *rest[1:]] if rest else []
        result = func(*factors, *without_bias).bfloat16().float()
        if bias is None:
            return result
        return result + (bias[:, None, None] if func in CONVOLUTIONS else bias)


def _gains(func: Callable, x: Tensor, weight: Tensor) -> bool:
    if {x.dtype, weight.dtype} != {torch.float32} or min(x.ndim, weight.ndim) < 2:
        return False
    return func in CONVOLUTIONS or min(*x.shape[-2:], *weight.shape[-2:]) >= NARROWEST


@cache
def has_bf16(device: torch.device) -> bool:
    """Whether it has instructions for it. Others round alike, and multiply in fp32."""
    if device.type == "cuda":
        # torch.cuda.is_bf16_supported has the same rule, but asks only the current GPU.
        return bool(torch.version.hip) or torch.cuda.get_device_properties(device).major >= 8
    if platform.machine().lower() in ("x86_64", "amd64"):
        return torch.cpu._is_avx512_bf16_supported()
    return torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
