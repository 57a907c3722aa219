"""One seed's traced step, mapped over any number of seeds."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, fx

from gamebias.training.compiled.graph import compiled
from gamebias.training.compiled.trace import Outputs, Trace, aten, forget_examples, traced

STEPS_BEFORE_SHRINKING = 100  # tracing takes about as long as these


class MappedGraph:
    def __init__(self, trace: Trace, compiles: bool) -> None:
        self.trace, self.compiles = trace, compiles
        self.mapping_error: Exception | None = None  # after which each seed runs `trace` alone
        self.compiler_error: Exception | None = None  # after which the stack runs eagerly
        self._by_size: dict[int, Callable[..., Outputs]] = {}
        self._steps: Counter[int] = Counter()  # by the number of seeds
        outputs: Any = trace.module.graph.find_nodes(op="output")[0].args[0]
        self._is_given = [output is not None for output in outputs]
        _leave_layouts_open(trace.module)

    def size_for(self, seeds: int) -> int:
        """A stack that has lost seeds is padded to a size that it has a graph for.

        An eager one is traced again if it stays smaller. Compiling again would take too long.
        """
        self._steps[seeds] += 1
        fitting = [size for size in self._by_size if size >= seeds]
        is_padded = self.compiles or self._steps[seeds] <= STEPS_BEFORE_SHRINKING
        return min(fitting) if fitting and is_padded else seeds

    def __call__(self, lasting: list[Tensor], fresh: list[Tensor]) -> Outputs:
        inputs, size = [*lasting, *fresh], len(fresh[0])
        with torch.no_grad():
            if size not in self._by_size:
                self._by_size[size] = self._built(inputs)
            found = iter(self._by_size[size](*inputs, *self.trace.constants))
        return [next(found) if is_given else None for is_given in self._is_given]

    def _built(self, inputs: list[Tensor]) -> Callable[..., Outputs]:
        try:
            # Tracing the mapped step leaves plain operations on stacks, with no cost of mapping.
            module = traced(lambda *each: self._step(*each), inputs, self.trace.constants)
        except RuntimeError as error:
            self.mapping_error = error
            raise
        _drop_idle_views(module)
        forget_examples(module)
        if self.compiles:
            try:
                return compiled(module, [*inputs, *self.trace.constants])
            except Exception as error:  # the compiler's faults have no common class
                self.compiler_error = error
        return module.forward

    def _step(self, *tensors: Tensor) -> list[Tensor]:
        """The constants are the dataset's, which all seeds share."""

        def one_seed(*own: Tensor) -> list[Tensor]:
            return [output for output in self.trace.module(*own) if output is not None]

        shared = len(self.trace.constants)
        return torch.func.vmap(one_seed, (0,) * (len(tensors) - shared) + (None,) * shared)(
            *tensors
        )


def _leave_layouts_open(module: fx.GraphModule) -> None:
    """A stack's rows may lie otherwise in memory than one seed's tensors did."""
    for node in module.graph.nodes:
        if node.target in (aten.view.default, aten._unsafe_view.default):
            node.target = aten.reshape.default
        node.kwargs = {key: value for key, value in node.kwargs.items() if key != "memory_format"}
    module.recompile()


def _drop_idle_views(module: fx.GraphModule) -> None:
    """Mapping adds many views that keep a tensor's shape. They took a quarter of an eager step."""
    views = (aten.view.default, aten._unsafe_view.default, aten.expand.default, aten.detach.default)
    for node in list(module.graph.nodes):
        source: Any = node.args[0] if node.target in views else None
        if source is not None and node.meta["val"].shape == source.meta["val"].shape:
            node.replace_all_uses_with(source)
            module.graph.erase_node(node)
