"""The flags with which a unit is compiled, as far as they can be read. Only harmless kinds get through."""

import functools
import json
import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from rocready.port.builds import cmake, make, shell
from rocready.port.builds.folders import CUDA_FOLDER, is_gpu_switch, split_words
from rocready.port.compat.nvcc.options import Options, parse
from rocready.port.project import MAX_FILE_BYTES, Project
from rocready.port.text import TextFile
from rocready.port.tree import HOST_SUFFIXES
from rocready.report import Finding

# The allow-list. Nothing on it can name a program to run, a plug-in to load or a file to write.
_WITH_VALUE = re.compile(
    r"(?P<name>-[IDU]|-isystem|-include|--?std|--?rdc|--(?:include-path|define-macro|relocatable-device-code))"
    r"=?(?P<value>.*)",
    re.DOTALL,
)
_RUNTIME_HEADERS = ("cuda_runtime.h", "cuda_runtime_api.h", "cuda.h")
_SWITCHES = ("-dc", "--device-c")
_MAX_DATABASE_BYTES = 4 * MAX_FILE_BYTES


def build_defines(project: Project, name: str) -> bool:
    """Whether some build file defines the macro `name`, under whatever condition."""
    lead_in = r"""-D\s*["']?|(?i:definitions)\b[^()]*?[\s";:]|\bset\s*\(\s*\w*(?i:def)[^()]*?[\s";]"""
    return name in project.build_text and bool(re.search(rf"({lead_in}){name}\b", project.build_text))


def build_ignores(project: Project, unit: str) -> bool:
    """Whether the project has a build that neither names the host file `unit` nor gathers its kind."""
    name, text = PurePosixPath(unit), project.build_text
    kind, stem = re.escape(name.suffix), re.escape(name.stem)
    gathered = rf"[*)}}]{kind}\b|\$\w+{kind}\b|aux_source_directory"
    # Make has rules of its own for C and C++, so there the name of the object or the program is enough.
    named = rf"\b{stem}({kind}|\.o|(?!\.\w))\b"
    return bool(text) and unit.endswith(tuple(HOST_SUFFIXES)) and not re.search(f"{named}|{gathered}", text)


