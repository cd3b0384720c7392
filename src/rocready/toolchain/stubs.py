"""Link stubs: shared libraries with the names and symbols of ROCm's, and none of their code.

The real ones need a newer C library than the machine may have, and gigabytes of GPU kernels. A program
linked against a stub loads the real library wherever ROCm is installed; run against the stub, it says so
and stops at its first use of a GPU.
"""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from rocready.process import run
from rocready.toolchain.model import Unusable

_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_REFUSAL = """
long write(int, const void *, unsigned long);
void _exit(int);
static void complain(void) {
  static const char message[] = SONAME " is one of rocready's link stubs and cannot run anything. "
                                "Put the lib folder of a ROCm installation in LD_LIBRARY_PATH.\\n";
  write(2, message, sizeof message - 1);
}
static void refuse(void) { complain(); _exit(127); }
static void *accept(void) { static void *handle; return &handle; }
static int no_device(int *count) { complain(); if (count) *count = 0; return 100; } /* hipErrorNoDevice */
"""
# Builds run small programs that count the GPUs, as Meson does to try the compiler. These get the answer of
# a real runtime on a machine with no GPU.
_ANSWERS = {"hipGetDeviceCount": "no_device"}
_REGISTRATION = re.compile(r"__hip(Register|Unregister)\w+")


@dataclass(frozen=True)
class Exports:
    functions: frozenset[str] = frozenset()
    variables: frozenset[tuple[str, int]] = frozenset()
    """Names and sizes."""


def exports_of_library(path: Path) -> Exports:
    """Weak symbols are left out: they are copies of C++ templates, which must not replace a program's own."""
    with path.open("rb") as file:
        table = ELFFile(file).get_section_by_name(".dynsym")
        symbols = [
            (symbol.name, symbol["st_info"]["type"], symbol["st_size"])
            for symbol in (table.iter_symbols() if isinstance(table, SymbolTableSection) else ())
            if symbol["st_info"]["bind"] == "STB_GLOBAL" and isinstance(symbol["st_shndx"], int)
        ]
    return Exports(
        frozenset(name for name, kind, _ in symbols if kind == "STT_FUNC" and name not in ("_init", "_fini")),
        frozenset((name, size) for name, kind, size in symbols if kind == "STT_OBJECT"),
    )


def exports_of_headers(folder: Path, prefix: str) -> Exports:
    """The C functions that the headers in `folder` name, given a pattern for how such names start."""
    call = re.compile(rf"\b({prefix}\w+)\s*\(")
    texts = (_COMMENT.sub(" ", header.read_text(errors="replace")) for header in folder.rglob("*.h"))
    return Exports(frozenset(name for text in texts for name in call.findall(text)))


def write_stub(path: Path, exports: Exports, clang: Path) -> None:
    """Build the stub at `path`, whose file name is the library's soname.

    Its symbols carry no versions, so a program binds to the default version in whichever library it loads.
    """
    lines = [f'#define SONAME "{path.name}"', _REFUSAL]
    for number, name in enumerate(sorted(exports.functions)):
        body = "accept" if _REGISTRATION.fullmatch(name) else _ANSWERS.get(name, "refuse")
        lines.append(f'void f{number}(void) __asm__("{name}") __attribute__((alias("{body}")));')
    for number, (name, size) in enumerate(sorted(exports.variables)):
        lines.append(f'char v{number}[{max(size, 1)}] __asm__("{name}") __attribute__((aligned(16)));')
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "stub.c")
        source.write_text("\n".join(lines))
        flags = ["-x", "c", "-shared", "-fPIC", "-nostdlib", "-fuse-ld=lld", f"-Wl,-soname,{path.name}"]
        done = run([clang, *flags, source, "-lc", "-o", path])
    if not done.ok:
        raise Unusable(f"the fetched clang cannot build {path.name}: {done.text.strip()}")


def renew(stub: Path, clang: Path) -> None:
    """Build `stub` again from its own symbols, and put the result in its place in one step."""
    with tempfile.TemporaryDirectory(dir=stub.parent) as scratch:
        write_stub(Path(scratch, stub.name), exports_of_library(stub), clang)
        Path(scratch, stub.name).replace(stub)
