"""A function of tensors, traced into one graph and compiled.

Weights are the graph's inputs, so it serves any player of the same shape. So is noise, which is
drawn just as the function would draw it: a seed means the same with and without compiling.
"""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, fx
from torch._guards import TracingContext, tracing
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx

from gamebias.training.compiled.replay import Replay
from gamebias.training.precision import has_bf16

aten = torch.ops.aten
UNIFORM = (aten.rand.default, aten.rand_like.default)
NORMAL = (aten.randn.default, aten.randn_like.default)

# By a graph's code and the shapes of its inputs. Between processes, torch's own cache is shared.
_built: dict[str, Callable] = {}


class Graph:
    """`function` gives a list of tensors, and may change its inputs in place.

    The last `fresh` inputs are new tensors at every call, and are only read.
    """

    def __init__(
        self, function: Callable[..., list[Tensor]], inputs: Sequence[Tensor], fresh: int
    ) -> None:
        module = _traced(function, inputs)
        self.draws: list[Callable[[], Any]] = []
        self.extras = self._lift(module)
        examples = [tensor.detach() for tensor in (*inputs, *self.extras)]
        shapes = [(t.shape, t.stride(), t.dtype, t.device) for t in examples]
        if (key := f"{module.code}{shapes}") not in _built:
            _built[key] = _compiled(module, examples)
        self.run = _built[key]
        if examples[0].is_cuda:
            self.run = Replay(self.run, examples, range(len(inputs) - fresh, len(inputs)))

    def __call__(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        for draw in self.draws:
            draw()
        return self.run(*inputs, *self.extras)

    def _lift(self, module: fx.GraphModule) -> list[Tensor]:
        """Turn noise and constants into further inputs, and give the tensors that hold them."""
        graph, extras = module.graph, []
        last = graph.find_nodes(op="placeholder")[-1]
        for node in list(graph.nodes):
            if node.op == "get_attr":
                extras.append(getattr(module, node.target).detach())
            elif torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ()):
                like = node.meta["val"]
                options = {"dtype": like.dtype, "device": like.device}
                extras.append(torch.empty_strided(like.shape, like.stride(), **options))
                self.draws.append(_draw(node, extras[-1]))
            else:
                continue
            with graph.inserting_after(last):
                last = graph.placeholder(f"extra_{len(extras)}")
            node.replace_all_uses_with(last)
            graph.erase_node(node)
        for node in graph.nodes:
            node.meta.clear()  # the compiler works the shapes out in its own way
        graph.set_codegen(fx.graph.CodeGen())
        module.recompile()
        return extras


def _draw(node: fx.Node, into: Tensor) -> Callable[[], Any]:
    if node.target in UNIFORM:
        return into.uniform_
    if node.target in NORMAL:
        return into.normal_
    if node.target is aten.randint.low:
        return partial(into.random_, *node.args[:2])
    raise NotImplementedError(f"it draws noise with {node.target}")


def _traced(function: Callable[..., list[Tensor]], inputs: Sequence[Tensor]) -> fx.GraphModule:
    """Tracing runs the function, so its inputs and the noise are put back afterwards."""
    before = [tensor.detach().clone() for tensor in inputs]
    gpus = {tensor.device for tensor in inputs if tensor.is_cuda}
    try:
        with torch.random.fork_rng(gpus):
            return make_fx(function)(*inputs)
    finally:
        for tensor, value in zip(inputs, before, strict=True):
            tensor.data.copy_(value)  # unseen by autograd, which may have saved the tensor


def _compiled(module: fx.GraphModule, examples: list[Tensor]) -> Callable:
    import torch._inductor  # takes seconds
    from torch.fx.experimental.symbolic_shapes import ShapeEnv

    options = {
        "cpp_wrapper": examples[0].is_cpu,  # no Python between the kernels
        "cpp.threads": 1,  # or sums would be atomic, in no fixed order
        "size_asserts": False,
        "emulate_precision_casts": not has_bf16(examples[0].device),  # or fp32 would skip them
    }
    # The compiler bypasses its cache on disk unless it finds an environment for shapes.
    shapes = TracingContext(FakeTensorMode(shape_env=ShapeEnv(), static_shapes=True))
    with torch.no_grad(), tracing(shapes), warnings.catch_warnings(action="ignore"):
        return torch._inductor.compile(module, examples, options)  # type: ignore[arg-type]
