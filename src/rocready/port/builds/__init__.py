"""One module to a build system. Each adds the `USE_HIP` switch to a file, and reads flags from it."""

from collections.abc import Iterator

from rocready.port.builds import cmake, make, meson, setup_py, shell, unedited
from rocready.port.project import Project
from rocready.port.text import Edit, TextFile
from rocready.port.torch.hook import port_packaging, port_scripts
from rocready.report import Finding


def port_builds(project: Project) -> Iterator[tuple[TextFile, list[Edit | Finding]]]:
    yield from ((file, list(make.port(file))) for file in project.builds["make"])
    yield from ((file, list(shell.port(file))) for file in project.builds["shell"])
    yield from ((file, list(meson.port(file))) for file in project.builds["meson"])
    entry_points = cmake.entry_points(project.builds["cmake"])
    yield from ((file, list(cmake.port(file, file.path in entry_points))) for file in project.builds["cmake"])
    for file in filter(setup_py.builds_cuda, project.builds["other"]):
        yield file, list(setup_py.port(file))
        yield from port_packaging(project) if file.path == "setup.py" else ()
    yield from port_scripts(project)
    for file, finding in unedited.report(project):
        yield file, [finding]