class Settings:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.findings: list[Finding] = []
        self._database = dict(self._read_database())

    def options(self, unit: str) -> Options:
        """nvcc's options for `unit`, with folders relative to the project's root."""
        known = self._database.get(unit) or self._from_extension(unit)
        options = parse(known or list(self._from_build_files(unit)))
        if unit not in self._database:
            options.lists["D"] += self._cuda_macros
        macros = {re.split("[=(]", macro)[0]: macro for macro in reversed(options.lists["D"])}
        options.lists["D"] = sorted(macros.values())
        options.lists["I"] = list(dict.fromkeys(options.lists["I"]))
        if not re.fullmatch(r"(c|gnu)\+\+\w\w", options.values.get("std", "")):
            options.values.pop("std", None)
        return options

    def searched_folders(self, unit: str) -> list[str]:
        """The folders in which the project's headers that `unit` includes were found by their names."""
        found = {str(self.project.root): None} if self.project.single_file else {}
        for source in self.project.reachable(unit):
            for include in source.includes:
                path = self.project.resolve(source, include)
                beside = posixpath.normpath(posixpath.join(posixpath.dirname(source.path), include.name))
                if path and not (include.quoted and path == beside):
                    found[self._folder_for(path, include.name)] = None
        return list(found)

    def _folder_for(self, path: str, name: str) -> str:
        ups, tail = name.count("../"), re.sub(r"^(\.\.?/)+", "", name)
        base = path[: -len(tail)]
        below = (
            f
            for f in self.project.tree.folders
            if f.startswith(base) and f[len(base) :].count("/") == ups - 1
        )
        return (next(below, base) if ups else base).rstrip("/") or "."

    def _from_extension(self, unit: str) -> list[str]:
        extension = self.project.extension_of(unit)
        if not extension:
            return []
        return ["-c", *self._allowed(extension.flags(self.project.units[unit] == "cu"), "")]

    def _from_build_files(self, unit: str) -> Iterator[str]:
        """Flags from the lines that name the unit, else from every line of the build files above it."""
        name = posixpath.basename(unit)
        above = [entry for entry in self._commands if unit.startswith(entry[0] + "/") or not entry[0]]
        above.sort(key=lambda entry: -len(entry[0]))
        naming = [
            (folder, words)
            for folder, words in self._lines_naming.get(name, [])
            if any(posixpath.normpath(posixpath.join(folder, word)) == unit for word in words)
        ]
        # Unlike a CMake subdirectory, a folder with a Makefile of its own inherits no macros.
        own = next((folder for folder, _ in above if folder in self._make_folders), "")
        standard = False
        for folder, words in naming or above:
            flags = list(self._allowed(words, folder))
            if not naming and len(folder) < len(own):
                flags = [flag for flag in flags if not flag.startswith(("-D", "--define-macro"))]
            yield from (flag for flag in flags if not (standard and "-std=" in flag))
            standard = standard or any("-std=" in flag for flag in flags)

    @functools.cached_property
    def _make_folders(self) -> set[str]:
        return {posixpath.dirname(file.path) for file in self.project.builds["make"]}

    @functools.cached_property
    def _cuda_macros(self) -> list[str]:
        """Macros without which the source includes no CUDA header: a build for the GPU has to define them."""
        guards = set()
        for source in self.project.sources.values():
            offsets = [each.offset for each in source.includes if each.name in _RUNTIME_HEADERS]
            for first, second, *_ in source.conditionals if offsets else ():
                name = re.fullmatch(r"(?:defined)?[\s(]*(\w+)[\s)]*", first.argument)
                if name and first.name != "ifndef" and any(first.end < at < second.start for at in offsets):
                    guards.add(name[1])
        return sorted(name for name in guards if is_gpu_switch(name) and build_defines(self.project, name))

    @functools.cached_property
    def _commands(self) -> list[tuple[str, list[str]]]:
        builds = self.project.builds
        makefiles = {file.path: file for file in builds["make"]}
        read: list[tuple[TextFile, list[list[str]]]] = []
        for file in builds["cmake"]:
            if file.path.endswith("CMakeLists.txt"):
                read.append((file, cmake.commands(file, "../" * file.path.count("/") + ".")))
        for file in (*builds["make"], *builds["autotools"]):
            if re.fullmatch(r"(?i)(GNU)?makefile(\.am|\.in)?", posixpath.basename(file.path)):
                read.append((file, make.commands(file, makefiles)))
        read += [(file, shell.commands(file)) for file in builds["shell"] if shell.calls_nvcc(file)]
        return [
            (posixpath.dirname(file.path), words)
            for file, lines in read
            for words in lines
            if any(word.startswith("-") for word in words)
        ]

    @functools.cached_property
    def _lines_naming(self) -> dict[str, list[tuple[str, list[str]]]]:
        index: dict[str, list[tuple[str, list[str]]]] = {}
        for folder, words in self._commands:
            if any(_WITH_VALUE.match(word) for word in words):
                for word in words:
                    index.setdefault(posixpath.basename(word), []).append((folder, words))
        return index

    def _allowed(self, words: Iterable[str], folder: str, root: str | None = None) -> Iterator[str]:
        """`words` were written for a compiler that runs in `folder`, in a project that was at `root`."""
        remaining = iter(words)
        for word in remaining:
            if word in _SWITCHES:
                yield word
            elif match := _WITH_VALUE.fullmatch(word):
                name, value = match["name"], match["value"] or next(remaining, "")
                if name in ("-I", "-isystem", "-include", "--include-path"):
                    paths = [self._path(each, folder, root) for each in value.split(",")]
                    known = (
                        path
                        for path in paths
                        if path and (name != "-include" or path in self.project.sources)
                    )
                    yield from (f"{'-include' if name == '-include' else '-I'}={path}" for path in known)
                elif re.match(r"[A-Za-z_]", value) and not re.search(r"[\0\n`$]|=$", value):
                    yield f"{name}=" + value.replace("\\,", ",").replace(",", "\\,")

    def _path(self, written: str, folder: str, root: str | None) -> str | None:
        path = PurePosixPath(posixpath.normpath(posixpath.join(folder, written.replace("\\", "/"))))
        for base in filter(None, (root, self.project.root.as_posix())):
            if path.is_relative_to(base):
                path = path.relative_to(base)
        if not written or CUDA_FOLDER.match(str(path)) or not os.path.exists(self.project.root / path):
            return None
        # What the ported tree lacks is read where it is.
        absent = any(path.is_relative_to(each) for each in ("..", *self.project.tree.left_out))
        return os.path.normpath(self.project.root / path) if absent else str(path)

    def _read_database(self) -> Iterator[tuple[str, list[str]]]:
        root = self.project.root
        found = (*root.glob("compile_commands.json"), *sorted(root.glob("*/compile_commands.json")))
        file = next((each for each in found if each.is_file()), None)
        if not file:
            return
        try:
            if file.stat().st_size > _MAX_DATABASE_BYTES:
                raise ValueError(f"it is larger than {_MAX_DATABASE_BYTES // 2**20} MiB")
            entries = [self._entry(entry, file.parent) for entry in json.loads(file.read_bytes())]
        except (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            message = f"this is no compilation database, so flags come from the build files: {error!r}"
            path = file.relative_to(root).as_posix()
            self.findings.append(
                Finding("compile-commands", "warning", message, path, fix="Generate it again.")
            )
            return
        yield from reversed(list(filter(None, entries)))

    def _entry(self, entry: dict[str, str], home: Path) -> tuple[str, list[str]] | None:
        """A database may come from another machine: the project's root there is what precedes the unit."""
        folder = posixpath.join(home.as_posix(), entry["directory"].replace("\\", "/"))
        parts = posixpath.normpath(posixpath.join(folder, entry["file"].replace("\\", "/"))).split("/")
        cut = next((i for i in range(len(parts)) if "/".join(parts[i:]) in self.project.units), None)
        if cut is None:
            return None
        words = list(entry["arguments"]) if "arguments" in entry else split_words(entry["command"])
        for flag, name in zip(list(words), words[1:], strict=False):  # CMake keeps nvcc's -I flags in a file.
            listing = Path(folder, name)
            if flag == "--options-file" and listing.is_file() and listing.stat().st_size < MAX_FILE_BYTES:
                words += split_words(listing.read_text(errors="replace"))
        # `-c` keeps the list from being empty, which would read as "not in the database".
        return "/".join(parts[cut:]), ["-c", *self._allowed(words, folder, "/".join(parts[:cut]) or "/")]
