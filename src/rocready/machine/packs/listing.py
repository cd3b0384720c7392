"""Every rocBLAS on the machine, and for each card that it lacks, the pack that matches."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from rocready import catalog
from rocready.binaries import examine, serves
from rocready.machine.fixes import ollama_vulkan
from rocready.machine.packs import places
from rocready.machine.packs.fitting import runtime_major
from rocready.machine.snapshot import Rocblas
from rocready.report import Finding, Result


class Offer(msgspec.Struct, kw_only=True):
    gfx: str
    hip_sdk: str
    archive: str
    page: str


class Library(msgspec.Struct, kw_only=True):
    host: str
    path: str
    """The folder of the binary: what `--into` takes."""
    platform: str
    version: str | None
    """Of the ROCm or HIP SDK that it belongs to; just the major version where only the imports show it."""
    targets: list[str]
    lacking: list[str]
    packs: list[Offer]
    """For each lacking target the newest that fits; one for each SDK that may, if the version is not sure."""


class Libraries(Result, kw_only=True):
    archs: list[str]
    libraries: list[Library]


def list_libraries(
    place: Path | None = None, *, archs: str | Iterable[str] | None = None, python: str | None = None
) -> Libraries:
    """Those in `place`, or else in the usual places and in the PyTorch of `python`."""
    result = Libraries(archs=places.wanted_targets(archs), libraries=[])
    for copy in places.on_this_machine(python) if place is None else places.under(place):
        library = _described(copy, result.archs)
        result.libraries.append(library)
        result.findings += (_advice(library, gfx) for gfx in library.lacking)
        if copy.misplaced:
            message = f"Kernel files lie in {copy.misplaced}, where rocBLAS does not look for them."
            fix = "`rocready libs install` puts a pack in the right place."
            result.findings.append(Finding("libs-misplaced", "warning", message, library.path, fix=fix))
    if result.libraries and not result.archs:
        message = "No AMD GPU was found, so no pack is named."
        result.findings.append(Finding("libs-no-gpu", "note", message, fix="Name a card with --arch."))
    return result


def _described(copy: Rocblas, archs: list[str]) -> Library:
    major = runtime_major([copy.runtime_of_host, copy.runtime_needed])
    major = major or (None if copy.sdk else runtime_major(examine(Path(copy.binary)).needs))
    version, windows = copy.sdk or (str(major) if major else None), places.is_windows(copy.binary)
    lacking = [gfx for gfx in archs if not serves(copy.targets, gfx)]
    return Library(
        host=copy.host,
        path=str(places.folder_of(copy)),
        platform="windows" if windows else "linux",
        version=version,
        targets=copy.targets,
        lacking=lacking,
        packs=[offer for gfx in lacking if windows for offer in _offers(gfx, version)],
    )


def _offers(gfx: str, version: str | None) -> Iterator[Offer]:
    wanted, seen = catalog.version_key(version)[:2] if version else (), set()
    for pack in catalog.rocblas_packs(gfx):
        if catalog.version_key(pack.hip_sdk)[: len(wanted)] == wanted and pack.hip_sdk not in seen:
            seen.add(pack.hip_sdk)
            yield Offer(gfx=gfx, hip_sdk=pack.hip_sdk, archive=pack.archive, page=pack.page)


def _advice(library: Library, gfx: str) -> Finding:
    offers = [offer for offer in library.packs if offer.gfx == gfx]
    fix = f"Use a build of {library.host if library.host != 'other' else 'the program'} that includes {gfx}."
    if library.host == "Ollama":
        how = ollama_vulkan(catalog.only_integrated(gfx), windows=library.platform == "windows")
        fix += f" Or use its Vulkan back end: {how}."
    if library.platform == "linux":
        override = catalog.safe_override(gfx, library.targets)
        fix += f" Or set HSA_OVERRIDE_GFX_VERSION={override.value}." if override else ""
        fix += " The published packs are for Windows."
    elif not offers:
        fix += f" No pack is known for {gfx}{f' and HIP SDK {library.version}' * bool(library.version)}."
    else:
        unsure = " for the SDK that the program was built with" * (len(offers) > 1)
        fix += f" Or download the pack{unsure}, and run `rocready libs install ARCHIVE --into FOLDER`."
    return Finding(
        "libs-no-kernels", "warning", f"This rocBLAS has no kernels for {gfx}.", library.path, fix=fix
    )
