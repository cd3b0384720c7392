"""Run a project's build for AMD, and look at what it made."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from rocready import process
from rocready.binaries import Contents, examine
from rocready.port.libraries import COMPAT
from rocready.report import Finding
from rocready.verify.failures import failure
from rocready.verify.results import Rung, TargetResult

_LIBRARY = re.compile(r"\.(so(\.\d+)*|dll|pyd|co|hsaco|ptx|cubin|fatbin)$")
_ROCM_LIBRARY = re.compile(r"(lib)?(amdhip64|hip[a-z]+|roc(blas|fft|rand|solver|sparse)|rccl|MIOpen)[._]")


def build(
    root: Path, command: str, environment: Mapping[str, str], archs: Sequence[str], timeout: float | None
) -> tuple[list[TargetResult], list[Finding]]:
    before = _stamps(root)
    done = process.run(command, cwd=root, env=environment, timeout=timeout, merge=True)
    after = _stamps(root)
    # CMake's and Meson's probes of the compiler are not the project's code.
    made = {
        path: examine(root / path)
        for path, stamp in sorted(after.items())
        if before.get(path) != stamp
        and not re.search(r"CMakeFiles/(\d|CMake(Tmp|Scratch))|meson-private/", path)
    }
    targets = [_reached(arch, made, done.ok) for arch in archs]
    if not done.ok:
        return targets, [failure(root, done, timeout, list(after))]
    return targets, list(_shortfalls(root, targets, made))


def _stamps(root: Path) -> dict[str, tuple[int, int]]:
    stamps = {}
    for folder, _, names in os.walk(root):
        for path in (Path(folder, name) for name in names):
            if not path.is_symlink():
                status = path.stat()
                stamps[path.relative_to(root).as_posix()] = (status.st_mtime_ns, status.st_size)
    return stamps


def _reached(arch: str, made: Mapping[str, Contents], succeeded: bool) -> TargetResult:
    holding = [path for path, contents in made.items() if arch in contents.targets] or _callers_only(made)
    linked = [path for path in holding if made[path].linked]
    rung: Rung = "translated" if not succeeded or not holding else "linked" if linked else "compiled"
    return TargetResult(arch, rung, files=linked or holding, programs=_programs(made, linked))


def _programs(made: Mapping[str, Contents], linked: Sequence[str]) -> list[str]:
    """The executables that hold the code, and then those that load a library which does."""
    libraries = [name for path in linked if _LIBRARY.search(name := os.path.basename(path))]
    callers = [
        path
        for path, contents in made.items()
        if any(name.startswith(needed) for needed in contents.needs for name in libraries)
    ]
    return [path for path in dict.fromkeys([*linked, *callers]) if not _LIBRARY.search(path)]


def _callers_only(made: Mapping[str, Contents]) -> list[str]:
    """The files that link to ROCm, in a build with no kernels of its own. They serve every target."""
    if any(contents.targets or contents.nvidia for contents in made.values()):
        return []
    return [path for path, contents in made.items() if any(map(_ROCM_LIBRARY.match, contents.needs))]


def _shortfalls(
    root: Path, targets: Sequence[TargetResult], made: Mapping[str, Contents]
) -> Iterator[Finding]:
    nvidia = [path for path, contents in made.items() if contents.nvidia]
    if nvidia:
        ported = any(root.glob(f"**/{COMPAT}/bin/nvcc"))
        fix = (
            f"Make the build call {COMPAT}/bin/nvcc when USE_HIP is 1."
            if ported
            else "Run `rocready port` first."
        )
        yield Finding("built-for-nvidia", "error", "the build made NVIDIA code", nvidia[0], fix=fix)
    if callers := _callers_only(made):
        message = "this links to ROCm's libraries, and the build made no kernels of its own"
        fix = "If the project has kernels, give a --build command that switches them on."
        yield Finding("no-own-kernels", "warning", message, callers[0], fix=fix)
    for target in targets:
        if target.reached == "translated" and not nvidia:
            message = f"the build succeeded, but nothing that it made holds code for {target.arch}"
            fix = "Give a --build command that switches the GPU parts on and builds inside the project."
            yield Finding("no-gpu-code", "error", message, fix=fix)
    if unlinked := [target.arch for target in targets if target.reached == "compiled"]:
        message = f"the build made objects for {', '.join(unlinked)}, but no program or shared library"
        yield Finding(
            "not-linked", "note", message, fix="To show that they link, --build a program that uses them."
        )
