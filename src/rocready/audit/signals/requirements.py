"""Dependencies that are made for CUDA, whether they are required, and what takes their place."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

import msgspec
from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.utils import canonicalize_name

from rocready.audit import manifests
from rocready.audit.index import OWN, Hit, Index, quote
from rocready.audit.layout import File
from rocready.audit.results import Requirement
from rocready.audit.signals.code import AMD_PATH
from rocready.catalog import requirements as pins
from rocready.catalog.packages import package, provider
from rocready.report import Finding

CUDA_TORCH = "PyTorch for CUDA"
NO_OBSTACLE = {"rebuild": "needs its ROCm build", "outdated": "is outdated"}

_MAIN_FILE = re.compile(
    r"(?i)requirements?\.(?:txt|in|pip)|pyproject\.toml|setup\.(?:py|cfg)|pipfile|pixi\.toml"
    r"|requirements[/_-](?:base|common|core|main|runtime|default|prod\w*|requirements)\.(?:txt|in)"
)
_NOT_FOR_USERS = re.compile(r"(?i)dev|test|doc|lint|optional|extra|constraint|bench")
_CONDA_CUDA = re.compile(
    r"cudatoolkit(?:-dev)?|pytorch-(?:cuda|gpu)|cudnn|cuda(?:-toolkit|-nvcc|-version|-runtime)?"
)
_TORCH = ("torch", "pytorch", "torchvision", "torchaudio")
_FRAMEWORKS = (*_TORCH, "jax", "tensorflow", "tensorflow-gpu", "keras", "triton")
_LINUX = {
    "sys_platform": "linux",
    "platform_system": "Linux",
    "os_name": "posix",
    "platform_machine": "x86_64",
}
_IMPORT_SHARE = 0.02
"""Of the Python files. A package that fewer import, and that is left out of the requirements, is optional."""
_FILES_READ = 200


@dataclass(frozen=True)
class Requirements:
    cuda: list[Requirement]
    importers: dict[str, set[str]]
    """The core files that import each package."""
    requires_framework: bool
    amd_route: str | None
    """A file that installs the project for ROCm."""
    findings: list[Finding]

    @property
    def blocking(self) -> list[Requirement]:
        """One that only needs its ROCm build is no more in the way than PyTorch is.

        The project's own install for ROCm gets round what is declared, but not round a plain import.
        """
        needed = [each for each in self.cuda if each.required and each.status not in NO_OBSTACLE]
        imported = [each for each in needed if each.path in self.importers.get(each.name, ())]
        return imported if self.amd_route else needed

    @property
    def irreplaceable(self) -> list[Requirement]:
        """Those that the code uses and AMD has no build of. Leaving them out of a list is no cure."""
        used = [each for each in self.cuda if each.required and self.importers.get(each.name)]
        return [each for each in used if each.status == "cuda-only"]


def read(index: Index) -> Requirements:
    files = [
        f for f in index.all if f.zone != "vendored" and (f.kind == "manifest" or f.path.endswith("setup.py"))
    ]
    texts = {file.path: index.repository.text(file.path) for file in files[:_FILES_READ]}
    entries, gaps = {}, []
    for path, text in texts.items():
        try:
            entries[path] = manifests.declared(path, text)
        except manifests.Unreadable as cause:
            gaps.append(Finding("not-read", "warning", f"its requirements were not read: {cause}", path))
    needed = _needed([file for file in files if entries.get(file.path)], entries)
    found: dict[str, Requirement] = {}
    requires_framework = False
    for path, declared in entries.items():
        for entry in declared:
            name, extras, applies = _parse(entry.text)
            required = entry.required and applies and path in needed
            requires_framework |= required and name in _FRAMEWORKS
            record = _judge(entry.text, name, extras, path, required)
            if record and (record.name not in found or required > found[record.name].required):
                found[record.name] = msgspec.structs.replace(
                    record, line=manifests.line_of(entry, texts[path])
                )

    importers: dict[str, set[str]] = defaultdict(set)
    for record in [
        *_imported(index, importers, declares=bool(needed)),
        *_bundled(index),
        *_installed_by_hand(index),
    ]:
        same = package(record.name)
        if not any(each == record.name or (same and package(each) == same) for each in found):
            found[record.name] = record
    routes = [path for path in texts if AMD_PATH.search(path) or re.search(r"(?i)[/_-]amd[._-]", path)]
    routes += [hit.path for hit in index.hits("amd-install", index.files("amd-install", OWN))]
    cuda = sorted(found.values(), key=lambda each: (not each.required, each.status == "drop"))
    return Requirements(
        cuda, importers, requires_framework, next(iter(routes), None), [*map(_finding, cuda), *gaps]
    )


def _needed(files: list[File], entries: dict[str, list[manifests.Declared]]) -> set[str]:
    """The files that an ordinary install reads. Without a main one, the shallowest stand in."""
    core = [file.path for file in files if file.zone == "core" and not AMD_PATH.search(file.path)]
    needed = {path for path in core if _MAIN_FILE.fullmatch(path) and any(e.required for e in entries[path])}
    if not needed:
        usable = [path for path in core if not _NOT_FOR_USERS.search(path) and path.count("/") < 2]
        needed = {path for path in usable if path.count("/") == usable[0].count("/")}
    pending = list(needed)
    while pending:
        path = pending.pop()
        for nested in filter(None, (pins.included(entry.text) for entry in entries[path])):
            other = posixpath.normpath(posixpath.join(posixpath.dirname(path), nested.path))
            if nested.installs and other in entries and other not in needed:
                needed.add(other)
                pending.append(other)
    return needed


def _parse(text: str) -> tuple[str, set[str], bool]:
    """The normalised name, the extras, and whether it is installed on Linux."""
    requirement = pins.named(text)
    if requirement is None:  # conda's `name 1.2`, or a version that pip would refuse.
        return canonicalize_name(re.split(r"[^\w.-]", text)[0]), set(), True
    try:
        applies = not requirement.marker or requirement.marker.evaluate(_LINUX)
    except (ValueError, RecursionError, UndefinedComparison, UndefinedEnvironmentName, KeyError):
        applies = True
    return requirement.name, requirement.extras, applies


def _judge(text: str, name: str, extras: set[str], path: str, required: bool) -> Requirement | None:
    if (pins.CUDA_INDEX.match(text) and "torch" in text) or (
        name in _TORCH and pins.CUDA_BUILD.search(unquote(text))
    ):
        return Requirement(CUDA_TORCH, "replace", required, path, None, "Install PyTorch from a ROCm index.")
    if _CONDA_CUDA.fullmatch(name):
        return Requirement(name, "drop", required, path, None, "A ROCm PyTorch brings AMD's libraries.")
    known = package(name, extras)
    if not known or pins.AMD_BUILD.search(text):
        return None
    return Requirement(
        quote(name), known.status, required, path, None, known.advice, known.swap, known.index, known.targets
    )


def _imported(index: Index, importers: dict[str, set[str]], *, declares: bool) -> Iterator[Requirement]:
    """Research code often declares nothing. An import that is not indented is in no `try` and no function."""
    firsts: dict[str, Hit] = {}
    unconditional: dict[str, set[str]] = defaultdict(set)
    for file in index.files("import")[:_FILES_READ]:
        for hit in index.every("import", file):
            name = provider(hit.word.split()[-1])
            importers[name].add(file.path)
            if hit.text.startswith(("import", "from")):
                firsts[name] = firsts[name] if unconditional[name] else hit
                unconditional[name].add(file.path)
            firsts.setdefault(name, hit)
    own = _own_names(index)
    for name, hit in firsts.items():
        required = len(unconditional[name]) >= max(_IMPORT_SHARE * index.core_files["python"] * declares, 1)
        if hit.word.split()[-1].lower() in own:
            del importers[name]
        elif record := _judge(name, name, set(), hit.path, required):
            yield msgspec.structs.replace(record, line=hit.line)


def _own_names(index: Index) -> set[str]:
    """A package's own repository imports and installs itself."""
    tops = (
        file.path.lower().split("/") for file in index.all if file.zone == "core" and file.kind == "python"
    )
    return {parts[parts[0] in ("src", "python")] for parts in tops if len(parts) > 1}


