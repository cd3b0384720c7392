"""The few lines that make a project's Python files build through `hip_compat/`."""

import ast
import re
from collections.abc import Iterator

from rocready.port.libraries import COMPAT
from rocready.port.project import Project
from rocready.port.text import Edit, TextFile
from rocready.port.torch.extensions import Script
from rocready.report import Finding

ENABLE = f"{COMPAT}/pytorch/enable.py"
# A loop over a glob, because an installed copy of the file has no such folder above it.
_HOOK = f"""\
# With a ROCm PyTorch, this builds the CUDA source for AMD GPUs. Otherwise it does nothing.
import pathlib, runpy
for _hook in pathlib.Path(__file__).resolve().parents[{{depth}}].glob("{ENABLE}"):
    runpy.run_path(str(_hook))
"""
_BUILDS = re.compile(r"\b(CUDAExtension|cuda_sources|extra_cuda_cflags)\b")
_LISTS_PACKAGES = re.compile(r"\b(packages|py[-_]modules|package[-_]dir)\b")

Results = list[Edit | Finding]


def port_scripts(project: Project) -> Iterator[tuple[TextFile, Results]]:
    hooked = [script for script in project.scripts if needs_hook(script)]
    for script in project.scripts:
        yield script, [*(_hook(script) if script in hooked else []), *_findings(script, project)]
    if any(script.path == "setup.py" for script in hooked):
        yield from port_packaging(project)
    if not hooked and (unit := next(filter(project.includes_torch, project.units), None)):
        message = "this uses PyTorch, but no Python file here builds it with torch.utils.cpp_extension"
        fix = "Build it with CUDAExtension or load, add that file to the project, and port again."
        yield project.sources[unit], [Finding("torch-build", "warning", message, unit, fix=fix)]


def needs_hook(script: Script) -> bool:
    asks_for_toolkit = script.path.endswith("setup.py") and "CUDA_HOME" in script.text
    return bool(script.module and (script.extensions or asks_for_toolkit or _BUILDS.search(script.text)))


def _hook(script: Script) -> Iterator[Edit]:
    """At the top level, among the imports, and before the builder is first imported."""
    if ENABLE in script.text or not script.module:
        return
    body = script.module.body
    first = next((index for index, node in enumerate(body) if _mentions_builder(node)), None)
    if first is None:
        return
    line = min(node.lineno for node in (body[first], *getattr(body[first], "decorator_list", [])))
    imports = [node for node in body[: first + 1] if isinstance(node, ast.Import | ast.ImportFrom)]
    if imports and imports[-1] is not body[first]:
        line = min(line, (imports[-1].end_lineno or line) + 1)
    for node in reversed(body):  # Statements may share a line.
        line = node.lineno if node.lineno < line <= (node.end_lineno or 0) else line
    offset = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", script.text))][line - 1]
    yield Edit(offset, offset, _HOOK.format(depth=script.path.count("/")))


def _mentions_builder(statement: ast.stmt) -> bool:
    names = (getattr(node, key, None) for node in ast.walk(statement) for key in ("module", "name", "attr"))
    return any(isinstance(name, str) and name.rpartition(".")[2] == "cpp_extension" for name in names)


def _findings(script: Script, project: Project) -> Iterator[Finding]:
    if not script.module:
        message = (
            "this mentions PyTorch's extension builder, but cannot be read as Python, so it is not ported"
        )
        fix = "Mend its syntax, or run rocready on the Python version that it is written for."
        yield Finding("torch-build", "warning", message, script.path, fix=fix)
    for extension in {each.line: each for each in script.extensions}.values():
        if extension.builder == "load_inline" and not extension.complete:
            message = "this call's CUDA source is only known when the script runs, so it was not checked"
            fix = "Run the script under `rocready verify --build`, or move the source into a .cu file."
            yield Finding("torch-inline-source", "warning", message, script.path, extension.line, fix)
    package = script.path.rpartition("/")[0]
    if (
        script.extensions
        and not script.is_setup
        and package
        and f"{package}/__init__.py" in project.tree.files
    ):
        message = (
            f"this compiles at run time and needs {COMPAT}/ above it. An installed copy has none, and is "
            "left to PyTorch's hipify, which does not keep 32-lane warps"
        )
        fix = "Run it from the ported tree, as with `pip install -e .`, or build the extension in setup.py."
        yield Finding("torch-jit", "warning", message, script.path, script.extensions[0].line, fix)


def port_packaging(project: Project) -> Iterator[tuple[TextFile, Results]]:
    """A source distribution must hold the new folder, and setuptools must not take it for a package."""
    files = {
        name: file
        for name in ("MANIFEST.in", "pyproject.toml", "setup.cfg", "setup.py")
        if name in project.tree.files and (file := project.read(TextFile, name))
    }
    if (manifest := files.pop("MANIFEST.in", None)) and COMPAT not in manifest.text:
        yield manifest, [_appended(manifest, f"graft {COMPAT}\n")]
    # With a [project] table, setuptools looks for packages beside extensions, and refuses two.
    pyproject = files.get("pyproject.toml")
    if not pyproject or not re.search(r"(?m)^\[project\]", pyproject.text) or "src" in project.tree.folders:
        return
    if not any(_LISTS_PACKAGES.search(file.text) for file in files.values()):
        found = (
            path.removesuffix("/__init__.py") for path in project.tree.files if path.endswith("/__init__.py")
        )
        names = [
            name for name in found if name.isidentifier() and not re.match("(test|doc|example|bench)", name)
        ]
        include = ", ".join(f'"{name}", "{name}.*"' for name in names)
        yield pyproject, [_appended(pyproject, f"\n[tool.setuptools.packages.find]\ninclude = [{include}]\n")]


def _appended(file: TextFile, lines: str) -> Edit:
    end = len(file.text)
    return Edit(end, end, lines if file.text.endswith("\n") or not file.text else "\n" + lines)
