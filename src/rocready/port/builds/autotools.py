"""Autoconf and Automake. Editing their input would make every user run them again, so the switch is the
environment of the build."""

import posixpath
import re
from collections.abc import Container, Iterator, Sequence

from rocready.port.builds import folders
from rocready.port.libraries import libraries
from rocready.port.text import TextFile, blank
from rocready.report import Finding

_COMMENT = re.compile(r"(?:^[ \t]*#|\bdnl\b).*", re.MULTILINE)
_OPTION = re.compile(r"AC_ARG_(WITH|ENABLE)\(\s*\[?([\w-]+)")
_TAKES_FOLDER = re.compile(r"(?i)(\w+_)?cuda(_?(toolkit|dir|path|home|root|prefix))?")
_OWN_NVCC = re.compile(r"^(\w+)[ \t]*=[ \t]*\S+/bin/nvcc[ \t]*\r?$", re.MULTILINE)
_CHECK_LIB = re.compile(r"AC_CHECK_LIB\(\s*\[?([\w-]+)\]?\s*,\s*\[?(\w+)", re.ASCII)
_SEARCH_LIBS = re.compile(r"AC_SEARCH_LIBS\(\s*\[?(\w+)\]?\s*,\s*\[?([\w -]+)", re.ASCII)
_ANSWERS_HEAD = """\
# configure looks for CUDA's functions without their headers, and it is the headers that give them AMD's
# names. So `nvcc --hip-env` exports these answers.
"""
_BOOTSTRAP = ("autogen.sh", "bootstrap.sh", "bootstrap")
# A checkout's time stamps are arbitrary, and Make would call for the very Automake that the author had.
_NO_REGENERATION = " ACLOCAL=: AUTOCONF=: AUTOHEADER=: AUTOMAKE=:"


def entry_points(files: Sequence[TextFile]) -> list[TextFile]:
    """The `configure.ac` files of projects with CUDA in them."""
    return [
        file
        for file in files
        if posixpath.basename(file.path) in ("configure.ac", "configure.in")
        and any(folders.CUDA_USE.search(code(each)) for each in _below(file, files))
    ]


def is_configurable(file: TextFile, present: Container[str]) -> bool:
    """Whether the project ships its `configure`, and so builds without Autoconf."""
    return posixpath.join(posixpath.dirname(file.path), "configure") in present


def command(file: TextFile, files: Sequence[TextFile], present: Container[str]) -> str:
    """What builds the project of `file`, from its own folder. `present` holds the tree's paths."""
    own = _below(file, files)
    configure = " ".join(["sh ./configure", *dict.fromkeys(flag for each in own for flag in _options(each))])
    variables = dict.fromkeys(name for each in own for name in _nvcc_variables(each))
    make = "make" + "".join(f" {name}=nvcc" for name in variables)
    if is_configurable(file, present):
        return f"{configure} && {make}{_NO_REGENERATION * ('AM_INIT_AUTOMAKE' in file.text)}"
    folder = posixpath.dirname(file.path)
    script = next((name for name in _BOOTSTRAP if posixpath.join(folder, name) in present), None)
    return f"{f'NOCONFIGURE=1 bash ./{script}' if script else 'autoreconf -fi'} && {configure} && {make}"


def answers(files: Sequence[TextFile]) -> bytes:
    """The content of `AUTOCONF_ANSWERS`."""
    ours = {name for library in libraries() for name in library.link}
    text = "\n".join(map(code, files))
    found = {f"ac_cv_lib_{lib}_{call}": "yes" for lib, call in _CHECK_LIB.findall(text) if lib in ours}
    for call, names in _SEARCH_LIBS.findall(text):
        if lib := next((name for name in names.split() if name in ours), None):
            found[f"ac_cv_search_{call}"] = f"-l{lib}"
    lines = (f"{name.replace('-', '_')}={value}\n" for name, value in sorted(found.items()))
    return (_ANSWERS_HEAD + "".join(lines)).encode()


def report_fixed_nvcc(file: TextFile) -> Iterator[Finding]:
    """Full paths of nvcc that neither the environment nor `command` can change."""
    text = code(file)
    for match in () if _nvcc_variables(file) else folders.hard_coded_folders(text):
        if match[0].startswith("/") and text.startswith("/bin/nvcc", match.end()):
            message = f"{match[0]} is NVIDIA's toolkit, and stays so in a build for AMD"
            fix = "Take nvcc from PATH, or its folder from CUDA_HOME."
            yield file.finding(match.start(), "hard-coded-cuda", "warning", message, fix)


def _nvcc_variables(file: TextFile) -> list[str]:
    """Those of a Makefile's template that hold nvcc's full path, which the command overrides."""
    return _OWN_NVCC.findall(code(file)) if posixpath.basename(file.path).startswith("Makefile") else []


def code(file: TextFile) -> str:
    return _COMMENT.sub(lambda match: blank(match[0]), file.text)


def _below(file: TextFile, files: Sequence[TextFile]) -> list[TextFile]:
    return [each for each in files if folders.is_within(each.path, posixpath.dirname(file.path))]


def _options(file: TextFile) -> Iterator[str]:
    """Those that switch CUDA on, or name its folder. A help text such as `=DIR` tells the two apart."""
    text = code(file)
    for match in _OPTION.finditer(text):
        kind, name = match[1].lower(), match[2]
        flag, plain = f"--{kind}-{name}", name.replace("-", "_")
        shows_value = re.search(rf"{re.escape(flag)}(\[|@<:@)*=(?!yes|no)", text)
        uses_value = re.search(rf"\$\{{?{kind}_{plain}\}}?/", text)
        if _TAKES_FOLDER.fullmatch(plain) and (shows_value or uses_value):
            yield f'{flag}="$HIP_COMPAT"'
        elif folders.is_gpu_switch(plain) and not shows_value:
            yield flag
