"""Profiles in JSON: rocprofv3's own, and the Chrome traces of PyTorch and of the older rocprof."""

import math
import re
import sys
from collections import Counter
from decimal import Decimal, InvalidOperation
from typing import Any

import msgspec

from rocready.tuning.names import without_suffix
from rocready.tuning.profiles import rocprofv3_json
from rocready.tuning.profiles.recording import (
    Kind,
    NoProfile,
    Recording,
    Span,
    Unreadable,
    copy_name,
    is_copy_name,
)
from rocready.tuning.profiles.tables import saved_encoding

_CATEGORIES: dict[str, Kind] = {
    "kernel": "kernel",
    **dict.fromkeys(("gpu_memcpy", "gpu_memset", "memcpy", "memset"), "copy"),
    **dict.fromkeys(("cuda_runtime", "cuda_driver", "hip_runtime", "runtime"), "api"),
    "user_annotation": "marker",
}
_SECTIONS: dict[str, Kind] = {
    "CPU HIP API": "api",
    "CPU HSA API": "hsa",
    "COPY": "copy",
    "Markers and Ranges": "marker",
}
_NOTHING = msgspec.Raw(b"null")


class _Event(msgspec.Struct, gc=False):
    """Times stay text: a float cannot hold nanoseconds since 1970."""

    ph: str = ""
    cat: str = ""
    name: str = ""
    pid: int | str | None = ""
    tid: int | str | None = ""
    ts: msgspec.Raw = _NOTHING
    dur: msgspec.Raw = _NOTHING
    args: msgspec.Raw = _NOTHING


class _Device(msgspec.Struct):
    warpSize: int | None = None


class _Document(msgspec.Struct):
    traceEvents: list[_Event] | None = None
    deviceProperties: list[_Device] = []
    processes: msgspec.Raw = msgspec.field(default=_NOTHING, name="rocprofiler-sdk-tool")


def read_json(data: bytes) -> Recording:
    if data.startswith(b"\xef\xbb\xbf") or saved_encoding(data) != "utf-8-sig":
        data = data.decode(saved_encoding(data), errors="replace").encode()
    try:
        document = _decode(data)
        if isinstance(document, list):
            document = _Document(document)
        if document.traceEvents is not None:
            return _trace(document.traceEvents, document.deviceProperties)
        if document.processes != _NOTHING:
            return rocprofv3_json.read(document.processes)
    except msgspec.ValidationError as error:
        if b'"traceEvents"' in data or b'"rocprofiler-sdk-tool"' in data:
            raise Unreadable(f"is damaged: {error}") from None
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        cause = "is cut off: the JSON ends early" if "truncated" in str(error) else f"is damaged: {error}"
        raise Unreadable(cause) from None
    raise NoProfile("is JSON, but neither a PyTorch trace nor the output of rocprof or rocprofv3")


def _decode(data: bytes) -> _Document | list[_Event]:
    decoder = msgspec.json.Decoder(_Document | list[_Event])
    try:
        document: _Document | list[_Event] = decoder.decode(data)
    except msgspec.DecodeError as error:
        if "malformed" not in str(error):
            raise
        # PyTorch prints the bandwidth of an instant copy as a bare inf, and control characters as they are.
        mended = re.sub(rb'(": *)-?(?:inf|nan|NaN|Infinity)\b', rb"\1null", data)
        document = decoder.decode(re.sub(rb"[\x00-\x1f]", b" ", mended))
    return document


def _trace(events: list[_Event], devices: list[_Device]) -> Recording:
    labels = {str(each.pid): str(_args(each).get("name")) for each in events if each.name == "process_name"}
    older = not any(each.cat for each in events if each.ph == "X")
    recording = Recording("rocprof JSON" if older else "PyTorch trace")
    recording.wavefront = devices[0].warpSize if devices else None
    for event in (each for each in events if each.ph == "X"):
        span = _rocprof_span(event, labels.get(str(event.pid), "")) if older else _pytorch_span(event)
        if span and span.end < span.start:
            raise Unreadable(f"is damaged: {event.name[:60]!r} ends before it starts")
        recording.spans += [span] if span else []
    if not older and Counter(span.kind for span in recording.spans).keys() <= {"marker"}:
        raise NoProfile(
            "is a trace with no GPU activity. Give torch.profiler.profile the activity "
            "ProfilerActivity.CUDA, which also serves ROCm, and check that the model ran on the GPU"
        )
    if not recording.spans:
        raise NoProfile("is a trace with no kernels, copies or calls in it")
    return recording


def _pytorch_span(event: _Event) -> Span | None:
    kind = _CATEGORIES.get(event.cat.lower())
    if kind is None:
        return None
    args, start = _args(event), _nanoseconds(event, event.ts)
    name = copy_name(event.name) if kind == "copy" else without_suffix(event.name)
    span = Span(kind, sys.intern(name), start, start + _nanoseconds(event, event.dur), lane=str(event.tid))
    span.correlation = _whole(args.get("correlation"))
    if kind in ("kernel", "copy"):
        span.device, span.lane = str(args.get("device", event.pid)), str(args.get("stream", event.tid))
        span.size, span.block = _whole(args.get("bytes")), _product(args.get("block"))
        span.grid = span.block * _product(args.get("grid"))
    return span


def _rocprof_span(event: _Event, section: str) -> Span | None:
    args = _args(event)
    device = re.fullmatch(r"GPU(\d+)", section)
    kind = _SECTIONS.get(section) or (device and ("copy" if is_copy_name(event.name) else "kernel"))
    if not kind or event.name in ("Marker", "<barrier packet>"):
        return None
    start = _whole(args.get("BeginNs")) or _nanoseconds(event, event.ts)
    end = _whole(args.get("EndNs")) or start + _nanoseconds(event, event.dur)
    name = copy_name(event.name) if kind == "copy" else without_suffix(event.name)
    span = Span(kind, sys.intern(name), start, end, device[1] if device else "", str(event.tid))
    span.queued, span.block, span.grid, span.scratch = (
        _whole(args.get(each)) for each in ("DispatchNs", "wgr", "grd", "scr")
    )
    return span


def _args(event: _Event) -> dict[str, Any]:
    args = msgspec.json.decode(event.args)
    return args if isinstance(args, dict) else {}


def _nanoseconds(event: _Event, microseconds: msgspec.Raw) -> int:
    try:
        value = Decimal(bytes(microseconds).strip(b'"').decode())
        if abs(value) < 1 << 60:
            return round(value * 1000)
    except (InvalidOperation, ArithmeticError):
        pass
    raise Unreadable(f"is damaged: {event.name[:60]!r} has no usable time or duration")


def _whole(value: object) -> int:
    return int(str(value)) if re.fullmatch("[0-9]{1,20}", str(value)) else 0


def _product(sizes: object) -> int:
    return math.prod(map(_whole, sizes[:3])) if isinstance(sizes, list) else 0
