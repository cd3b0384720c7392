"""Read pip's requirement lines, and say what one that asks for CUDA becomes on AMD."""

import fnmatch
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from rocready.catalog.packages import built_from, package
from rocready.catalog.pytorch import TorchChannel, torch_channels
from rocready.report import Severity

_LINE = re.compile(r"(?:\\(?:\r\n?|\n)|[^\r\n])+")
CUDA_INDEX = re.compile(r"(-[if]|--(extra-)?index-url|--find-links)[= ]*\S*[/+]cu\d{2,}\b")
CUDA_BUILD = re.compile(r"\+\w*cu\d[\w.]*")
AMD_BUILD = re.compile(r"(?i)(?:/|\+|%2B)(?:rocm|amd-ecosystem/)")
"""An address or a version that already names the package's AMD version."""
FROM_TORCH_INDEX = ("torch", "torchvision", "torchaudio")

_INCLUDE = re.compile(r"(-[rc]|--requirement|--constraint)[= ]*[\"']?([^\s\"']+)")
WHEEL = re.compile(r"(?:^|/)([\w.]{1,200})-(\d[^/-]{0,100})-[^/]{1,200}\.whl\b")
EGG = re.compile(r"[#&]egg=([\w.-]+)")
_REPOSITORY = re.compile(r"\w+\+\w+://[^/\s]+/([^@#;\s]+)")


class Line(NamedTuple):
    code: str
    """Without its comment, its hashes and its line breaks."""
    number: int
    start: int
    end: int


class Include(NamedTuple):
    path: str
    installs: bool
    """False for constraints."""


@dataclass(frozen=True)
class Swap:
    lines: list[str]
    """What to ask for instead."""
    dropped: bool
    """The package that was asked for is not among them."""
    severity: Severity | None
    """`None`: it is not worth a word."""
    message: str
    advice: str


def lines(text: str) -> Iterator[Line]:
    """The requirements and options in a file."""
    number, start = 1, 0
    for match in _LINE.finditer(text):
        number, start = number + text.count("\n", start, match.start()), match.start()
        if code := _code_of(match[0].replace("\xa0", " ")):
            yield Line(code, number, *match.span())


def included(code: str) -> Include | None:
    """The other file that a line names."""
    match = _INCLUDE.match(code)
    return Include(match[2], "-c" not in match[1]) if match else None


def _code_of(line: str) -> str:
    """A match of `_LINE` without its comment, its hashes and its line breaks."""
    return re.sub(r"\\(\r\n?|\n)|(^|\s)#.*|\s--hash(=|\s+)\S*", " ", line).strip()


def parsed(code: str) -> Requirement | None:
    """With its name normalised."""
    try:
        requirement = Requirement(code)
    except (InvalidRequirement, RecursionError):
        return None
    requirement.name = canonicalize_name(requirement.name)
    return requirement


def named(code: str) -> Requirement | None:
    """As `parsed`, and also the package that a wheel, a repository or a folder most likely holds."""
    code = re.sub(r"^(-e|--editable)[= ]*", "", code).partition(" --")[0]
    wanted, wheel = parsed(code), WHEEL.search(unquote(code))
    if wheel and not (wanted and wanted.url):
        return parsed(f"{wheel[1]}=={wheel[2]}")
    if wanted or code.startswith("-") or "/" not in code:
        return wanted
    place = EGG.search(code) or _REPOSITORY.match(code)
    last = (place[1] if place else code).rstrip("/").rpartition("/")[2]
    wanted = parsed(re.sub(r"\.git$|-\d[\w.]*\.(tar\.gz|zip)$", "", last))
    if wanted and place and place.re is _REPOSITORY:
        wanted.name = built_from(place[1].rstrip("/").removesuffix(".git")) or wanted.name
    return wanted


def marker_of(requirement: Requirement) -> str:
    return f"; {requirement.marker}" if requirement.marker else ""


def swap(requirement: Requirement, code: str) -> Swap | None:
    """`None`: nothing is known against it."""
    known, name = package(requirement.name, requirement.extras), requirement.name
    if known is None or AMD_BUILD.search(code):
        return None
    if known.status == "rebuild":
        message = f"the usual wheel of {name} does not use an AMD GPU"
        return Swap([CUDA_BUILD.sub("", code)], False, "note", message, known.advice)
    message = f"{name} is outdated" if known.status == "outdated" else f"{name} is made for CUDA"
    if not known.swap:
        return Swap([], True, None if known.status == "drop" else "warning", message, known.advice)
    names = known.swap.split()
    message += f"; on AMD, {' with '.join(names)} takes its place"
    if known.extra and not known.swap.startswith(f"{name}["):
        rest = sorted(requirement.extras - set(fnmatch.filter(requirement.extras, known.extra)))
        names.insert(0, name + (f"[{','.join(rest)}]" if rest else ""))
    # A version holds only for the package that it was written for.
    names[0] += str(requirement.specifier) if known.extra else ""
    return Swap([each + marker_of(requirement) for each in names], True, "note", message, known.advice)


def without_build(specifier: SpecifierSet) -> SpecifierSet:
    """`==2.6.0` for `==2.6.0+cu124`."""
    return SpecifierSet(CUDA_BUILD.sub("", str(specifier)))


def allows(wanted: SpecifierSet, series: str) -> bool:
    """Whether some release of a PyTorch series, such as `2.6`, will do."""
    return any(f"{series}.{patch}" in wanted for patch in range(4))


def newest_build(wanted: SpecifierSet) -> tuple[TorchChannel, str] | None:
    """The newest of pytorch.org's channels that has such a version, and its series."""
    for channel in reversed(torch_channels()):
        for version in reversed(channel.versions.split()):
            if allows(wanted, version):
                return channel, version
    return None
