"""Makefiles."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from rocready.port.builds import folders
from rocready.port.compat.nvcc.rocm import ROOT_VARIABLES
from rocready.port.text import Edit, TextFile, blank
from rocready.report import Finding

_COMMENT = re.compile(r"#(?<![^\s\w)/]#)[^\r\n]*(?:(?<=\\)\r?\n[^\r\n]*)*")
_OVERRIDDEN = re.compile(rf"\s*(export\s+)?({'|'.join(ROOT_VARIABLES)})\s*[:?]*=")
_BARE_NVCC = re.compile(r"(?<![\w/$({.'\"-])nvcc(?![\w.-])")
_ASSIGNMENT = re.compile(r"\s*(?:(?:export|override)\s+)*([\w.-]+)\s*([:?+]*)=\s*(.*)")
_RULE = re.compile(r" *(?!\.[^/])([^\s:=]+)[^:=]*:(?!=)")
_REFERENCE = re.compile(r"\$(?:\(([^()$]*)\)|\{([^{}$]*)\})")
_CONDITION = re.compile(
    r"^ *(?:else +)?(?P<kind>ifn?eq|ifdef)\b(?P<test>.{1,200})(?=(?P<body>(?s:.{0,2000}?))^ *(?:else|endif))",
    re.MULTILINE,
)
_GPU_CODE = re.compile(r"(?i)cuda|\.cu\b")
_IMPLICIT_FLAGS = "$(CPPFLAGS) $(CXXFLAGS) $(CFLAGS)"
_MAX_EXPANSION = 100_000


def port(file: TextFile) -> Iterator[Edit | Finding]:
    code = _code(file)
    if "/hip.mk" in code or not folders.CUDA_USE.search(code):
        return
    start = folders.after_opening_comments(file)
    include = f"include $(dir $(lastword $(MAKEFILE_LIST))){folders.way_to_compat(file)}/hip.mk"
    yield Edit(start, start, f"ifeq ($(USE_HIP),1)\n{include}\nendif\n\n")
    yield from folders.report_own_switch(file, code)
    for match in folders.hard_coded_folders(code):
        if not _OVERRIDDEN.match(code, code.rfind("\n", 0, match.start()) + 1):
            if code[match.start() - 1 : match.start() + 1] == "$$":  # The shell's variable, in a recipe.
                yield Edit(match.start() - 1, match.end(), f"$(or $(HIP_COMPAT),${match[0]})")
            else:
                yield Edit(match.start(), match.end(), f"$(or $(HIP_COMPAT),{match[0]})")
    # Before Make 4.4, $(shell) does not see the PATH that hip.mk exports.
    for call in re.finditer(r"\$[({]shell\s[^\n)}]*", code):
        for match in _BARE_NVCC.finditer(code, call.start(), call.end()):
            yield Edit(match.start(), match.start(), "$(HIP_COMPAT_BIN)")


def commands(file: TextFile, others: Mapping[str, TextFile]) -> list[list[str]]:
    """The words of each recipe with `switches` on, as far as can be told without running anything."""
    reader = _Reader(posixpath.dirname(file.path), others, switches(file, others))
    reader.read(file)
    return [folders.split_words(reader.expand(line)) for line in (*reader.recipes, _IMPLICIT_FLAGS)]


def switches(file: TextFile, others: Mapping[str, TextFile]) -> dict[str, str]:
    """The variables to set on Make's command line because the GPU code is off by default, like `GPU=1`."""
    defaults = _Reader(posixpath.dirname(file.path), others, {})
    defaults.read(file)
    read = [file, *(others[path] for path in sorted(defaults.seen - {file.path}))]
    found = dict(switch for each in read for switch in _tested_switches(each))
    return {
        name: on for name, on in found.items() if defaults.expand(f"$({name})").strip().lower() in folders.OFF
    }


def goal(file: TextFile, others: Mapping[str, TextFile]) -> str | None:
    """`all`, where the first rule, which Make takes by default, only makes one object."""
    reader = _Reader(posixpath.dirname(file.path), others, switches(file, others))
    reader.read(file)
    first = reader.expand(next((target for target in reader.targets if "%" not in target), ""))
    makes_object = first.endswith((".o", ".obj")) and ".DEFAULT_GOAL" not in reader.variables
    return "all" if makes_object and "all" in reader.targets else None


