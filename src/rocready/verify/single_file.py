"""Build one CUDA or HIP source file into a program for the emulator, and keep it for the next run."""

import os
import re
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocready.emulator import build_environment
from rocready.emulator.stand_ins import hip_library, other_libraries
from rocready.emulator.store import cached_folder, digest
from rocready.errors import InputError
from rocready.process import run
from rocready.report import SILENT, Finding, Progress
from rocready.toolchain import Toolchain

SOURCE_SUFFIXES = (".cu", ".hip", ".cpp", ".cc", ".cxx")

_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include\b[ \t]*(?:["<]([^">\n]+)[">])?', re.MULTILINE)
_SEARCH_VARIABLES = ("CPATH", "CPLUS_INCLUDE_PATH", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS")
_SHOWN_LINES = 60


@dataclass(frozen=True)
class Program:
    path: Path
    findings: list[Finding]
    """What porting a `.cu` file found."""


def build_program(
    source: Path, toolchain: Toolchain, archs: Sequence[str], *, progress: Progress = SILENT
) -> Program:
    """Port `source` if it is a `.cu` file, and build it for `archs`. Raises `InputError` if that fails."""
    check_source(source)
    source = source.resolve()
    environment = build_environment(toolchain, archs)
    with tempfile.TemporaryDirectory(prefix="rocready-") as scratch:
        findings: list[Finding] = []
        if source.suffix == ".cu":
            from rocready.port import port

            folder = Path(scratch, "port")
            findings = port(source, output=folder, archs=archs, check=False).findings
            # The port leaves out headers from outside the file's folder; -I finds them.
            command = [sys.executable, "hip_compat/bin/nvcc", "-I", ".", "-I", str(source.parent)]
            ported = [(str(path.relative_to(folder)), path.read_bytes()) for path in _files_in(folder)]
        else:
            folder, ported = source.parent, []
            command = [*_hip_compiler(toolchain, archs), "-I.", "-x", "hip"]
        command.append(f"./{source.name}" if source.name.startswith(("-", "@")) else source.name)

        texts, complete = _local_texts(source)
        if any(b"<omp.h>" in text for text in texts):
            command += ["-Xcompiler", "-fopenmp"] if ported else ["-fopenmp"]
        if not complete or any(name in os.environ for name in _SEARCH_VARIABLES):
            texts.append(run([*command, "-E"], cwd=folder, env=environment).stdout)
        settings = {name: value for name, value in environment.items() if name != "PATH"}
        inherited = [os.environ.get(name) for name in _SEARCH_VARIABLES]
        key = digest(source, command, settings, inherited, toolchain.version, texts, ported)

        def build(place: Path) -> None:
            progress.notice(f"Building {source.name} for {', '.join(archs)}.")
            options = [*_libraries(toolchain), "-o", str(place / source.stem)]
            if ported:  # Faults should name the user's file, not its copy. nvcc splits this option at commas.
                original = "." if re.search(r"""[,\s'"\\]""", str(source.parent)) else source.parent
                options += ["-Xcompiler", f"-fdebug-prefix-map={folder.resolve()}={original}"]
            done = run([*command, *options], cwd=folder, env=environment | {"TMPDIR": scratch}, merge=True)
            if not done.ok:
                raise InputError(_failure(source, done.text, findings))

        return Program(cached_folder(f"program-{key}", build) / source.stem, findings)


def check_source(source: Path) -> None:
    if not source.is_file():
        raise InputError(f"{source} {'is not a file' if source.exists() else 'does not exist'}")
    if source.suffix not in SOURCE_SUFFIXES:
        raise InputError(f"{source} is not a source file: its name must end in {', '.join(SOURCE_SUFFIXES)}")


def _hip_compiler(toolchain: Toolchain, archs: Iterable[str]) -> list[str]:
    # Naming /usr/include again would break the C++ library's #include_next.
    headers = [] if toolchain.root == Path("/usr") else ["-isystem", str(toolchain.root / "include")]
    return [
        str(toolchain.clang),
        f"--rocm-path={toolchain.root}",
        *(f"--offload-arch={arch}" for arch in archs),
        *headers,
        *("-D__HIP_PLATFORM_AMD__", "-O3", "-std=c++17", "-Wno-unused-result", "-Wno-unused-value"),
        *("--hip-link", "--rtlib=compiler-rt", "-unwindlib=libgcc"),
    ]


def _libraries(toolchain: Toolchain) -> list[str]:
    """All of ROCm's, so that a program links whichever it calls. Only those become its dependencies."""
    names = [f"-l{path.stem.removeprefix('lib')}" for path in other_libraries(toolchain)]
    return [f"-L{hip_library(toolchain).parent}", "-Xlinker", "--as-needed", *names, "-lpthread"]


def _files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _local_texts(source: Path) -> tuple[list[bytes], bool]:
    """The file and the headers near it that it may include, and whether no macro hides a header's name."""
    texts: dict[Path, bytes] = {}
    waiting, complete = [source], True
    while waiting:
        path = waiting.pop()
        if path in texts:
            continue
        texts[path] = path.read_bytes()
        for name in _INCLUDE.findall(texts[path]):
            complete &= bool(name)
            places = (folder / os.fsdecode(name) for folder in (path.parent, source.parent))
            waiting += [place.resolve() for place in places if os.path.isfile(place)]
    return list(texts.values()), complete


def _failure(source: Path, output: str, findings: list[Finding]) -> str:
    causes = [f"{each.path}:{each.line}: {each.message}" for each in findings if each.severity == "error"]
    lines = output.strip().splitlines()
    first_error = next((number for number, line in enumerate(lines) if "error" in line), 0)
    return "\n".join([f"{source.name} does not build:", *causes, *lines[first_error:][:_SHOWN_LINES]])
