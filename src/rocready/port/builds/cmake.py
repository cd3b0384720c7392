"""CMake: its CUDA language, FindCUDAToolkit and the older FindCUDA."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rocready.port.builds import folders
from rocready.port.text import Edit, TextFile, blank
from rocready.report import Finding

_STRING = r'"(?:\\.|[^"\\])*"'
_COMMENT_OR_STRING = re.compile(
    rf"#\[(=*)\[.*?(?:\]\1\]|\Z)|#[^\r\n]*|(?<![^\s(])\[(=*)\[.*?(?:\]\2\]|\Z)|{_STRING}", re.DOTALL
)
_TOKEN = re.compile(rf'[()]|(?:{_STRING}|\\.|[^\s()"])+', re.DOTALL)
_USES_CUDA = re.compile(r"\bCUDA(\b|_|::|Toolkit)|\bcuda_add_|nvcc|/cuda\b")
_FLAG_VARIABLES = ("CMAKE_CUDA_FLAGS", "CUDA_NVCC_FLAGS", "CMAKE_CXX_FLAGS")
_SCOPES = ("PUBLIC", "PRIVATE", "INTERFACE", "SYSTEM", "BEFORE", "AFTER")
_MAX_VALUE = 10_000


@dataclass(frozen=True)
class _Command:
    name: str
    arguments: list[str]
    start: int
    end: int


def entry_points(files: Sequence[TextFile]) -> set[str]:
    """The `CMakeLists.txt` files that start a project with CUDA in it, or at the top stand in for one."""
    using = [file.path for file in files if _USES_CUDA.search(_code(file))]
    lists = {posixpath.dirname(f.path): f for f in files if posixpath.basename(f.path) == "CMakeLists.txt"}
    found = set()
    for folder, file in lists.items():
        outermost = not any(other != folder and folders.is_within(folder, other) for other in lists)
        starts = outermost or {"project", "cmake_minimum_required"} <= {each.name for each in _commands(file)}
        if starts and any(folders.is_within(path, folder) for path in using):
            found.add(file.path)
    return found


def port(file: TextFile, entry_point: bool) -> Iterator[Edit | Finding]:
    code = _code(file)
    if "/hip.cmake" in code:
        return
    redirected = []
    for match in folders.hard_coded_folders(code):
        if "$" not in match[0] and match[0].startswith("/"):
            redirected.append(match[0])
            yield Edit(match.start(), match.start(), "${HIP_COMPAT_REDIRECT}")
        elif match[0].startswith("/"):
            message = f"{match[0]} is NVIDIA's toolkit, and stays so with USE_HIP"
            fix = "Use ${HIP_COMPAT} in its place where that is defined."
            yield file.finding(match.start(), "hard-coded-cuda", "warning", message, fix)
    if not entry_point and not redirected:
        return
    yield from folders.report_own_switch(file, code)
    lines = [f'include("${{CMAKE_CURRENT_LIST_DIR}}/{folders.way_to_compat(file)}/hip.cmake")']
    lines += [f"hip_compat_redirect({folder})" for folder in dict.fromkeys(redirected)]
    block = 'if(USE_HIP OR "$ENV{USE_HIP}")\n' + "".join(f"  {line}\n" for line in lines) + "endif()\n"
    first = next(_commands(file), None)
    if first and first.name == "cmake_minimum_required":
        end = code.find("\n", first.end) + 1 or len(code)
        yield Edit(end, end, f"\n{block}")
    else:
        start = code.rfind("\n", 0, first.start) + 1 if first else 0
        start = first.start if first and file.text[start : first.start].strip() else start
        yield Edit(start, start, f"{block}\n")


def commands(file: TextFile, root: str) -> list[list[str]]:
    """Compiler flags from the commands outside any `if()`. `root` is the way to the top-level project."""
    variables = dict.fromkeys(("CMAKE_CURRENT_SOURCE_DIR", "CMAKE_CURRENT_LIST_DIR"), ".")
    variables |= dict.fromkeys(("CMAKE_SOURCE_DIR", "PROJECT_SOURCE_DIR"), root)
    words: list[str] = []
    depth = 0
    for command in _commands(file):
        depth += command.name in ("if", "function", "macro")
        depth -= command.name in ("endif", "endfunction", "endmacro")
        arguments = [
            part
            for argument in command.arguments
            for part in re.sub(r"\$\{(\w+)\}", lambda m: variables.get(m[1], m[0]), argument).split(";")
        ]
        if depth > 0 or not arguments:
            continue
        if command.name == "set":
            values = arguments[1 : arguments.index("CACHE") if "CACHE" in arguments else None]
            variables[arguments[0]] = ";".join(values)[:_MAX_VALUE]
        elif command.name in ("list", "string") and arguments[0] == "APPEND" and len(arguments) > 2:
            variables[arguments[1]] = ";".join([variables.get(arguments[1], ""), *arguments[2:]])[:_MAX_VALUE]
        else:
            words += _flags(command.name, arguments)
    for name in _FLAG_VARIABLES:
        words += folders.split_words(variables.get(name, ""))
    standard = variables.get("CMAKE_CUDA_STANDARD", variables.get("CMAKE_CXX_STANDARD"))
    words += [f"-std=c++{standard}"] if standard else []
    words += ["-dc"] if "CUDA_SEPARABLE_COMPILATION" in _code(file) else []
    return [[word for word in words if "$" not in word]]


def switches(file: TextFile) -> list[str]:
    """The options to turn on because the GPU code is off by default, like `USE_CUDA`."""
    options = (command.arguments for command in _commands(file) if command.name == "option")
    return [
        name
        for name, *rest in filter(None, options)
        if folders.is_gpu_switch(name) and "".join(rest[1:]).lower() in folders.OFF
    ]


def _flags(name: str, arguments: list[str]) -> list[str]:
    values = [each for each in arguments[name.startswith("target_") :] if each and each not in _SCOPES]
    if name.endswith("include_directories"):
        return ["-I" + re.sub(r"^\$<BUILD_INTERFACE:(.*)>$", r"\1", value) for value in values]
    if name.endswith("compile_definitions"):
        return ["-D" + value.removeprefix("-D") for value in values]
    if name == "target_compile_features":
        return [f"-std=c++{value[-2:]}" for value in values if "_std_" in value]
    return values if name in ("add_definitions", "add_compile_options", "target_compile_options") else []


def _code(file: TextFile) -> str:
    """Without comments, and without bracket arguments, in which variables are not expanded."""
    return _COMMENT_OR_STRING.sub(
        lambda match: match[0] if match[0][0] == '"' else blank(match[0]), file.text
    )


def _commands(file: TextFile) -> Iterator[_Command]:
    depth, name, arguments = 0, None, list[str]()
    for token in _TOKEN.finditer(_code(file)):
        if token[0] == "(":
            depth += 1
        elif token[0] == ")":
            depth = max(depth - 1, 0)
            if not depth and name:
                yield _Command(name[0].lower(), arguments, name.start(), token.end())
        elif depth:
            arguments.append(re.sub(r'\\(.)|^"(.*)"$', lambda m: m[1] or m[2].replace('\\"', '"'), token[0]))
        else:
            name, arguments = token, []