def _bundled(index: Index) -> Iterator[Requirement]:
    """A vendored CUDA extension counts where the project tells its users to build it."""
    scripts = [file.path for file in index.all if file.zone == "vendored" and file.path.endswith("/setup.py")]
    tops = [f.path for f in index.all if "/" not in f.path and f.kind in ("doc", "manifest", "script")]
    told = "\n".join(index.repository.text(path) for path in tops[:30]) if scripts else ""
    for path in scripts[:_FILES_READ]:
        folder = posixpath.dirname(path)
        if (
            folder in told
            and b"CUDAExtension" in (data := index.repository.read(path))
            and b"ROCM" not in data.upper()
        ):
            advice = "It is a bundled CUDA extension: run `rocready port` on it."
            yield Requirement(quote(posixpath.basename(folder)), "cuda-only", True, path, None, advice)


def _installed_by_hand(index: Index) -> Iterator[Requirement]:
    """From the README, scripts and Dockerfiles, which offer ways to install and do not bind."""
    own = _own_names(index)
    for file in [each for each in index.files("pip-install") if "/" not in each.path][:20]:
        for hit in index.every("pip-install", file):
            for word in hit.word[:2000].split()[2:]:
                name, extras, _ = _parse(word.strip("\"'`"))
                if name.replace("-", "_") not in own and (
                    record := _judge(word, name, extras, file.path, False)
                ):
                    yield msgspec.structs.replace(record, line=hit.line)


def _finding(each: Requirement) -> Finding:
    need = "required" if each.required else "optional"
    problem = NO_OBSTACLE.get(each.status, "is made for CUDA")
    if each.name == CUDA_TORCH:
        problem = "is pinned here"
    severe = each.required and each.status != "drop"
    message = f"{each.name} ({need}) {problem}"
    id = "cuda-package" if each.required else "optional-cuda-package"
    return Finding(id, "warning" if severe else "note", message, each.path, each.line, way(each))


def way(each: Requirement) -> str:
    swap = f"Replace it with {' and '.join(each.swap.split())}. " if each.swap else ""
    return f"{swap}{each.advice}" + (f" Index: {each.index}" if each.index else "")
