"""Shell scripts that call nvcc."""

import bisect
import re
from collections.abc import Iterator

from rocready.port.builds import folders
from rocready.port.text import Edit, TextFile, blank
from rocready.report import Finding

_PIECE = re.compile(
    r"""\\.|(?P<single>'[^']*')|(?P<double>"(?:\\.|[^"\\])*")|(?P<comment>(?<![^\s;])\#[^\r\n]*)
    |(?P<document>(?<!<)<<-?[ ]*(?P<quote>['"]?)(?P<tag>[A-Za-z_]\w*)(?P=quote)(?!\w|[ ]*\)\))
        [^\n]*\n.*?(?:^\t*(?P=tag)\r?$|\Z))""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
# A script that only installs CUDA or sets a path is no build.
_BUILDS = re.compile(r"(?i:nvcc)|-lcu(da|blas|fft|rand|sparse|solver)|\b(c?make|g\+\+|gcc|c\+\+)\s")
_ASSIGNMENT = re.compile(r"\s*(?:(?:export|local|readonly)\s+)?(\w+)(\+?)=(.*)")
_REFERENCE = re.compile(r"\$(?:\{(\w+)(?:\[@\])?(?::?[-=]([^{}]*))?\}|(\w+))")
_MAX_VALUE = 10_000


def port(file: TextFile) -> Iterator[Edit | Finding]:
    code = _code(file)
    if "--hip-env" in code or not folders.CUDA_USE.search(code) or not _BUILDS.search(code):
        return
    start = folders.after_opening_comments(file)
    # A batch system reads its directives only up to the first command.
    for directive in re.finditer(r"(?m)^#(SBATCH|PBS|BSUB|\$) .*\n", file.text):
        if not code[start : directive.start()].strip():
            start = max(start, directive.end())
    script = "${BASH_SOURCE:-$0}" if "bash" in file.text.partition("\n")[0] else "$0"
    nvcc = f'"$(dirname -- "{script}")/{folders.way_to_compat(file)}/bin/nvcc"'
    yield Edit(
        start,
        start,
        f'if [ "${{USE_HIP:-}}" = 1 ]; then\n  eval "$({nvcc} --hip-env || echo exit 1)"\nfi\n\n',
    )
    yield from folders.report_own_switch(file, code)
    quotes = [piece for piece in _PIECE.finditer(code) if piece["single"] or piece["double"]]
    for match in folders.hard_coded_folders(code, reassigned=re.findall(r"\b(CUDA\w+)=", code)):
        before = bisect.bisect_left(quotes, match.start(), key=lambda piece: piece.start())
        quote = quotes[before - 1][0][0] if before and match.start() < quotes[before - 1].end() else ""
        value = f"${{HIP_COMPAT:-{match[0]}}}"
        if quote == "'" and "$" in match[0]:
            continue
        if not quote and match[0].startswith("~"):
            value = value.replace("~", "$HOME", 1)
        yield Edit(match.start(), match.end(), {"": f'"{value}"', '"': value, "'": f"'\"{value}\"'"}[quote])


def commands(file: TextFile) -> list[list[str]]:
    """The words of each line, with the variables that the script sets outside any `if` filled in."""
    variables: dict[str, str] = {}
    found = []
    depth = 0
    for raw in re.sub(r"\\\r?\n", " ", _code(file)).splitlines():
        line = _REFERENCE.sub(lambda match: variables.get(match[1] or match[3]) or match[2] or "", raw)
        depth += len(re.findall(r"(?:^|;)\s*(?:if|case)\b", line)) - len(re.findall(r"\b(?:fi|esac)\b", line))
        if assignment := _ASSIGNMENT.fullmatch(line):
            name, appends, value = assignment.groups()
            if depth <= 0 or name not in variables:
                value = " ".join(folders.split_words(value.strip("()")))
                variables[name] = (f"{variables.get(name, '')} {value}" if appends else value)[:_MAX_VALUE]
        else:
            found.append(folders.split_words(line))
    return found


def calls_nvcc(file: TextFile) -> bool:
    calls = re.findall(r"(?i)(?:nv|hip)cc\b((?:\\\r?\n|[^|\n])*)", _code(file))
    return any(re.search(r"(?i)\s-(?!-hip-env|-version)|\.cu\b", rest) for rest in calls)


def _code(file: TextFile) -> str:
    """Without comments and here-documents."""
    return _PIECE.sub(
        lambda piece: blank(piece[0]) if piece["comment"] or piece["document"] else piece[0], file.text
    )
