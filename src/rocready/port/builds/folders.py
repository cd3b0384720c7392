"""What the build systems share: how CUDA shows in a build file, and the way from it to `hip_compat/`."""

import re
from collections.abc import Container, Iterator

from rocready.port.compat.nvcc.rocm import ROOT_VARIABLES
from rocready.port.libraries import COMPAT
from rocready.port.text import TextFile
from rocready.report import Finding

_END = r"(?![\w.+$-])"
_PART = r"[\w.+@-]+"
_VARIABLE = r"\$(?:\(\w+\)|\{\w+\}|ENV\{\w+\}|\w+)"
_VERSION = rf"(?:[\d.]|{_VARIABLE})+"
_START = r"(?:(?<![\w./)}$~:-])|(?<=-[IL])|(?<=-isystem)|(?<=\w:)|(?<=[})]:)|(?<=:-))"

CUDA_FOLDER = re.compile(
    rf"""{_START}(?:
      # A toolkit by its name, where a build looks into it...
      /(?:{_PART}/)*(?i:cuda|cudatoolkit|cuda-toolkit)(?:[-/_]?v?{_VERSION})?(?:/targets/(?:{_PART}|{_VARIABLE})+)?
        (?=/(?:bin|include|lib64|lib){_END}|/?(?![\w.+$/-]))
      # ... and any folder, or variable, that is said to hold nvcc.
    | (?:{_VARIABLE}|~|/{_PART})(?:/{_PART}|{_VARIABLE})*(?=/+bin/nvcc{_END})
    )""",
    re.VERBOSE,
)
CUDA_USE = re.compile(
    r"(?i)nvcc|-lcu(da|blas|fft|rand|sparse|solver)|-lnv(rtc|ToolsExt)|-lnccl|\bCUDA_?(HOME|PATH|ROOT|DIR)\b"
    r"|/(usr|opt)/([\w.-]+/)*cuda|CUDAExtension"
)
OFF = ("", "0", "n", "no", "off", "false")
# Only the lines that have this are worth the slow search for `CUDA_FOLDER`.
_FOLDER_HINT = re.compile(r"/(?:(?i:cuda)|bin/nvcc).*")
_REDIRECTED = re.compile(rf"\$(ENV)?[({{]?({'|'.join(ROOT_VARIABLES)})[)}}]?")


def hard_coded_folders(code: str, reassigned: Container[str] = ()) -> Iterator[re.Match[str]]:
    """The CUDA folders in `code` that `USE_HIP` does not already redirect through a well-known variable."""
    for hint in _FOLDER_HINT.finditer(code):
        matches = CUDA_FOLDER.finditer(code, code.rfind("\n", 0, hint.start()) + 1, hint.end())
        for match in matches:
            variable = _REDIRECTED.fullmatch(match[0])
            if not variable or variable[2] in reassigned:
                yield match


def is_gpu_switch(name: str) -> bool:
    """Whether a build option of this name turns a project's CUDA code on."""
    turns_off = re.search(r"(?i)(^|_)(NO|WITHOUT|DISABLE|MULTI|STATIC|DEBUG)_", name)
    return not turns_off and bool(
        re.fullmatch(r"(?ai)(\w+_)?(CUDA|GPU)(_(ENABLED?|SUPPORT|BUILD|ON))?", name)
    )


def is_within(path: str, folder: str) -> bool:
    return not folder or path.startswith(folder + "/")


def way_to_compat(file: TextFile) -> str:
    return "../" * file.path.count("/") + COMPAT


def after_opening_comments(file: TextFile) -> int:
    """Where a switch goes: below the `#!` line and the licence header."""
    match = re.match(r"(?:[ \t]*#(?:\\\r?\n|.)*\n)*(?:[ \t]*\r?\n)*", file.text)
    return match.end() if match else 0


def report_own_switch(file: TextFile, code: str) -> Iterator[Finding]:
    if match := re.search(r"USE_HIP\b(?<!\wUSE_HIP)", code):
        message = "the build already has a USE_HIP switch, which now also turns on the stand-in toolkit"
        fix = "Check that the two do not clash; the project may need no port."
        yield file.finding(match.start(), "own-hip-switch", "warning", message, fix)


def split_words(line: str) -> list[str]:
    """Split a command as a shell would, whatever quotes it leaves open."""
    words = re.findall(r"""(?:\\.|"(?:\\.|[^"\\])*"|'[^']*'|[^\s\\"';&|])+""", line)
    piece = re.compile(r"""\\(.)|"((?:\\.|[^"\\])*)"|'([^']*)'""")
    return [
        piece.sub(lambda m: m[1] or m[3] or re.sub(r'\\(["\\])', r"\1", m[2] or ""), word) for word in words
    ]
