"""A project's requirements, without what would bring CUDA or another PyTorch. Nothing of it is executed."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import msgspec
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from rocready.catalog import requirements as pins
from rocready.errors import InputError
from rocready.home import expanded
from rocready.machine.environment.shells import CONTROL, quote
from rocready.machine.setup.pyproject import dependencies
from rocready.machine.text import decoded
from rocready.report import Finding, Severity

HELD = "torch(vision|audio)?|(pytorch-)?triton(-rocm|-windows)?|rocm(-sdk-.*)?|amd-torch.*"
"""The names of what comes with a ROCm PyTorch."""
MOST_BYTES = 4 << 20
MOST_FILES = 200
_NAMES = (
    *(f"requirements{joint}{name}.txt" for name in ("rocm", "amd") for joint in "-_"),
    *("requirements.txt", "pyproject.toml", "setup.py", "setup.cfg", "requirements/base.txt"),
)
_OPTION = re.compile(r"(-[a-z]|--[a-z-]+)[=\s]*(.*)")
_INDEXES = ("-i", "--index-url", "--extra-index-url", "-f", "--find-links")
_FILE = re.compile(r"[^@;]*\.(whl|zip|tar\.gz)")
_NVIDIA = re.compile(r"nvidia-(cu|nccl|nvjitlink|nvshmem|nvtx)")
_FOREIGN = re.compile(r"download\.pytorch\.org|\.nvidia\.com|onnxruntime-cuda")


@dataclass
class Needs:
    origin: str
    """The project's file, if there is a project."""
    extra: str | None = None
    """That of rocready, if it is among `requirements`."""
    options: list[str] = field(default_factory=list)
    requirements: list[str] = field(default_factory=list)
    limits: list[str] = field(default_factory=list)
    folders: list[tuple[str, ...]] = field(default_factory=list)
    """pip's words for each local package whose dependencies are among `requirements`."""
    findings: list[Finding] = field(default_factory=list)

    @property
    def text(self) -> str:
        return _text([*self.options, *self.requirements]) if self.requirements else ""

    @property
    def constraints(self) -> str:
        return _text(self.limits)


def project_folder(given: str) -> Path:
    path = expanded(given)
    if not path.exists():
        raise InputError(f"--project {given} does not exist")
    return path if path.is_dir() else path.parent


def read_project(given: str, *, seen_as: str, torch: str | None) -> Needs:
    """`given` is a folder or a file of requirements. `seen_as` is that folder where the steps will run, and
    `torch` the series that they install, such as `2.13`."""
    folder, path = project_folder(given), expanded(given)
    if path.is_dir():
        found = next((path / name for name in _NAMES if (path / name).is_file()), None)
        if found is None:
            raise InputError(f"{given} has no requirements.txt, pyproject.toml or setup.py: name the file")
        path = found
    reader = _Reader(Path(os.path.abspath(folder)), seen_as, torch, Needs(str(path)))
    if path.name.lower() in ("pyproject.toml", "setup.py", "setup.cfg"):
        if not reader.package(path if path.suffix.lower() == ".toml" else folder / "pyproject.toml"):
            if not path.stat().st_size:
                raise InputError(f"{path} is empty")
            reader.local(".", path.name, None, editable=False)
    else:
        reader.file(Path(os.path.abspath(path)))
    return reader.needs


