"""Compile the units of CUDA or HIP source as their build would, with the cache."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from rocready import process
from rocready.catalog import Target
from rocready.port.builds.command import operand
from rocready.port.builds.settings import Settings
from rocready.port.check import unit_commands
from rocready.port.compat.nvcc.flags import target_flags
from rocready.port.compat.nvcc.rocm import Rocm
from rocready.port.diagnose import diagnose
from rocready.port.libraries import is_cuda_header
from rocready.port.plan import Plan, make_plan
from rocready.port.project import Project, defines_main
from rocready.port.tree import HEADER_SUFFIXES, copy, suffix
from rocready.report import Finding
from rocready.toolchain import Toolchain
from rocready.toolchain.compile import TIME_LIMIT, CachedCompiler, Outcome

_IR = (
    "-S",
    "-emit-llvm",
    "-gline-tables-only",
    "-fdebug-compilation-dir=.",
    "-fdiscard-value-names",
    "-fno-vectorize",
    "-fno-slp-vectorize",
)
_LAUNCHES = re.compile(r"<<\s*<|Launch")


@dataclass
class Unit:
    path: str
    commands: dict[str | None, tuple[str, ...]]
    """For each target, and with None for the host."""
    compiler: CachedCompiler
    plan: Plan
    toolchain: Toolchain

    def code(self, arch: str, *flags: str) -> Outcome:
        return self.compiler.compile((*self.commands[arch], *flags), keep=True)

    def unlinked_code(self, arch: str) -> bytes:
        """For a unit that calls device functions of another, and so cannot be linked alone."""
        assembly = self.code(arch, "-S", "-fgpu-rdc", "-Xclang", "-S").product
        with tempfile.TemporaryDirectory(prefix="rocready-") as scratch:
            Path(scratch, "unit.s").write_bytes(assembly)
            command = [
                str(self.toolchain.clang),
                "--target=amdgcn-amd-amdhsa",
                f"-mcpu={arch}",
                "-c",
                "unit.s",
            ]
            done = process.run(command, cwd=Path(scratch), timeout=TIME_LIMIT)
            return Path(scratch, "unit.o").read_bytes() if done.ok and assembly else b""

    def device_ir(self, arch: str) -> str:
        return self.code(arch, *_IR).product.decode(errors="replace")

    def host_ir(self) -> str:
        """Optimised enough to turn block sizes into constants. Empty if the unit launches nothing."""
        if not any(_LAUNCHES.search(source.code) for source in self.plan.project.reachable(self.path)):
            return ""
        done = self.compiler.compile((*self.commands[None], *_IR, "-Xarch_host", "-O1"), keep=True)
        return done.product.decode(errors="replace")

    def faults(self, output: str) -> list[Finding]:
        fix = "Give it with -I or -D. Or build with `rocready verify --workdir DIR`, and give the program."
        return [
            msgspec.structs.replace(each, fix=fix) if each.id == "needs-build" else each
            for each in diagnose(self.plan, self.path, [output], False).findings
        ]

    def place(self, places: Iterator[tuple[str, int]]) -> tuple[str | None, int | None]:
        """The innermost of `places` that is in the user's own source, by its line before porting."""
        project = self.plan.project
        for file, line in places:
            name = os.path.normpath(file).replace(os.sep, "/").removeprefix(f"{project.root.as_posix()}/")
            if name in project.sources:
                return name, self.plan.lines[name].original(line) if name in self.plan.lines else line
        return None, None


def hip_units(project: Project) -> list[str]:
    """Files that are HIP already, and are taken as they are."""

    def is_hip(path: str) -> bool:
        headers = [each.name for _, each in project.outside_includes(path)]
        if suffix(path) == ".hip" or (
            any(each.startswith("hip/") for each in headers)
            and not any(map(is_cuda_header, headers))
            and suffix(path) != ".cu"
        ):
            return any(
                "__global__" in source.code or _LAUNCHES.search(source.code)
                for source in project.reachable(path)
            )
        return False

    return [
        path
        for path, source in project.sources.items()
        if suffix(path) not in HEADER_SUFFIXES
        and (path not in project.included or defines_main(source))
        and is_hip(path)
    ]


@contextlib.contextmanager
def units_of(
    project: Project, targets: Sequence[Target], toolchain: Toolchain, flags: Sequence[str]
) -> Iterator[tuple[list[Unit], list[Finding]]]:
    """CUDA is ported into a scratch folder first, which changes nothing in a project that is ported."""
    archs, native = [target.gfx for target in targets], hip_units(project)
    units, findings = list(_native(project, native, archs, toolchain)), list(project.findings)
    with tempfile.TemporaryDirectory(prefix="rocready-") as scratch:
        if cuda := [
            path for path, language in project.units.items() if language == "cu" and path not in native
        ]:
            plan, tree = make_plan(project, targets), Path(scratch, "tree")
            tree.mkdir()
            copy(project.tree, tree, plan.changes)
            compiler, commands, caveats = unit_commands(plan, tree, archs, toolchain, Path(scratch))
            units += (
                Unit(path, commands[path], compiler, plan, toolchain) for path in cuda if path in commands
            )
            findings += caveats
        for unit in units:
            unit.commands = {arch: (*command, *flags) for arch, command in unit.commands.items()}
        yield units, findings


def _native(project: Project, paths: list[str], archs: list[str], toolchain: Toolchain) -> Iterator[Unit]:
    settings, rocm = Settings(project), Rocm(toolchain.root, toolchain.clang)
    identity = ascii(
        (toolchain.version, [each for each in project.tree.files if suffix(each) in HEADER_SUFFIXES])
    )
    compiler = CachedCompiler(project.root, toolchain.environment([]), identity)
    for path in paths:
        options = settings.options(path)
        own = [
            f"-std={options.values.get('std', 'c++17')}",
            "-D__HIP_PLATFORM_AMD__",
            "-w",
            "--no-gpu-bundle-output",
        ]
        own += (f"-{kind}{value}" for kind in "DUI" for value in options.lists[kind])
        own += (flag for folder in rocm.include_dirs for flag in ("-isystem", str(folder)))
        own += (flag for folder in settings.searched_folders(path) for flag in ("-idirafter", folder))
        own += (
            flag
            for header in ("hip/hip_runtime.h", *options.lists["include"])
            for flag in ("-include", header)
        )
        commands = {
            arch: (
                str(toolchain.clang),
                "--cuda-device-only" if arch else "--cuda-host-only",
                *("-x", "hip", *target_flags(rocm, [arch or archs[0]]), *own, "-c", operand(path)),
            )
            for arch in (*archs, None)
        }
        yield Unit(path, commands, compiler, Plan(project), toolchain)
