"""A function of tensors, traced into one pure graph.

Weights are the graph's inputs, so it serves any player of the same shape. So is noise, which is
drawn just as the function would draw it: a seed means the same with and without tracing.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, fx
from torch.fx.experimental.proxy_tensor import make_fx

aten = torch.ops.aten
UNIFORM = (aten.rand.default, aten.rand_like.default)
NORMAL = (aten.randn.default, aten.randn_like.default)

Outputs = Sequence[Tensor | None]


class Trace:
    """`function` gives a list of tensors and Nones, and may change its inputs in place.

    `module` takes the function's inputs, then tensors like `noise`, and then `constants`.
    """

    def __init__(self, function: Callable[..., Outputs], inputs: Sequence[Tensor]) -> None:
        self.module = traced(function, inputs)
        graph = self.module.graph
        random = [node for node in graph.nodes if _is_random(node)]
        constant = list(graph.find_nodes(op="get_attr"))
        self._draws = [_draw_of(node) for node in random]
        self.noise = [_empty_like(node.meta["val"]) for node in random]
        self.constants = [getattr(self.module, str(node.target)).detach() for node in constant]
        _make_inputs(self.module, [*random, *constant])

    def draw(self, into: Sequence[Tensor]) -> None:
        """Fill tensors like `noise` from torch's random numbers."""
        for draw, tensor in zip(self._draws, into, strict=True):
            draw(tensor)


def traced(
    function: Callable[..., Any], inputs: Sequence[Tensor], constants: Sequence[Tensor] = ()
) -> fx.GraphModule:
    """Tracing runs the function, so its inputs and the noise are put back afterwards."""
    before = [tensor.detach().clone() for tensor in inputs]
    gpus = {tensor.device for tensor in inputs if tensor.is_cuda}
    try:
        with torch.random.fork_rng(gpus):
            return make_fx(function)(*inputs, *constants)
    finally:
        for tensor, value in zip(inputs, before, strict=True):
            tensor.data.copy_(value)  # unseen by autograd, which may have saved the tensor


def _make_inputs(module: fx.GraphModule, nodes: Sequence[fx.Node]) -> None:
    """Replace these nodes by further inputs."""
    graph = module.graph
    last = graph.find_nodes(op="placeholder")[-1]
    for number, node in enumerate(nodes):
        with graph.inserting_after(last):
            last = graph.placeholder(f"extra_{number}")
        node.replace_all_uses_with(last)
        graph.erase_node(node)
    forget_examples(module)


def forget_examples(module: fx.GraphModule) -> None:
    """The compiler works the shapes out in its own way."""
    for node in module.graph.nodes:
        node.meta.clear()
    module.graph.set_codegen(fx.graph.CodeGen())
    module.recompile()


def _is_random(node: fx.Node) -> bool:
    return torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())


def _empty_like(like: Tensor) -> Tensor:
    return torch.empty_strided(like.shape, like.stride(), dtype=like.dtype, device=like.device)


def _draw_of(node: fx.Node) -> Callable[[Tensor], Any]:
    if node.target in UNIFORM:
        return Tensor.uniform_
    if node.target in NORMAL:
        return Tensor.normal_
    if node.target is aten.randint.low:
        bounds: Any = node.args[:2]
        return lambda tensor: tensor.random_(*bounds)
    raise NotImplementedError(f"it draws noise with {node.target}")
