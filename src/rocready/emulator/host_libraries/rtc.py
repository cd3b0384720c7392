"""hipRTC, on the toolchain's clang. It reads HIP's ordinary headers, so it accepts more than hipRTC does."""

import os
import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from rocready.emulator.capture import CAPTURE_OPTIONS
from rocready.emulator.host_libraries.arrays import POINTER
from rocready.emulator.host_libraries.calls import Call, Handles, Library, NotEmulated
from rocready.emulator.host_libraries.link import Space
from rocready.process import run

_ERRORS = (
    "OUT_OF_MEMORY", "PROGRAM_CREATION_FAILURE", "INVALID_INPUT", "INVALID_PROGRAM", "INVALID_OPTION",
    "COMPILATION", "BUILTIN_OPERATION_FAILURE", "NO_NAME_EXPRESSIONS_AFTER_COMPILATION",
    "NO_LOWERED_NAMES_BEFORE_COMPILATION", "NAME_EXPRESSION_NOT_VALID", "INTERNAL_ERROR",
)  # fmt: skip
_STATUS = {name: number for number, name in enumerate(_ERRORS, 1)}
LIBRARY = Library("hiprtc", _STATUS["INVALID_INPUT"])


@dataclass
class _Program:
    name: bytes
    source: bytes
    headers: dict[bytes, bytes]
    lowered: dict[bytes, bytes] = field(default_factory=dict)
    """Name expressions, and after compiling their symbols."""
    log: bytes = b""
    code: bytes = b""


_TARGET = re.compile(r"--(?:gpu-architecture|offload-arch)=(.+)")
_PROGRAMS = Handles[_Program](_STATUS["INVALID_PROGRAM"])


def _text(call: Call, address: int) -> bytes:
    call.require(address)
    return call.link.text(address)


def _texts(call: Call, count: int) -> list[bytes]:
    call.require(count >= 0)
    addresses = call.host_list(POINTER, count)
    call.require(len(addresses) == count)
    return [_text(call, address) for address in addresses]


@LIBRARY.defines("CreateProgram")
def _create(call: Call) -> None:
    address, source, name, count = call.word(), _text(call, call.word()), call.word(), call.integer()
    contents, names = _texts(call, count), _texts(call, count)
    headers = dict(zip(names, contents, strict=True))
    _PROGRAMS.create(call, address, _Program(_text(call, name) if name else b"program", source, headers))


@LIBRARY.defines("DestroyProgram")
def _destroy(call: Call) -> None:
    call.require(numbers := call.host_list(POINTER, 1))
    _PROGRAMS.remove(call, numbers[0])


@LIBRARY.defines("AddNameExpression")
def _add_name(call: Call) -> None:
    program = _PROGRAMS.next_of(call)
    call.require(not program.code, _STATUS["NO_NAME_EXPRESSIONS_AFTER_COMPILATION"])
    program.lowered[_text(call, call.word())] = b""


@LIBRARY.defines("CompileProgram")
def _compile(call: Call) -> None:
    program = _PROGRAMS.next_of(call)
    options = [os.fsdecode(option) for option in _texts(call, call.integer())]
    if "-fgpu-rdc" in options:
        raise NotEmulated("with relocatable device code")
    with tempfile.TemporaryDirectory(prefix="rocready-") as scratch:
        command, output = _command(_written(program, Path(scratch)), options), Path(scratch, "output")
        done = run([*command, *CAPTURE_OPTIONS, "-o", output], env={"CCC_OVERRIDE_OPTIONS": "#"})
        program.log, program.code = done.stdout + done.stderr, output.read_bytes() if done.ok else b""
        call.require(done.ok, _STATUS["COMPILATION"])
        if program.lowered:
            ir = run([*command, "-S", "-emit-llvm", "-o", "-"], env={"CCC_OVERRIDE_OPTIONS": "#"}).stdout
            symbols = dict(re.findall(rb"(?m)^@rocready_name_(\d+) = [^@]*@([\w.$]+)", ir))
            program.lowered = {name: symbols.get(b"%d" % i, b"") for i, name in enumerate(program.lowered)}


def _command(files: list[str | Path], options: list[str]) -> list[str | Path]:
    """A target in the options, such as the device's `gcnArchName`, takes the place of the device's own.

    The other options come last, so that a header that the program gave wins over one in an `-I` folder.
    """
    clang, root, gfx = (os.environ[f"ROCREADY_EMULATOR_{name}"] for name in ("CLANG", "ROCM", "GFX"))
    named = [found[1] for found in map(_TARGET.match, options) if found]
    others = [option for option in options if not _TARGET.match(option)]
    device = [
        f"--offload-arch={named[-1] if named else gfx}",
        "--offload-device-only",
        "--no-gpu-bundle-output",
    ]
    headers = [f"--rocm-path={root}", "-idirafter", f"{root}/include", "-include", "hip/hip_runtime.h"]
    return [
        clang,
        "-xhip",
        "-O3",
        "-std=c++17",
        *device,
        *headers,
        "-include",
        "hip/hip_fp16.h",
        *files,
        *others,
    ]


def _written(program: _Program, folder: Path) -> list[str | Path]:
    """Write the program's files, and return the arguments that name them."""
    include = folder / "include"
    for name, content in program.headers.items():
        path = (include / os.fsdecode(name)).resolve()
        if not path.is_relative_to(include.resolve()) or path.is_dir():
            raise NotEmulated(f"with a header named {os.fsdecode(name)!r}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    names = (
        b'extern "C" { __attribute__((used)) __device__ void* rocready_name_%d = (void*)%s; }\n' % each
        for each in enumerate(program.lowered)
    )
    place = b'#line 1 "%s"\n' % re.sub(rb'["\\\n]', b"_", program.name)
    (folder / "program").write_bytes(b"".join([place, program.source, b"\n", *names]))
    return ["-I", include, folder / "program"]


@LIBRARY.defines("GetLoweredName")
def _lowered_name(call: Call) -> None:
    program = _PROGRAMS.next_of(call)
    call.require(program.code, _STATUS["NO_LOWERED_NAMES_BEFORE_COMPILATION"])
    symbol = program.lowered.get(_text(call, call.word()), b"")
    call.require(symbol, _STATUS["NAME_EXPRESSION_NOT_VALID"])
    call.give(POINTER, call.link.keep(symbol + b"\0"))


@LIBRARY.defines("Get(Code|ProgramLog)(Size)?")
def _result(call: Call) -> None:
    program, address = _PROGRAMS.next_of(call), call.word()
    data = program.code if "Code" in call.name else program.log + b"\0"
    call.require(address)
    if call.name.endswith("Size"):
        call.give_at(address, POINTER, len(data))
    else:
        call.link.write(address, data, Space.HOST)


@LIBRARY.defines("GetErrorString")
def _error_text(call: Call) -> int:
    names = {0: "SUCCESS"} | {number: f"ERROR_{name}" for name, number in _STATUS.items()}
    return call.link.keep(f"HIPRTC_{names.get(call.integer(), 'ERROR')}\0".encode())
