"""The environment variables that make an ordinary HIP build and run use the emulator."""

import math
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from rocready.catalog import Target, cards, only_integrated
from rocready.emulator.capture import capture_environment
from rocready.emulator.library import library_folders
from rocready.errors import InputError
from rocready.process import usable_cores
from rocready.report import SILENT, Progress
from rocready.toolchain import Toolchain

DEFAULT_TIME_LIMIT = 60.0
"""Seconds that one kernel may run."""

_LONGEST_TIME_LIMIT = 1e6


def build_environment(toolchain: Toolchain, archs: Sequence[str]) -> dict[str, str]:
    """What a build needs so that its programs run on the emulator. They still run on these GPUs too."""
    return {"USE_HIP": "1", **toolchain.environment(archs), **capture_environment(toolchain)}


def run_environment(
    toolchain: Toolchain,
    target: Target,
    *,
    report: Path | None = None,
    checks: bool = True,
    time_limit: float = DEFAULT_TIME_LIMIT,
    progress: Progress = SILENT,
) -> dict[str, str]:
    """What makes programs load the emulator, as `target`, in place of ROCm. It is built on first use.

    Faults go to stderr, and are appended to `report` for `read_faults`. A `time_limit` of 0 is none.
    """
    check_time_limit(time_limit)
    card, compute_units, vram_gib = _card_for(target)
    settings = {
        "GFX": target.gfx,
        "CARD": card,
        "WAVEFRONT": target.wavefront,
        "LDS_BYTES": target.lds_bytes,
        "TEXTURES": int(target.textures),
        "INTEGRATED": int(only_integrated(target.gfx)),
        "COMPUTE_UNITS": compute_units,
        "VRAM_BYTES": int(vram_gib * 2**30),
        "CHECKS": int(checks),
        "TIME_LIMIT_MS": math.ceil(time_limit * 1000),
        "THREADS": usable_cores(),
        "ROCM": toolchain.root,
        "CLANG": toolchain.clang,
        "SYMBOLIZER": toolchain.tool("llvm-symbolizer"),
        "PYTHON": sys.executable,
        "PYTHON_PATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        "REPORT": report.absolute() if report else "",
    }
    folders = library_folders(toolchain, progress)
    search = [*map(str, folders), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    variables = {f"ROCREADY_EMULATOR_{name}": str(value) for name, value in settings.items()}
    return variables | {"LD_LIBRARY_PATH": os.pathsep.join(search)}


def check_time_limit(seconds: float) -> None:
    if not 0 <= seconds <= _LONGEST_TIME_LIMIT:
        raise InputError(f"a time limit is 0 (none) to {_LONGEST_TIME_LIMIT:.0f} seconds, not {seconds:g}")


def _card_for(target: Target) -> tuple[str, int, float]:
    """The target's smallest card, whose limits hold on all of them. Integrated GPUs count as 4 GiB."""
    known = [
        (card.compute_units, card.vram_gib or 4, card.name)
        for card in cards()
        if card.gfx == target.gfx and card.compute_units
    ]
    compute_units, vram_gib, name = min(known, default=(8, 4, target.gfx))
    return name, compute_units, vram_gib
