"""Toolchains in the user's cache. Each appears whole, in one rename, or not at all."""

import contextlib
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import msgspec

from rocready.home import cache_dir
from rocready.report import Progress
from rocready.toolchain import prefix
from rocready.toolchain.model import Origin, Toolchain, Unusable

FORMAT = 1
"""Part of the folder's name, so releases with different layouts can share a cache."""

_MANIFEST = "rocready-toolchain.json"
_RENEWED = "stubs-count-devices"
"""Marks a toolchain whose runtime stub lets a program count the GPUs. The first release's did not."""


class Manifest(msgspec.Struct, frozen=True):
    origin: Origin
    root: str
    """The prefix, relative to the manifest."""
    packages: list[str]


Builder = Callable[[Path, Path, Progress], Manifest]
"""Lays a toolchain out in the first folder; the second is for its temporary files."""


def folder() -> Path:
    return cache_dir() / "toolchains" / f"v{FORMAT}"


def load(place: Path) -> Toolchain | None:
    """The toolchain that was built at `place`; None if there is none, or it has lost a main part."""
    try:
        manifest = msgspec.json.decode((place / _MANIFEST).read_bytes(), type=Manifest)
        return prefix.read(place / manifest.root, manifest.origin)
    except (OSError, msgspec.DecodeError, Unusable):
        return None


def renew_stubs(toolchain: Toolchain) -> None:
    """Bring a cached toolchain up to date without a download. One that cannot be written to stays usable."""
    mark = toolchain.root / _RENEWED
    if toolchain.origin == "debian" and not mark.exists():
        from rocready.toolchain import stubs

        with contextlib.suppress(OSError, Unusable):
            stubs.renew((toolchain.root / "lib/libamdhip64.so").resolve(), toolchain.tool("clang"))
            mark.touch()


def obtain(name: str, build: Builder, progress: Progress) -> Toolchain:
    """The cached toolchain `name`, which is built and tried out first if no other run has done so."""
    place = folder() / name
    if ready := load(place):
        return ready
    from filelock import FileLock, Timeout  # Slow to import, and the usual call has no need of it.

    folder().mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder() / f"{name}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        progress.notice("Waiting for another rocready that is setting up the HIP toolchain.")
        lock.acquire()
    try:
        return load(place) or _build(place, build, progress)
    finally:
        lock.release()


def _build(place: Path, build: Builder, progress: Progress) -> Toolchain:
    _remove_partial(place)
    # A fresh name each time: the programs that a killed run started may still be writing to the old one.
    partial = Path(tempfile.mkdtemp(prefix=f"{place.name}.partial-", dir=place.parent))
    try:
        new = partial / "new"
        manifest = build(new, partial / "work", progress)
        prefix.try_out(prefix.read(new / manifest.root, manifest.origin))
        (new / _MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))
        if place.exists():
            place.rename(partial / "damaged")
        new.rename(place)
    finally:
        _remove_partial(place)
    return prefix.read(place / manifest.root, manifest.origin)


def _remove_partial(place: Path) -> None:
    for partial in place.parent.glob(f"{place.name}.partial-*"):
        shutil.rmtree(partial, ignore_errors=True)
