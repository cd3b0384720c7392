"""A scanned project: its sources, its build files and how they include each other."""

import functools
import itertools
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, TypeVar

from rocready.errors import InputError
from rocready.port.libraries import COMPAT, is_cuda_header
from rocready.port.scanning import Anchored
from rocready.port.source import Include, Source
from rocready.port.text import TextFile
from rocready.port.torch.extensions import (
    MARK,
    Extension,
    InlineSource,
    Script,
    is_torch_cuda_header,
    is_torch_header,
    vendor_folder,
)
from rocready.port.tree import CUDA_SUFFIXES, HOST_SUFFIXES, SOURCE_SUFFIXES, Tree, suffix, walk
from rocready.report import Finding, Severity

MAX_FILE_BYTES = 16 * 2**20
"""Larger source and build files are copied but not read."""

BuildKind = Literal["make", "cmake", "shell", "meson", "autotools", "other"]
Language = Literal["cu", "c", "c++"]
_BUILD_FILES: dict[BuildKind, re.Pattern[str]] = {
    "other": re.compile(
        r"setup\.py|BUILD(\.bazel)?|SConstruct|xmake\.lua|build\.rs|.*\.(vcxproj|bat|cmd|ps1|pro)"
    ),
    "meson": re.compile(r"meson(\.build|\.options|_options\.txt)"),
    "autotools": re.compile(r"configure\.(ac|in)|Makefile\.(am|in)|(?!libtool\.).*\.m4"),
    "cmake": re.compile(r"CMakeLists\.txt|.*\.cmake"),
    "make": re.compile(
        r"(?i)(GNU)?makefile([._-].*)?|make\.\w*(inc|def|conf|sys)\w*|.*\.(mk|mak|make|makefile)"
    ),
    "shell": re.compile(r".*\.(sh|bash|zsh)"),
}
_GENERATED = re.compile(
    r"(?im)^#.*(generated (automatically )?by (GNU Autoconf|aclocal|automake|config)|GNU libtool\))"
)
_SHEBANG = re.compile(rb"#!.*\b(ba|da|z|k)?sh\b")
_KERNEL_SYNTAX = Anchored(r"\b__global__\b|<<\s*<[^<]", "__global__", "<<")

T = TypeVar("T", bound=TextFile)


