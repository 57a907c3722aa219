"""A traced step, compiled."""

import warnings
from collections.abc import Callable, Sequence

from torch import Tensor, fx
from torch._guards import TracingContext, tracing
from torch._subclasses import FakeTensorMode

from gamebias.training.compiled.trace import Outputs, Trace
from gamebias.training.precision import has_bf16

# By a graph's code and the shapes of its inputs. Between processes, torch's own cache is shared.
_built: dict[str, Callable] = {}


class Graph:
    def __init__(self, trace: Trace, inputs: Sequence[Tensor]) -> None:
        self.trace, self.extras = trace, [*trace.noise, *trace.constants]
        examples = [tensor.detach() for tensor in (*inputs, *self.extras)]
        self.run = compiled(trace.module, examples)

    def __call__(self, inputs: Sequence[Tensor]) -> Outputs:
        self.trace.draw(self.trace.noise)
        return self.run(*inputs, *self.extras)


def compiled(module: fx.GraphModule, examples: list[Tensor]) -> Callable[..., Outputs]:
    shapes = [(t.shape, t.stride(), t.dtype, t.device) for t in examples]
    if (key := f"{module.code}{shapes}") not in _built:
        _built[key] = _compiled(module, examples)
    return _built[key]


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
