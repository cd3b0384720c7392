"""Meson. A `meson.build` cannot choose its compiler, so the switch is the environment of the build."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from rocready.port.builds import folders
from rocready.port.text import Edit, TextFile, blank
from rocready.report import Finding

VERSION_FILE = "version.txt"
"""In `hip_compat/`. `dependency('cuda')` reads the toolkit's version from it."""
LIBRARIES = "targets/x86_64-linux/lib"
"""Where it looks for libraries. Older releases look in `lib64`."""

_COMMENT_OR_STRING = re.compile(r"'''.*?'''|'(?:\\.|[^'\\\n])*'|#[^\r\n]*", re.DOTALL)
_PROJECT = re.compile(r"\s*project\s*\(")
_USES_CUDA = re.compile(r"(?i)'(unstable-)?cuda'|nvcc|\.cu'|'cudart'")
_OPTION = re.compile(r"\boption\s*\(\s*'([\w-]+)'((?:'[^'\n]*'|[^()'])*)\)")
_FOLDER = """\
# The stand-in for CUDA's folder in a build for AMD GPUs; see hip_compat/README.md. Otherwise it is empty.
hip_compat = ''
if build_machine.system() == 'linux'
  hip_compat = run_command('sh', '-c', 'printf %s "$HIP_COMPAT"', check: true).stdout()
endif
"""
_ON = {"false": "true", "disabled": "enabled", "auto": "enabled"}


def entry_points(files: Sequence[TextFile]) -> list[TextFile]:
    """The `meson.build` files that start a project with CUDA in it."""
    using = [file.path for file in files if _USES_CUDA.search(code(file))]
    return [
        file
        for file in files
        if _PROJECT.match(code(file))
        and any(folders.is_within(path, posixpath.dirname(file.path)) for path in using)
    ]


def port(file: TextFile) -> Iterator[Edit | Finding]:
    """Redirect the CUDA folders that the file names, which the environment alone would not."""
    text = code(file)
    if not file.path.endswith("meson.build") or "$HIP_COMPAT" in text:
        return
    start, edits = _after_project(text), []
    for string in _COMMENT_OR_STRING.finditer(text):
        folder = folders.CUDA_FOLDER.match(string[0], 1)
        if not folder or not folder[0].startswith("/"):
            continue
        before = text[text.rfind("\n", 0, string.start()) + 1 : string.start()]
        rest = text[folder.end() + string.start() : string.end() - 1]
        line = before + text[string.end() :].partition("\n")[0]
        if "?" in line or before.endswith("f") or string.start() < start:  # Meson nests no conditionals.
            message = f"{folder[0]} is NVIDIA's toolkit, and stays so in a build for AMD"
            fix = "Use dependency('cuda'), or take nvcc from PATH."
            yield file.finding(string.start(), "hard-coded-cuda", "warning", message, fix)
            continue
        # Meson refuses an absolute include folder that lies in the source tree.
        relative = rest.rstrip("/") == "/include" and "include_directories" in before
        ours = f"'{folders.way_to_compat(file)}{rest}'" if relative else f"hip_compat + '{rest}'"
        ours = ours if rest else "hip_compat"
        edits.append(Edit(string.start(), string.end(), f"(hip_compat == '' ? {string[0]} : {ours})"))
    if edits:
        yield Edit(start, start, f"\n{_FOLDER}" if start else f"{_FOLDER}\n")
        yield from edits


def _after_project(text: str) -> int:
    """The start of the line below the `project()` call, which has to come first; 0 without one."""
    depth = 0
    masked = _COMMENT_OR_STRING.sub(lambda match: blank(match[0]), text)
    for bracket in re.finditer(r"[()]", masked) if _PROJECT.match(text) else ():
        depth += 1 if bracket[0] == "(" else -1
        if not depth:
            return text.find("\n", bracket.end()) + 1 or len(text)
    return 0


def command(file: TextFile, files: Sequence[TextFile], build: str) -> str:
    """What builds the project of `file` into `build`, from its own folder."""
    beside = (each for each in files if posixpath.dirname(each.path) == posixpath.dirname(file.path))
    options = "".join(f" -D{name}={value}" for each in beside for name, value in _switches(each))
    return f"meson setup {build} --buildtype=release{options} && meson compile -C {build}"


def code(file: TextFile) -> str:
    return _COMMENT_OR_STRING.sub(
        lambda match: blank(match[0]) if match[0][0] == "#" else match[0], file.text
    )


def _switches(file: TextFile) -> Iterator[tuple[str, str]]:
    """The options to turn on because the GPU code is off, or optional, by default."""
    for name, settings in _OPTION.findall(code(file)):
        kind = re.search(r"\btype\s*:\s*'(boolean|feature)'", settings)
        if kind and folders.is_gpu_switch(name.replace("-", "_")):
            value = re.search(r"\bvalue\s*:\s*'?(\w+)", settings)
            default = value[1] if value else "auto" if kind[1] == "feature" else "true"
            if default in _ON:
                yield name, _ON[default]