def _tested_switches(file: TextFile) -> Iterator[tuple[str, str]]:
    """Each variable under whose condition the file has GPU code, with the value that makes it hold."""
    for match in _CONDITION.finditer(_code(file)):
        words = [word for word in re.findall(r"\w+", match["test"]) if word != "strip"]
        name = next(filter(folders.is_gpu_switch, words), None)
        if not name or len(words) > 2:
            continue
        value = next((word for word in words if word != name), "")
        is_off = value.lower() in folders.OFF
        holds_when_on = match["kind"] == "ifdef" or is_off == (match["kind"] == "ifneq")
        has_gpu_code = folders.CUDA_USE.search(match["body"]) or _GPU_CODE.search(match["body"])
        if holds_when_on and has_gpu_code and f"$({value})" not in match["test"]:
            yield name, "1" if is_off else value


def _code(file: TextFile) -> str:
    return _COMMENT.sub(lambda match: blank(match[0]), file.text)


class _Reader:
    def __init__(self, folder: str, files: Mapping[str, TextFile], fixed: Mapping[str, str]) -> None:
        self.folder = folder
        self.files = files
        self.seen: set[str] = set()
        self.variables = {"CURDIR": ".", "PWD": ".", **fixed}
        self.fixed = fixed
        self.recipes: list[str] = []
        self.targets: list[str] = []

    def read(self, file: TextFile) -> None:
        self.seen.add(file.path)
        branches: list[tuple[bool, bool]] = []  # Is this branch taken, and was an earlier one?
        for line in re.sub(r"\\\r?\n", " ", _code(file)).splitlines():
            keyword, rest = [*line.split(None, 1), "", ""][:2]
            if line.lstrip().startswith(("ifeq", "ifneq", "ifdef", "ifndef")):
                branches.append((self._holds(line.strip()), False))
            elif keyword == "else" and branches:
                done = any(branches.pop())
                branches.append((not done and (not rest or self._holds(rest)), done))
            elif keyword == "endif":
                branches = branches[:-1]
            elif all(taken for taken, _ in branches):
                self._statement(line, keyword, rest)

    def expand(self, text: str) -> str:
        """Functions other than `addprefix` give nothing."""
        for _ in range(20):
            room = [_MAX_EXPANSION]

            def replace(match: re.Match[str], room: list[int] = room) -> str:
                value = self._value(match[1] or match[2] or "")
                room[0] -= len(value)
                return value if room[0] > 0 else ""

            text, count = _REFERENCE.subn(replace, text)
            if not count:
                break
        return text

    def _value(self, name: str) -> str:
        if call := re.fullmatch(r"addprefix\s+([^,]*),(.*)", name):
            return " ".join(call[1] + word for word in call[2].split())
        return self.variables.get(name.strip(), "")

    def _statement(self, line: str, keyword: str, rest: str) -> None:
        if assignment := _ASSIGNMENT.fullmatch(line):
            name, kind, value = assignment.groups()
            if name in self.fixed:
                return
            if kind == "+":
                self.variables[name] = f"{self.variables.get(name, '')} {value}"
            elif kind != "?" or name not in self.variables:
                self.variables[name] = (self.expand(value) if kind.startswith(":") else value).strip()
        elif line.startswith("\t"):
            self.recipes.append(line)
        elif keyword in ("include", "-include"):
            for name in self.expand(rest).split():
                path = posixpath.normpath(posixpath.join(self.folder, name))
                if path in self.files and path not in self.seen:
                    self.read(self.files[path])
        elif rule := _RULE.match(line):
            self.targets.append(rule[1])

    def _holds(self, condition: str) -> bool:
        match = re.fullmatch(r"if(n?)(eq|def)\s*(.*?)\s*", self.expand(condition))
        if not match:
            return False
        if match[2] == "def":
            return bool(self.variables.get(match[3])) != bool(match[1])
        sides = match[3][1:-1].split(",") if match[3].startswith("(") else folders.split_words(match[3])
        return (len({side.strip() for side in sides}) == 1) != bool(match[1])