@dataclass
class _Reader:
    folder: Path
    seen_as: str
    torch: str | None
    needs: Needs
    seen: set[tuple[str, bool]] = field(default_factory=set)
    bytes_left: int = MOST_BYTES

    def file(self, path: Path, *, limits: bool = False) -> None:
        if (os.path.realpath(path), limits) in self.seen:
            return
        self.seen.add((os.path.realpath(path), limits))
        text, name = self._read(path), self._name(path)
        if "--hash" in text:
            message = "The hashes are not checked: pip needs one for every package, also for PyTorch's."
            self._say("setup-hashes", "warning", message, name, None, "Lock the project again for ROCm.")
        for line in pins.lines(re.sub(r"[^\S\n]+", " ", text)):
            self._line(line.code, path, line.number, limits)

    def package(self, path: Path, extras: tuple[str, ...] = ()) -> bool:
        """Take the dependencies that a pyproject.toml spells out, if it does."""
        try:
            document = msgspec.toml.decode(self._read(path)) if path.is_file() else {}
            declared = dependencies(document, extras)
        except (msgspec.DecodeError, msgspec.ValidationError, RecursionError) as error:
            raise InputError(f"{path} cannot be read: {error}") from None
        for code in declared or ():
            self._requirement(code, self._name(path), None, limits=False)
        return declared is not None

    def local(self, code: str, name: str, number: int | None, *, editable: bool) -> None:
        relative, _, extras = code.removesuffix("]").partition("[")
        path = Path(os.path.normpath(self.folder / relative))
        if not os.path.exists(path):
            raise InputError(f"{name}:{number}: {code[:80]!r} is neither a requirement nor a file")
        there = (
            relative if os.path.isabs(relative) else os.path.normpath(os.path.join(self.seen_as, relative))
        )
        there = there if os.path.isabs(there) else f"./{there}"
        if self.package(path / "pyproject.toml", tuple(filter(None, map(str.strip, extras.split(","))))):
            self.needs.folders.append(("-e", there) if editable else (there,))
            return
        there += f"[{extras}]" * bool(extras)
        self.needs.requirements.append(f"-e {quote(there, 'bash')}" if editable else there)
        if path.is_dir():
            message = (
                f"Only building {relative} shows its dependencies. If it pins another PyTorch, pip stops."
            )
            self._say("setup-unread-package", "note", message, name, number)

    def _line(self, code: str, path: Path, number: int, limits: bool) -> None:
        name, option = self._name(path), _OPTION.fullmatch(code)
        if CONTROL.search(code) or "\ufffd" in code:
            raise InputError(f"{name}:{number}: this is not text")
        if option is None:
            self._requirement(code, name, number, limits)
            return
        flag, value = option[1], option[2].strip("\"'")
        if flag in ("-r", "--requirement", "-c", "--constraint"):
            if "://" in value:
                raise InputError(f"{name}:{number}: {flag} names an address: save that file in the project")
            self.file(path.parent / value.replace("\\", "/"), limits=limits or "-c" in flag)
        elif flag in ("-e", "--editable") and "://" not in value:
            self.local(value, name, number, editable=True)
        elif flag in ("-e", "--editable"):
            self._requirement(f"-e {value}", name, number, limits)
        elif flag in _INDEXES and (pins.CUDA_INDEX.match(code) or _FOREIGN.search(value)):
            self._say("setup-cuda-index", "note", f"{value} is left out.", name, number)
        elif flag in ("-f", "--find-links") and "://" not in value:
            there = os.path.join(self.seen_as, os.path.relpath(path.parent / value, self.folder))
            self.needs.options.append(f"-f {quote(there, 'bash')}")
        elif flag != "--require-hashes":
            self.needs.options.append(code)

    def _requirement(self, code: str, name: str, number: int | None, limits: bool) -> None:
        wanted, built = _named(code)
        for_cuda = pins.CUDA_BUILD.search(unquote(code))
        kept = self.needs.limits if limits else self.needs.requirements
        if wanted and re.fullmatch(HELD, wanted.name):
            self._held(wanted, name, number)
        elif wanted and (swap := pins.swap(wanted, wanted.name if built and for_cuda else code)):
            kept += swap.lines if not (limits and swap.dropped) else ()
            if swap.severity and not limits:
                outcome = "." if swap.lines else ", and is left out."
                self._say("cuda-package", swap.severity, swap.message + outcome, name, number, swap.advice)
        elif wanted and (for_cuda or _NVIDIA.match(wanted.name)):
            if not limits and for_cuda:
                message, fix = f"{wanted.name} is a build for CUDA, and is left out.", "Build it for ROCm."
                self._say("cuda-package", "warning", message, name, number, fix)
        elif re.match(r"(-e )?[\w+]+://", code) or (wanted and not _FILE.fullmatch(code)):
            kept.append(code)
        elif number is None:
            raise InputError(f"{name}: {code[:80]!r} is not a requirement")
        else:
            self.local(code, name, number, editable=False)

    def _held(self, wanted: Requirement, name: str, number: int | None) -> None:
        if not (wanted.specifier or wanted.url):
            return
        specifier = SpecifierSet(re.sub(r"\+[\w.]+", "", str(wanted.specifier)))
        message = f"{wanted.name}{wanted.specifier} is left out, so that ROCm's build stays."
        if wanted.name != "torch" or not self.torch or pins.allows(specifier, self.torch):
            self._say("setup-pin-dropped", "note", message, name, number)
            return
        build = pins.newest_build(specifier)
        fix = (
            f"If the project needs that version, pytorch.org has it for ROCm {build[0].rocm}."
            if build
            else None
        )
        self._say(
            "setup-pin-dropped", "warning", f"{message} That is PyTorch {self.torch}.", name, number, fix
        )

    def _read(self, path: Path) -> str:
        if not os.path.isfile(path):
            raise InputError(f"{self._name(path)} is not a file in {self.folder}")
        with path.open("rb") as file:
            data = file.read(self.bytes_left + 1)
        self.bytes_left -= len(data)
        if self.bytes_left < 0 or len(self.seen) > MOST_FILES:
            raise InputError(f"the requirements are more than {MOST_BYTES >> 20} MiB or {MOST_FILES} files")
        return decoded(data)

    def _name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.folder)).as_posix()

    def _say(
        self, kind: str, severity: Severity, message: str, name: str, line: int | None, fix: str | None = None
    ) -> None:
        self.needs.findings.append(Finding(kind, severity, message, name, line, fix))


def _named(code: str) -> tuple[Requirement | None, bool]:
    """The package that a line asks for, and whether it names one wheel of it."""
    wheel = bool(pins.WHEEL.search(unquote(code)))
    # A folder or an archive here is read, and not judged by its name.
    local = "://" not in code and not wheel
    return pins.parsed(code.partition(" --config-settings")[0]) if local else pins.named(code), wheel


def _text(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in dict.fromkeys(lines))
