"""What a device is and what it can do. Nothing here needs PyTorch."""

import functools
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from rocready import catalog
from rocready.catalog.tables import Record
from rocready.errors import InputError


class Device(msgspec.Struct, frozen=True, kw_only=True):
    kind: Literal["rocm", "cuda", "cpu"]
    name: str
    arch: str = ""
    """Such as `gfx1100` or `sm_90`."""
    memory_bytes: int | None = None
    units: int | None = None
    """The multiprocessors that PyTorch counts, or the threads that it uses on a CPU."""

    @property
    def card(self) -> catalog.Card | None:
        """`None` also for a name that many cards share, such as `AMD Radeon Graphics`."""
        try:
            return catalog.card(self.name) if self.kind == "rocm" else None
        except InputError:
            return None

    @property
    def integrated(self) -> bool:
        return card.integrated if (card := self.card) else catalog.only_integrated(self.arch)


class NumberFormat(Record, frozen=True, kw_only=True):
    """A row of `formats.json`: the GPUs that compute in one format."""

    precision: str
    dtype: str
    targets: str
    """A regular expression for AMD's targets."""
    least_sm: int | None = None
    """NVIDIA's compute capability, times ten."""
    cpu: bool = False

    def exists_on(self, device: Device) -> bool:
        if device.kind == "rocm":
            return bool(re.fullmatch(self.targets, device.arch))
        if device.kind == "cuda":
            return self.least_sm is not None and int(device.arch.removeprefix("sm_")) >= self.least_sm
        return self.cpu


def formats_of(device: Device) -> dict[str, str]:
    """The name of PyTorch's type for each precision that this device has, widest first."""
    return {each.precision: each.dtype for each in _formats() if each.exists_on(device)}


def best_of(devices: Sequence[Device]) -> int:
    """A discrete GPU before an integrated one, which may report more memory; then the largest."""
    return max(
        range(len(devices)), key=lambda at: (not devices[at].integrated, devices[at].memory_bytes or 0)
    )


def how_to_get_pytorch(root: Path = Path("/")) -> str:
    for gfx in catalog.local_gpus(root) if sys.platform == "linux" else ():
        if build := catalog.best_torch_build(gfx, "linux"):
            command = shlex.join(["pip", "install", "--index-url", build.index, *build.requirements(gfx)])
            return f"Get the ROCm build for {gfx} with: {command}"
    return (
        "An AMD card needs a ROCm build, and `pip install torch` is not one: `rocready setup` names the "
        "right one. For the CPU alone: pip install --index-url https://download.pytorch.org/whl/cpu torch"
    )


@functools.cache
def _formats() -> tuple[NumberFormat, ...]:
    data = Path(__file__).with_name("formats.json").read_bytes()
    return msgspec.json.decode(data, type=tuple[NumberFormat, ...])
