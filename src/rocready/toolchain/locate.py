"""The order in which toolchains are looked for."""

from pathlib import Path

import msgspec

from rocready.report import SILENT, Finding, Progress, Result
from rocready.toolchain import cache, installed
from rocready.toolchain.model import Origin, Toolchain, ToolchainUnavailable, Unusable

_FETCHED = ("debian", "wheels")


class ToolchainResult(Result, kw_only=True):
    root: str
    clang: str
    version: str
    origin: Origin
    link_only: bool
    environment: dict[str, str] = msgspec.field(default_factory=dict)


def ensure_toolchain(*, offline: bool = False, progress: Progress = SILENT) -> Toolchain:
    """An installed ROCm, else the toolchain in the cache, else a newly fetched one."""
    return _locate({}, offline, progress)


def describe_toolchain(
    archs: list[str], *, offline: bool = False, progress: Progress = SILENT
) -> ToolchainResult:
    """What `ensure_toolchain` gives, with a note on each installation that it passed over."""
    passed_over: dict[Path, str] = {}
    found = _locate(passed_over, offline, progress)
    return ToolchainResult(
        root=str(found.root),
        clang=str(found.clang),
        version=found.version,
        origin=found.origin,
        link_only=found.link_only,
        environment=found.environment(archs),
        findings=[
            Finding("toolchain-passed-over", "note", f"{root} is not used: {reason}.")
            for root, reason in passed_over.items()
        ],
    )


def _locate(passed_over: dict[Path, str], offline: bool, progress: Progress) -> Toolchain:
    if found := installed.find(passed_over, progress):
        return found
    for name in _FETCHED:
        if found := cache.load(cache.folder() / name):
            cache.renew_stubs(found)
            return found
    reasons = [f"{root}: {reason}" for root, reason in passed_over.items()]
    if offline:
        reasons.append("--offline forbids a download")
    else:
        for label, name, build in _routes():
            try:
                return cache.obtain(name, build, progress)
            except (Unusable, OSError) as reason:
                reasons.append(f"{label}: {reason}")
    raise ToolchainUnavailable(
        f"no HIP compiler ({'; '.join(reasons)}). Install ROCm, or set ROCM_PATH to one"
    )


def _routes() -> list[tuple[str, str, cache.Builder]]:
    # Imported late: the usual call finds a toolchain, and should not pay for an HTTP client.
    from rocready.toolchain import apt, debian, wheels

    routes: list[tuple[str, str, cache.Builder]] = [("AMD's wheels", "wheels", wheels.build)]
    return [("Debian's mirror", "debian", debian.build), *routes] if apt.debian_release() else routes
