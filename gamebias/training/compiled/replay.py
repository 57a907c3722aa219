"""A compiled step as a CUDA graph, which the GPU replays with no Python between its kernels."""

from collections import Counter
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from gamebias.training.compiled.trace import Outputs

CALLS_BEFORE_CAPTURE = 3  # the first calls choose kernels, which cannot be done during a capture
MAX_CAPTURES = 64  # one for each set of players; any further ones run kernel by kernel


class Replay:
    """Calls `run`, whose inputs at the positions `fresh` are new tensors at every step.

    A CUDA graph reads fixed addresses. So the fresh inputs are copied into buffers, and a capture
    serves only those calls whose other inputs, such as the weights, have the same addresses.
    """

    def __init__(self, run: Callable[..., Outputs], examples: Sequence[Tensor], fresh: range):
        self.run, self.fresh, self.device = run, fresh, examples[0].device
        self.buffers = [torch.empty_like(examples[position]) for position in fresh]
        self.calls: Counter[tuple[int, ...]] = Counter()
        self.captures: dict[tuple[int, ...], tuple[torch.cuda.CUDAGraph, Outputs]] = {}
        self.pool = torch.cuda.graph_pool_handle()

    def __call__(self, *given: Tensor) -> Outputs:
        inputs = list(given)
        for position, buffer in zip(self.fresh, self.buffers, strict=True):
            inputs[position] = buffer.copy_(given[position])
        addresses = tuple(map(Tensor.data_ptr, inputs))
        if addresses not in self.captures:
            self.calls[addresses] += 1
            if self.calls[addresses] <= CALLS_BEFORE_CAPTURE or len(self.captures) >= MAX_CAPTURES:
                return self.run(*inputs)
            self.captures[addresses] = self._capture(inputs)
        graph, outputs = self.captures[addresses]
        graph.replay()
        # The captures share their memory, so the next replay of any of them overwrites these.
        return [None if output is None else output.clone() for output in outputs]

    def _capture(self, inputs: list[Tensor]) -> tuple[torch.cuda.CUDAGraph, Outputs]:
        """Record the kernels without running them."""
        graph = torch.cuda.CUDAGraph()
        with (
            torch.cuda.device(self.device),
            torch.cuda.graph(graph, self.pool, torch.cuda.Stream(self.device)),
        ):
            return graph, self.run(*inputs)
