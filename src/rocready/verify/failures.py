"""Turn the log of a failed build into a finding: its first error, and what to do about that."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from rocready import process
from rocready.port.diagnose import OLDER_STANDARD, WITHOUT_THC, is_old_torch_header
from rocready.port.libraries import COMPAT, libraries, library_of, stand_in
from rocready.report import Finding

_PLACED_ERROR = re.compile(
    r"^(?P<path>[^:\n]+):(?P<line>\d+)(?::\d+)?: (?:(?:fatal )?error|ERROR): (?P<text>.*)", re.MULTILINE
)
_OTHER_ERROR = re.compile(
    r"^(?!checking ).*(undefined reference|undefined (\w+ )?symbol|cannot find -l|CMake Error.*\n.*"
    r"|nvcc \(hip_compat\): (?!leaving)|error:|ERROR:|not found|No such file|No rule to make|\*\*\* ).*"
    r"|^\w+Error: .*",
    re.MULTILINE,
)
_HEADER = re.compile(r"error: (?:'([^']+)' file not found|(\S+): No such file or directory)")
_LIBRARY = re.compile(r"(?:cannot find|unable to find library) -l([\w+.-]+)")
_PROGRAM = re.compile(r"(?m)([\w+.-]+): (?:(?:command )?not found$|No such file or directory\n.*Error 127)")
_MODULE = re.compile(r"No module named '(\w+)")
_LOG_LINES = 12


def failure(root: Path, done: process.Finished, timeout: float | None, files: Sequence[str]) -> Finding:
    """`files` are the paths under `root`."""
    if done.timed_out:
        return Finding(
            "build-failed", "error", f"the build did not end in {timeout:g} seconds", fix="Raise --timeout."
        )
    log = done.text.replace(f"{root}{os.sep}", "")
    first = _PLACED_ERROR.search(log) or _OTHER_ERROR.search(log)
    lines = log[first.start() :].splitlines()[:_LOG_LINES] if first else log.splitlines()[-_LOG_LINES:]
    if first and re.match(r"\w+Error: ", first[0]):  # Python tells the place first.
        lines = log[: first.end()].splitlines()[-5:]
    message = "\n    ".join([f"the build failed with status {done.status}:", *(line[:300] for line in lines)])
    path, line = None, None
    if first and first.re is _PLACED_ERROR:
        # A compiler names files relative to wherever the build ran it.
        ending = "/" + os.path.normpath(first["path"].replace("../", ""))
        path = min((each for each in files if f"/{each}".endswith(ending)), key=len, default=None)
        line = int(first["line"]) if path else None
    fix = _supply("\n".join(lines), root) or (
        "Mend the first error. --workdir DIR keeps the copy, and --build CMD changes the command."
    )
    return Finding("build-failed", "error", message, path, line, fix)


def _supply(errors: str, root: Path) -> str | None:
    """The way to get what the build says that it lacks."""
    again = f"{COMPAT}/ lacks what the project has come to use. Run `rocready port --in-place` on it again."
    ported = (root / COMPAT).is_dir()
    if match := _HEADER.search(errors):
        header = match[1] or match[2]
        if ported and stand_in(header) is not None:
            return again
        if is_old_torch_header(header):
            return WITHOUT_THC
        if library := library_of(header):
            return library.instead
        return f"Install the development package that has {header}, or fetch the submodule that does."
    if match := _LIBRARY.search(errors):
        if ported and any(match[1] in library.link for library in libraries()):
            return again
        return f"Install the development package that has lib{match[1]}."
    if match := _MODULE.search(errors):
        return f"Activate a Python environment that has {match[1]}."
    if (match := _PROGRAM.search(errors)) and match[1] != "nvcc":
        return f"Install {match[1]}, which the build runs."
    return OLDER_STANDARD if "ISO C++17 does not allow" in errors else None
