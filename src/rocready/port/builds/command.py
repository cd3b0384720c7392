"""Work out the shell command that builds a project."""

import os
import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from rocready.port.builds import autotools, cmake, make, meson, setup_py, shell
from rocready.port.builds.settings import Settings
from rocready.port.compat.nvcc.rocm import AUTOCONF_ANSWERS
from rocready.port.libraries import COMPAT, library_of
from rocready.port.project import BuildKind, Project, defines_main
from rocready.port.text import TextFile
from rocready.port.torch import building as extensions

NVCC = f"{COMPAT}/bin/nvcc"
ENVIRONMENT = f'eval "$({NVCC} --hip-env || echo exit 1)"'
"""The switch of a build whose files are not edited."""
_PREFERRED = ("pytorch", "cmake", "autotools", "make", "meson", "setup.py", "shell", "pytorch script")


@dataclass(frozen=True)
class Build:
    """One of a project's own builds."""

    kind: str
    path: str
    command: str
    """A shell line that starts in the project's root."""
    program: str | None = None
    """One that it needs and that a machine with a compiler may well lack."""
    carried: str | None = None
    """A file that it needs and that an earlier release's port lacks."""


def build_command(project: Project, builds: Sequence[Build] | None = None) -> str:
    """The project's own build nearest to its root, or else direct calls of the nvcc stand-in."""
    chosen = outermost(own_builds(project) if builds is None else builds)
    return " && ".join(build.command for build in chosen) or _direct(project)


def outermost(builds: Iterable[Build]) -> list[Build]:
    """The preferred one of each folder that no other build is above."""
    chosen: dict[str, Build] = {}
    for build in sorted(builds, key=lambda b: (b.path.count("/"), _PREFERRED.index(b.kind), b.path)):
        folder = posixpath.dirname(build.path)
        if not any(PurePosixPath(folder).is_relative_to(other) for other in chosen):
            chosen[folder] = build
    return list(chosen.values())


def own_builds(project: Project) -> list[Build]:
    edited: tuple[BuildKind, ...] = ("cmake", "make", "shell")
    builds = [
        Build(kind, file.path, command)
        for kind in edited
        for file in project.builds[kind]
        if (command := _own_command(project, kind, file))
    ]
    builds += [
        Build("pytorch" if path.endswith("setup.py") else "pytorch script", path, command)
        for path, command in extensions.commands(project)
    ]
    builds += [
        Build("setup.py", file.path, _in_folder_of(file, setup_py.COMMAND), carried=setup_py.SWITCH)
        for file in filter(setup_py.builds_cuda, project.builds["other"])
    ]
    return [*builds, *_unedited_builds(project)]


def _unedited_builds(project: Project) -> Iterator[Build]:
    tree = project.tree
    for file in meson.entry_points(project.builds["meson"]):
        taken = posixpath.join(posixpath.dirname(file.path), "build") in (*tree.files, *tree.folders)
        command = meson.command(file, project.builds["meson"], "build-hip" if taken else "build")
        version = f"{COMPAT}/{meson.VERSION_FILE}"
        yield Build("meson", file.path, f"{ENVIRONMENT} && {_in_folder_of(file, command)}", "meson", version)
    for file in autotools.entry_points(project.builds["autotools"]):
        command = _in_folder_of(file, autotools.command(file, project.builds["autotools"], tree.files))
        program = None if autotools.is_configurable(file, tree.files) else "autoreconf"
        yield Build(
            "autotools", file.path, f"{ENVIRONMENT} && {command}", program, f"{COMPAT}/{AUTOCONF_ANSWERS}"
        )


def _in_folder_of(file: TextFile, command: str) -> str:
    folder = posixpath.dirname(file.path)
    return f"(cd {_quote(folder)} && {command})" if folder else command


