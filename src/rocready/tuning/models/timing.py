"""Time a step on a device, find its peak memory, and tell how far its output is from a reference."""

import contextlib
import gc
import math
import re
import time
from collections.abc import Callable
from pathlib import Path

from rocready.tuning.models.pytorch import torch

Step = Callable[[], object]


def seconds_for(step: Step, calls: int, device: "torch.device") -> float:
    """For each of `calls` calls in a row: between two device events on a GPU, else by the clock."""
    if device.type == "cpu":
        began = time.perf_counter()
        for _ in range(calls):
            step()
        return (time.perf_counter() - began) / calls
    with torch.cuda.device(device):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        torch.cuda.synchronize()
        start.record()
        for _ in range(calls):
            step()
        end.record()
        end.synchronize()
    return max(float(start.elapsed_time(end)), 1e-6) / 1000 / calls


def sample(
    step: Step,
    device: "torch.device",
    *,
    count: int,
    seconds: float,
    agree: Callable[[float], float] = float,
) -> list[float]:
    """The seconds of one call, `count` times. A sample lasts about `seconds`, the warm-up four times that.

    `agree` turns a time into one that all ranks share, so that they make the same number of calls.
    """
    seconds_for(step, 1, device)  # Loads, compiles or searches for kernels.
    once = agree(seconds_for(step, 1, device))
    if once < 4 * seconds:
        once = agree(seconds_for(step, math.ceil(4 * seconds / once), device))
    collecting = gc.isenabled()
    gc.disable()
    try:
        return [seconds_for(step, max(1, math.ceil(seconds / once)), device) for _ in range(count)]
    finally:
        if collecting:
            gc.enable()


def reset_peak_memory(device: "torch.device") -> None:
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
    else:
        with contextlib.suppress(OSError):
            Path("/proc/self/clear_refs").write_text("5")


def peak_memory(device: "torch.device", *, reserved: bool = False) -> int | None:
    """The bytes of tensors on a GPU. On the CPU, those of the whole process, and only on Linux.

    `reserved` counts all that PyTorch holds on the GPU, which includes the working memory of graphs.
    """
    if device.type == "cuda":
        return int((torch.cuda.max_memory_reserved if reserved else torch.cuda.max_memory_allocated)(device))
    with contextlib.suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text("latin-1")):
            return int(found[1]) * 1024
    return None


def release_memory(device: "torch.device") -> None:
    if device.type == "cuda":
        if torch.cuda.memory_allocated(device) > 1 << 27:  # A model that refers to itself is still there.
            gc.collect()
        with contextlib.suppress(RuntimeError):  # After a fault, every call to the GPU fails.
            torch.cuda.empty_cache()


def is_out_of_memory(error: BaseException) -> bool:
    """The CPU's allocator and the GPU's libraries raise plain `RuntimeError`s."""
    said = r"out of memory|can't allocate memory|not enough memory|ALLOC_FAILED|StatusAllocFailed"
    return isinstance(error, MemoryError) or bool(re.search(said, str(error), re.IGNORECASE))


def relative_error(found: "torch.Tensor", wanted: "torch.Tensor") -> float:
    """The norm of the difference over that of `wanted`. It is infinite if either holds a NaN."""
    found, wanted = (each.detach().cpu().double() for each in (found, wanted))
    if found.shape != wanted.shape:
        return math.inf
    difference = float((found - wanted).norm())
    error = difference / max(float(wanted.norm()), 1e-300)
    return error if math.isfinite(error) else math.inf


def first_line(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).split("\n")[0][:300]
