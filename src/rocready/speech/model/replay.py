"""Record the launches of a function once for each shape of its inputs, and replay them as one graph."""

import contextlib
from collections.abc import Callable, Hashable
from typing import Any

from rocready.report import Finding
from rocready.speech.model.weights import Tensor
from rocready.tuning.models.pytorch import torch
from rocready.tuning.models.timing import first_line, is_out_of_memory


class Replay:
    """The first call with a shape runs as usual, so that libraries choose their kernels; the second records.

    Calls must be on a stream other than the default one. If recording fails, another becomes current.
    The graphs share their working memory.
    """

    def __init__(self, device: "torch.device", enabled: bool, warn: Callable[[Finding], None]) -> None:
        self.device, self.enabled, self._warn = device, enabled and device.type == "cuda", warn
        self._seen: set[Hashable] = set()
        self._graphs: dict[Hashable, tuple[Any, list[Tensor], Tensor]] = {}
        self._pool: Any = None

    def __call__(self, function: Callable[..., Tensor], *inputs: Tensor, **fixed: Hashable) -> Tensor:
        key = (function.__name__, *(each.shape for each in inputs), *fixed.values())
        if self.enabled and key in self._seen and key not in self._graphs:
            self._record(key, function, inputs, fixed)
        if key not in self._graphs:
            self._seen.add(key)
            return function(*(each.to(self.device) for each in inputs), **fixed)
        graph, places, output = self._graphs[key]
        for place, each in zip(places, inputs, strict=True):
            place.copy_(each)
        graph.replay()
        return output.clone()

    def clear(self) -> None:
        """For when memory that the graphs point to has moved."""
        self._graphs.clear()
        self._pool = None

    def _record(
        self,
        key: Hashable,
        function: Callable[..., Tensor],
        inputs: tuple[Tensor, ...],
        fixed: dict[str, Any],
    ) -> None:
        places = [each.to(self.device, copy=True) for each in inputs]
        graph = torch.cuda.CUDAGraph()
        self._pool = self._pool or torch.cuda.graph_pool_handle()
        torch.cuda.synchronize(self.device)
        try:
            graph.capture_begin(pool=self._pool, capture_error_mode="thread_local")
            try:
                output = function(*places, **fixed)
            finally:
                graph.capture_end()
        except RuntimeError as error:
            # After a broken recording, the allocator would otherwise never give memory back.
            for name in ("_cuda_endAllocateToPool", "_cuda_endAllocateCurrentStreamToPool"):  # By release.
                with contextlib.suppress(AttributeError, RuntimeError):
                    getattr(torch._C, name)(self.device.index, self._pool)
            self.clear()
            if is_out_of_memory(error):
                raise
            self.enabled = False
            torch.cuda.set_stream(torch.cuda.Stream(self.device))  # HIP refuses all further work on this one.
            message = f"This GPU cannot replay graphs, so speech is slower: {first_line(error)}"
            self._warn(Finding("no-graphs", "warning", message, fix="--no-graphs skips the attempt."))
        else:
            self._graphs[key] = graph, places, output
