"""From a path to a result."""

import fnmatch
import functools
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from rocready.binaries.region import Region
from rocready.catalog import resolve_archs
from rocready.errors import InputError
from rocready.port.project import Project
from rocready.port.source import Source
from rocready.port.tree import HEADER_SUFFIXES, SOURCE_SUFFIXES, suffix
from rocready.report import SILENT, Finding, Progress
from rocready.toolchain import Toolchain, ToolchainUnavailable, ensure_toolchain
from rocready.tuning.kernels import baseline as baselines
from rocready.tuning.kernels.advice import Evidence, advise
from rocready.tuning.kernels.compiling import hip_units, units_of
from rocready.tuning.kernels.from_binaries import examine_binaries, is_binary
from rocready.tuning.kernels.from_source import examine_units
from rocready.tuning.kernels.launches import Launch
from rocready.tuning.kernels.machine_code import add_instructions, add_names, find_tool
from rocready.tuning.kernels.metadata import read_kernels
from rocready.tuning.kernels.occupancy import add_occupancy
from rocready.tuning.kernels.results import KernelsResult


def kernels(
    source: str | Path,
    *,
    archs: str | Iterable[str] | None = None,
    only: str | None = None,
    block: int | None = None,
    defines: Sequence[str] = (),
    includes: Sequence[str | Path] = (),
    baseline: str | Path | None = None,
    save_baseline: str | Path | None = None,
    offline: bool = False,
    progress: Progress = SILENT,
) -> KernelsResult:
    """Examine a CUDA or HIP file, a project, or binaries. Nothing of theirs is run.

    `only` is part of a name, with `*` if wanted. `block` is a block size to use in place of the launches'.
    """
    path = Path(source)
    if block is not None and not 1 <= block <= 1024:
        raise InputError(f"a block has from 1 to 1024 threads, not {block}")
    stored = baselines.load(Path(baseline)) if baseline else None
    if save_baseline:
        baselines.check_destination(Path(save_baseline))
    project = _project(path)
    if archs is None and stored and project:
        archs = sorted({each.arch for each in stored})
    targets = resolve_archs(archs)
    names = [target.gfx for target in targets]

    @functools.cache
    def toolchain() -> Toolchain | None:
        try:
            return ensure_toolchain(offline=offline, progress=progress)
        except ToolchainUnavailable:
            if project:
                raise
            return None

    def read(image: Region) -> list[Evidence]:
        found = [Evidence(*pair) for pair in read_kernels(image)]
        if only:
            add_names([each.kernel for each in found], find_tool(toolchain(), "llvm-cxxfilt", "c++filt"))
            found = [each for each in found if _matches(only, each.kernel.name, each.kernel.symbol)]
        if found and (objdump := find_tool(toolchain(), "llvm-objdump")):
            add_instructions(image, [each.kernel for each in found], objdump)
        for each in found if block else ():
            each.kernel.block_size, each.launches = block, [Launch(each.kernel.symbol, (block or 1, 1, 1))]
        return found

    if project and (compiler := toolchain()):
        flags = [*(f"-D{each}" for each in defines), *(f"-I{os.path.abspath(each)}" for each in includes)]
        with units_of(project, targets, compiler, flags) as (units, findings):
            evidence, faults = examine_units(units, names, read, block, progress)
        findings += faults
    else:
        evidence, findings = examine_binaries(path, None if archs is None else names, read, progress)
    if not evidence and all(each.severity != "error" for each in findings):
        if blocked := next((each for each in findings if each.id == "no-torch"), None):
            raise InputError(f"{path} was {blocked.message}. {blocked.fix}")
        causes = "".join(f"; {each.message}" for each in findings if each.severity == "warning")
        what = (
            f"kernel that matches {only!r}" if only else "kernels; a template has code only where it is used"
        )
        raise InputError(f"{path} has no {what}{causes}")

    add_names([each.kernel for each in evidence], find_tool(toolchain(), "llvm-cxxfilt", "c++filt"))
    for each in evidence:
        add_occupancy(each.kernel, each.placement)
    # Each unit that uses a kernel from a header has a copy of it.
    listed = list({repr(each.kernel): each.kernel for each in evidence}.values())
    listed.sort(key=lambda each: (each.path or "", each.line or 0, each.name))
    result = KernelsResult(kernels=listed, findings=findings)
    if save_baseline and result.ok:
        baselines.save(Path(save_baseline), listed)
    elif save_baseline:
        findings.append(
            Finding(
                "baseline-not-saved", "error", "The baseline was not written, since kernels may be missing."
            )
        )
    findings += [*_gaps(result), *advise(evidence)]
    if stored is not None and listed:
        findings += baselines.compare(
            [each for each in stored if not only or _matches(only, each.name, each.symbol)], listed
        )
    return result


def _matches(pattern: str, *names: str) -> bool:
    return any(pattern in name or fnmatch.fnmatchcase(name, f"*{pattern}*") for name in names)


def _project(path: Path) -> Project | None:
    """None for binaries. A folder with both is taken for its source."""
    if path.is_file():
        if not path.stat().st_size:
            raise InputError(f"{path} is empty")
        if is_binary(path):
            return None
        if suffix(path.name) in HEADER_SUFFIXES:
            raise InputError(f"{path} is a header: give a source file that includes it")
        if suffix(path.name) not in (*SOURCE_SUFFIXES, ".hip"):
            raise InputError(f"{path} is neither CUDA or HIP source nor a binary")
    project = Project(path)
    for name in project.tree.files:  # A port passes these by.
        if suffix(name) == ".hip" and name not in project.sources and (source := project.read(Source, name)):
            project.sources[name] = source
    if "cu" in project.units.values() or project.unread_units or hip_units(project):
        return project
    if path.is_file():
        raise InputError(f"{path} has no kernels")
    return None


def _gaps(result: KernelsResult) -> Iterable[Finding]:
    if unknown := sorted({each.arch for each in result.kernels if each.occupancy is None}):
        message = (
            f"The register files of {', '.join(unknown)} are not known, so there is no occupancy for them."
        )
        yield Finding("kernels-unknown-target", "warning", message)
    if any(each.global_loads is None for each in result.kernels):
        message = (
            "No disassembler could read the code, so matrix instructions, loads and double precision are "
            "not shown."
        )
        yield Finding(
            "kernels-no-disassembler", "warning", message, fix="`rocready toolchain` finds or fetches one."
        )