class Project:
    def __init__(self, path: Path, *, in_place: bool = False) -> None:
        """Read the folder, or the one file and the headers beside it that it includes."""
        if not path.is_dir() and not path.is_file():
            cause = "is neither a file nor a folder" if os.path.lexists(path) else "does not exist"
            raise InputError(f"{path} {cause}")
        self.findings: list[Finding] = []
        self.sources: dict[str, Source] = {}
        self.builds: dict[BuildKind, list[TextFile]] = {kind: [] for kind in _BUILD_FILES}
        self.unread_units: list[str] = []
        self.scripts: list[Script] = []
        """The Python files that mention PyTorch's extension builder."""
        self.single_file = not path.is_dir()
        self.keeps_compat = in_place or not self.single_file
        """Whether a `hip_compat/` that is already in the folder becomes part of the result."""
        if self.single_file:
            self.tree = Tree(path.resolve().parent)
            self._read_with_includes(path.resolve())
        else:
            self.tree = walk(path)
            self._read_tree()
        self._read_extensions()

    @property
    def has_cuda(self) -> bool:
        gpu_files = any(suffix(path) in (".cu", ".cuh") for path in self.sources)
        gpu_files = gpu_files or any(each.builder == "load_inline" for each in self.extensions)
        headers = (each for path in self.sources for _, each in self.outside_includes(path))
        return bool(gpu_files or self.unread_units or self.units) or any(
            is_cuda_header(h.name) for h in headers
        )

    @property
    def root(self) -> Path:
        return self.tree.root

    @functools.cached_property
    def build_text(self) -> str:
        return "\n".join(file.text for files in self.builds.values() for file in files)

    @functools.cached_property
    def included(self) -> set[str | None]:
        return {self.resolve(source, each) for source in self.sources.values() for each in source.includes}

    @functools.cached_property
    def units(self) -> dict[str, Language]:
        """The files that a build compiles and that use CUDA, with the language of each."""
        named = set(_file_stems(self.build_text))
        units: dict[str, Language] = {}
        for path, source in self.sources.items():
            if path in self.included and Path(path).stem not in named and not defines_main(source):
                continue
            if suffix(path) in CUDA_SUFFIXES or isinstance(source, InlineSource):
                units[path] = "cu"
            elif suffix(path) in HOST_SUFFIXES:
                if _KERNEL_SYNTAX.search(source.code) and not re.search(r"__CUDACC__|\bhip/", source.text):
                    units[path] = "cu"
                elif any(
                    is_cuda_header(each.name) or is_torch_cuda_header(each.name)
                    for _, each in self.outside_includes(path)
                ):
                    units[path] = "c" if path.endswith(".c") else "c++"
        return units

    @property
    def extensions(self) -> list[Extension]:
        return [extension for script in self.scripts for extension in script.extensions]

    @functools.cached_property
    def uses_torch(self) -> bool:
        return bool(self.extensions) or any(map(self.includes_torch, self.units))

    def extension_of(self, unit: str) -> Extension | None:
        """The PyTorch extension that builds `unit`, or else may do so."""
        return next((each for each in self.extensions if unit in each.sources), None) or next(
            (each for each in self.extensions if not each.complete and self.includes_torch(unit)), None
        )

    def includes_torch(self, unit: str) -> bool:
        implicit = any(each.implicit_headers for each in self.extensions if unit in each.sources)
        reached = self.outside_includes(unit) if self._names_torch_header else ()
        return implicit or any(is_torch_header(each.name) for _, each in reached)

    @functools.cached_property
    def _names_torch_header(self) -> bool:
        return any(is_torch_header(each.name) for source in self.sources.values() for each in source.includes)

    def resolve(self, source: Source, include: Include) -> str | None:
        """The project's file that `include` most likely means, or None for one from outside."""
        key = (posixpath.dirname(source.path), include.name, include.quoted)
        if key not in self._resolved:
            self._resolved[key] = self._search(*key)
        return self._resolved[key]

    def reachable(self, path: str) -> Iterator[Source]:
        """The source at `path` and the project's sources that it includes, directly or not."""
        seen, pending = {path}, [path]
        while pending:
            source = self.sources[pending.pop()]
            yield source
            for include in source.includes:
                found = self.resolve(source, include)
                if found in self.sources and found not in seen:
                    seen.add(found)
                    pending.append(found)

    def outside_includes(self, path: str) -> Iterator[tuple[Source, Include]]:
        for source in self.reachable(path):
            yield from ((source, each) for each in source.includes if not self.resolve(source, each))

    @functools.cached_property
    def _resolved(self) -> dict[tuple[str, str, bool], str | None]:
        return {}

    @functools.cached_property
    def _by_name(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path in (*self.tree.files, *self.tree.links):
            if COMPAT not in path.split("/"):
                index[posixpath.basename(path)].append(path)
        return index

    def _search(self, folder: str, name: str, quoted: bool) -> str | None:
        candidates = self._by_name.get(posixpath.basename(name), [])
        beside = posixpath.normpath(posixpath.join(folder, name))
        if quoted and beside in candidates:
            return beside
        if not quoted and is_cuda_header(name) and not name.startswith("cuda_"):
            return None
        tail = "/" + re.sub(r"^(\.\.?/)+", "", name)
        here = folder.split("/")
        return max(
            (path for path in candidates if ("/" + path).endswith(tail)),
            key=lambda path: (_shared_depth(here, path.split("/")), -path.count("/")),
            default=None,
        )

    def _read_tree(self) -> None:
        for path in self.tree.files:
            if COMPAT in path.split("/"):
                continue
            if suffix(path) in SOURCE_SUFFIXES:
                if source := self.read(Source, path):
                    self.sources[path] = source
            elif (kind := self._build_kind(path)) and (file := self.read(TextFile, path)):
                self.builds[kind].append(file)
        if any(posixpath.basename(file.path).startswith("configure.") for file in self.builds["autotools"]):
            # An edit to what Autotools generate would be lost the next time that they run.
            for files in self.builds.values():
                files[:] = [file for file in files if not _GENERATED.search(file.text, 0, 1000)]

    def _read_extensions(self) -> None:
        # Of two scripts that build one file, setup.py counts.
        for path in sorted(self.tree.files, key=lambda path: posixpath.basename(path) != "setup.py"):
            if suffix(path) == ".py" and COMPAT not in path.split("/") and self._holds(path, MARK):
                self.scripts += filter(None, [self.read(Script, path)])
        for script in self.scripts:
            script.read_extensions(self.tree.files)
            self.sources.pop(script.path, None)
            self.sources |= {source.path: source for source in script.inline}
        extensions = self.extensions
        builds = (file for kind in ("make", "cmake", "meson") for file in self.builds[kind])
        if not extensions or not all(each.complete for each in extensions):
            return
        if all(vendor_folder(file.path, extensions) for file in builds):
            # Nothing builds the tests and samples that come with a library of headers.
            for files in self.builds.values():
                files[:] = [file for file in files if not vendor_folder(file.path, extensions)]
            own = [path for path in self.sources if not vendor_folder(path, extensions)]
            own += [path for each in extensions for path in each.sources if path in self.sources]
            used = {source.path for path in own for source in self.reachable(path)}
            self.sources = {path: source for path, source in self.sources.items() if path in used}

    def _holds(self, path: str, word: bytes) -> bool:
        try:
            with (self.root / path).open("rb") as file:
                return word in file.read(MAX_FILE_BYTES)
        except OSError:
            return False  # Copying the file reports that.

    def _read_with_includes(self, file: Path) -> None:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{file} is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
        pending = [file.name]
        while pending:
            path = pending.pop()
            self.tree.files.append(path)
            source = self.read(Source, path)
            if not source:
                continue
            self.sources[path] = source
            for include in source.includes:
                for folder in (posixpath.dirname(path), ""):
                    found = posixpath.normpath(posixpath.join(folder, include.name))
                    inside = not posixpath.isabs(found) and not found.startswith("..")
                    if inside and os.path.isfile(self.root / found):
                        pending += [found] if found not in (*self.tree.files, *pending) else []
                        break
        if file.name not in self.sources:
            raise InputError(f"no CUDA source in {file}: it is not a text file")
        parents = {parent.as_posix() for path in self.tree.files for parent in Path(path).parents}
        self.tree.folders = sorted(parents - {"."})

    def _build_kind(self, path: str) -> BuildKind | None:
        if path.startswith((".github/", ".circleci/", ".gitlab/")):
            return None  # Scripts of a CI service, which install CUDA more often than they build with it.
        name = posixpath.basename(path)
        for kind, pattern in _BUILD_FILES.items():
            if pattern.fullmatch(name):
                return kind
        if "." not in name and os.access(self.root / path, os.R_OK):
            with (self.root / path).open("rb") as file:
                return "shell" if _SHEBANG.match(file.readline(100)) else None
        return None

    def read(self, kind: type[T], path: str) -> T | None:
        try:
            if (self.root / path).stat().st_size <= MAX_FILE_BYTES:
                return kind(path, (self.root / path).read_bytes())
            id, cause = "file-too-large", f"is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB"
            fix = "Move generated data into a file of its own, and include that."
            severity: Severity = "error" if suffix(path) in CUDA_SUFFIXES else "warning"
            self.unread_units += [path] if severity == "error" else []
        except UnicodeError:
            id, cause, fix, severity = (
                "binary-file",
                "is not text",
                "If it is source, save it as UTF-8.",
                "warning",
            )
        except OSError as error:
            raise InputError(f"cannot read {self.root / path}: {error.strerror}") from None
        self.findings.append(Finding(id, severity, f"the file {cause}, so it was not read", path, fix=fix))
        return None


def _file_stems(text: str) -> Iterator[str]:
    """The names of the source and object files in `text`, found from their suffixes for speed."""
    for match in re.finditer(r"\.(?:cu|c|cc|cpp|cxx|o)\b", text):
        if stem := re.match(r"[\w+-]+", text[max(0, match.start() - 255) : match.start()][::-1]):
            yield stem[0][::-1]


def _shared_depth(one: list[str], other: list[str]) -> int:
    return sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


def defines_main(source: Source) -> bool:
    return "main" in source.code and bool(
        re.search(r"main(?<!\wmain)\s*\([^;{]{0,500}\)\s*(try\s*)?\{", source.code)
    )
