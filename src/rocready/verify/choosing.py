"""Choose the command that builds a ported project on this machine."""

import re
import shutil
from pathlib import Path

from rocready.errors import InputError
from rocready.port.builds.command import Build, build_command, outermost, own_builds
from rocready.port.libraries import COMPAT
from rocready.port.project import Project
from rocready.port.torch import building as extensions
from rocready.report import Finding


def own_build(folder: Path) -> tuple[str, list[Finding]]:
    """The command, with a warning for each build of the project's that something else stands in for."""
    project = Project(folder)
    if not (folder / COMPAT).is_dir() and not re.search(r"(?i)\bhip|_hip\b|rocm", project.build_text):
        advice = (
            "run `rocready port` first" if project.has_cuda else "it has no CUDA source either; give --build"
        )
        raise InputError(f"{folder} has no build for AMD: {advice}")
    extensions.check_buildable(project)
    builds = own_builds(project)
    usable = [build for build in builds if not _obstacle(folder, build)]
    findings = [finding for build in outermost(builds) if (finding := _obstacle(folder, build))]
    if not builds and project.builds["other"]:
        fix = "Give its command with --build."
        findings.append(_not_run(project.builds["other"][0].path, "this kind of build is not known", fix))
    return build_command(project, usable), findings


def _obstacle(folder: Path, build: Build) -> Finding | None:
    if build.carried and not (folder / build.carried).is_file():
        return _not_run(
            build.path, f"{build.carried} is missing", "Run `rocready port --in-place` on the folder."
        )
    if build.program and not shutil.which(build.program):
        return _not_run(build.path, f"{build.program} is not installed", f"Install {build.program}.")
    return None


def _not_run(path: str, cause: str, fix: str) -> Finding:
    message = f"{cause}, so the project's own build was not run; the result is that of another command"
    return Finding("own-build-not-run", "warning", message, path, fix=fix)