def _own_command(project: Project, kind: str, file: TextFile) -> str | None:
    folder, name = posixpath.split(file.path)
    # A build folder may stand beside the sources, but one for the docs is no GPU build.
    inside = any(unit.startswith(folder + "/") for unit in project.units)
    if folder and not inside and not re.search(r"(?i)nvcc|hipcc|\.(cu|hip)\b", file.text):
        return None
    where = _quote(folder or ".")
    if kind == "cmake" and name == "CMakeLists.txt" and re.search(r"(?i)\b(project|add_\w+)\s*\(", file.text):
        build = posixpath.join(folder, "build")
        build = _quote(build + "-hip" if build in project.tree.files else build)
        switches = "".join(f" -D{name}=ON" for name in cmake.switches(file))
        return f"cmake -S {where} -B {build} -DCMAKE_BUILD_TYPE=Release{switches} && cmake --build {build}"
    if kind == "make" and name in ("GNUmakefile", "makefile", "Makefile"):
        makefiles = {each.path: each for each in project.builds["make"]}
        switches = "".join(f" {name}={value}" for name, value in make.switches(file, makefiles).items())
        goal = make.goal(file, makefiles)
        return (f"make -C {where}" if folder else "make") + switches + (f" {goal}" if goal else "")
    if kind == "shell" and shell.calls_nvcc(file) and _is_the_build_script(project, file):
        first = file.text.partition("\n")[0]
        program = "sh" if re.match(r"#!.*\b(da)?sh\b", first) else "zsh" if "zsh" in first else "bash"
        return f"(cd {where} && {program} {_quote(name)})" if inside else f"{program} {_quote(file.path)}"
    return None


def _is_the_build_script(project: Project, file: TextFile) -> bool:
    folder = posixpath.dirname(file.path)
    rivals = [
        f.path for f in project.builds["shell"] if posixpath.dirname(f.path) == folder and shell.calls_nvcc(f)
    ]
    best = min(
        rivals, key=lambda path: (not re.search("(?i)build|compile|make", os.path.basename(path)), len(path))
    )
    return file.path == best


def _direct(project: Project) -> str:
    """One program for each `main`, linked with the units that have none; objects if there is no `main`."""
    settings = Settings(project)
    mains = [
        path for path, source in project.sources.items() if defines_main(source) and _is_unit(project, path)
    ]
    if not any(path in project.units for path in mains) and len(mains) != 1:
        mains = []
    rest = [
        path
        for path in project.sources
        if _is_unit(project, path) and not defines_main(project.sources[path])
    ]
    commands = []
    for main in mains if len(mains) < 2 else [path for path in mains if path in project.units]:
        home = posixpath.dirname(main)
        others = {posixpath.dirname(path) for path in mains} - {home}
        files = [main, *(path for path in rest if posixpath.dirname(path) not in others)]
        output = posixpath.splitext(main)[0]
        taken = output in (*project.tree.files, *project.tree.folders)
        flags = _flags(project, settings, files) + _libraries(project, files)
        commands.append([*map(operand, files), *flags, "-o", operand(output + ".out" * taken)])
    for unit in [] if mains else project.units:
        output = posixpath.splitext(unit)[0] + ".o"
        commands.append(["-c", operand(unit), *_flags(project, settings, [unit]), "-o", operand(output)])
    return " && ".join(shlex.join([NVCC, *words]) for words in commands) or f"{NVCC} --version"


def _is_unit(project: Project, path: str) -> bool:
    return path in project.units or (
        path.endswith((".c", ".cc", ".cpp", ".cxx")) and path not in project.included
    )


def _flags(project: Project, settings: Settings, files: list[str]) -> list[str]:
    flags = ["-O2"]
    flags += dict.fromkeys(f"-I{folder}" for path in files for folder in settings.searched_folders(path))
    device = [path for path in files if project.units.get(path) == "cu"]
    flags += ["-rdc=true"] if len(device) > 1 else []
    flags += ["-x", "cu"] if any(not path.endswith(".cu") for path in device) else []
    return flags + (
        ["-Xcompiler", "-fopenmp"] if any("pragma omp" in project.sources[p].code for p in files) else []
    )


def _libraries(project: Project, files: list[str]) -> list[str]:
    headers = sorted({include.name for path in files for _, include in project.outside_includes(path)})
    names = []
    for header in headers:
        library = library_of(header)
        if library and library.link:
            names.append(
                next((name for name in library.link if header == f"{name}.h"), next(iter(library.link)))
            )
    return [f"-l{name}" for name in dict.fromkeys(names) if name not in ("cuda", "cudart")]


def operand(path: str) -> str:
    """`path` such that no program takes it for an option."""
    return f"./{path}" if path.startswith(("-", "@")) else path


def _quote(path: str) -> str:
    return shlex.quote(operand(path))
