"""A `setup.py` that calls nvcc itself, as with Cython or SWIG. Those of PyTorch are in `port.torch`."""

import ast
import io
import itertools
import posixpath
import re
import tokenize
from collections.abc import Iterator

from rocready.port.builds import folders
from rocready.port.libraries import COMPAT
from rocready.port.text import Edit, TextFile
from rocready.report import Finding

COMMAND = "python3 setup.py build_ext --inplace"
SWITCH = f"{COMPAT}/hip.py"
_HOOK = """\
import os, runpy
if os.environ.get("USE_HIP") == "1":
    runpy.run_path(os.path.join(os.path.dirname(os.path.abspath(__file__)), "{way}/hip.py"))
"""
_BUILDS = re.compile(r"(?i)nvcc|['\"]cudart['\"]")
_PLAIN_STRING = re.compile(r"""(['"])(/[^'"\\\n]*)\1""")


def builds_cuda(file: TextFile) -> bool:
    """Whether this is such a script, and can be read as Python."""
    named = posixpath.basename(file.path) == "setup.py" and "cpp_extension" not in file.text
    return named and bool(_BUILDS.search(file.text)) and _first_line(file) is not None


def port(file: TextFile) -> Iterator[Edit | Finding]:
    line = _first_line(file)
    if SWITCH in file.text or line is None:
        return
    starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", file.text))]
    yield Edit(starts[line - 1], starts[line - 1], _HOOK.format(way=folders.way_to_compat(file)))
    yield from folders.report_own_switch(file, file.text)
    for token, folder in _folder_literals(file):
        start, quote = starts[token.start[0] - 1] + token.start[1], token.string[0]
        value = f"os.environ.get({quote}HIP_COMPAT{quote}, {quote}{folder}{quote})"
        rest = token.string[1 + len(folder) : -1]
        yield Edit(start, start + len(token.string), f"({value} + {quote}{rest}{quote})" if rest else value)


def _first_line(file: TextFile) -> int | None:
    """That of the first statement before which code may stand."""
    try:
        module = ast.parse(file.text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    for node in module.body[ast.get_docstring(module) is not None :]:
        if getattr(node, "module", None) != "__future__" and not node.col_offset:
            return min(each.lineno for each in (node, *getattr(node, "decorator_list", [])))
    return None


def _folder_literals(file: TextFile) -> Iterator[tuple[tokenize.TokenInfo, str]]:
    """The strings that start with a CUDA folder and are not joined to another, with that folder."""
    tokens = tokenize.generate_tokens(io.StringIO(file.text, newline=None).readline)
    code = (token for token in tokens if token.type not in (tokenize.NL, tokenize.COMMENT))
    for _, group in itertools.groupby(code, lambda token: "STRING" in tokenize.tok_name[token.type]):
        first, *joined = group
        literal = None if joined else _PLAIN_STRING.fullmatch(first.string)
        if literal and (folder := folders.CUDA_FOLDER.match(literal[2])):
            yield first, folder[0]
