"""Climb the ladder for a project, in a copy of it."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from rocready import emulator
from rocready.catalog import resolve_archs
from rocready.errors import InputError
from rocready.port import tree
from rocready.port.libraries import COMPAT
from rocready.port.torch import building as extensions
from rocready.report import SILENT, Progress
from rocready.toolchain import ensure_toolchain
from rocready.verify import building
from rocready.verify.choosing import own_build
from rocready.verify.results import VerifyResult
from rocready.verify.running import Run, Runner

DEFAULT_TIMEOUT = 7200.0
"""Seconds for the build, and for each run."""
_LONGEST_TIMEOUT = 1e6


def verify(
    folder: str | Path,
    *,
    build: str | None = None,
    run: Run | str | None = None,
    archs: str | Iterable[str] | None = None,
    workdir: str | Path | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    offline: bool = False,
    progress: Progress = SILENT,
) -> VerifyResult:
    """Build the project in `folder` for AMD, confirm that the result holds code for `archs`, and `run` it.

    The work is done in a scratch copy, or in the new folder `workdir`, which is kept.
    """
    folder, run = Path(folder), Run(run) if isinstance(run, str) else run
    names = [target.gfx for target in resolve_archs(archs)]
    if not folder.is_dir():
        raise InputError(f"{folder} {'is not a folder' if folder.exists() else 'does not exist'}")
    check_timeout(timeout)
    if workdir is not None:
        tree.check_new_folder(Path(workdir), folder)
    command, caveats = own_build(folder) if build is None else (build, [])
    toolchain = ensure_toolchain(offline=offline, progress=progress)
    # A kept build is ready for `rocready emulate` too.
    emulated = run or workdir
    environment = emulator.build_environment(toolchain, names) if emulated else toolchain.environment(names)
    environment["USE_HIP"] = "1"
    with _copy(folder, workdir) as root:
        environment |= extensions.environment(root, toolchain.version) | extensions.scratch_environment(root)
        if build and re.search(r"(?<![\w/])nvcc\b", build):
            environment["PATH"] = os.pathsep.join([str(root / COMPAT / "bin"), environment["PATH"]])
        progress.notice(f"Building for {', '.join(names)}: {command}")
        targets, findings = building.build(root, command, environment, names, timeout)
        findings += caveats + extensions.caveats(root)
        if run:
            built = [target for target in targets if target.reached != "translated"]
            findings += Runner(run, root, toolchain, environment, timeout, progress).run_all(built)
    kept = str(root) if workdir else None
    return VerifyResult(findings=findings, targets=targets, build=command, workdir=kept)


@contextlib.contextmanager
def _copy(folder: Path, workdir: str | Path | None) -> Iterator[Path]:
    listing = tree.walk(folder)
    with contextlib.ExitStack() as stack:
        if workdir is None:
            workdir = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="rocready-")), "project")
        Path(workdir).mkdir(parents=True, exist_ok=True)
        tree.copy(listing, Path(workdir), {})
        yield Path(workdir).resolve()


def check_timeout(timeout: float) -> None:
    if not 0 < timeout <= _LONGEST_TIMEOUT:
        raise InputError(f"a timeout is above 0 and at most {_LONGEST_TIMEOUT:.0f} seconds, not {timeout:g}")
