"""Several seeds as one model: the traced step, mapped over their stacked weights.

Each seed runs its own loop, in a greenlet. At a step it hands over its tensors and waits. Seeds
that wait with steps of one shape are then carried out together.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import torch
from greenlet import getcurrent, greenlet
from torch import Tensor

from gamebias.training.compiled.engine import Call, Compiled
from gamebias.training.compiled.mapped import MappedGraph
from gamebias.training.compiled.rows import Holder, Rows
from gamebias.training.compiled.trace import Outputs, Trace
from gamebias.training.noise import outside_noise
from gamebias.training.players import Player


class StageName(NamedTuple):
    """Which of a run's stages a step belongs to. Only steps of one stage share a graph."""

    position: int = 0  # in the order in which a run goes through them
    transfer: str = ""  # its key, or nothing for the run's own training


class Request(NamedTuple):
    """One seed's step."""

    graph: MappedGraph
    stage: StageName
    holders: list[Holder]
    fresh: list[Tensor]  # what is new at every step: the rows, numbers, cards and noise


class Stack:
    def __init__(self) -> None:
        self.graphs: dict[Hashable, MappedGraph | Exception] = {}
        self._rows = Rows()
        self._scheduler: Any = None

    def run(self, jobs: Sequence[Callable[[], None]]) -> None:
        """Run the jobs side by side. Each must catch its own errors."""
        self._scheduler = getcurrent()
        everyone = [greenlet(job) for job in jobs]
        waiting: dict[greenlet, Request] = {}

        def resume(job: greenlet, *answer: Outputs | Exception) -> None:
            request = job.switch(*answer)
            if not job.dead:
                waiting[job] = request

        for job in everyone:
            resume(job)
        while waiting:
            group = _next_group(everyone, waiting)
            requests = [waiting.pop(job) for job in group]
            for job, answer in zip(group, self._carry_out(requests), strict=True):
                resume(job, answer)

    def wait_for(self, request: Request) -> Outputs:
        """Called by a job. The other jobs run until its step has been carried out."""
        with outside_noise():
            answer = self._scheduler.switch(request)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _carry_out(self, requests: list[Request]) -> Sequence[Outputs | Exception]:
        graph = requests[0].graph
        size = graph.size_for(len(requests))
        padded = requests + [requests[0]] * (size - len(requests))
        try:
            holders = zip(*(request.holders for request in requests), strict=True)
            lasting = [tensor for each in holders for tensor in self._rows.stacked(each, size)]
            fresh = zip(*(request.fresh for request in padded), strict=True)
            outputs = graph(lasting, [torch.stack(tensors) for tensors in fresh])
        except Exception as error:  # such as a lack of memory, which each run has to record
            return [error] * len(requests)
        columns = [[None] * size if output is None else output.unbind() for output in outputs]
        return list(zip(*columns, strict=True))[: len(requests)]


def _next_group(everyone: list[greenlet], waiting: dict[greenlet, Request]) -> list[greenlet]:
    """The largest group of the earliest stage. The others wait, so that it can catch them up."""
    groups = defaultdict(list)
    for job in everyone:
        if request := waiting.get(job):
            groups[request.stage, request.graph].append(job)
    return groups[min(groups, key=lambda key: (key[0], -len(groups[key])))]


class Stacked(Compiled):
    """One seed's engine in a stack. What cannot be stacked, it carries out alone and eagerly."""

    fallback = "alone, outside their stack"

    def __init__(self, precision: str, stack: Stack, stage: StageName, compiles: bool) -> None:
        super().__init__(precision)
        self.stack, self.stage, self.compiles = stack, stage, compiles

    def obstacle(self, player: Player) -> str | None:
        # One seed's trace serves all, and a module of one's own may hold numbers of its own split.
        for module in player.modules():
            if not type(module).__module__.startswith(("gamebias.", "torch.nn.")):
                return f"{type(module).__name__} is not built in"
        return super().obstacle(player)

    def carry_out(self, call: Call) -> Outputs:
        key = (call.key, self.stage, self.compiles)
        if key not in self.stack.graphs:
            self.stack.graphs[key] = self.attempt(self._mapped, call)
        graph = self.stack.graphs[key]
        if isinstance(graph, Exception):
            return self.without_graph(call, graph)
        noise = [torch.empty_like(tensor) for tensor in graph.trace.noise]
        graph.trace.draw(noise)
        if not graph.mapping_error:
            try:
                return self._in_stack(graph, call, noise)
            except RuntimeError:
                if not graph.mapping_error:
                    raise
        self.note(self.fallback, str(graph.mapping_error).splitlines()[0])
        with torch.no_grad():
            return graph.trace.module(*call.inputs(), *noise, *graph.trace.constants)

    def _in_stack(self, graph: MappedGraph, call: Call, noise: list[Tensor]) -> Outputs:
        fresh = [*map(Tensor.detach, call.fresh), *noise]
        outputs = self.stack.wait_for(Request(graph, self.stage, call.holders, fresh))
        if graph.compiler_error:
            self.note(Compiled.fallback, graph.compiler_error)
        return outputs

    def _mapped(self, call: Call) -> MappedGraph:
        return MappedGraph(Trace(call.function, call.inputs()), self.compiles)
