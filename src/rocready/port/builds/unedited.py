"""Say which builds `USE_HIP=1` alone does not switch, and what does."""

from collections.abc import Iterator

from rocready.port.builds import autotools, folders, meson, setup_py
from rocready.port.builds.command import NVCC, own_builds
from rocready.port.project import Project
from rocready.port.text import TextFile
from rocready.port.torch.hook import needs_hook
from rocready.report import Finding, Severity

_ENVIRONMENT = f'eval "$({NVCC} --hip-env)"'
_WINDOWS = (".vcxproj", ".bat", ".cmd", ".ps1")


def report(project: Project) -> Iterator[tuple[TextFile, Finding]]:
    yield from _by_environment(project)
    yield from _unknown(project)


def _by_environment(project: Project) -> Iterator[tuple[TextFile, Finding]]:
    fix = f"For AMD, run {_ENVIRONMENT} first, in the shell that configures and builds. `verify` does."
    for name, files in (
        ("Meson", meson.entry_points(project.builds["meson"])),
        ("Autotools", autotools.entry_points(project.builds["autotools"])),
    ):
        for file in files:
            message = f"with {name}, USE_HIP=1 alone still builds for NVIDIA"
            yield file, Finding("build-not-ported", "warning", message, file.path, fix=fix)
    for file in project.builds["autotools"]:
        yield from ((file, finding) for finding in autotools.report_fixed_nvcc(file))


def _unknown(project: Project) -> Iterator[tuple[TextFile, Finding]]:
    hooked = [script.path for script in project.scripts if needs_hook(script)]
    files = [
        (file, match.start())
        for file in project.builds["other"]
        if file.path not in hooked
        and not setup_py.builds_cuda(file)
        and (match := folders.CUDA_USE.search(file.text))
    ]
    beside_another = bool(files and own_builds(project))
    for file, offset in files:
        message = "this kind of build file is not ported, so it still builds for NVIDIA"
        severity: Severity = "warning"
        fix = f"If it uses PATH or CUDA_HOME, run it after: {_ENVIRONMENT}"
        if file.path.endswith(_WINDOWS):
            severity = "note" if beside_another else severity
            fix = "The port needs a Unix shell. On Windows, run its build command under WSL2."
        yield file, file.finding(offset, "build-not-ported", severity, message, fix)
