"""Choose a precision that the device has, and switch TF32 for a block of code."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass

from rocready.errors import InputError
from rocready.tuning.models.devices import describe_device
from rocready.tuning.models.hardware import formats_of
from rocready.tuning.models.pytorch import torch

FOR_MODELS = ("fp32", "tf32", "bf16", "fp16")
_UNLOCK = "HIPBLASLT_ALLOW_TF32"
_SPELLINGS = {
    "float64": "fp64",
    "double": "fp64",
    "float32": "fp32",
    "float": "fp32",
    "bfloat16": "bf16",
    "float16": "fp16",
    "half": "fp16",
    "float8": "fp8",
}


@dataclass(frozen=True)
class Precision:
    name: str
    dtype: "torch.dtype"

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        """Inside, float32 products and convolutions use TF32 if this is `tf32`, and never otherwise."""
        on = self.name == "tf32"
        with _tf32_unlocked() if on and torch.version.hip else contextlib.nullcontext(), _tf32_switched(on):
            yield


@contextlib.contextmanager
def _tf32_unlocked() -> Iterator[None]:
    """On ROCm, PyTorch 2.7 to 2.9 ignores its own switch without this variable, and reads it at each use."""
    before = os.environ.get(_UNLOCK)
    os.environ[_UNLOCK] = "1"
    try:
        yield
    finally:
        if before is None:
            os.environ.pop(_UNLOCK, None)
        else:
            os.environ[_UNLOCK] = before


@contextlib.contextmanager
def _tf32_switched(on: bool) -> Iterator[None]:
    backends = torch.backends
    owners, flag = [backends.cuda.matmul, backends.cudnn], "allow_tf32"
    wanted: bool | str = on
    try:
        before = [getattr(each, flag) for each in owners]
    except RuntimeError:  # The caller uses the newer switches, and PyTorch refuses a mix of both.
        owners, flag = [backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn], "fp32_precision"
        before, wanted = [getattr(each, flag) for each in owners], "tf32" if on else "ieee"
    changed = [(owner, old) for owner, old in zip(owners, before, strict=True) if old != wanted]
    try:
        for owner, _ in changed:
            setattr(owner, flag, wanted)
        yield
    finally:
        for owner, old in changed:
            setattr(owner, flag, old)


def supported_precisions(device: "str | int | torch.device | None" = None) -> list[Precision]:
    """Widest first. `fp8` and `int8` serve matrix products, not whole models."""
    formats = formats_of(describe_device(device))
    return [
        Precision(name, getattr(torch, dtype)) for name, dtype in formats.items() if hasattr(torch, dtype)
    ]


def choose_precision(
    device: "str | int | torch.device | None" = None, *wanted: "str | torch.dtype"
) -> Precision:
    """The first of `wanted` that the device has. By default bf16, else fp16, and fp32 on the CPU."""
    described = describe_device(device)
    have = {each.name: each for each in supported_precisions(device)}
    names = [precision_named(each) for each in wanted] or (
        ["fp32"] if described.kind == "cpu" else ["bf16", "fp16", "fp32"]
    )
    for name in names:
        if name in have:
            return have[name]
    raise InputError(f"the {described.name} has no {' or '.join(names)}: it has {', '.join(have)}")


def precision_named(name: "str | torch.dtype") -> str:
    plain = str(name).strip().lower().removeprefix("torch.")
    plain = _SPELLINGS.get(plain, plain)
    if plain not in (known := ("fp64", *FOR_MODELS, "fp8", "int8")):
        raise InputError(f"unknown precision {plain[:40]!r}: give {', '.join(known)}")
    return plain
