"""Pick the files of `hip_compat/` that a project needs."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator

from rocready.errors import InputError
from rocready.port import arch_guards
from rocready.port.builds import autotools, meson, setup_py
from rocready.port.compat.nvcc.rocm import AUTOCONF_ANSWERS
from rocready.port.libraries import COMPAT, COMPAT_SOURCE, companions, libraries, library_of, stand_in
from rocready.port.project import Project
from rocready.port.rules import textures
from rocready.port.source import Source
from rocready.port.torch import carried
from rocready.port.tree import NewContent
from rocready.report import Finding

_ALWAYS_LINKED = ("cudart", "cudart_static", "cudadevrt", "cuda")
_OF_THE_DRIVER = ("cuda", "nvidia-ml")
_GIT_FILES = {
    ".gitignore": b"# Projects often ignore bin/, *.so and *.a. Everything here is source.\n!*\n",
    ".gitattributes": b"* -text -filter linguist-vendored\ninclude/hip_compat/names/* linguist-generated\n",
}


def configured_arch(project: Project) -> int | None:
    """The `__CUDA_ARCH__` that an earlier port, or the user since, has set."""
    config = project.root / COMPAT / arch_guards.CONFIG
    match = (
        arch_guards.SETTING.search(config.read_bytes()) if _is_ported(project) and config.is_file() else None
    )
    return int(match[2]) if match else None


def carry(
    project: Project, sources: Iterable[Source], arch: int
) -> tuple[dict[str, NewContent], list[Finding]]:
    """The files to add to a project whose ported source is `sources`. Files that are there stay."""
    files = {path: NewContent(data, 0o644) for path, data in _files(project, list(sources), arch)}
    files["bin/nvcc"] = NewContent((COMPAT_SOURCE / "bin/nvcc").read_bytes(), 0o755)
    folder = project.root / COMPAT
    present = {path for path in files if os.path.lexists(folder / path)} if _is_ported(project) else set()
    findings = []
    if differing := sorted(path for path in present if (folder / path).read_bytes() != files[path].data):
        message = (
            f"{len(differing)} of the files here differ from this release's, and were kept: {differing[0]}"
        )
        fix = f"To renew them, delete {COMPAT}/ and port again."
        findings.append(Finding("compat-differs", "note", message, COMPAT, fix=fix))
    return {f"{COMPAT}/{path}": files[path] for path in sorted(files.keys() - present)}, findings


def _is_ported(project: Project) -> bool:
    folder = project.root / COMPAT
    if not project.keeps_compat:
        return False
    if os.path.lexists(folder) and (folder.is_symlink() or not (folder / "bin/nvcc").is_file()):
        raise InputError(f"{folder} is in the way: a port needs that name for its own folder. Rename it")
    return folder.exists()


def _files(project: Project, sources: list[Source], arch: int) -> Iterator[tuple[str, bytes]]:
    own = ["README.md", "LICENSE", *(f"nvcc/{path.name}" for path in COMPAT_SOURCE.glob("nvcc/*.py"))]
    own += ["hip.mk"] if project.builds["make"] else []
    own += ["hip.cmake"] if project.builds["cmake"] else []
    own += ["hip.py"] if any(map(setup_py.builds_cuda, project.builds["other"])) else []
    own += [meson.VERSION_FILE] if project.builds["meson"] else []
    own += carried.own_files(project)
    yield from ((path, (COMPAT_SOURCE / path).read_bytes()) for path in own)
    yield from _GIT_FILES.items()
    if autotools.entry_points(project.builds["autotools"]):
        yield AUTOCONF_ANSWERS, autotools.answers(project.builds["autotools"])

    included = {include.name for source in sources for include in source.includes}
    included |= set(carried.implied_headers(project, included))
    wanted = {"cuda_runtime.h", *included, *textures.headers_for(sources)}
    if re.search(r"(?i)find_package\s*\(\s*CUDA\b", project.build_text):
        wanted.add("device_functions.h")  # FindCUDA knows the include folder by this file.
    for header, data in _closure(wanted).items():
        if f"include/{header}" == arch_guards.CONFIG:
            data = arch_guards.SETTING.sub(rb"\g<1>%d" % arch, data)
        yield f"include/{header}", data

    yield from _linker_scripts(project, sources, included)
    if utf16 := [source.path for source in sources if source.encoding != "utf-8"]:
        yield "utf16.txt", b"".join(os.fsencode(path) + b"\n" for path in utf16)


def _closure(wanted: set[str]) -> dict[str, bytes]:
    """The stand-ins among `wanted`, with those that they include."""
    found: dict[str, bytes] = {}
    pending = list(wanted)
    while pending:
        header = pending.pop()
        pending += [needed for needed in companions(header) if needed not in (header, *found)]
        if header not in found and (data := stand_in(header)) is not None:
            found[header] = data
            for quote, name in re.findall(r'(?m)^\s*#\s*include\s*(["<])([^">]+)', data.decode()):
                beside = posixpath.normpath(posixpath.join(posixpath.dirname(header), name))
                if quote == '"' and (COMPAT_SOURCE / "include" / beside).exists():
                    name = beside
                if name not in textures.OPTIONAL_HEADERS:
                    pending.append(name)
    return found


def _linker_scripts(
    project: Project, sources: list[Source], included: set[str]
) -> Iterator[tuple[str, bytes]]:
    used = [library_of(header) for header in included]
    text = project.build_text.lower()
    folders = ["lib64", *[meson.LIBRARIES] * bool(project.builds["meson"])]
    # clang compiles the OpenMP in .cu files for its own runtime, which g++ would not link.
    openmp = any(source.path.endswith((".cu", ".cuh")) and "pragma omp" in source.code for source in sources)
    for library in libraries():
        for index, (name, amd) in enumerate(library.link.items()):
            needed = (index == 0 and library in used) or f"{name}.h" in included
            if needed or name in _ALWAYS_LINKED or name.lower() in text:
                needs = " ".join(f"-l{each}" for each in amd.split())
                needs += " AS_NEEDED(-lomp)" if openmp and name.startswith("cudart") else ""
                static = "_static" in name or name in ("cudadevrt", "culibos")
                # Builds look for the driver's libraries among the toolkit's stubs.
                in_stubs = name in _OF_THE_DRIVER and "stubs" in text
                for folder in (*folders, *["lib64/stubs"] * in_stubs):
                    yield f"{folder}/lib{name}.{'a' if static else 'so'}", f"INPUT({needs})\n".encode()
