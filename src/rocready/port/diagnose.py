"""Turn compiler errors into findings: the place in the user's source, the cause, and what to do."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rocready.port.builds.settings import build_defines, build_ignores
from rocready.port.libraries import is_cuda_header, library_of
from rocready.port.plan import Plan
from rocready.port.project import Project
from rocready.port.results import Status
from rocready.port.rules import shared_memory
from rocready.port.source import Source
from rocready.report import Finding

OLDER_STANDARD = "Remove it, or build with -std=gnu++14 in CXXFLAGS."
WITHOUT_THC = (
    "Today's PyTorch lacks it on NVIDIA too. Include c10/cuda/CUDAException.h and ATen/ceil_div.h in its "
    "place, and write C10_CUDA_CHECK for THCudaCheck and at::ceil_div for THCCeilDiv."
)
_MAX_PER_UNIT = 5
_PLACE = r"(?P<path>(?:[A-Za-z]:)?[^:\n]+):(?P<line>\d+)(?::\d+)?[:,]"
_LINE = re.compile(
    rf"(?:In file included from| +from) {_PLACE.replace('?P<', '?P<from_')}"
    rf"|(?:{_PLACE}|[\w.+-]+:)? *(?:fatal )?(?P<kind>error|note|required from here):? ?(?P<text>.*)"
)
_MISSING_HEADER = re.compile(r"'([^']+)' file not found|^(\S+): No such file or directory")
_UNDECLARED = re.compile(
    r"(?:undeclared (?:identifier|function)|unknown type name|no (?:member|type|template) named) '(\w+)'"
    r"|'(\w+)' (?:was not declared|undeclared|does not name a type|has not been declared|that depend on)"
)
_CUDA_NAME = re.compile(
    r"(cu(da|blas|fft|rand|sparse|solver)?|nv(ml|rtc|tx)|nccl)[A-Z]\w*|curand_\w+|CU[a-z_]\w*|__\w*[^_]"
    r"|(CU(DART|BLAS|BLASLT|FFT|RAND|SPARSE|SOLVER)|NV(ML|RTC|TX))_\w+"
)
_OTHER_BRANCH = "Put an AMD version under #ifdef __HIP_PLATFORM_AMD__."
_CAUSES = (
    (
        r"invalid (input|output) constraint|invalid instruction|unknown register name|inline asm",
        "inline-ptx",
        "this inline PTX is NVIDIA's assembly language, and has no translation",
        _OTHER_BRANCH,
    ),
    (
        r"local memory \((\d+)\) exceeds limit \((\d+)\) in (?:function )?'(.*)'",
        "shared-memory",
        "the kernel {2} needs {0} bytes of shared memory, and the target has {1}",
        shared_memory.FIX,
    ),
    (
        r"image/texture API not supported",
        "texture-unit",
        "the target has no texture unit",
        "Read the data from global memory with __ldg.",
    ),
    (
        r"(reference to|call to) __global__ function .* (in|from) __(global|device)__ function",
        "device-side-launch",
        "a kernel is launched from the GPU, which HIP cannot do",
        "Write the work to a queue in device memory, and launch it from the host.",
    ),
    (
        r"(?:reference|call) to __host__ (?:function|variable) '(.*?)'",
        "host-in-device",
        "GPU code uses {0}, which exists on the host only; nvcc lets that pass in places, clang does not",
        "Mark it __host__ __device__, or keep the use out of the device pass with #ifndef __CUDA_ARCH__.",
    ),
    (
        r"ISO C\+\+17 does not allow (.*)",
        "compile-error",
        "C++17, which today's compilers assume, does not allow {0}; a build for NVIDIA meets this too",
        OLDER_STANDARD,
    ),
    (
        r"missing '(typename|template)'|use '(template)' keyword",
        "stricter-compiler",
        "clang wants the keyword {0} before this dependent name; nvcc lets it pass",
        "Add the keyword. nvcc accepts it too.",
    ),
)
_LINK_ERROR = re.compile(r"undefined (hidden |protected )?symbol: (.*)")
_CPU_FEATURE = re.compile(
    r"target feature '?(avx|sse|ssse|fma|bmi|aes|sha|pclmul|popcnt|f16c|crc32)"
    r"|target specific option mismatch"
)
_CPU_FLAG = re.compile(r"-m(arch=|avx|sse|ssse|fma|bmi|aes|sha|pclmul|popcnt|f16c)")
_AFTERMATH = re.compile(r"too many errors|command failed with exit code|cannot compile inline asm")


@dataclass(frozen=True)
class Diagnosis:
    status: Status
    findings: list[Finding]


@dataclass
class _Error:
    text: str
    places: list[tuple[str, int]] = field(default_factory=list)
    """Where it is, then where that code was instantiated or called from."""
    includers: list[tuple[str, int]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def diagnose(plan: Plan, unit: str, failures: Sequence[str], relocatable: bool) -> Diagnosis:
    """Judge `unit` by what its failed compiler runs printed."""
    if not failures:
        return Diagnosis("compiled", [])
    errors = [error for output in failures for error in _errors(output)]
    if not errors:
        errors = [_Error(failures[0].strip()[-300:] or "the compiler stopped without a message")]
    if relocatable:  # The machine code was made; other units supply the missing symbols.
        errors = [error for error in errors if not _LINK_ERROR.search(error.text)]
    findings = list(dict.fromkeys(_explain(plan, unit, error) for error in errors))
    if not findings:
        return Diagnosis("compiled", [])
    if build_ignores(plan.project, unit):
        id, message, fix = _needs_build(f"no build file names it, and on its own it fails: {errors[0].text}")
        return Diagnosis("unchecked", [Finding(id, "warning", message, unit, fix=fix)])
    # One missing definition causes errors of all sorts, but not the kinds that have a name.
    if findings[0].id == "needs-build" and all(f.id in ("needs-build", "compile-error") for f in findings):
        return Diagnosis("unchecked", findings[:1])
    return Diagnosis(
        "failed", [finding for finding in findings if finding.severity == "error"][:_MAX_PER_UNIT]
    )


def _errors(output: str) -> Iterator[_Error]:
    error, includers = None, list[tuple[str, int]]()
    for match in filter(None, map(_LINE.match, output.splitlines())):
        place = [(match["path"], int(match["line"]))] if match["path"] else []
        if match["from_path"]:
            includers.insert(0, (match["from_path"], int(match["from_line"])))
        elif match["kind"] == "error":
            if error:
                yield error
            error = None if _AFTERMATH.search(match["text"]) else _Error(match["text"], place)
            if error:
                error.includers = includers
                error.notes.append(match["path"] or "")
            includers = []
        elif error:
            error.notes.append(match["text"])
            if match["kind"] != "note" or re.match("in instantiation|called by|while ", match["text"]):
                error.places += place
    if error:
        yield error


def _explain(plan: Plan, unit: str, error: _Error) -> Finding:
    project = plan.project
    ours = (
        (posixpath.normpath(path.replace("\\", "/")), line) for path, line in error.places + error.includers
    )
    path, line = next((place for place in ours if place[0] in project.sources), (unit, None))
    if line and path in plan.lines:
        line = plan.lines[path].original(line)
    cause = _missing_header(project, error) or _undeclared(project, unit, error) or _known_cause(error)
    cause = cause or _left_to_build(project, error, path, line)
    id, message, fix = cause or (
        "compile-error",
        error.text,
        f"If nvcc accepts this, rewrite it. Or: {_OTHER_BRANCH}",
    )
    if line is None and (kernel := re.search(r"the kernel (?:[\w:]+[ :])?(\w+)", message)):
        path, line = _definition(project, unit, kernel[1])
    return Finding(id, "warning" if id == "needs-build" else "error", message, path, line, fix)


def _definition(project: Project, unit: str, name: str) -> tuple[str, int | None]:
    for source in project.reachable(unit):
        for function in source.device_functions:
            if function.name == name or f"{len(function.name)}{function.name}" in name:
                return source.path, source.line_at(function.start)
    return unit, None


_Cause = tuple[str, str, str | None]


def _needs_build(what: str) -> _Cause:
    return (
        "needs-build",
        f"not checked: {what}",
        "Run `rocready verify` on the ported tree; its real build decides.",
    )


def is_old_torch_header(missing: str) -> bool:
    return missing.startswith("THC/")


def _missing_header(project: Project, error: _Error) -> _Cause | None:
    match = _MISSING_HEADER.search(error.text)
    if not match:
        return None
    header = match[1] or match[2]
    if is_old_torch_header(header):
        return "old-pytorch", f"{header} was part of an old PyTorch", WITHOUT_THC
    library = library_of(header)
    if library and library.instead:
        return (
            "nvidia-only-library",
            f"{header} belongs to {library.name}, which runs on NVIDIA only",
            library.instead,
        )
    if re.match(r"hip\w*/|roc\w*/|rccl/", header):
        return (
            "missing-rocm-library",
            f"this ROCm lacks {header}",
            "Install that library's development package.",
        )
    if is_cuda_header(header) and posixpath.basename(header) not in project.build_text:
        return "no-stand-in", f"there is no stand-in for CUDA's header {header}", _OTHER_BRANCH
    if project.build_text:
        return _needs_build(f"{header} is not in the project; its build has to supply it")
    return (
        "missing-header",
        f"{header} is neither in the project nor on this machine",
        "Add it, or port its folder too.",
    )


def _undeclared(project: Project, unit: str, error: _Error) -> _Cause | None:
    match = _UNDECLARED.search(error.text)
    if not match:
        return None
    name = match[1] or match[2]
    if build_defines(project, name):
        return _needs_build(f"{name} is defined by the build")
    if macro := _hiding_macro(project, unit, name):
        return _needs_build(f"{name} exists only with {macro}, which is defined by the build")
    if _CUDA_NAME.fullmatch(name):
        return "no-stand-in", f"CUDA's {name} has no counterpart on AMD", _OTHER_BRANCH
    return (
        "undeclared-name",
        error.text,
        "Include its header or define it; NVIDIA's headers may have done so in passing.",
    )


def _hiding_macro(project: Project, unit: str, name: str) -> str | None:
    """A macro of the build's under whose `#if` a header declares `name`."""
    declaration = re.compile(rf"(?:\w[\s*&]+|\}}\s*){name}\s*[(;=,\[{{]|#\s*define\s+{name}\b")
    for source in project.reachable(unit):
        if match := name in source.code and declaration.search(source.code):
            return _controlling_macro(project, source, match.start() + 1)
    return None


def _controlling_macro(project: Project, source: Source, offset: int) -> str | None:
    around = (group for group in source.conditionals if group[0].start < offset < group[-1].start)
    names = re.findall(r"[A-Za-z]\w+", " ".join(each.argument for group in around for each in group))
    return next((name for name in names if build_defines(project, name)), None)


def _known_cause(error: _Error) -> _Cause | None:
    for pattern, id, message, fix in _CAUSES:
        if match := re.search(pattern, "\n".join([error.text, *error.notes])):
            return id, message.format(*filter(None, match.groups())), fix
    return None


def _left_to_build(project: Project, error: _Error, path: str, line: int | None) -> _Cause | None:
    if match := _LINK_ERROR.search(error.text):
        return _needs_build(f"{match[2]} is defined in another unit, which takes separate compilation")
    if _CPU_FEATURE.search(error.text) and _CPU_FLAG.search(project.build_text):
        return _needs_build("it uses CPU instructions that the build switches on")
    source = project.sources[path]
    for directive in source.directives:
        is_cause = directive.name == "error" and source.line_at(directive.start) == line
        if is_cause and (name := _controlling_macro(project, source, directive.start)):
            return _needs_build(f"{name} is defined by the build")
    return None
